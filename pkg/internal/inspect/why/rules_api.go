package why

import "github.com/stackbridge/stackbridge/pkg/api/v1alpha1"

// absences are worded alike by the kubelet, the API server and Flux.
var absences = []rule{
	when(`(?i)\bsecrets? "([^"]+)" not found`, v1alpha1.ReasonMissingSecret, "Secret $1 does not exist", "create Secret $1, or correct the name"),
	when(`couldn't find key (\S+) in Secret (?:\S+/)?(\S+)`, v1alpha1.ReasonMissingSecret,
		"Secret $2 has no key $1", "add the key to Secret $2, or correct its name"),
	when(`references non-existent secret key: (\S+)`, v1alpha1.ReasonMissingSecret,
		"a mounted Secret has no key $1", "add the key to the Secret, or correct the volume's items"),
	when(`(?i)\bconfigmaps? "([^"]+)" not found`, v1alpha1.ReasonMissingConfigMap,
		"ConfigMap $1 does not exist", "create ConfigMap $1, or correct the name"),
	when(`couldn't find key (\S+) in ConfigMap (?:\S+/)?(\S+)`, v1alpha1.ReasonMissingConfigMap,
		"ConfigMap $2 has no key $1", "add the key to ConfigMap $2, or correct its name"),
	when(`references non-existent config key: (\S+)`, v1alpha1.ReasonMissingConfigMap,
		"a mounted ConfigMap has no key $1", "add the key to the ConfigMap, or correct the volume's items"),
}

// serverRefusals are the API server's, to stackbridge itself.
var serverRefusals = []rule{
	when(`forbidden: User "[^"]+" cannot |attempting to grant RBAC permissions`, v1alpha1.ReasonForbidden,
		"RBAC does not let this object be written", "ask an administrator to run: stackbridge check"),
}

const (
	widenAccess = "leave that object out, or have an administrator extend the namespace's role; cluster-wide objects need access: cluster"
	recreate    = "delete it with kubectl -n $namespace delete $1 $2, and have it made again with: $retry"
	// invalid starts the API server's refusal of an object, with its kind and name as groups.
	invalid = `(?s)([A-Z]\w*)(?:\.[\w.]+)? "([^"\s]+)" is invalid: `
	// named is the same for a pattern whose groups end up in a command.
	named = `(?s)([A-Z]\w*)(?:\.[\w.]+)? "([\w.:-]+)" is invalid: `
)

// refusals are the API server's, to Flux or to a workload's controller.
var refusals = []rule{
	when(`no matches for kind "([^"]+)" in version "((?:extensions|apps|batch|policy|autoscaling|[\w.]+\.k8s\.io)/v\d+beta\d+)"`,
		v1alpha1.ReasonMissingKind, "the cluster does not serve $1 in apiVersion $2",
		"use the apiVersion that kubectl api-resources shows, or a newer chart; if it shows none, install the CRD"),
	when(`no matches for kind "([^"]+)" in (?:version|group) "([^"]*)"`, v1alpha1.ReasonMissingKind,
		"the cluster has no kind $1 in $2",
		"install its CRD first, as a component that this one dependsOn; or turn the object off, or correct its apiVersion"),
	when(`serviceaccount "([^"]+)" not found`, v1alpha1.ReasonMissingServiceAccount,
		"ServiceAccount $1 does not exist", "create ServiceAccount $1, or correct serviceAccountName"),
	when(`namespaces "([^"]+)" not found`, v1alpha1.ReasonMissingObject,
		"namespace $1 does not exist", "take the namespace off the object, or have a component that this one dependsOn make it"),
	when(`in namespace (\S+) because it is being terminated`, v1alpha1.ReasonFinalizer,
		"namespace $1 is being deleted", "see what keeps it, with: kubectl describe namespace $1; once it is gone, run: $retry"),
	when(`no PriorityClass with name (\S+) was found`, v1alpha1.ReasonMissingObject,
		"PriorityClass $1 does not exist", "correct priorityClassName, or have an administrator create it"),
	when(`RuntimeClass "([^"]+)" not found`, v1alpha1.ReasonMissingObject,
		"RuntimeClass $1 does not exist", "correct runtimeClassName, or have an administrator create it"),
	when(`\b((?:cluster)?role)s?\.rbac\.authorization\.k8s\.io "([^"]+)" not found`, v1alpha1.ReasonMissingObject,
		"a binding names the $1 $2, which does not exist", "correct its roleRef, or create the role"),

	when(`exceeded quota: ([^,\s]+)`, v1alpha1.ReasonQuota,
		"ResourceQuota $1 is used up", "ask for less, or raise the quota"),
	when(`failed quota: ([^:\s]+): must specify`, v1alpha1.ReasonQuota,
		"ResourceQuota $1 needs requests or limits that a container lacks", "set those requests and limits, or give the namespace defaults in namespace.limits"),
	when(`((?:maximum|minimum) [\w-]+ usage per \w+ is [^,\s]+|[\w-]+ max limit to request ratio per \w+ is [^,\s]+)`, v1alpha1.ReasonQuota,
		"the namespace's LimitRange refuses an object: $1", "bring its requests and limits within that, or change namespace.limits"),
	when(`forbidden: User "[^"]+" cannot (\w+) resource "([^"]+)" in API group "[^"]*" at the cluster scope`, v1alpha1.ReasonForbidden,
		"RBAC does not let Flux $1 $2, which are cluster-wide", "leave that object out, or give the environment access: cluster"),
	when(`forbidden: User "[^"]+" cannot (\w+) resource "([^"]+)"`, v1alpha1.ReasonForbidden, "RBAC does not let Flux $1 $2", widenAccess),
	when(`attempting to grant RBAC permissions not currently held`, v1alpha1.ReasonForbidden,
		"RBAC does not let Flux grant permissions that it lacks itself", widenAccess),

	when(`violates PodSecurity "([^"]+)": ([^(\n]+)`, v1alpha1.ReasonRejected,
		"Pod Security level $1 rejects a Pod, first for: $2", "change the Pod's securityContext or volumes as the message asks"),
	when(`failed calling webhook "([^"]+)"`, v1alpha1.ReasonWebhook, "the admission webhook $1 cannot be reached, or fails",
		"start the webhook's server, or have an administrator remove its configuration; if a component runs it, add that to dependsOn"),
	when(`conversion webhook for (\S+, Kind=\w+) failed`, v1alpha1.ReasonWebhook,
		"the conversion webhook for $1 cannot be reached, or fails", "start the operator that serves it, and run: $retry"),
	when(`admission webhook "([^"]+)" denied the request:?\s*([^\n]*)|ValidatingAdmissionPolicy '([^']+)'.*? denied request: ([^\n]*)`,
		v1alpha1.ReasonRejected, "the cluster's policy $1$3 rejects an object: $2$4", "change the object as the message asks"),
	when(`Apply failed with \d+ conflicts?: conflicts? with "([^"]+)"`, v1alpha1.ReasonConflict,
		"a field of an object belongs to another manager, $1", "leave that field out of the component, or stop the other from setting it"),
	when(`(\w+)(?:\.[\w.]+)? "([\w.:-]+)" already exists`, v1alpha1.ReasonConflict, "$1 $2 exists already",
		"if it is a hook, give it the hook-delete-policy before-hook-creation; otherwise rename one of the two, or "+recreate),

	when(`(?s)(Job)\.batch "([\w.-]+)" is invalid: .*field is immutable`, v1alpha1.ReasonImmutable,
		"Job $2 is immutable, and cannot be changed in place",
		recreate+"; for good, make it a Helm hook, or set force in a kustomize component's kustomization"),
	when(`(?s)(PersistentVolumeClaim) "([^"]+)" is invalid: .*can not be less than`, v1alpha1.ReasonImmutable,
		"volume claim $2 cannot shrink", "ask for the size that it had, or move the data to a claim of another name"),
	when(`persistentvolumeclaims "([^"]+)" is forbidden: only dynamically provisioned pvc can be resized`, v1alpha1.ReasonImmutable,
		"volume claim $1 cannot be resized", "ask for the size that it had, or have its storage class set allowVolumeExpansion"),
	when(`(?s)PersistentVolumeClaim "([^"]+)" is invalid: .*spec is immutable after creation`, v1alpha1.ReasonImmutable,
		"the spec of volume claim $1 is immutable", "undo the change, or move the data to a claim of another name"),
	when(`(?s)(StatefulSet)\.apps "([\w.-]+)" is invalid: .*updates to statefulset spec for fields other than`, v1alpha1.ReasonImmutable,
		"StatefulSet $2 has changed in an immutable field, such as volumeClaimTemplates",
		"undo the change, or delete it and keep its Pods and claims with kubectl -n $namespace delete $1 $2 --cascade=orphan, and run: $retry"),
	when(named+`.*?\[?([\w.\[\]]+): (?:Invalid value|Forbidden): .*?(?:is immutable|may not change once set|cannot change roleRef|`+
		`pod updates may not change)`, v1alpha1.ReasonImmutable, "$3 of $1 $2 is immutable", "undo the change, or "+recreate),
	when(invalid+`.*?\[?([\w.]+): Too long: (?:must have at most|may not be more than) (262144|1048576) bytes`, v1alpha1.ReasonTooLarge,
		"$3 of $1 $2 is too large, with more than $4 bytes", "make it smaller, or split it"),
	when(`Request entity too large|etcdserver: request is too large`, v1alpha1.ReasonTooLarge,
		"an object is too large for the API server", "make it smaller, or split it"),
	when(invalid+`status\.storedVersions\[\d+\]: Invalid value: "(\w+)"`, v1alpha1.ReasonImmutable,
		"$1 $2 drops the version $3, in which objects are stored",
		"keep version $3 in it until those objects are migrated, and it has left status.storedVersions"),
	when(invalid+`.*provided (port|IP) is already allocated`, v1alpha1.ReasonConflict,
		"the $3 of $1 $2 is already allocated to another Service", "leave nodePort or clusterIP out, or choose a free one"),
	when(invalid+`\[?([^\s:]+): (?:Invalid value: .*?: |Unsupported value: .*?: |Required value: |Forbidden: )?([^\n(]+)`, v1alpha1.ReasonRejected,
		"the API server rejects $3 of $1 $2: $4", "correct $3, in the values or in the object"),
	when(`(\.[^\s:]+): field not declared in schema|unknown field "([^"]+)"`, v1alpha1.ReasonRejected,
		"an object has the unknown field $1$2", "correct its spelling or its indentation, or update the CRD if it is a newer field"),
	when(`(\.[^\s:]+): expected (string|numeric|boolean|map|list)\b|Go struct field (\S+) of type (\S+)`, v1alpha1.ReasonRejected,
		"$1$3 of an object has the wrong type, and must be $2$4", "correct the value; quote a number or a boolean that is meant as text"),
	when(`(\.[^\s:]+): duplicate entries for key (\[[^\]]+\])`, v1alpha1.ReasonRejected,
		"$1 of an object has the duplicate entry $2", "take one of the two out"),
	when(`illegal base64 data`, v1alpha1.ReasonRejected, "a value under a Secret's data is not base64", "encode it, or put it under stringData"),
	when(`quantities must match the regular expression|unable to parse quantity's suffix`, v1alpha1.ReasonRejected,
		"a request, limit or size is no valid quantity", "write it as Kubernetes does, such as 512Mi or 250m"),
	when(`(apiVersion|kind) not set|Object '(Kind|apiVersion)' is missing|missing (metadata\.name)|resource (name) may not be empty`,
		v1alpha1.ReasonRejected, "an object has no $1$2$3$4", "give it one, in its template or file; in a chart, a stray {{- can join that line to a comment"),
}

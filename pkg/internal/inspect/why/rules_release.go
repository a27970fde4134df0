package why

import "github.com/stackbridge/stackbridge/pkg/api/v1alpha1"

const (
	unrendered = "the chart cannot be rendered with these values: "
	// resourceID is how kustomize names an object, with its kind and name as groups.
	resourceID = `(\w+)\.[^/\s]+/([\w.:-]+)\.[^.\s]`
	rerender   = "; helm template shows the same error"
)

// templateErrors come before all others of a release, because a chart's own error can say anything.
var templateErrors = []rule{
	when(`execution error (?:at|in) \(.*?\): ([^\n]*)`, v1alpha1.ReasonTemplateError,
		unrendered+"$1",
		"set the values that the chart asks for"+rerender),
	when(`values don't meet the specifications[^\n]*\n[^\n]*\n\s*- ([^\n]+)|values don't meet the specifications`,
		v1alpha1.ReasonTemplateError,
		"the values do not fit the chart's schema: $1",
		"correct the values that the message names"+rerender),
	when(`at <([^>]+)>:\s+nil pointer evaluating`, v1alpha1.ReasonTemplateError,
		unrendered+"$1 is below a value that is not set",
		"set that value, or have the chart give it a default"+rerender),
	when(`no template "([^"]+)" associated`, v1alpha1.ReasonTemplateError,
		"the chart includes the template $1, which it does not define",
		"correct the name, or add the dependency that defines it"+rerender),
	when(`parse error (?:at|in) \(([^)]*)\): ([^\n]*)`, v1alpha1.ReasonTemplateError,
		"the chart's template cannot be parsed at $1: $2",
		"correct the chart"+rerender),
	when(`YAML parse error on (\S+):`, v1alpha1.ReasonTemplateError,
		"the chart's template $1 does not give valid YAML with these values",
		"correct its indentation or quoting, or the values"+rerender),
	when(`(?s)executing "[^"]*" at <([^>]+)>:\s+([^\n]+)\s*$`, v1alpha1.ReasonTemplateError,
		unrendered+"$1: $2",
		"correct the values or the chart"+rerender),
	when(`template: \S+:\d+|\S+:\d+:\d+\s+executing "`, v1alpha1.ReasonTemplateError,
		"the chart cannot be rendered with these values",
		"correct the values or the chart"+rerender),
	when(`mapping key "([^"]+)" already defined`, v1alpha1.ReasonTemplateError,
		"an object has the key $1 twice, which Flux refuses as invalid YAML",
		"take one of the two out of the chart, the values or the file"),
	when(`may not add resource with an already registered id: `+resourceID, v1alpha1.ReasonTemplateError,
		"$1 $2 is defined twice",
		"rename one of the two, or leave it out; in a chart, a hook counts too"),
}

// valuesErrors are helm-controller's, of valuesFrom.
var valuesErrors = []rule{
	when(`could not resolve Secret chart values reference '(?:[^/']+/)?([^']+)' with key '([^']+)': key not found`,
		v1alpha1.ReasonMissingSecret,
		"Secret $1 has no key $2 for valuesFrom",
		"add the key, or set valuesKey to the one that it has"),
	when(`could not resolve ConfigMap chart values reference '(?:[^/']+/)?([^']+)' with key '([^']+)': key not found`,
		v1alpha1.ReasonMissingConfigMap,
		"ConfigMap $1 has no key $2 for valuesFrom",
		"add the key, or set valuesKey to the one that it has"),
	when(`could not resolve (\w+) chart values reference '(?:[^/']+/)?([^']+)' with key '([^']+)': (?:failed to|error|key |unable)`,
		v1alpha1.ReasonTemplateError,
		"the key $3 of $1 $2 cannot be read as values",
		"make it a YAML map; for a single value give targetPath, and quote a value that has a comma"),
}

var buildErrors = []rule{
	when(`kustomization path not found`, v1alpha1.ReasonMissingSource,
		"the source has no such folder",
		"correct the component's path, or the source's ref"),
	when(`: not a directory|must be a directory|' is not a directory`, v1alpha1.ReasonInvalidSource,
		"the component's path names a file, and must be a folder",
		"set kustomize.path to the folder that holds the file"),
	when(`variable not set \(strict mode\): "?([\w]+)`, v1alpha1.ReasonTemplateError,
		"the variable $1 has no value to substitute",
		"set it under the component's substitute, or write $${$1} to leave it as it is"),
	when(`(?:envsubst error|variable substitution failed): ([^\n]+)`, v1alpha1.ReasonTemplateError,
		"variables cannot be substituted: $1",
		"write $${...} for what is no variable, or annotate the object with kustomize.toolkit.fluxcd.io/substitute: disabled"),
	when(`is SOPS encrypted, configuring decryption is required`, v1alpha1.ReasonNotDecrypted,
		"a Secret is encrypted with SOPS, and the component does not decrypt",
		"set decryption in the component's kustomization, with the Secret that holds the key"),
	when(`decryption failed for '([^']+)'|error decrypting sources`, v1alpha1.ReasonNotDecrypted,
		"SOPS cannot decrypt a file with the component's key",
		"put a key that the file was encrypted for into decryption's Secret"),
	when(`security; file '[^']*/([^/']+)' is not in or below|fs-security-constraint`, v1alpha1.ReasonTemplateError,
		"the folder refers to a file outside what Flux may read",
		"move the file into the source, and refer to it by a relative path"),
	// A base's error is wrapped in that of each folder which includes it, so the last one counts.
	when(`(?s).*accumulating resources from '((?:\w+://|git@|github\.com/)[^']+)'`, v1alpha1.ReasonUnreachableSource,
		"kustomization.yaml lists the remote base $1, which Flux cannot fetch",
		"correct the URL, or commit a copy of what it names; many clusters allow no remote bases"),
	when(`unable to find one of 'kustomization\.yaml'.* in directory '\S*/([^/']+)'`, v1alpha1.ReasonTemplateError,
		"the folder $1 is listed as a base, and has no kustomization.yaml",
		"give it a kustomization.yaml, or list its files"),
	when(`(?s).*accumulating resources from '([^']+)': [^']*(?:no such file or directory|evalsymlink failure)`,
		v1alpha1.ReasonTemplateError,
		"a kustomization.yaml lists $1, which does not exist",
		"correct the entry under resources, or commit the file"),
	when(`(?:open|lstat|evalsymlink failure on) '?\S*/([^/\s':]+)'?\s*: .*no such file or directory`, v1alpha1.ReasonTemplateError,
		"the folder refers to the file $1, which does not exist",
		"correct the name in kustomization.yaml, or commit the file"),
	when(`no (?:matches for Id|resource matches strategic merge patch) "?`+resourceID, v1alpha1.ReasonTemplateError,
		"a patch targets $1 $2, which does not exist",
		"correct the patch's kind, name and namespace, or give it a target"),
	when(`(?:add|replace|remove|test) operation does not apply: doc is missing (?:path|key): "?([^\s"]+?)"?:|`+
		`Unable to remove nonexistent key: ([^\s:]+)`, v1alpha1.ReasonTemplateError,
		"a JSON patch names the path $1$2, which the object lacks",
		"correct the path in the patch, or have the patch add its parent first"),
	when(`must specify --enable-helm|external plugins disabled`, v1alpha1.ReasonTemplateError,
		"the folder uses helmCharts or a plugin, which Flux's kustomize does not run",
		"make the chart a helm component of its own"),
	when(`failed to decode Kubernetes YAML from \S*/([^/\s:]+):|MalformedYAMLError: .* in File: (\S+)`, v1alpha1.ReasonTemplateError,
		"the file $1$2 is not valid YAML of Kubernetes objects",
		"correct the file, or leave it out with a kustomization.yaml that lists the others"),
	when(`apiVersion for Kustomization should be`, v1alpha1.ReasonTemplateError,
		"kustomization.yaml has another apiVersion than kustomize's, as a Flux Kustomization does",
		"rename the file, because kustomization.yaml is for kustomize's own list of resources"),
	when(`invalid Kustomization: ([^\n]+)`, v1alpha1.ReasonTemplateError,
		"kustomization.yaml is not valid: $1",
		"correct it; kustomize build shows the same error"),
	when(`cycle detected`, v1alpha1.ReasonTemplateError,
		"the folder's kustomization.yaml includes itself",
		"take out the entry that leads back"),
}

// helmErrors are those that Helm finds before it applies anything.
var helmErrors = []rule{
	when(`(\w+) "([^"]+)" in namespace "[^"]*" exists and cannot be imported into the current release`, v1alpha1.ReasonConflict,
		"$1 $2 exists already, and is not this release's",
		"rename one of the two or delete the other, or set release.install.disableTakeOwnership to false to take it over"),
	when(`chart requires kubeVersion: (.+?) which is incompatible with Kubernetes (\S+)`, v1alpha1.ReasonInvalidChart,
		"the chart needs Kubernetes $1 (kubeVersion), and the cluster runs $2",
		"choose a version of the chart that supports it"),
	when(`found in Chart\.yaml, but missing in charts/ directory: ([^\n]+)`, v1alpha1.ReasonInvalidChart,
		"the chart was packaged without its dependency $1",
		"run helm dependency build before helm package, and publish a new version"),
	when(`library charts? (?:are|is) not installable`, v1alpha1.ReasonInvalidChart,
		"the chart is a library, and cannot be installed",
		"choose a chart of type application"),
	when(`artifact revision (\S+) does not match chart version (\S+)`, v1alpha1.ReasonInvalidChart,
		"the chart's tag $1 differs from its version $2",
		"push the chart under the version that its Chart.yaml has"),
	when(`Could not load chart: ([^\n]+)`, v1alpha1.ReasonInvalidChart,
		"Helm cannot load the chart: $1",
		"correct the chart, and publish it again; helm lint shows the same error"),
	when(`current release manifest contains removed kubernetes api|unable to build kubernetes objects from current release manifest`,
		v1alpha1.ReasonMissingKind,
		"the installed release has an object of a kind or version that the cluster no longer serves",
		"install its CRD again, or update Helm's record with the plugin helm mapkubeapis, and run: $retry"),
	when(`another operation \(install/upgrade/rollback\) is in progress|cannot reuse a name that is still in use|has no deployed releases`,
		v1alpha1.ReasonConflict,
		"Helm's record of the release is held by another operation, or was left unfinished",
		"let whoever else runs Helm on it finish, and run: $retry"),
	when(`Secret "sh\.helm\.release[^"]+" is invalid: data: Too long|create: failed to create: Request entity too large`,
		v1alpha1.ReasonTooLarge,
		"the release is too large for Helm's record, which holds 1 MiB",
		"make the chart smaller: leave files out with .helmignore, or split it into several components"),
}

// lastResorts say at least which step has failed.
var lastResorts = []rule{
	when(`error while running post render`, v1alpha1.ReasonTemplateError,
		"the chart's objects cannot be post-rendered",
		"correct the release's postRenderers, or the object that the message names"),
	when(`kustomize build failed|post build failed|failed to decode Kubernetes YAML`, v1alpha1.ReasonTemplateError,
		"the folder cannot be built",
		"correct the folder, or the component's patches and substitute"),
}

// waitErrors name what Flux has waited for. They count when the object itself tells no more, or is gone.
var waitErrors = []rule{
	when(`Helm test failed.*(?:resource Pod/[^/]+/(\S+) not ready|pod (\S+) failed|\[Pod/[^/]+/(\S+) status)|Helm test failed`,
		v1alpha1.ReasonFailedTest,
		"Helm test $1$2$3 has failed",
		keptHook),
	when(`(?s)(?:failed (?:pre|post)-install|upgrade hooks failed).*(?:Job|Pod)/[^/]+/([\w.-]+)`, v1alpha1.ReasonFailedHook,
		"hook $1 has failed",
		keptHook),
	when(`failed (?:pre|post)-install|upgrade hooks failed`, v1alpha1.ReasonFailedHook,
		"a hook of the chart has failed",
		keptHook),
	when(`(\w+)/(?:[\w.-]+/)?([\w.-]+) status: 'NotFound'`, v1alpha1.ReasonHealthCheck,
		"Flux waits for $1 $2, which does not exist",
		"correct the component's healthChecks, or find out what deletes it"),
	when(`resource Service/[^/]*/([\w.-]+) not ready|Service/[\w.-]+/([\w.-]+) status: '`, v1alpha1.ReasonNotReady,
		"Service $1$2 gets no address",
		"have an administrator check the cluster's load balancer, or give the Service another type"),
	// A workload's cause is in its Pods, and its name alone says nothing new.
	when(`(?:resource |\[|, )(?:Deployment|StatefulSet|DaemonSet|ReplicaSet|Job|Pod)/`, "", "", ""),
	when(`(?:resource |\[)(\w+)/(?:[\w.-]*/)?([\w.-]+) (?:not ready\. status|status): `, v1alpha1.ReasonNotReady,
		"$1 $2 is not ready",
		"see what its controller says, with: kubectl -n $namespace describe $1 $2"),
}

const (
	keptHook          = "read its log, with: $logs; if its Pod is gone, take hook-failed out of its hook-delete-policy"
	skipHooks         = "to uninstall without the chart's hooks, run: $skip"
	removeFinalizer   = "wait for the finalizer's controller, or start it; if it is gone for good, skip its cleanup with: "
	withoutFinalizers = `--type merge -p '{"metadata":{"finalizers":null}}'`
)

// uninstallErrors are those of a release that is being deleted.
var uninstallErrors = []rule{
	when(`(?s)Helm uninstall failed.*(?:(?:Job|Pod)/[^/]+/([\w.-]+) (?:not ready|status: 'Failed')|(?:job|pod) ([\w.-]+) failed)`,
		v1alpha1.ReasonFailedHook,
		"hook $1$2 fails, so Helm does not uninstall",
		"read its log, with: $logs; "+skipHooks),
	when(`Hook (?:pre|post)-delete (\S+) failed`, v1alpha1.ReasonFailedHook,
		"the hook in $1 cannot be run, so Helm does not uninstall",
		skipHooks),
	when(`resource (\w+)/[^/]*/([\w.-]+) still exists|(\w+)/(?:[\w.-]+/)?([\w.-]+) termination timeout`, v1alpha1.ReasonFinalizer,
		"$1$3 $2$4 does not go, mostly for a finalizer",
		removeFinalizer+"kubectl -n $namespace patch $1$3 $2$4 "+withoutFinalizers),
}

// remainders are the conditions of a namespace that is being deleted.
var remainders = []rule{
	when(`Discovery failed for some groups.*?: ([\w.-]+)/(\w+): `, v1alpha1.ReasonFinalizer,
		"the namespace cannot go while the API $1/$2 does not answer",
		"have an administrator start its server, or run: kubectl delete apiservice $2.$1"),
	// This one goes by itself, with the last Pod that uses the claim.
	when(`finalizers remaining: kubernetes\.io/pvc-protection in \d+ resource instances(?:;|$)`, "", "", ""),
	// Only a single kind and a single finalizer are known to belong together.
	when(`are remaining: ([\w.-]+?)\.? has \d+ resource instances; [^;]*finalizers remaining: (\S+) in \d+ resource instances(?:;|$)`,
		v1alpha1.ReasonFinalizer,
		"finalizer $2 keeps the namespace from going",
		removeFinalizer+"kubectl -n $namespace get $1 -o name | xargs kubectl -n $namespace patch "+withoutFinalizers),
	when(`finalizers remaining: ([^;]+)`, v1alpha1.ReasonFinalizer,
		"finalizers keep the namespace from going: $1",
		"wait for their controllers, or start them; kubectl describe namespace $namespace lists the kinds that remain"),
}

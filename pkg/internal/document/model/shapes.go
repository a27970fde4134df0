package model

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// The shapes of the documents: their Go types, and what those leave unsaid.
var (
	componentShape = newComponentShape()
	sourceShape    = newSourceShape()
	namespaceShape = newNamespaceShape()

	documentShapes = map[string]*shape{
		v1alpha1.KindStack:       newDocumentShape(newStackShape()),
		v1alpha1.KindEnvironment: newDocumentShape(newEnvironmentShape()),
		v1alpha1.KindCluster: newDocumentShape(newClusterShape()).refuse(map[string]error{
			"metadata.namespace": fault.New("a Cluster has no tenant").Fix("list those that may use it in spec.tenants"),
		}),
	}
)

type checks = map[string]func(string) error

func newDocumentShape(spec *shape) *shape {
	spec.required = true
	return &shape{kind: kindMap, fields: map[string]*shape{
		"apiVersion": {kind: kindString, required: true, check: oneOf(v1alpha1.APIVersion)},
		"kind":       {kind: kindString},
		"metadata": {kind: kindMap, required: true, fields: map[string]*shape{
			"name":        {kind: kindString, required: true, check: CheckName},
			"namespace":   {kind: kindString, check: CheckName},
			"labels":      stringMap(checkQualifiedName, checkLabelValue),
			"annotations": stringMap(checkQualifiedName, nil),
		}},
		"spec": spec,
	}}
}

func stringMap(checkKey, check func(string) error) *shape {
	return &shape{kind: kindMap, checkKey: checkKey, item: &shape{kind: kindString, check: check}}
}

func stringList(check func(string) error) *shape {
	return &shape{kind: kindList, item: &shape{kind: kindString, check: check}}
}

// named is a map of sources, templates or components.
func named(item *shape) *shape {
	return &shape{kind: kindMap, item: item, checkKey: CheckName, most: maxEntries, evaluated: true, static: true}
}

func newStackShape() *shape {
	s := shapeOf[v1alpha1.StackSpec]()
	s.set("parameters", &shape{kind: kindMap, item: &shape{kind: kindMap, item: anything}, checkKey: CheckParameterName, most: maxEntries})
	s.set("sources", named(sourceShape))
	s.set("templates", named(componentShape))
	s.set("components", named(componentShape))
	s.at("notSecret.*").check = checkMark
	s.set("namespace", namespaceShape)
	return s
}

func newEnvironmentShape() *shape {
	s := shapeOf[v1alpha1.EnvironmentSpec]().checks(checks{
		"stack":           CheckName,
		"stackVersion":    checkStackVersion,
		"cluster":         CheckName,
		"borrow.from":     CheckName,
		"targetNamespace": checkLabel,
		"shard":           checkLabelValue,
		"requires.*":      CheckName,
		"ttl":             parses(parseStoredTTL),
		"onFailure":       oneOf(v1alpha1.OnFailureHold, v1alpha1.OnFailureRollback, v1alpha1.OnFailureContinue),
		"updates":         oneOf(v1alpha1.UpdatesAuto, v1alpha1.UpdatesManual),
		"overrides":       oneOf(v1alpha1.OverridesAllow, v1alpha1.OverridesRefuse),
		"volumes":         oneOf(v1alpha1.VolumesKeep, v1alpha1.VolumesDelete),
		"access":          oneOf(v1alpha1.AccessNamespace, v1alpha1.AccessCluster),
		"approval.count":  checkApprovals,
	})
	s.set("windows", newWindowsShape())
	s.set("sources", named(sourceShape))
	s.set("components", named(componentShape))
	s.at("promoteFrom.environment").check = CheckName
	s.at("promoteFrom.soak").check = parses(ParseSoak)
	s.at("notSecret.*").check = checkMark
	s.set("namespace", namespaceShape)
	return s
}

func newClusterShape() *shape {
	s := shapeOf[v1alpha1.ClusterSpec]().checks(checks{
		"kubeconfigSecretRef.name":  checkObjectName,
		"git.url":                   checkGitURL,
		"git.branch":                checkGitName,
		"git.path":                  checkDeliveryPath,
		"git.secretRef.name":        checkObjectName,
		"git.sourceRef.name":        checkObjectName,
		"git.serviceAccountName":    checkObjectName,
		"git.sourceRef.namespace":   checkLabel,
		"tenants.*":                 orAll(CheckName),
		"privilegedTenants.*":       orAll(CheckName),
		"clusterDomain":             checkObjectName,
		"namespaceRole":             checkRoleName,
		"maxInFlightPerTenant":      matches(`^\d{1,6}$`, "a count below a million, or 0 for no cap"),
		"shard":                     checkLabelValue,
		"shards.*.tenants.*":        orAll(CheckName),
		"shards.*.names.*":          checkLabelValue,
		"secrets.*.tenants.*":       orAll(CheckName),
		"secrets.*.namespaces.*":    checkLabel,
		"secrets.*.stores.*":        checkObjectName,
		"secrets.*.keyPrefixes.*":   orAll(checkStoreKey),
		"artifactURL":               CheckArtifactURL,
		"artifactCA":                checkCertificates,
		"configServers.*.tenants.*": orAll(CheckName),
		"configServers.*.urls.*":    checkGrantedServer,
		"aws.accountId":             matches(`^\d{12}$`, "an account ID of 12 digits"),
		"aws.region":                matches(`^[a-z]{2,4}(-[a-z]+){1,2}-\d{1,2}$`, "a region such as eu-west-1"),
		"aws.oidcProvider":          CheckIssuer,
		"aws.tenants.*":             orAll(CheckName),
		"aws.grants.*.tenants.*":    orAll(CheckName),
		"aws.grants.*.arnPrefixes.*": matches(`^(\*|arn:[a-z-]+:[a-z0-9-]+:[^\s*?$]*)$`,
			"* or the start of an ARN, up to its service at least, without wildcards"),
		"aws.roleArn":             matches(`^arn:[a-z-]+:iam::\d{12}:role/[\w+=,.@/-]+$`, "the ARN of a role"),
		"aws.permissionsBoundary": matches(`^arn:[a-z-]+:iam::(\d{12}|aws):policy/[\w+=,.@/-]+$`, "the ARN of a policy"),
		"aws.prefix":              checkPrefix,
		"aws.keepSecretsIn":       oneOf(v1alpha1.SecretKeeperSSM, v1alpha1.SecretKeeperKubernetes),
		"aws.secretStore":         checkObjectName,

		"prometheus.url":                 checkPrometheusURL,
		"prometheus.secretRef.name":      checkObjectName,
		"prometheus.namespaceLabel":      matches(`^[A-Za-z]\w{0,127}$`, "a label's name of letters, digits and _"),
		"prometheus.unconfinedTenants.*": orAll(CheckName),
	})
	s.at("shards.*.names").checkWhole = checkSomeShard
	s.set("namespace", namespaceShape)
	return s
}

func newNamespaceShape() *shape {
	s := shapeOf[v1alpha1.Namespace]()
	s.evaluated = true
	s.static = true
	s.set("labels", stringMap(checkNamespaceKey, checkLabelValue))
	s.set("annotations", stringMap(checkNamespaceKey, nil))
	s.set("quota", shapeOf[corev1.ResourceList]())
	s.set("limits", shapeOf[[]corev1.LimitRangeItem]())
	s.at("quota").checkKey = checkQualifiedName
	s.at("limits.*.type").check = oneOf(corev1.LimitTypeContainer, corev1.LimitTypePod, corev1.LimitTypePersistentVolumeClaim)
	return s
}

func newSourceShape() *shape {
	s := shapeOf[v1alpha1.Source]().checks(checks{
		"oci.url":            checkOCIURL,
		"git.url":            checkGitURL,
		"helmRepository.url": checkHelmURL,
	})
	s.static = true
	for _, name := range sourceTypes {
		s.at(name + ".url").required = true
		s.at(name + ".secretRef.name").check = checkObjectName
	}
	s.at("oci.ref").checks(refChecks)
	s.at("git.ref").checks(refChecks)
	s.set("oci.spec", ociRepositoryShape())
	s.set("git.spec", gitRepositoryShape())
	s.set("helmRepository.spec", helmRepositoryShape())
	return s
}

var refChecks = checks{
	"branch": checkGitName,
	"tag":    checkGitName,
	"semver": checkRange,
	"commit": matches(`^([0-9a-f]{40}|[0-9a-f]{64})$`, "a full commit hash"),
	"digest": checkDigest,
}

func newComponentShape() *shape {
	s := shapeOf[v1alpha1.Component]().checks(checks{
		"deletionPolicy":  oneOf(v1alpha1.DeletionPolicyDelete, v1alpha1.DeletionPolicyRetain),
		"targetNamespace": checkLabel,
	})
	s.static = true
	s.at("extends").static = true
	s.at("dependsOn.*").static = true
	s.set("services", stringList(checkLabel))
	for _, t := range componentTypes {
		body := t.shape()
		body.static = true
		if t.sourced {
			body.at("source").static = true
		}
		s.set(string(t.name), body)
	}
	return s
}

package rendered

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// immutable has the fields that the API server does not let change, by kind and group.
var immutable = map[string][]string{
	"Deployment.apps":  {"spec.selector"},
	"ReplicaSet.apps":  {"spec.selector"},
	"DaemonSet.apps":   {"spec.selector"},
	"StatefulSet.apps": {"spec.selector", "spec.serviceName", "spec.podManagementPolicy", "spec.volumeClaimTemplates"},
	"Job.batch":        {"spec.selector", "spec.template", "spec.completionMode", "spec.podFailurePolicy"},
	"Service":          {"spec.clusterIP"},
	"Secret":           {"type"},
	"PersistentVolumeClaim": {
		"spec.storageClassName", "spec.accessModes", "spec.volumeMode", "spec.selector", "spec.dataSource", "spec.dataSourceRef",
	},
	"RoleBinding.rbac.authorization.k8s.io":         {"roleRef.kind", "roleRef.name"},
	"ClusterRoleBinding.rbac.authorization.k8s.io":  {"roleRef.kind", "roleRef.name"},
	"StorageClass.storage.k8s.io":                   {"provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"},
	"PriorityClass.scheduling.k8s.io":               {"value"},
	"CustomResourceDefinition.apiextensions.k8s.io": {"spec.scope"},
}

// defaults are what an absent one of those fields stands for.
var defaults = map[string]string{
	"spec.podManagementPolicy": "OrderedReady", "spec.completionMode": "NonIndexed", "spec.volumeMode": "Filesystem", "type": "Opaque",
	"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate",
}

func (c *comparison) noteImmutable(p pair) {
	fields := immutable[p.is.kind.String()]
	if (p.is.is("", "ConfigMap") || p.is.is("", "Secret")) && realAt(p.was.tree, "immutable") == "true" {
		fields = slices.Concat(fields, []string{"data", "stringData", "binaryData", "immutable"})
	}
	fields = slices.DeleteFunc(slices.Clone(fields), func(field string) bool { return !c.breaks(p, field) })
	if p.is.isClaim() && shrinks(p) {
		fields = append(fields, "spec.resources.requests.storage to less")
	}
	// An object with another name on every rendering is a new one each time.
	if len(fields) == 0 || strings.Contains(p.is.name, v1alpha1.Varies) {
		return
	}
	outcome := "so the release fails"
	switch {
	case c.after.Recreates(p.is.raw) && p.is.isClaim():
		outcome = "so force makes Flux delete it with its data, and create it again"
	case c.after.Recreates(p.is.raw):
		outcome = "so force makes Flux delete it and create it again"
	case c.after.release.enabled("upgrade", "force"):
		outcome = "so the release fails, even with upgrade.force"
	}
	c.note(v1alpha1.NoteImmutable, p, "cannot change %s, %s", strings.Join(fields, " or "), outcome)
}

func (c *comparison) breaks(p pair, field string) bool {
	path := strings.Split(field, ".")
	was, is := realAt(p.was.tree, path...), realAt(p.is.tree, path...)
	switch {
	case defaults[field] != "":
		return cmp.Or(was, defaults[field]) != cmp.Or(is, defaults[field])
	case field == "spec.clusterIP":
		// An address that is no longer asked for stays. A Service of the type ExternalName has none.
		external := slices.Contains([]string{realAt(p.was.tree, "spec", "type"), realAt(p.is.tree, "spec", "type")}, "ExternalName")
		return was != is && !external && (is != "" || was == "None")
	}
	return c.changes(p, path...)
}

func shrinks(p pair) bool {
	size := func(o *object) (resource.Quantity, bool) {
		text := realAt(o.tree, "spec", "resources", "requests", "storage")
		// Comparing takes time in proportion to an exponent.
		if len(text) > 24 || strings.ContainsAny(strings.TrimRight(text, "Ei"), "eE") {
			return resource.Quantity{}, false
		}
		q, err := resource.ParseQuantity(text)
		return q, err == nil
	}
	was, wasValid := size(p.was)
	is, isValid := size(p.is)
	return wasValid && isValid && is.Cmp(was) < 0
}

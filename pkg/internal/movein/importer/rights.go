package importer

import (
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/stackbridge/stackbridge/pkg/internal/movein/helmstore"
)

// findRights looks for what c deploys and an environment may not write unasked.
func (s *stage) findRights(c *component) {
	o, field, all := c.from, "status.inventory", c.from.inventory()
	switch {
	case o.Kind == kindRelease:
		field = ""
		all = rendered(o.release)
	case o.Kind == helmv2.HelmReleaseKind && len(all) == 0:
		s.warn(o, "", "has no inventory, so its chart is taken to deploy to %s alone; set access: cluster if it has cluster-scoped objects, such as a ClusterRole", s.namespace)
	}
	outside := slices.IndexFunc(all, func(e key) bool {
		return e.Namespace != s.namespace && e != key{Kind: kindNamespace, Name: s.namespace}
	})
	c.clusterAccess = outside >= 0
	if c.clusterAccess {
		s.warn(o, field, "has objects outside the namespace, such as the %s, so the Environment gets access: cluster", all[outside])
	} else if i := slices.IndexFunc(all, key.ofFlux); i >= 0 {
		s.warn(o, field, "has Flux objects, such as the %s; move them out, or see that the Cluster's namespaceRole lets the environment write them", all[i])
	}
}

// rendered lists a release's objects as an inventory would.
func rendered(release *helmstore.Release) (entries []key) {
	for _, obj := range release.Objects() {
		entries = append(entries, key{obj.GroupVersionKind().GroupKind().String(), obj.Metadata.Namespace, obj.Metadata.Name})
	}
	return entries
}

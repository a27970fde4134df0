package importer

import (
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/helmstore"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// foreignKeys start the labels and annotations that others put on a Namespace, or end their domains.
var foreignKeys = []string{
	"kubernetes.io/metadata.name", "kubectl.kubernetes.io/", "config.kubernetes.io/", render.LabelManagedBy,
	"kustomize.toolkit.fluxcd.io/", "helm.toolkit.fluxcd.io/", "meta.helm.sh/", "stackbridge.dev/", "openshift.io/sa.scc.",
}

func ownKeys(all map[string]string) map[string]string {
	own := maps.Clone(all)
	maps.DeleteFunc(own, func(key, _ string) bool {
		return slices.ContainsFunc(foreignKeys, func(foreign string) bool { return strings.Contains("."+key, "."+foreign) })
	})
	return own
}

func (s *stage) carryNamespace() {
	o := s.catalog.byKey[key{Kind: kindNamespace, Name: s.namespace}]
	if o == nil {
		return
	}
	labels := ownKeys(o.Metadata.Labels)
	metadata := fields{}.set("labels", tree(labels)).set("annotations", tree(ownKeys(o.Metadata.Annotations)))
	if len(metadata) == 0 {
		return
	}
	blocked := s.checkOrigin(o)
	if blocked == nil {
		blocked = s.findSecrets(o, plain.Of(fields{"metadata": metadata}))
	}
	if blocked != nil {
		addOnce(&s.NotCarried, blocked.Problem)
		return
	}
	s.metadata = metadata
	if problems := s.try(); len(problems) > 0 {
		s.metadata = nil
		s.drop(o, strings.Replace(problems[0].Field, "spec.namespace", "metadata", 1),
			"%s; write the labels and annotations in the Stack's namespace", problems[0].Message)
		return
	}
	for label, value := range labels {
		if model.NeedsPrivilege(label, value, "") {
			s.privileged = true
			s.warn(o, "metadata.labels",
				"Pod Security labels that allow more than baseline need a privileged tenant; or move them to the Cluster's spec.namespace")
		}
	}
}

// findRights looks for what c deploys and an environment may not write unasked.
func (s *stage) findRights(c *component) {
	o, field, all := c.from, "status.inventory", c.from.inventory()
	switch {
	case o.Kind == kindRelease:
		field = ""
		all = rendered(o.release)
	case o.Kind == helmv2.HelmReleaseKind && len(all) == 0:
		s.warn(o, "", "has no inventory, so its chart is taken to deploy to %s alone; "+
			"set access: cluster if it has cluster-scoped objects, such as a ClusterRole", s.namespace)
	}
	outside := slices.IndexFunc(all, func(e key) bool {
		return e.Namespace != s.namespace && e != key{Kind: kindNamespace, Name: s.namespace}
	})
	c.clusterAccess = outside >= 0
	if c.clusterAccess {
		s.warn(o, field, "has objects outside the namespace, such as the %s, so the Environment gets access: cluster", all[outside])
	} else if i := slices.IndexFunc(all, key.ofFlux); i >= 0 {
		s.warn(o, field, "has Flux objects, such as the %s; "+
			"move them out, or see that the Cluster's namespaceRole lets the environment write them", all[i])
	}
}

// rendered lists a release's objects as an inventory would.
func rendered(release *helmstore.Release) (entries []key) {
	for _, obj := range release.Objects() {
		entries = append(entries, key{obj.GroupVersionKind().GroupKind().String(), obj.Metadata.Namespace, obj.Metadata.Name})
	}
	return entries
}

package importer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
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
	o := s.world.byKey[key{Kind: kindNamespace, Name: s.namespace}]
	if o == nil {
		return
	}
	labels := ownKeys(o.Metadata.Labels)
	metadata := fields{}.set("labels", tree(labels)).set("annotations", tree(ownKeys(o.Metadata.Annotations)))
	if len(metadata) == 0 {
		return
	}
	if blocked := cmp.Or(s.checkOrigin(o), findSecret(o, "metadata", metadata)); blocked != nil {
		addOnce(&s.NotCarried, blocked.Problem)
		return
	}
	s.metadata = metadata
	s.findSecretKeys(o, "metadata", metadata)
	if problems := s.try(); len(problems) > 0 {
		s.metadata = nil
		s.drop(o, strings.Replace(problems[0].Field, "spec.namespace", "metadata", 1), "%s; write the labels and annotations in the Stack's namespace", problems[0].Message)
		return
	}
	for label, value := range labels {
		if model.NeedsPrivilege(label, value, "") {
			s.privileged = true
			s.warn(o, "metadata.labels", "Pod Security labels that allow more than baseline need a privileged tenant; or move them to the Cluster's spec.namespace")
		}
	}
}

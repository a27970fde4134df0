package delivery

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// annotationEnforced is the level that [Driver.MarkNamespace] has set. Any other is somebody else's, and is never loosened.
const annotationEnforced = driver.Prefix + "pod-security-set"

// Unguarded reports whether ns, which may be nil, must be marked again to get the Pod Security level that plan asks for.
func Unguarded(plan engine.Plan, ns *corev1.Namespace) bool {
	if ns == nil || ns.DeletionTimestamp != nil {
		return false
	}
	_, annotations := podSecurityChanges(plan, ns)
	return len(annotations) > 0
}

// podSecurityChanges gives the changes that hold ns to the plan's least level. An empty value removes its key.
func podSecurityChanges(plan engine.Plan, ns *corev1.Namespace) (labels, annotations map[string]string) {
	labels = map[string]string{}
	annotations = map[string]string{}
	want, planned := plannedNamespace(plan, ns.Name)
	least := model.Level(want.Annotations[render.AnnotationPodSecurity])
	live, set := model.Level(ns.Labels[model.LabelEnforce]), model.Level(ns.Annotations[annotationEnforced])
	switch {
	case !planned:
	case least == "" && set != "":
		// The tenant has become privileged, or the Cluster names a level now.
		annotations[annotationEnforced] = ""
		if live == set && want.Labels[model.LabelEnforce] == "" {
			labels[model.LabelEnforce] = ""
		}
	case live.Looser(least), live == set && live != least:
		labels[model.LabelEnforce] = string(least)
		annotations[annotationEnforced] = string(least)
	}
	return labels, annotations
}

func plannedNamespace(plan engine.Plan, name string) (manifest, bool) {
	for _, n := range plan.Nodes {
		if n.ID == engine.ID("Namespace/"+name) {
			want, err := wanted(n)
			return want, err == nil
		}
	}
	return manifest{}, false
}

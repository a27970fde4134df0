package why

import (
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/tree"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// removal finds what keeps a node from going.
func (t tracer) removal(s Subject) finding {
	message := s.component(t.Component).Message
	if t.Component == "" {
		message = s.Report.Notice
	}
	var f finding
	// That an object is going is no fault here. Only a cloud says why it keeps something.
	if p := s.Report.Problems[t.Component]; p.Reason == v1alpha1.ReasonCloudResource || p.Reason == v1alpha1.ReasonCloudAccess {
		f = known(p)
	}
	if r := t.Releases[t.ID]; r != nil && r.GetDeletionTimestamp() != nil {
		f = t.uninstall(r)
	}
	told := recognize(message, removalRules)
	skip := phrase.Command(s.Tenant, "skip-hooks", s.Name, t.Component)
	return best(t.outage(s), f, told).fill("$skip", skip).from(string(t.ID), message)
}

// uninstall follows a release that is being deleted.
func (t tracer) uninstall(r *tree.Release) finding {
	if hook := t.hooks(t.Roots(r), r.GetDeletionTimestamp().Time); hook.reason != "" {
		hook.next += "; " + skipHooks
		return hook
	}
	var candidates []finding
	for _, obj := range t.All(r) {
		candidates = append(candidates, t.finalizer(obj, tree.Name(obj).Kind))
	}
	return best(best(candidates...), t.finalizer(r, r.ID.Kind()))
}

// routineFinalizers wait for something else, which is the cause.
var routineFinalizers = []string{kustomizev1.KustomizationFinalizer, "foregroundDeletion", "kubernetes.io/pvc-protection"}

// finalizer names those that keep an object which is being deleted.
func (t tracer) finalizer(obj client.Object, kind string) finding {
	finalizers := slices.DeleteFunc(slices.Clone(obj.GetFinalizers()), func(f string) bool { return slices.Contains(routineFinalizers, f) })
	if obj.GetDeletionTimestamp() == nil || len(finalizers) == 0 || t.now.Sub(obj.GetDeletionTimestamp().Time) < moment {
		return finding{}
	}
	held := strings.Join(finalizers, ", ")
	return finding{
		reason: v1alpha1.ReasonFinalizer, certainty: mayPass, summary: "finalizer " + held + " keeps $kind $object from going",
		next: removeFinalizer + "kubectl -n $namespace patch $kind $object " + withoutFinalizers,
	}.fill("$kind", kind, "$object", obj.GetName(), "$namespace", obj.GetNamespace()).
		from(kind+"/"+obj.GetName(), "is being deleted, and waits for "+held)
}

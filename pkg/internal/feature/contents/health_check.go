package contents

import (
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
)

// HealthCheck finds out how the contents are doing. Its caller reads what [HealthCheck.Questions] and
// [HealthCheck.PodNamespaces] ask for, in that order, and then takes [HealthCheck.Status].
type HealthCheck struct {
	LiveState
	Contents Contents
	// MustVerify reports whether a release has yet to show that it runs.
	MustVerify func(engine.Entry) bool
	Answers    map[v1alpha1.Object]Answer
	// Removed has the last that was seen of the Jobs that are gone.
	Removed []*batchv1.Job
	Pods    []corev1.Pod
}

// Question asks for an object that [LiveState.Live] lacks, or cannot vouch for.
type Question struct {
	v1alpha1.Object
	// Fresh asks for all of it, from the API server. No cache can show that it has caught up with Flux's apply.
	Fresh bool
}

// Answer has no object if that is missing, or Hidden. For a Job it may be what is known of one that is gone.
type Answer struct {
	Object        metav1.Object
	Hidden, Fresh bool
}

// HasStatus reports whether objects of a kind that is no workload can have a Ready condition.
func HasStatus(o v1alpha1.Object) bool {
	builtIn := !strings.Contains(o.Group, ".") || strings.HasSuffix(o.Group, ".k8s.io") && o.Group != "snapshot.storage.k8s.io"
	return !builtIn || o.Group == "" && o.Kind == "Pod"
}

// Questions lists what must be read.
func (h HealthCheck) Questions() (questions []Question) {
	cached := h.cached()
	for id, n := range h.Contents.Nodes {
		if !h.applied(id) {
			continue
		}
		for _, o := range n.Objects {
			_, isCached := cached[o]
			decisive := isWorkload(o) || HasStatus(o) || o.Group == "" && holdsData(id, o)
			fresh := decisive && h.verifying(id)
			// A Job is free to go once it has succeeded.
			if fresh || !isCached && !isJob(o) {
				questions = append(questions, Question{o, fresh})
			}
		}
	}
	return questions
}

// holdsData matches the objects in which ciphertext can end up.
func holdsData(release engine.ID, o v1alpha1.Object) bool {
	return o.Kind == "Secret" || o.Kind == "ConfigMap" && release.Kind() == kustomizev1.KustomizationKind
}

// PodNamespaces lists those of the workloads that have been ready, and lack Pods now.
func (h HealthCheck) PodNamespaces() []string {
	namespaces := sets.New[string]()
	for _, l := range h.Live {
		if readiness.Object(l.meta).Unavailable == "" {
			continue
		}
		for id, n := range h.Contents.Nodes {
			if e := h.Inventory[id]; e.UnverifiedSince.IsZero() && !e.Shortfall.Fault && IsRelease(id) && n.runs(l) {
				namespaces.Insert(l.Namespace)
			}
		}
	}
	return sets.List(namespaces)
}

// runs reports whether a workload is the node's, or was made for one of its custom resources or releases.
func (n Node) runs(l Live) bool {
	return n.has(l.Object) || l.Kind != kindJob && slices.ContainsFunc(l.parents(), n.has)
}

// applied reports whether all that a release lists should exist by now.
func (h HealthCheck) applied(id engine.ID) bool {
	e, seen := h.Inventory[id], h.Observed[id]
	return IsRelease(id) && seen.Exists() && !e.Removing && e.Pending == "" && (e.UnverifiedSince.IsZero() || seen.Status == engine.Ready)
}

// verifying reports whether only the contents can still keep a release from being ready.
func (h HealthCheck) verifying(id engine.ID) bool {
	return h.applied(id) && h.Observed[id].Status == engine.Ready && h.MustVerify(h.Inventory[id])
}

// Seen returns what is known of an object without asking, or nil. It may be out of date.
func (h HealthCheck) Seen(o v1alpha1.Object) metav1.Object {
	if answer := h.Answers[o]; answer.Object != nil && !isJob(o) {
		return answer.Object
	}
	if i := slices.IndexFunc(h.Live, func(l Live) bool { return l.Object == o }); i >= 0 {
		return h.Live[i].meta
	}
	return nil
}

func (h HealthCheck) cached() map[v1alpha1.Object]Live {
	cached := make(map[v1alpha1.Object]Live, len(h.Live))
	for _, l := range h.Live {
		cached[l.Object] = l
	}
	return cached
}

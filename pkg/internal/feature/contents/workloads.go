package contents

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
)

// Workload has the images of a Deployment, StatefulSet, DaemonSet or CronJob.
type Workload struct {
	// Name is NAMESPACE/KIND/NAME.
	Name   string   `json:"name"`
	Images []string `json:"images"`
	// Outgoing are those of its earlier Pod templates, until it has no older Pod. Pods are not watched, so only memory tells them.
	Outgoing []string `json:"outgoing,omitempty"`
}

// workloads lists those of a node, with the ones that were made for its custom resources and releases.
func (s LiveState) workloads(n, before Node) (workloads []Workload) {
	for _, l := range s.Live {
		if !isWorkload(l.Object) || isJob(l.Object) || !n.runs(l) {
			continue
		}
		w := Workload{Name: l.Namespace + "/" + l.String(), Images: union(l.images(), nil)}
		if l.mayHaveOlderPods() {
			w.Outgoing = slices.DeleteFunc(before.imagesOf(w.Name), func(image string) bool { return slices.Contains(w.Images, image) })
		}
		workloads = append(workloads, w)
	}
	slices.SortFunc(workloads, func(a, b Workload) int { return strings.Compare(a.Name, b.Name) })
	return workloads
}

func (n Node) imagesOf(workload string) []string {
	i := slices.IndexFunc(n.Workloads, func(w Workload) bool { return w.Name == workload })
	if i < 0 {
		return nil
	}
	return union(n.Workloads[i].Images, n.Workloads[i].Outgoing)
}

func (l Live) mayHaveOlderPods() bool {
	switch o := l.meta.(type) {
	case *appsv1.Deployment:
		return o.Status.ObservedGeneration < o.Generation || o.Status.UpdatedReplicas < o.Status.Replicas
	case *appsv1.StatefulSet:
		return o.Status.ObservedGeneration < o.Generation || o.Status.UpdatedReplicas < o.Status.Replicas
	case *appsv1.DaemonSet:
		return o.Status.ObservedGeneration < o.Generation || o.Status.UpdatedNumberScheduled < o.Status.CurrentNumberScheduled
	}
	return false
}

package delivery

import (
	"context"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/reload"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
)

// Running reads the Pods of t's namespace, and the workloads there that belong to the
// given releases. It asks the API server, because the cache has no Pods or templates.
func (d *Driver) Running(ctx context.Context, t driver.Target, releases engine.Observations) (*reload.Namespace, error) {
	var workloads []client.Object
	for _, list := range []client.ObjectList{&appsv1.DeploymentList{}, &appsv1.StatefulSetList{}, &appsv1.DaemonSetList{}} {
		found, err := driver.List(ctx, d.Live, list, client.InNamespace(t.Namespace))
		if err != nil {
			return nil, err
		}
		workloads = append(workloads, found...)
	}
	var pods corev1.PodList
	if err := d.Live.List(ctx, &pods, client.InNamespace(t.Namespace)); err != nil {
		return nil, err
	}
	ns := &reload.Namespace{Pods: reload.PodsOf(pods.Items, labels.Everything())}
	for _, obj := range workloads {
		// An operator may copy Flux's labels to a workload of its own, and would undo a restart.
		if release := releaseOf(obj, releases); release != "" && metav1.GetControllerOf(obj) == nil {
			w := reload.WorkloadOf(obj, pods.Items)
			w.Release = release
			w.Suspended = releases[release].Status == engine.Suspended
			ns.Workloads = append(ns.Workloads, w)
		}
	}
	slices.SortFunc(ns.Workloads, func(a, b reload.Workload) int { return strings.Compare(a.ID, b.ID) })
	return ns, nil
}

// releaseOf finds the release that has labelled a workload, or else the first that lists it.
func releaseOf(obj metav1.Object, releases engine.Observations) engine.ID {
	ids := slices.Sorted(maps.Keys(releases))
	if i := slices.IndexFunc(ids, func(id engine.ID) bool { return contents.AppliedBy(obj, obj.GetNamespace(), id) }); i >= 0 {
		return ids[i]
	}
	workload, _ := contents.Read(obj)
	entry := inventoryID(schema.GroupKind{Group: workload.Group, Kind: workload.Kind}, workload.Namespace, workload.Name)
	if i := slices.IndexFunc(ids, func(id engine.ID) bool { return slices.Contains(releases[id].Objects, entry) }); i >= 0 {
		return ids[i]
	}
	return ""
}

// Restart stamps a workload's Pod template.
func (d *Driver) Restart(ctx context.Context, t driver.Target, r reload.Restart) error {
	kind, name, _ := strings.Cut(r.Workload, "/")
	obj, err := kube.New(kind)
	if err != nil {
		return err
	}
	obj.SetNamespace(t.Namespace)
	obj.SetName(name)
	patch := reload.Patch(reload.Annotation, r.Stamp())
	return client.IgnoreNotFound(d.Live.Patch(ctx, obj, client.RawPatch(types.MergePatchType, patch)))
}

package takeover

import (
	"context"
	"errors"
	"fmt"
	"maps"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
)

// Cluster carries out the handovers of the environment in one namespace.
type Cluster struct {
	Live      client.Client
	Namespace string
}

// Advance takes each handover as far as it can go now, and drops those that have ended.
// One that cannot go on keeps the reason as its Trouble, and holds up no other.
func (c Cluster) Advance(ctx context.Context, s handover.State, inventory engine.Inventory) (next handover.State) {
	for _, h := range s {
		var ended bool
		var err error
		switch _, released := inventory[h.Node]; {
		case h.Stage == handover.Begun, h.Stage == handover.Agreed && h.Component == "":
			err = c.begin(ctx, &h)
		case h.Stage == handover.Handed, h.Stage == handover.Running:
			ended, err = c.maintain(ctx, &h, s)
		case h.Stage == handover.Returning && (!released || h.Component == ""):
			ended = true
			err = c.giveBack(ctx, h)
		}
		h.Trouble = ""
		if err != nil {
			h.Trouble = err.Error()
		}
		if !ended || err != nil {
			next = append(next, h)
		}
	}
	return next
}

// begin takes the release from its old owner.
func (c Cluster) begin(ctx context.Context, h *handover.Handover) error {
	old, err := c.stop(ctx, *h)
	if err != nil {
		return err
	}
	if old != nil && !h.InPlace && controlsOf(old).handled != old.GetAnnotations()[meta.ReconcileRequestAnnotation] {
		// A run that began before the suspension may still be writing.
		return fmt.Errorf("waiting for Flux to stop working on %s", h.From)
	}
	if h.History != nil {
		if err := c.moveIn(ctx, *h.History); err != nil {
			return err
		}
	}
	h.Stage = handover.Handed
	if h.Component == "" {
		h.Stage = handover.Running
	}
	return nil
}

// stop shields the old object, and suspends it unless it is to be the new one. It is nil if there is none.
func (c Cluster) stop(ctx context.Context, h handover.Handover) (client.Object, error) {
	old, err := c.read(ctx, h.From)
	if old == nil || err != nil {
		return nil, err
	}
	suspend := controlsOf(old).suspend
	if delivery.Shielded(old) && (h.InPlace || *suspend) {
		return old, nil
	}
	return old, c.change(ctx, old, func(annotations map[string]string) {
		maps.Copy(annotations, delivery.Shield())
		if !h.InPlace {
			*suspend = true
			annotations[meta.ReconcileRequestAnnotation] = delivery.NewToken()
		}
	})
}

// maintain keeps the old owner stopped while its file is in Git, and ends the handover once it may.
func (c Cluster) maintain(ctx context.Context, h *handover.Handover, all handover.State) (ended bool, err error) {
	if h.Parents, err = c.parents(ctx, *h, all); err != nil {
		return false, err
	}
	old, err := c.stop(ctx, *h)
	h.Ownerless = err == nil && old == nil && len(h.Parents) == 0
	if err != nil || !all.Complete() || len(h.Parents) > 0 {
		return false, err
	}
	if h.History != nil {
		if err := c.erase(ctx, *h.History, ownerHidden); err != nil {
			return false, err
		}
	}
	switch {
	case old == nil:
		return true, nil
	case h.InPlace:
		return true, c.unshield(ctx, *h, old)
	}
	// Flux leaves the HelmChart that it made for a suspended release, just as it leaves the workloads.
	if hr, ok := old.(*helmv2.HelmRelease); ok && hr.Status.HelmChart != "" {
		namespace, name := hr.Status.GetHelmChart()
		chart := &sourcev1.HelmChart{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
		if err := c.Live.Delete(ctx, chart); client.IgnoreNotFound(err) != nil {
			return false, err
		}
	}
	return true, client.IgnoreNotFound(c.Live.Delete(ctx, old, client.Preconditions{ResourceVersion: new(old.GetResourceVersion())}))
}

// parents lists the Kustomizations that still apply the old object. Before the last is
// believed to have let go, all are searched, for the file may only have moved to another.
func (c Cluster) parents(ctx context.Context, h handover.Handover, all handover.State) (parents []handover.Ref, err error) {
	for _, ref := range h.Parents {
		parent, err := c.read(ctx, ref)
		if err != nil {
			return h.Parents, err
		}
		// Flux stores an inventory only after it has pruned what left it. One that was made anew has none yet.
		if k, ok := parent.(*kustomizev1.Kustomization); ok && (k.Status.Inventory == nil || inInventory(k, h.From)) {
			parents = append(parents, ref)
		}
	}
	if len(parents) > 0 || len(h.Parents) == 0 && !all.Complete() {
		return parents, nil
	}
	theirs, err := foreign(ctx, c.Live)
	if err != nil {
		return h.Parents, err
	}
	return theirs.parents(h.From), nil
}

// giveBack undoes a handover, once the teardown has let go of the component's own object.
func (c Cluster) giveBack(ctx context.Context, h handover.Handover) (err error) {
	switch {
	case h.History == nil:
	case h.Stays:
		err = c.erase(ctx, *h.History, ownerHidden)
	default:
		err = c.moveOut(ctx, *h.History)
	}
	if err != nil {
		return err
	}
	old, err := c.read(ctx, h.From)
	if delivery.Shielded(old) {
		err = c.unshield(ctx, h, old)
	}
	// A parent labels the object as its own again, or puts back one that had become the component's.
	for _, ref := range h.Parents {
		parent, unread := c.read(ctx, ref)
		if err = errors.Join(err, unread); err == nil && parent != nil {
			now := delivery.NewToken()
			err = c.change(ctx, parent, func(annotations map[string]string) { annotations[meta.ReconcileRequestAnnotation] = now })
		}
	}
	return err
}

// unshield undoes stop.
func (c Cluster) unshield(ctx context.Context, h handover.Handover, obj client.Object) error {
	return c.change(ctx, obj, func(annotations map[string]string) {
		for key := range delivery.Shield() {
			delete(annotations, key)
		}
		// Flux prunes only what has these, so a parent must first find the file still there, and apply it.
		delete(obj.GetLabels(), kustomizev1.GroupVersion.Group+"/name")
		delete(obj.GetLabels(), kustomizev1.GroupVersion.Group+"/namespace")
		if !h.InPlace {
			// Its history is as it left it, so it would otherwise take the objects for unchanged.
			now := delivery.NewToken()
			*controlsOf(obj).suspend = false
			annotations[meta.ReconcileRequestAnnotation] = now
			annotations[meta.ForceRequestAnnotation] = now
		}
	})
}

// change patches what edit changes in obj and its annotations.
func (c Cluster) change(ctx context.Context, obj client.Object, edit func(annotations map[string]string)) error {
	patch := client.MergeFromWithOptions(obj.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
	if obj.GetAnnotations() == nil {
		obj.SetAnnotations(map[string]string{})
	}
	edit(obj.GetAnnotations())
	return c.Live.Patch(ctx, obj, patch)
}

func (c Cluster) read(ctx context.Context, ref handover.Ref) (client.Object, error) {
	if ref.Kind == handover.KindPlain {
		return nil, nil
	}
	obj, err := kube.New(ref.Kind)
	if err != nil {
		return nil, err
	}
	return driver.Get(ctx, c.Live, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, obj)
}

// controls is what HelmReleases and Kustomizations have in common.
type controls struct {
	suspend    *bool
	kubeConfig *meta.KubeConfigReference
	dependsOn  []meta.DependencyReference
	observed   int64
	// handled is the last request that a run has seen and ended.
	handled string
}

func controlsOf(obj client.Object) controls {
	switch o := obj.(type) {
	case *helmv2.HelmRelease:
		return controls{&o.Spec.Suspend, o.Spec.KubeConfig, o.Spec.DependsOn, o.Status.ObservedGeneration, o.Status.LastHandledReconcileAt}
	case *kustomizev1.Kustomization:
		return controls{&o.Spec.Suspend, o.Spec.KubeConfig, o.Spec.DependsOn, o.Status.ObservedGeneration, o.Status.LastHandledReconcileAt}
	}
	return controls{suspend: new(false)}
}

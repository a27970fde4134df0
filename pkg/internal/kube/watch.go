package kube

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// Watch mirrors the cluster until ctx ends, and calls changed with each object
// that comes, changes or goes. It returns once the mirror is complete. If the mirror
// cannot be kept up, it calls cancel. The objects that it hands out must not be changed.
// It leaves out the resources that are [Unwatchable].
func Watch(
	ctx context.Context, cancel context.CancelCauseFunc, config *rest.Config, unwatchable []string, changed func(client.Object),
) (client.Reader, *RemovedJobs, error) {
	removed := &RemovedJobs{}
	h := handler(changed)
	h.DeleteFunc = func(item any) {
		removed.note(item)
		h.AddFunc(item)
	}
	selected := map[client.Object]cache.ByObject{}
	for _, k := range kinds {
		if k.watched == none || slices.Contains(unwatchable, resourceOf(k.GroupVersionKind)) {
			continue
		}
		obj, err := New(k.Kind)
		if err != nil {
			return nil, nil, err
		}
		selector := labels.Everything()
		if k.watched == ours {
			selector = labels.SelectorFromSet(labels.Set{render.LabelManagedBy: render.Manager})
		}
		selected[obj] = cache.ByObject{Label: selector}
	}

	mirror, err := cache.New(tuned(config), cache.Options{
		Scheme: scheme, Mapper: mapper, ByObject: selected, DefaultTransform: slim,
		DefaultUnsafeDisableDeepCopy: new(true), ReaderFailOnMissingInformer: true,
		DefaultWatchErrorHandler: giveUp(cancel),
	})
	if err != nil {
		return nil, nil, err
	}
	for obj := range selected {
		informer, err := mirror.GetInformer(ctx, obj)
		if err != nil {
			return nil, nil, err
		}
		if _, err := informer.AddEventHandler(h); err != nil {
			return nil, nil, err
		}
	}
	go func() { cancel(mirror.Start(ctx)) }()
	if !mirror.WaitForCacheSync(ctx) {
		return nil, nil, context.Cause(ctx)
	}
	return mirror, removed, nil
}

// giveUp ends an informer that fails. It would try again for ever, and serve what it had meanwhile.
func giveUp(cancel context.CancelCauseFunc) toolscache.WatchErrorHandlerWithContext {
	return func(_ context.Context, _ *toolscache.Reflector, err error) {
		if !apierrors.IsResourceExpired(err) && !apierrors.IsGone(err) {
			cancel(fmt.Errorf("watching: %w", err))
		}
	}
}

func handler(changed func(client.Object)) toolscache.ResourceEventHandlerFuncs {
	notify := func(item any) {
		if obj := objectIn[client.Object](item); obj != nil {
			changed(obj)
		}
	}
	return toolscache.ResourceEventHandlerFuncs{AddFunc: notify, DeleteFunc: notify, UpdateFunc: func(old, item any) {
		if !routine(old, item) {
			notify(item)
		}
	}}
}

// objectIn returns the object of an informer's event, which wraps it if the deletion was missed. It is zero for another type.
func objectIn[T any](item any) T {
	if gone, ok := item.(toolscache.DeletedFinalStateUnknown); ok {
		item = gone.Obj
	}
	obj, _ := item.(T)
	return obj
}

// routine reports whether an update only shows helm-controller looking at a Ready release,
// which it reports twice in each interval. No status depends on that.
func routine(old, updated any) bool {
	before, wasRelease := old.(*helmv2.HelmRelease)
	after, isRelease := updated.(*helmv2.HelmRelease)
	return wasRelease && isRelease && apimeta.IsStatusConditionTrue(after.Status.Conditions, meta.ReadyCondition) &&
		reflect.DeepEqual(withoutProgress(*before), withoutProgress(*after))
}

func withoutProgress(release helmv2.HelmRelease) helmv2.HelmRelease {
	release.ResourceVersion = ""
	release.Status.Conditions = slices.DeleteFunc(slices.Clone(release.Status.Conditions), func(c metav1.Condition) bool {
		return c.Type == meta.ReconcilingCondition && c.Reason == meta.ProgressingReason
	})
	return release
}

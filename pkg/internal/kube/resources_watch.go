package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
)

// Watch calls changed with each resource of a kind that matches the label selector, until ctx ends. One that
// comes has no before, and one that goes or stops matching has no after. It returns once changed has had all
// that exist. If it cannot keep up, it calls cancel. The objects that it hands out must not be changed.
func (r *Resources) Watch(ctx context.Context, cancel context.CancelCauseFunc, kind, selector string, changed func(before, after *unstructured.Unstructured)) error {
	resources := r.watching.Resource(customResource(kind))
	informer := toolscache.NewSharedInformer(&toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			// The usual first list may be older than what another server has already acted on.
			options.LabelSelector = selector
			if options.ResourceVersion == "0" {
				options.ResourceVersion = ""
			}
			return resources.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = selector
			return resources.Watch(ctx, options)
		},
	}, &unstructured.Unstructured{}, 0)
	if err := informer.SetTransform(cache.TransformStripManagedFields()); err != nil {
		return err
	}
	if err := informer.SetWatchErrorHandlerWithContext(giveUp(cancel)); err != nil {
		return err
	}
	resource := objectIn[*unstructured.Unstructured]
	registration, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(after any) { changed(nil, resource(after)) },
		UpdateFunc: func(before, after any) { changed(resource(before), resource(after)) },
		DeleteFunc: func(before any) { changed(resource(before), nil) },
	})
	if err != nil {
		return err
	}
	go informer.RunWithContext(ctx)
	if !toolscache.WaitForCacheSync(ctx.Done(), registration.HasSynced) {
		return context.Cause(ctx)
	}
	return nil
}

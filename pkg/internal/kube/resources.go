package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// Resources are stackbridge's custom resources in the server's own cluster. They
// stay unstructured, because the API's Go types would drop their nulls and unknown fields.
type Resources struct {
	// watching has no timeout.
	client, watching dynamic.Interface
	// typed is for Kubernetes' own kinds.
	typed client.Client
}

var resourceKinds = []string{v1alpha1.KindStack, v1alpha1.KindEnvironment, v1alpha1.KindCluster}

func customResource(kind string) schema.GroupVersionResource {
	version := schema.GroupVersion{Group: v1alpha1.Group, Version: v1alpha1.Version}
	return version.WithResource(resourceOf(version.WithKind(kind)))
}

// ResourceRules lists all that the server does on its own cluster to serve custom resources. They apply in every namespace.
func ResourceRules() []rbacv1.PolicyRule {
	var rules []rbacv1.PolicyRule
	definitions := allow(definition.Group, resourceOf(definition), "get")
	for _, kind := range resourceKinds {
		r := customResource(kind)
		rules = append(rules, allow(r.Group, r.Resource, "list", "watch", "patch"), allow(r.Group, r.Resource+"/status", "update"))
		definitions.ResourceNames = append(definitions.ResourceNames, r.GroupResource().String())
	}
	return append(rules, definitions, allow("", "events", "create"))
}

// Resources connects to nothing yet.
func (h *Home) Resources() (*Resources, error) {
	watching, err := dynamic.NewForConfig(tuned(h.config))
	if err != nil {
		return nil, err
	}
	c, err := dynamic.NewForConfig(timed(h.config))
	return &Resources{client: c, watching: watching, typed: h.client}, err
}

// Served lists the kinds whose CRDs are installed, and says whether that is all of them.
func (r *Resources) Served(ctx context.Context) (served []string, all bool, _ error) {
	for _, kind := range resourceKinds {
		switch _, err := r.client.Resource(customResource(kind)).List(ctx, metav1.ListOptions{Limit: 1}); {
		case err == nil:
			served = append(served, kind)
		case !apierrors.IsNotFound(err):
			return nil, false, err
		}
	}
	return served, len(served) == len(resourceKinds), nil
}

// Uninstalling reports whether a kind's CRD is being deleted, which deletes all of its resources. It uses no cache.
func (r *Resources) Uninstalling(ctx context.Context, kind string) (bool, error) {
	name := customResource(kind).GroupResource().String()
	var crd apiextensionsv1.CustomResourceDefinition
	if err := r.typed.Get(ctx, client.ObjectKey{Name: name}, &crd); err != nil {
		return false, fmt.Errorf("reading the CRD %s: %w", name, err)
	}
	return crd.GetDeletionTimestamp() != nil, nil
}

func (r *Resources) of(obj *unstructured.Unstructured) dynamic.ResourceInterface {
	return r.client.Resource(customResource(obj.GetKind())).Namespace(obj.GetNamespace())
}

// SetFinalizers returns the changed resource. It fails if obj is out of date.
func (r *Resources) SetFinalizers(
	ctx context.Context, obj *unstructured.Unstructured, finalizers []string,
) (*unstructured.Unstructured, error) {
	patch := plain.Encode(map[string]any{
		"metadata": map[string]any{"resourceVersion": obj.GetResourceVersion(), "finalizers": finalizers},
	})
	return r.of(obj).Patch(ctx, obj.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: render.Manager})
}

// SetStatus fails if obj is out of date.
func (r *Resources) SetStatus(ctx context.Context, obj *unstructured.Unstructured, status v1alpha1.ResourceStatus) (err error) {
	obj = obj.DeepCopy()
	if obj.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&status); err != nil {
		return err
	}
	_, err = r.of(obj).UpdateStatus(ctx, obj, metav1.UpdateOptions{FieldManager: render.Manager})
	return err
}

// Announce creates an Event about obj.
func (r *Resources) Announce(ctx context.Context, obj *unstructured.Unstructured, eventType, reason, message string) error {
	namespace, now := cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault), metav1.Now()
	return r.typed.Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: obj.GetName() + "-"},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID(),
		},
		Type: eventType, Reason: reason, Message: message,
		Source: corev1.EventSource{Component: render.Manager}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	})
}

// Watch calls changed with each resource of a kind that matches the label selector, until ctx ends. One that
// comes has no before, and one that goes or stops matching has no after. It returns once changed has had all
// that exist. If it cannot keep up, it calls cancel. The objects that it hands out must not be changed.
func (r *Resources) Watch(
	ctx context.Context, cancel context.CancelCauseFunc, kind, selector string, changed func(before, after *unstructured.Unstructured),
) error {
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
	resource := objectIn[*unstructured.Unstructured]
	registration, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(after any) { changed(nil, resource(after)) },
		UpdateFunc: func(before, after any) { changed(resource(before), resource(after)) },
		DeleteFunc: func(before any) { changed(resource(before), nil) },
	})
	err = errors.Join(err,
		informer.SetTransform(cache.TransformStripManagedFields()), informer.SetWatchErrorHandlerWithContext(giveUp(cancel)))
	if err != nil {
		return err
	}
	go informer.RunWithContext(ctx)
	if !toolscache.WaitForCacheSync(ctx.Done(), registration.HasSynced) {
		return context.Cause(ctx)
	}
	return nil
}

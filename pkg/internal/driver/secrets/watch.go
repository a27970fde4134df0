package secrets

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

var (
	secretsResource         = corev1.SchemeGroupVersion.WithResource("secrets")
	externalSecretsResource = render.ExternalSecret.GroupVersion().WithResource("externalsecrets")
)

// Watch wakes environments when a Secret or ExternalSecret that they follow changes. It asks only
// for metadata, and only from the first need on, so a cluster without secret components is spared.
type Watch struct {
	run     func(resource schema.GroupVersionResource)
	started sync.Map

	mu sync.Mutex
	// follows and followers hold the same pairs of an environment's namespace and an object.
	follows   map[string][]client.ObjectKey
	followers map[client.ObjectKey][]string
}

// NewWatch returns a Watch that lasts until ctx ends.
func NewWatch(ctx context.Context, c metadata.Interface, wake func(namespace string)) *Watch {
	w := &Watch{follows: map[string][]client.ObjectKey{}, followers: map[client.ObjectKey][]string{}}
	notify := func(item any) {
		name, _ := cache.DeletionHandlingObjectToName(item) // Whatever has no name has no follower.
		for _, namespace := range w.following(client.ObjectKey(name)) {
			wake(namespace)
		}
	}
	w.run = func(resource schema.GroupVersionResource) {
		informer := metadatainformer.NewFilteredMetadataInformer(c, resource, "", 0, nil, func(options *metav1.ListOptions) {
			if resource == secretsResource {
				options.FieldSelector = "type!=helm.sh/release.v1"
			}
		}).Informer()
		// These fail only once the informer runs.
		_ = informer.SetTransform(nameOnly)
		_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc: notify, DeleteFunc: notify, UpdateFunc: func(_, item any) { notify(item) },
		})
		informer.RunWithContext(ctx)
	}
	return w
}

// nameOnly drops the annotations above all: kubectl keeps a copy of the values in one.
func nameOnly(item any) (any, error) {
	if obj, ok := item.(*metav1.PartialObjectMetadata); ok {
		obj.ObjectMeta = metav1.ObjectMeta{Namespace: obj.Namespace, Name: obj.Name, ResourceVersion: obj.ResourceVersion}
	}
	return item, nil
}

func (w *Watch) start(resource schema.GroupVersionResource) {
	if _, started := w.started.LoadOrStore(resource, nil); !started {
		go w.run(resource)
	}
}

func (w *Watch) following(key client.ObjectKey) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.followers[key])
}

// add has an environment follow more, and set has it follow only these.
func (w *Watch) add(namespace string, keys []client.ObjectKey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.link(namespace, keys)
}

func (w *Watch) set(namespace string, keys []client.ObjectKey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, key := range w.follows[namespace] {
		w.followers[key] = slices.DeleteFunc(w.followers[key], func(follower string) bool { return follower == namespace })
		if len(w.followers[key]) == 0 {
			delete(w.followers, key)
		}
	}
	delete(w.follows, namespace)
	w.link(namespace, keys)
}

func (w *Watch) link(namespace string, keys []client.ObjectKey) {
	for _, key := range keys {
		if !slices.Contains(w.follows[namespace], key) {
			w.follows[namespace] = append(w.follows[namespace], key)
			w.followers[key] = append(w.followers[key], namespace)
		}
	}
}

package kube

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
)

// watchAgain is how long a kind that cannot be watched is left alone, unless a live read finds it.
const watchAgain = 30 * time.Second

var errUnwatched = errors.New("the kind is not being watched")

// Routes is a [hosts.Source] that mirrors a cluster's routes. Each kind's watch fails, and starts again, by itself.
type Routes struct {
	client  dynamic.Interface
	mirrors map[hosts.Kind]*routeMirror
	// changed is called with the namespace of each environment that may have news, and all when any may.
	changed func(namespace string)
	all     func()
	log     *slog.Logger
}

type routeMirror struct {
	// index is nil while nothing is known.
	index atomic.Pointer[toolscache.Indexer]
	retry wake.Signal
}

// mirrored is a route in an informer, which needs the metadata.
type mirrored struct {
	metav1.ObjectMeta
	route hosts.Route
}

// NewRoutes returns a mirror that knows nothing until it runs.
func NewRoutes(config *rest.Config, log *slog.Logger, changed func(namespace string), all func()) (*Routes, error) {
	c, err := dynamic.NewForConfig(tuned(config))
	r := &Routes{client: c, mirrors: map[hosts.Kind]*routeMirror{}, changed: changed, all: all, log: log}
	for _, kind := range routeKinds {
		r.mirrors[kind] = &routeMirror{retry: wake.NewSignal()}
	}
	return r, err
}

// Live returns a source that has no cache.
func (r *Routes) Live() hosts.Source {
	return liveRoutes{r.client, func(kind hosts.Kind) { r.mirrors[kind].retry.Send() }}
}

// List returns the routes in a namespace.
func (r *Routes) List(_ context.Context, kind hosts.Kind, namespace string) ([]hosts.Route, error) {
	index := r.mirrors[kind].index.Load()
	if index == nil {
		return nil, errUnwatched
	}
	items, err := (*index).ByIndex(toolscache.NamespaceIndex, namespace)
	routes := make([]hosts.Route, len(items))
	for i, item := range items {
		routes[i] = routeIn(item)
	}
	return routes, err
}

// Get returns one route.
func (r *Routes) Get(_ context.Context, kind hosts.Kind, key hosts.Key) (hosts.Route, bool, error) {
	index := r.mirrors[kind].index.Load()
	if index == nil {
		return hosts.Route{}, false, errUnwatched
	}
	item, found, err := (*index).GetByKey(key.Namespace + "/" + key.Name)
	return routeIn(item), found, err
}

// Run keeps the mirror up until ctx ends.
func (r *Routes) Run(ctx context.Context) {
	var tasks sync.WaitGroup
	for _, kind := range routeKinds {
		tasks.Go(func() { r.follow(ctx, kind) })
	}
	tasks.Wait()
}

func (r *Routes) follow(ctx context.Context, kind hosts.Kind) {
	m, empty := r.mirrors[kind], toolscache.NewIndexer(toolscache.MetaNamespaceKeyFunc, byNamespace())
	show := func(index *toolscache.Indexer) {
		if m.index.Swap(index) != index && index != nil {
			r.all()
		}
	}
	var logged string
	for ok := true; ok; ok = wake.Pause(ctx, time.Second) && m.retry.Wait(ctx, watchAgain) {
		err := r.watch(ctx, kind, func(index toolscache.Indexer) { show(&index) })
		if lacking(kind, err) {
			show(&empty)
			continue
		}
		show(nil)
		if ctx.Err() == nil && err.Error() != logged {
			logged = err.Error()
			r.log.Warn("cannot watch a kind, so URLs may be out of date", "kind", kind, "error", err)
		}
	}
}

// watch calls synced once the mirror of a kind is complete, and returns why it has ended.
func (r *Routes) watch(ctx context.Context, kind hosts.Kind, synced func(toolscache.Indexer)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	resource := routeResource(kind)
	informer := dynamicinformer.NewFilteredDynamicInformer(r.client, resource, metav1.NamespaceAll, 0, byNamespace(), nil).Informer()
	_, err := informer.AddEventHandler(toolscache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(item any, initial bool) {
			if !initial {
				r.notify(kind, routeIn(item))
			}
		},
		DeleteFunc: func(item any) { r.notify(kind, routeIn(item)) },
		UpdateFunc: func(old, item any) {
			if before, after := routeIn(old), routeIn(item); !reflect.DeepEqual(before, after) {
				r.notify(kind, before)
				r.notify(kind, after)
			}
		},
	})
	err = errors.Join(err, informer.SetTransform(slimRoute(kind)), informer.SetWatchErrorHandlerWithContext(giveUp(cancel)))
	if err != nil {
		return err
	}
	go informer.RunWithContext(ctx)
	if toolscache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
		synced(informer.GetIndexer())
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

// notify wakes the environments that a change to route concerns. For a Gateway, those are the routes that attach to it.
func (r *Routes) notify(kind hosts.Kind, route hosts.Route) {
	if kind != hosts.Gateway {
		r.changed(route.Namespace)
		for _, release := range route.Releases {
			r.changed(release.Namespace)
		}
	} else if index := r.mirrors[hosts.HTTPRoute].index.Load(); index != nil {
		for _, item := range (*index).List() {
			if child := routeIn(item); slices.ContainsFunc(child.Parents, func(p hosts.Parent) bool { return p.Key == route.Key }) {
				r.notify(hosts.HTTPRoute, child)
			}
		}
	}
}

func byNamespace() toolscache.Indexers {
	return toolscache.Indexers{toolscache.NamespaceIndex: toolscache.MetaNamespaceIndexFunc}
}

func slimRoute(kind hosts.Kind) toolscache.TransformFunc {
	return func(item any) (any, error) {
		obj, ok := item.(*unstructured.Unstructured)
		if !ok {
			return item, nil
		}
		meta := metav1.ObjectMeta{Namespace: obj.GetNamespace(), Name: obj.GetName(), ResourceVersion: obj.GetResourceVersion()}
		return &mirrored{meta, hosts.Read(kind, obj)}, nil
	}
}

func routeIn(item any) hosts.Route {
	if m := objectIn[*mirrored](item); m != nil {
		return m.route
	}
	return hosts.Route{}
}

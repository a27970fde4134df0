package customresource

import (
	"context"
	"log/slog"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/workqueue"

	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const (
	workers = 2
	// gather lets one pass deal with a burst of news from the database.
	gather = 200 * time.Millisecond
	// rescan covers lost notifications, and changes through the API that send none.
	rescan = 10 * time.Second
)

// runner makes a pass over a family whenever there is news of it, for as long as one set of watches lasts.
type runner struct {
	*Controller
	session *service.Session
	cluster *kube.Resources
	mirror  *mirror
	// queue holds families by their head, and gives each to one worker at a time.
	queue workqueue.TypedRateLimitingInterface[service.Ref]
}

func newRunner(c *Controller, session *service.Session, cluster *kube.Resources) *runner {
	return &runner{
		Controller: c, session: session, cluster: cluster, mirror: newMirror(),
		queue: workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[service.Ref](gather, rescan)),
	}
}

func (r *runner) observe(before, after *unstructured.Unstructured) {
	for _, head := range r.mirror.update(before, after, time.Now()) {
		r.queue.Add(head)
	}
}

func (r *runner) run(ctx context.Context) {
	defer r.Store.Subscribe(func(change store.Change) {
		for _, head := range r.mirror.concerned(change) {
			r.queue.AddAfter(head, gather)
		}
	})()
	var tasks sync.WaitGroup
	for range workers {
		tasks.Go(func() { r.work(ctx) })
	}
	<-ctx.Done()
	r.queue.ShutDown()
	tasks.Wait()
}

func (r *runner) work(ctx context.Context) {
	for {
		head, shutdown := r.queue.Get()
		if shutdown || ctx.Err() != nil {
			return
		}
		if err := r.reconcileNext(ctx, head); err == nil {
			r.queue.Forget(head)
		} else if ctx.Err() == nil {
			level := slog.LevelWarn
			if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
				level = slog.LevelDebug
			}
			r.Log.Log(ctx, level, "a pass over custom resources failed, and will be repeated", "tenant", head.Tenant, "of", head.String(), "error", err)
			r.queue.AddRateLimited(head)
		}
		r.queue.Done(head)
	}
}

func (r *runner) reconcileNext(ctx context.Context, head service.Ref) error {
	objects, changed := r.mirror.family(head)
	if len(objects) == 0 {
		return nil
	}
	quiet := time.Since(changed)
	switch {
	case quiet < settle:
		r.queue.AddAfter(head, settle-quiet)
	case quiet < grace:
		r.queue.AddAfter(head, grace-quiet)
	default:
		r.queue.AddAfter(head, rescan)
	}
	return r.reconcile(ctx, newFamily(head, objects, quiet))
}

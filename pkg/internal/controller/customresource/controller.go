// Package customresource serves Stacks, Environments and Clusters as custom resources.
//
// It is one more client of the service: it applies what a resource says, and
// copies the outcome into the resource's status. The unit of work is a family:
// a Stack with the Environments that name it, or one Cluster. Only a resource
// that Kubernetes marks as deleted deletes anything; one that is missing does not.
package customresource

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// pollEvery is the pause between checks for missing CRDs, and after a watch has failed.
const pollEvery = 2 * time.Second

// caller may do anything, because Kubernetes has authorised whoever wrote the resource.
var caller = access.With("kubernetes", v1alpha1.RoleAdmin, v1alpha1.AllTenants)

// Controller serves the custom resources of the server's own cluster.
type Controller struct {
	Store   *store.Store
	Service *service.Service
	Home    *kube.Home
	// Selector is a label selector. Resources that do not match it are left alone.
	Selector string
	Log      *slog.Logger
}

var errMoreKinds = errors.New("the installed CRDs have changed")

// Run serves whichever kinds are installed, until ctx ends. It stores nothing once the lease is lost.
func (c *Controller) Run(ctx context.Context, lease *store.Lease) {
	session := c.Service.AsKubernetes(caller, lease).Via(v1alpha1.RouteResource)
	var logged string
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		switch err := c.serve(ctx, session); {
		case ctx.Err() != nil, errors.Is(err, errMoreKinds):
			logged = ""
		case err.Error() != logged:
			logged = err.Error()
			c.Log.Warn("cannot watch the custom resources, and will keep trying", "error", err)
		}
	}, pollEvery)
}

// serve returns why it had to stop.
func (c *Controller) serve(ctx context.Context, session *service.Session) error {
	cluster, err := c.Home.Resources()
	if err != nil {
		return err
	}
	kinds, all, err := cluster.Served(ctx)
	if err != nil {
		return err
	}
	commits, err := newCommits(ctx, c.Home)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[service.Ref](debounce, rescan))
	r := &runner{Controller: c, session: session, cluster: cluster, commits: commits, mirror: newMirror(), queue: queue}
	defer r.queue.ShutDown()
	// Some kinds are served without the others, so that CRDs that are deleted together can all go.
	for _, kind := range kinds {
		if err := cluster.Watch(ctx, cancel, kind, c.Selector, r.observe); err != nil {
			return err
		}
	}
	if !all {
		go wait.UntilWithContext(ctx, func(ctx context.Context) {
			if now, _, err := cluster.Served(ctx); err == nil && !slices.Equal(now, kinds) {
				cancel(errMoreKinds)
			}
		}, pollEvery)
	}
	c.Log.Info("serving the custom resources whose CRDs are installed", "kinds", kinds, "selector", c.Selector)
	r.run(ctx)
	return context.Cause(ctx)
}

const (
	workers = 2
	// debounce lets one reconcile deal with a burst of news from the database.
	debounce = 200 * time.Millisecond
	// rescan covers lost notifications, and changes through the API that send none.
	rescan = 10 * time.Second
)

// runner reconciles a family whenever there is news of it, for as long as one set of watches lasts.
type runner struct {
	*Controller
	session *service.Session
	cluster *kube.Resources
	commits *commits
	mirror  *mirror
	// queue holds families by their head, and gives each to one worker at a time.
	queue workqueue.TypedRateLimitingInterface[service.Ref]
}

func (r *runner) observe(before, after *unstructured.Unstructured) {
	for _, head := range r.mirror.update(before, after, time.Now()) {
		r.queue.Add(head)
	}
}

func (r *runner) run(ctx context.Context) {
	defer r.Store.Subscribe(func(change store.Change) {
		for _, head := range r.mirror.concerned(change) {
			r.queue.AddAfter(head, debounce)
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
			r.Log.Log(ctx, level, "a pass over custom resources failed, and will be repeated",
				"tenant", head.Tenant, "of", head.String(), "error", err)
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

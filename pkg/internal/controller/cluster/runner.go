package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/controller/environment"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/git/branch"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/snapshot"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// runner acts for one cluster, for as long as one lease lasts.
type runner struct {
	*Controller
	settings
	lease      *store.Lease
	log        *slog.Logger
	reconciler *environment.Reconciler

	// access and credentials come from Secrets in the server's own cluster.
	access      func(context.Context) (kube.Access, error)
	credentials func(context.Context) (branch.Credentials, error)

	queue *queue
	// connection is nil while the cluster cannot be seen.
	connection atomic.Pointer[environment.Connection]
}

func newRunner(c *Controller, t settings, lease *store.Lease, log *slog.Logger) *runner {
	spec := t.spec
	return &runner{
		Controller: c, settings: t, lease: lease, log: log,
		access:      remembering(func(ctx context.Context) (kube.Access, error) { return c.home.Access(ctx, spec.KubeconfigSecretRef) }),
		credentials: remembering(func(ctx context.Context) (branch.Credentials, error) { return c.home.Secret(ctx, spec.Git.SecretRef) }),
	}
}

func (r *runner) run(ctx context.Context) {
	r.queue = newQueue(func(tenant, namespace string) (environment.Result, error) { return r.reconcile(ctx, tenant, namespace) })
	r.reconciler = &environment.Reconciler{
		Options: r.options.Reconciler, Store: r.store, Lease: r.lease, MaxInFlight: r.spec.MaxInFlightPerTenant, Log: r.log,
		Wake: r.queue.wake, Concluded: func(phase v1alpha1.Phase, took time.Duration) { r.meter.concluded(r.cluster, phase, took) },
	}
	r.meter.begin(r.cluster)
	r.active.Store(r.cluster, r)
	defer r.active.Delete(r.cluster)

	var tasks sync.WaitGroup
	tasks.Go(func() { r.followDatabase(ctx) })
	tasks.Go(func() { r.followCluster(ctx) })
	if r.cluster == v1alpha1.LocalCluster && r.options.WhileLocal != nil {
		tasks.Go(func() { r.options.WhileLocal(ctx, r.lease) })
	}
	r.queue.run(ctx)
	tasks.Wait()
}

// followDatabase queues each environment that is new to the runner, or is waiting.
func (r *runner) followDatabase(ctx context.Context) {
	missed := wake.NewSignal()
	defer r.store.Subscribe(func(change store.Change) {
		switch {
		case change.Cluster == "":
			missed.Send()
		case change.Cluster == r.cluster && change.Namespace != "" && change.Work:
			r.queue.learn(change.Tenant, change.Namespace)
			r.queue.add(change.Tenant, change.Namespace)
		}
	})()

	for ok := true; ok; ok = missed.Wait(ctx, rescan) {
		err := r.store.View(ctx, func(tx *store.Tx) error {
			tenancies, err := tx.Tenancies(ctx, r.cluster)
			for _, t := range tenancies {
				if r.queue.learn(t.Tenant, t.Namespace) || t.Waiting {
					r.queue.add(t.Tenant, t.Namespace)
				}
			}
			return err
		})
		if err != nil && ctx.Err() == nil {
			r.log.Warn("cannot list the environments", "error", err)
		}
	}
}

// reconcile reconciles the environment in a namespace, and counts and logs how that went.
func (r *runner) reconcile(ctx context.Context, tenant, namespace string) (environment.Result, error) {
	began := time.Now()
	result, err := r.loadAndReconcile(ctx, tenant, namespace)
	outcome := resultOK
	// Losing a race, or being stopped, is no fault.
	lostRace := apierrors.IsConflict(err) || errors.Is(err, environment.ErrChanged) || errors.Is(err, store.ErrBusy)
	if err != nil && ctx.Err() == nil && !errors.Is(err, context.Canceled) && !lostRace {
		outcome = resultError
		r.log.Warn("a pass failed, and will be repeated", "namespace", namespace, "error", err)
	}
	r.meter.reconciled(r.cluster, outcome, time.Since(began))
	return result, err
}

func (r *runner) loadAndReconcile(ctx context.Context, tenant, namespace string) (environment.Result, error) {
	s, err := snapshot.Load(ctx, r.store, r.cluster, namespace)
	if errors.Is(err, store.ErrNotFound) {
		r.queue.forget(tenant, namespace)
		return environment.Result{}, nil
	} else if err != nil {
		return environment.Result{}, fmt.Errorf("load the environment: %w", err)
	}
	// An earlier reconcile may have found the namespace empty just before this environment came.
	r.queue.learn(s.Env.Tenant, namespace)
	if s.Env.Tenant != tenant {
		// Another tenant owns this namespace now. Requeue it there, so that two workers never reconcile it at once.
		r.queue.wake(namespace)
		return environment.Result{}, nil
	}
	return r.reconciler.Reconcile(ctx, s, r.connection.Load())
}

package environment

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/git/branch"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
)

// runner acts for one cluster, for as long as one lease lasts.
type runner struct {
	*Controller
	terms
	lease *store.Lease
	log   *slog.Logger
	slots *slots

	// access and credentials come from Secrets in the server's own cluster.
	access      func(context.Context) (kube.Access, error)
	credentials func(context.Context) (branch.Credentials, error)

	queue *queue
	// connection is nil while the cluster cannot be seen.
	connection atomic.Pointer[connection]
}

func newRunner(c *Controller, t terms, lease *store.Lease, log *slog.Logger) *runner {
	spec := t.spec
	return &runner{
		Controller: c, terms: t, lease: lease, log: log,
		slots:       &slots{store: c.store, limit: spec.MaxInFlightPerTenant},
		access:      remembering(func(ctx context.Context) (kube.Access, error) { return c.home.Access(ctx, spec.KubeconfigSecretRef) }),
		credentials: remembering(func(ctx context.Context) (branch.Credentials, error) { return c.home.Secret(ctx, spec.Git.SecretRef) }),
	}
}

func (r *runner) run(ctx context.Context) {
	r.queue = newQueue(func(tenant, namespace string) (sequel, error) { return r.attend(ctx, tenant, namespace) })
	r.meter.begin(r.cluster)
	r.active.Store(r.cluster, r)
	defer r.active.Delete(r.cluster)

	var tasks sync.WaitGroup
	tasks.Go(func() { r.followDatabase(ctx) })
	tasks.Go(func() { r.followCluster(ctx) })
	if r.cluster == v1alpha1.LocalCluster && r.whileLocal != nil {
		tasks.Go(func() { r.whileLocal(ctx, r.lease) })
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

// attend makes a pass, and tells how it went.
func (r *runner) attend(ctx context.Context, tenant, namespace string) (sequel, error) {
	began := time.Now()
	next, err := r.pass(ctx, tenant, namespace)
	// Losing a race, or being stopped, is no fault.
	overtaken := apierrors.IsConflict(err) || errors.Is(err, errOvertaken) || errors.Is(err, store.ErrBusy)
	failed := err != nil && ctx.Err() == nil && !errors.Is(err, context.Canceled) && !overtaken
	if failed {
		r.log.Warn("a pass failed, and will be repeated", "namespace", namespace, "error", err)
	}
	r.meter.passed(r.cluster, failed, time.Since(began))
	return next, err
}

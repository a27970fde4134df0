package cluster

import (
	"context"
	"errors"
	"time"

	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/controller/environment"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/aws"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/checks"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/git/writer"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/requirement"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/secrets"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/served"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/springconfig"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/gitlayout"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const (
	probeEvery     = 2 * time.Second
	reconnectAfter = time.Second
	// probeMisses in a row end a connection. One alone is not worth listing the cluster again.
	probeMisses = 2
	// longestGap between two answers is no break in the time for which a cluster was seen.
	longestGap = 2 * probeEvery
)

// followCluster keeps a connection up, and tells users when there is none.
func (r *runner) followCluster(ctx context.Context) {
	var told store.Connectivity
	tell := func(seen store.Connectivity) {
		seen.Via = r.route
		if seen == told || r.lease.Report(ctx, seen) != nil {
			return
		}
		if !seen.Reachable {
			r.log.Warn("cannot see the cluster", "error", seen.Message)
		} else if !told.Reachable {
			r.log.Info("watching the cluster", "flux", seen.FluxVersion)
		}
		told = seen
	}
	for ok := true; ok; ok = wake.Pause(ctx, reconnectAfter) {
		if err := r.connect(ctx, tell); err != nil {
			tell(store.Connectivity{FluxVersion: told.FluxVersion, Message: err.Error()})
		}
	}
}

// connect sets up a connection, and returns when it has ended.
func (r *runner) connect(ctx context.Context, tell func(store.Connectivity)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	access, err := r.access(ctx)
	if err != nil {
		return err
	}
	unfiltered, err := kube.Client(access.Config)
	if err != nil {
		return err
	}
	// The errors of a reconcile reach tenants. Those of connecting and probing are for administrators.
	live := kube.Discreet(unfiltered, r.log)
	version, err := kube.FluxVersion(ctx, unfiltered)
	if err != nil {
		return err
	}
	if err := kube.EnsureDeployer(ctx, unfiltered); err != nil {
		return err
	}
	unwatchable, err := kube.Unwatchable(ctx, access.Config)
	if err != nil {
		return err
	}
	if len(unwatchable) > 0 {
		defer wake.Start(ctx, func(ctx context.Context) { r.awaitPermission(ctx, access, unwatchable, cancel) })()
	}
	accounts, err := kube.NewAccounts(access.Config, r.log)
	if err != nil {
		return err
	}
	cache, removed, err := kube.Watch(ctx, cancel, access.Config, unwatchable, r.wakeConcerned)
	if err != nil {
		return err
	}

	names, err := kube.Metadata(access.Config)
	if err != nil {
		return err
	}
	routes, err := kube.NewRoutes(access.Config, r.log, r.queue.wake, r.queue.wakeAll)
	if err != nil {
		return err
	}
	defer wake.Start(ctx, routes.Run)()
	defer wake.Start(ctx, func(ctx context.Context) { r.sweep(ctx, unfiltered) })()

	objects := &delivery.Driver{
		Live: live, Cache: cache, Delivery: delivery.Direct{Live: live, Accounts: accounts}, Accounts: accounts,
		Mirrors: kube.NewMirrors(ctx, accounts, r.wakeConcerned), RemovedJobs: removed,
	}
	trouble := func() error { return nil }
	if r.spec.Git != nil {
		git := r.git(live, cache, accounts)
		objects.Delivery = git
		trouble = git.Writer().Err
		defer wake.Start(ctx, git.Writer().Run)()
	}
	pollers := springconfig.NewPollers(ctx, configAccess{r, live})
	r.connection.Store(&environment.Connection{
		Context: ctx, Objects: objects, Routes: routes, Pollers: pollers, Drivers: r.drivers(ctx, objects, names, pollers),
	})
	defer r.connection.Store(nil)
	r.queue.wakeAll()

	return r.probe(ctx, access, unfiltered, version, func(version string) {
		seen := store.Connectivity{Reachable: true, FluxVersion: version}
		if err := trouble(); err != nil {
			seen.Message = err.Error()
		}
		tell(seen)
	})
}

// drivers has one for each row of [nodekind.Table].
func (r *runner) drivers(
	ctx context.Context, objects *delivery.Driver, names metadata.Interface, pollers *springconfig.Pollers,
) map[nodekind.Kind]driver.Driver {
	watch := secrets.NewWatch(ctx, names, r.queue.wake)
	return map[nodekind.Kind]driver.Driver{
		nodekind.Object:         objects,
		nodekind.Secret:         &secrets.Driver{Live: objects.Live, Namespaces: objects.Cache, Watch: watch},
		nodekind.Artifact:       served.Driver{},
		nodekind.Config:         pollers,
		nodekind.CloudFormation: aws.NewDriver(ctx, r.options.AWS, r.queue.wake),
		nodekind.Requirement:    requirement.NewDriver(ctx, r.store, r.queue.wake),
		nodekind.Check:          r.checks(ctx, objects),
	}
}

func (r *runner) checks(ctx context.Context, objects *delivery.Driver) *checks.Driver {
	prometheus := checks.Prometheus{Cluster: r.cluster, Spec: r.spec.Prometheus, Secret: r.home.Secret}
	return &checks.Driver{
		Jobs:    checks.Jobs{As: objects.Accounts.In, Namespaces: objects.Cache},
		Metrics: checks.NewMetrics(ctx, prometheus.Confined(r.document), r.queue.wake, r.log),
	}
}

// document reads the Cluster as it is stored now.
func (r *runner) document(ctx context.Context) (cluster *model.Cluster, err error) {
	err = r.store.View(ctx, func(tx *store.Tx) error {
		stored, err := tx.Cluster(ctx, r.cluster)
		if err == nil {
			cluster, err = resolve.Cluster(stored.Document)
		}
		return err
	})
	return cluster, err
}

func (r *runner) wakeConcerned(obj client.Object) {
	for _, namespace := range delivery.Concerned(obj) {
		r.queue.wake(namespace)
	}
}

// awaitPermission ends a connection once more can be watched than at its start.
func (r *runner) awaitPermission(ctx context.Context, access kube.Access, unwatchable []string, end context.CancelCauseFunc) {
	r.log.Warn("cannot watch all that components deploy; stackbridge check names the rules", "resources", unwatchable)
	for wake.Pause(ctx, rescan) {
		if now, err := kube.Unwatchable(ctx, access.Config); err == nil && len(now) < len(unwatchable) {
			end(errors.New("its permissions have changed"))
		}
	}
}

// probe returns when the cluster no longer answers, or its kubeconfig has been replaced.
func (r *runner) probe(ctx context.Context, access kube.Access, live client.Reader, version string, seen func(version string)) (err error) {
	began := time.Now().UTC()
	stretch := store.Stretch{Since: began, Until: began}
	for misses := 0; misses < probeMisses; {
		if misses == 0 {
			seen(version)
			r.lease.Saw(stretch)
		}
		if !wake.Pause(ctx, probeEvery) {
			return context.Cause(ctx)
		}
		// A kubeconfig that cannot be read is no reason to give up one that works.
		if latest, err := r.access(ctx); err == nil && latest.Digest != access.Digest {
			r.log.Info("the kubeconfig has changed")
			return nil
		}
		if version, err = kube.FluxVersion(ctx, live); err != nil {
			misses++
			continue
		}
		now := time.Now().UTC()
		if misses > 0 || now.Sub(stretch.Until) > longestGap {
			stretch.Since = now
		}
		misses = 0
		stretch.Until = now
	}
	return err
}

func (r *runner) git(live client.Client, cache client.Reader, accounts *kube.Accounts) *delivery.Git {
	return delivery.NewGit(live, cache, accounts, gitlayout.Layout{Cluster: r.cluster, Git: *r.spec.Git}, writer.Options{
		Credentials: r.credentials,
		MayPush:     r.lease.Check,
		Wake:        r.queue.wake, Log: r.log,
	})
}

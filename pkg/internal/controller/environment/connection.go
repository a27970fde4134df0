package environment

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/driver/aws"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/git/writer"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/requirement"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/secrets"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/springconfig"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/waves"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/gitlayout"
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

// driver observes and writes one kind of node. It only accepts work; arrival is observed later.
type driver interface {
	Observe(ctx context.Context, t delivery.Target, entries []engine.Entry, fresh map[engine.ID]bool) (map[engine.ID]engine.Observation, error)
	Write(ctx context.Context, t delivery.Target, e engine.Entry) engine.Entry
}

// connection is one unbroken view of a cluster. After an outage a new one is
// made, so nothing is ever decided on a cache from before.
type connection struct {
	objects *delivery.Driver
	drivers map[engine.Kind]driver
	routes  *kube.Routes
	pollers *springconfig.Pollers
	// bind returns a context that also ends when the connection does.
	bind func(context.Context) (context.Context, context.CancelFunc)
}

// followCluster keeps a connection up, and tells users when there is none.
func (r *runner) followCluster(ctx context.Context) {
	var told store.Connectivity
	tell := func(sight store.Connectivity) {
		if sight.Via = r.route; sight == told || r.lease.Report(ctx, sight) != nil {
			return
		}
		if !sight.Reachable {
			r.log.Warn("cannot see the cluster", "error", sight.Message)
		} else if !told.Reachable {
			r.log.Info("watching the cluster", "flux", sight.FluxVersion)
		}
		told = sight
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
	frank, err := kube.Client(access.Config)
	if err != nil {
		return err
	}
	// The errors of a pass reach tenants. Those of connecting and probing are for administrators.
	live := kube.Discreet(frank, r.log)
	version, err := kube.FluxVersion(ctx, frank)
	if err != nil {
		return err
	}
	if err := kube.EnsureDeployer(ctx, frank); err != nil {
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

	objects := &delivery.Driver{
		Live: live, Cache: cache, Delivery: delivery.Direct{Live: live, Accounts: accounts}, Accounts: accounts,
		Mirrors: kube.NewMirrors(ctx, accounts, r.wakeConcerned), RemovedJobs: removed,
	}
	trouble := func() error { return nil }
	if r.spec.Git != nil {
		git := r.git(live, cache, accounts)
		objects.Delivery, trouble = git, git.Writer().Err
		defer wake.Start(ctx, git.Writer().Run)()
	}
	drivers := map[engine.Kind]driver{
		engine.KindObject:         objects,
		engine.KindSecret:         &secrets.Driver{Live: live, Namespaces: cache, Watch: secrets.NewWatch(ctx, names, r.queue.wake)},
		engine.KindArtifact:       artifacts{},
		engine.KindCloudFormation: aws.NewDriver(ctx, r.aws, r.queue.wake),
		engine.KindRequirement:    requirement.NewDriver(ctx, r.store, r.queue.wake),
	}
	r.connection.Store(&connection{objects: objects, drivers: drivers, routes: routes, pollers: springconfig.NewPollers(ctx, configWorld{r, live}), bind: bindTo(ctx)})
	defer r.connection.Store(nil)
	r.queue.wakeAll()

	return r.probe(ctx, access, frank, version, func(version string) {
		sight := store.Connectivity{Reachable: true, FluxVersion: version}
		if err := trouble(); err != nil {
			sight.Message = err.Error()
		}
		tell(sight)
	})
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
	stretch := waves.Stretch{Since: began, Until: began}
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
		misses, stretch.Until = 0, now
	}
	return err
}

func (r *runner) git(live client.Client, cache client.Reader, accounts *kube.Accounts) *delivery.Git {
	return delivery.NewGit(live, cache, accounts, gitlayout.Layout{Cluster: r.cluster, Git: *r.spec.Git}, writer.Options{
		Credentials: r.credentials,
		MayPush:     func(ctx context.Context) error { return r.lease.Do(ctx, func(*store.Tx) error { return nil }) },
		Wake:        r.queue.wake, Log: r.log,
	})
}

func bindTo(outer context.Context) func(context.Context) (context.Context, context.CancelFunc) {
	return func(ctx context.Context) (context.Context, context.CancelFunc) { return wake.Bind(ctx, outer) }
}

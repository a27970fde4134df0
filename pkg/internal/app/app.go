// Package app puts the server's parts together.
package app

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/stackbridge/stackbridge/pkg/internal/controller/cluster"
	"github.com/stackbridge/stackbridge/pkg/internal/controller/customresource"
	"github.com/stackbridge/stackbridge/pkg/internal/controller/environment"
	"github.com/stackbridge/stackbridge/pkg/internal/controller/expiry"
	"github.com/stackbridge/stackbridge/pkg/internal/controller/gate"
	"github.com/stackbridge/stackbridge/pkg/internal/controller/notify"
	"github.com/stackbridge/stackbridge/pkg/internal/controller/promotion"
	"github.com/stackbridge/stackbridge/pkg/internal/controller/retention"
	"github.com/stackbridge/stackbridge/pkg/internal/controller/rollout"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/aws"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/check"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/clusters"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/rendering"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// retryEvery is the pause between attempts to reach the database at the start.
const retryEvery = time.Second

// Config holds the server's settings.
type Config struct {
	Database store.Config
	Home     *kube.Home
	// Timeout is that of environments that have none.
	Timeout time.Duration
	// ReloadWait is the time from the last change of a secret to the restart of the workloads that read it.
	ReloadWait time.Duration
	// Tenants, if there are any, are all that exist beside the default one.
	Tenants []string
	Caps    service.Caps
	// Resources serves the custom resources that match the label selector ResourceSelector.
	Resources        bool
	ResourceSelector string
	// Targets get the notifications.
	Targets   []notify.Target
	Retention retention.Policy
	// AWS is nil while it is off. StackTimeout is that of aws components that have none.
	AWS          *aws.Client
	StackTimeout time.Duration
	// OIDCProvider and WithoutSSM are added to each Cluster's aws.
	OIDCProvider string
	WithoutSSM   bool
	// ArtifactURL is added to the Cluster local.
	ArtifactURL string
	Log         *slog.Logger
}

// App is a store, a service and the controllers.
type App struct {
	// Service refuses requests as unavailable until Run has prepared the database.
	Service *service.Service
	// Metrics are those of all but the API.
	Metrics prometheus.Collector

	store  *store.Store
	differ rendering.Differ
	// loops run side by side, each until its context ends.
	loops []func(context.Context)
	log   *slog.Logger
}

// New puts the parts together. It connects to nothing.
func New(config Config) (*App, error) {
	libraries := logr.FromSlogHandler(config.Log.Handler())
	klog.SetLogger(libraries)
	ctrllog.SetLogger(libraries)

	st, err := store.New(config.Database, config.Log)
	if err != nil {
		return nil, err
	}
	witness, err := config.Home.Witness()
	if err != nil {
		return nil, err
	}
	st.UseWitness(witness)
	custom := &customresource.Controller{Store: st, Home: config.Home, Selector: config.ResourceSelector, Log: config.Log}
	notifier := notify.New(st, config.Targets, config.Log)
	options := cluster.Options{
		Log: config.Log, AWS: config.AWS,
		Reconciler: environment.Options{Targets: notifier.Targets(), ReloadWait: config.ReloadWait, StackTimeout: config.StackTimeout},
	}
	if config.Resources {
		options.WhileLocal = custom.Run
	}
	c := cluster.New(st, config.Home, options)
	live := clusters.Clusters{Store: st, Home: config.Home, AWS: config.AWS, Log: config.Log}
	differ := rendering.New(rendering.Options{Installation: st.Installation, Connect: live.Config, Log: config.Log})
	svc := service.New(st, service.Options{
		Timeout: config.Timeout, Tenants: config.Tenants, Caps: config.Caps, Clusters: live, Vaults: live, Components: live,
		Differ: differ, Resolver: differ,
		Checker: check.Checker{Home: config.Home, Store: st}, Targets: notifier.Targets(),
		AWS: config.AWS != nil, OIDCProvider: config.OIDCProvider, WithoutSSM: config.WithoutSSM, ArtifactURL: config.ArtifactURL,
	})
	custom.Service = svc
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(c, notifier, restoreGauge(st))
	return &App{Service: svc, Metrics: metrics, store: st, differ: differ, log: config.Log, loops: []func(context.Context){
		st.WatchForRestores, c.Run, notifier.Run,
		func(ctx context.Context) { config.Retention.Run(ctx, st, config.Log) },
		rollout.Controller{Store: st, Service: svc, Log: config.Log}.Run,
		gate.New(st, svc, config.Log).Run,
		promotion.Controller{Store: st, Service: svc, Log: config.Log}.Run,
		expiry.Controller{Store: st, Service: svc, Log: config.Log}.Run,
	}}, nil
}

// Run waits for the database, migrates it, and runs the controllers until ctx ends.
func (a *App) Run(ctx context.Context) error {
	err := a.awaitDatabase(ctx)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // Being stopped while waiting is no failure.
	}
	if err != nil {
		return err
	}
	a.log.Info("ready")
	var running sync.WaitGroup
	for _, loop := range a.loops {
		running.Go(func() { loop(ctx) })
	}
	running.Wait()
	return nil
}

// Close lets go of the database and the child processes, once Run has returned.
func (a *App) Close() {
	a.differ.Close()
	a.store.Close()
}

func (a *App) awaitDatabase(ctx context.Context) error {
	logging := rate.Sometimes{Interval: 30 * time.Second}
	return wait.PollUntilContextCancel(ctx, retryEvery, true, func(ctx context.Context) (bool, error) {
		err := a.store.Prepare(ctx)
		if !errors.Is(err, store.ErrUnavailable) || ctx.Err() != nil {
			return true, err
		}
		logging.Do(func() { a.log.Warn("waiting for the database", "error", err) })
		return false, nil
	})
}

func restoreGauge(st *store.Store) prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "stackbridge_restore_unconfirmed", Help: "Whether the database is a restored backup that no admin has confirmed.",
	}, func() float64 {
		if st.LastRestore().Unconfirmed {
			return 1
		}
		return 0
	})
}

// Package cluster runs the environment reconciler for each Cluster in its server's share.
//
// The [Controller] keeps one runner for each. A runner that holds the Cluster's lease keeps a connection to it,
// and queues an environment whenever the database, a watch or the clock has news of it.
package cluster

import (
	"bytes"
	"context"
	"crypto/rand"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/controller/environment"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/aws"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const (
	// rescan covers lost notifications.
	rescan = 10 * time.Second
	// reshareEvery notices servers that come and go, which send no notification.
	reshareEvery = time.Second
)

// Options configure a Controller.
type Options struct {
	Log        *slog.Logger
	Reconciler environment.Options
	// WhileLocal, if set, runs for as long as this server holds the lease of the Cluster local.
	WhileLocal func(context.Context, *store.Lease)
	// AWS is nil while it is off.
	AWS *aws.Client
}

// Controller runs its server's share of the clusters. It is a Prometheus collector.
type Controller struct {
	store *store.Store
	home  *kube.Home
	// holder names this process in leases.
	holder  string
	options Options
	log     *slog.Logger
	meter   meter
	// active holds the runner of each cluster whose lease is held.
	active sync.Map
}

// New returns a Controller. It does nothing until it is run.
func New(st *store.Store, home *kube.Home, options Options) *Controller {
	return &Controller{store: st, home: home, holder: rand.Text(), options: options, log: options.Log, meter: newMeter()}
}

// running is a runner that has been started for a Cluster.
type running struct {
	document []byte
	settings *settings
	stop     func()
}

// settings are the part of a Cluster that its runner depends on.
type settings struct {
	cluster, route string
	spec           v1alpha1.ClusterSpec
}

// Run returns when ctx has ended and every lease has been given up.
func (c *Controller) Run(ctx context.Context) {
	changed := wake.NewSignal()
	defer c.store.Subscribe(func(change store.Change) {
		if change.Cluster == "" || change.Namespace == "" && change.Work {
			changed.Send()
		}
	})()
	defer wake.Start(ctx, c.announce)()

	runners := map[string]running{}
	failing := false
	for ok := true; ok; ok = changed.Wait(ctx, reshareEvery) {
		clusters, err := c.share(ctx)
		if err == nil {
			c.adjust(ctx, runners, clusters)
		} else if !failing && ctx.Err() == nil {
			c.log.Warn("cannot list the clusters", "error", err)
		}
		failing = err != nil
	}
	c.adjust(ctx, runners, nil)
}

// share reads the clusters that are this server's to run.
func (c *Controller) share(ctx context.Context) (ours []store.Cluster, err error) {
	ctx, cancel := context.WithTimeout(ctx, stepDown)
	defer cancel()
	err = c.store.View(ctx, func(tx *store.Tx) error {
		servers, err := tx.Servers(ctx)
		if err != nil {
			return err
		}
		clusters, err := tx.Clusters(ctx)
		ours = share(c.holder, servers, clusters)
		return err
	})
	return ours, err
}

// adjust starts and stops runners until there is one for each of the clusters.
func (c *Controller) adjust(ctx context.Context, runners map[string]running, clusters []store.Cluster) {
	for name, r := range runners {
		if !slices.ContainsFunc(clusters, func(cluster store.Cluster) bool { return cluster.Name == name }) {
			r.stop()
			delete(runners, name)
		}
	}
	for _, stored := range clusters {
		if !bytes.Equal(runners[stored.Name].document, stored.Document) {
			runners[stored.Name] = c.replace(ctx, runners[stored.Name], stored)
		}
	}
}

// replace replaces a runner if its Cluster has changed in what runners depend on.
func (c *Controller) replace(ctx context.Context, r running, stored store.Cluster) running {
	r.document = stored.Document
	if r.stop == nil {
		r.stop = func() {}
	}
	cluster, err := resolve.Cluster(stored.Document)
	if err != nil {
		c.log.Error("cannot read the Cluster", "cluster", stored.Name, "error", err)
		return r
	}
	all := cluster.Spec
	spec := v1alpha1.ClusterSpec{KubeconfigSecretRef: all.KubeconfigSecretRef, Git: all.Git, MaxInFlightPerTenant: all.MaxInFlightPerTenant}
	if p := all.Prometheus; p != nil {
		spec.Prometheus = &v1alpha1.Prometheus{URL: p.URL, SecretRef: p.SecretRef}
	}
	if next := (&settings{stored.Name, stored.Route(), spec}); !reflect.DeepEqual(next, r.settings) {
		r.stop()
		r.settings = next
		r.stop = wake.Start(ctx, func(ctx context.Context) { c.runWithLease(ctx, *next) })
	}
	return r
}

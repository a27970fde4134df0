package cluster

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// scrapeLimit keeps a database that hangs from taking the other metrics with it.
const scrapeLimit = 3 * time.Second

// Metrics need no token, so no label names a tenant or an environment.
var (
	databaseUp   = gauge("database_up", "Whether the database answered this scrape.")
	leaseHeld    = gauge("cluster_lease_held", "Whether this server runs the cluster.", "cluster")
	reachable    = gauge("cluster_reachable", "Whether the cluster is being watched.", "cluster")
	environments = gauge("environments", "Environments, by the phase of their newest revision and their health.",
		"cluster", "phase", "health")
	unadopted  = gauge("environments_needing_adoption", "Environments whose namespace is not theirs.", "cluster")
	queued     = gauge("environments_queued", "Environments that wait because of maxInFlightPerTenant.", "cluster")
	inFlight   = gauge("releases_in_flight", "Releases that Flux has yet to finish.", "cluster")
	queueDepth = gauge("queue_depth", "Environments that wait for the controller to look at them.", "cluster")
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("stackbridge_"+name, help, labels, nil)
}

// The results of a reconcile.
const (
	resultOK    = "ok"
	resultError = "error"
)

// meter counts what this server has done.
type meter struct {
	verdicts, reconciles             *prometheus.CounterVec
	verdictSeconds, reconcileSeconds *prometheus.HistogramVec
}

func newMeter() meter {
	return meter{
		verdicts: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "stackbridge_rollouts_total", Help: "Revisions that got their verdict.",
		}, []string{"cluster", "outcome"}),
		verdictSeconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "stackbridge_rollout_duration_seconds", Help: "Time from a request to its verdict.",
			Buckets: []float64{1, 5, 10, 20, 30, 60, 120, 300, 600, 900, 1800, 3600},
		}, []string{"cluster", "outcome"}),
		reconciles: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "stackbridge_passes_total", Help: "The controller's looks at an environment.",
		}, []string{"cluster", "result"}),
		reconcileSeconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "stackbridge_pass_duration_seconds", Help: "Time taken by one look at an environment.",
		}, []string{"cluster"}),
	}
}

// begin starts a cluster's series at zero, or Prometheus would miss the first increase of each.
func (m meter) begin(cluster string) {
	for _, outcome := range []v1alpha1.Phase{v1alpha1.PhaseReady, v1alpha1.PhaseFailed, v1alpha1.PhaseTimedOut, v1alpha1.PhaseSuperseded} {
		m.verdicts.WithLabelValues(cluster, string(outcome))
		m.verdictSeconds.WithLabelValues(cluster, string(outcome))
	}
	m.reconciles.WithLabelValues(cluster, resultOK)
	m.reconciles.WithLabelValues(cluster, resultError)
}

func (m meter) concluded(cluster string, outcome v1alpha1.Phase, took time.Duration) {
	m.verdicts.WithLabelValues(cluster, string(outcome)).Inc()
	m.verdictSeconds.WithLabelValues(cluster, string(outcome)).Observe(took.Seconds())
}

func (m meter) reconciled(cluster, result string, took time.Duration) {
	m.reconciles.WithLabelValues(cluster, result).Inc()
	m.reconcileSeconds.WithLabelValues(cluster).Observe(took.Seconds())
}

// Describe implements [prometheus.Collector]. It describes nothing, which leaves the checking to each scrape.
func (*Controller) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector]. Each server speaks only of the clusters that it runs, so sums over servers are true.
func (c *Controller) Collect(out chan<- prometheus.Metric) {
	for _, counted := range []prometheus.Collector{c.meter.verdicts, c.meter.verdictSeconds, c.meter.reconciles, c.meter.reconcileSeconds} {
		counted.Collect(out)
	}
	set := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	clusters, counts, err := c.countEnvironments()
	set(databaseUp, bit(err == nil))

	sums := map[string]store.EnvironmentCount{}
	for _, t := range counts {
		set(environments, t.Environments, t.Cluster, string(t.Phase), string(t.Health))
		sum := sums[t.Cluster]
		sum.NeedingAdoption += t.NeedingAdoption
		sum.Queued += t.Queued
		sum.InFlight += t.InFlight
		sums[t.Cluster] = sum
	}
	for _, cluster := range clusters {
		name, held := cluster.Name, cluster.Holder == c.holder
		set(leaseHeld, bit(held), name)
		if !held {
			continue
		}
		set(reachable, bit(cluster.Reachable), name)
		set(unadopted, sums[name].NeedingAdoption, name)
		set(queued, sums[name].Queued, name)
		set(inFlight, sums[name].InFlight, name)
		if r, ok := c.active.Load(name); ok {
			set(queueDepth, r.(*runner).queue.depth(), name)
		}
	}
}

// countEnvironments lists all clusters, and counts the environments of those that this server holds.
func (c *Controller) countEnvironments() (clusters []store.Cluster, counts []store.EnvironmentCount, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeLimit)
	defer cancel()
	err = c.store.View(ctx, func(tx *store.Tx) (err error) {
		if clusters, err = tx.Clusters(ctx); err != nil {
			return err
		}
		var held []string
		for _, cluster := range clusters {
			if cluster.Holder == c.holder {
				held = append(held, cluster.Name)
			}
		}
		counts, err = tx.EnvironmentCounts(ctx, held)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	return clusters, counts, nil
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}

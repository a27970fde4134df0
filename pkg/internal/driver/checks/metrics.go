package checks

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/withheld"
)

// Ask gives the one number that the query of a tenant's namespace has now. Tenants may read its error.
type Ask func(ctx context.Context, query, tenant, namespace string) (float64, error)

// Metrics asks for those of running checks, beside the reconciler. It stores nothing, so after a restart a run starts anew.
type Metrics struct {
	ctx  context.Context
	ask  Ask
	wake func(namespace string)
	log  *slog.Logger

	mu   sync.Mutex
	runs map[string]map[engine.Receipt]*run
}

type run struct {
	tally
	stop context.CancelFunc
}

// NewMetrics returns Metrics that ask until ctx ends, and wake an environment's namespace with each answer.
func NewMetrics(ctx context.Context, ask Ask, wake func(namespace string), log *slog.Logger) *Metrics {
	return &Metrics{ctx: ctx, ask: ask, wake: wake, log: log, runs: map[string]map[engine.Receipt]*run{}}
}

func (m *Metrics) observe(namespace string, name engine.Receipt, check model.MetricCheck) engine.Observation {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r := m.runs[namespace][name]; r != nil {
		return r.observation()
	}
	return tally{check: check}.observation()
}

// follow starts the wanted runs of a namespace that are new, and forgets its others.
func (m *Metrics) follow(tenant, namespace string, wanted map[engine.Receipt]model.MetricCheck) {
	m.mu.Lock()
	defer m.mu.Unlock()
	before, runs := m.runs[namespace], map[engine.Receipt]*run{}
	for name, check := range wanted {
		runs[name] = before[name]
		if runs[name] == nil {
			ctx, stop := context.WithCancel(m.ctx)
			runs[name] = &run{tally{check: check}, stop}
			go m.poll(ctx, tenant, namespace, runs[name])
		}
	}
	for name, r := range before {
		if runs[name] == nil {
			r.stop()
		}
	}
	m.runs[namespace] = runs
	if len(runs) == 0 {
		delete(m.runs, namespace)
	}
}

// poll is the only writer of r's tally.
func (m *Metrics) poll(ctx context.Context, tenant, namespace string, r *run) {
	for ok := true; ok; ok = r.observation().Status == engine.Working && wake.Pause(ctx, r.pause()) {
		value, err := m.ask(ctx, r.check.Query, tenant, namespace)
		if ctx.Err() != nil {
			return
		}
		if cause := withheld.Cause(err); cause != "" && r.err == nil {
			m.log.Warn("cannot ask Prometheus", "namespace", namespace, "error", cause)
		}
		m.mu.Lock()
		r.tally = r.after(value, err, time.Now())
		m.mu.Unlock()
		m.wake(namespace)
	}
}

// Package springconfig asks Spring Cloud Config servers, and is the driver for the trackers that do so.
//
// An answer is stored under its digest, which becomes a pin like a branch's commit. So a changed
// answer makes a revision, and a rollback needs no server. No reconcile waits for a fetch.
package springconfig

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// Backend is how pollers reach the config server, the database and the reconciler.
type Backend interface {
	// Fetch asks for the named applications, or for all. It leaves out those that are not listed.
	Fetch(ctx context.Context, t driver.Target, q model.ConfigQuery, applications []string) (artifact.Answer, error)
	Load(ctx context.Context, t driver.Target, pin v1alpha1.Pin) (artifact.Answer, error)
	Save(ctx context.Context, t driver.Target, answer artifact.Answer) error
	Wake(namespace string)
}

// Pollers holds one poller for each tracker on a cluster.
type Pollers struct {
	start   func(*poller)
	backend Backend

	mu sync.Mutex
	// running holds them by the environment's namespace.
	running map[string]map[engine.ID]*poller
}

// NewPollers returns Pollers that last until ctx ends.
func NewPollers(ctx context.Context, backend Backend) *Pollers {
	return &Pollers{backend: backend, running: map[string]map[engine.ID]*poller{}, start: func(p *poller) {
		ctx, cancel := context.WithCancel(ctx)
		p.stop = cancel
		go p.run(ctx)
	}}
}

// Stop ends the polling for an environment, until it is observed again.
func (ps *Pollers) Stop(namespace string) { _, _ = ps.keep(driver.Target{Namespace: namespace}, nil) }

// keep returns a poller for each entry that stays, and stops the environment's others.
func (ps *Pollers) keep(t driver.Target, entries []engine.Entry) (map[engine.ID]*poller, error) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	before, kept := ps.running[t.Namespace], map[engine.ID]*poller{}
	var fault error
	for _, e := range entries {
		var recipe struct{ Spec model.ConfigQuery }
		switch p := before[e.ID]; {
		case e.Removing:
		case p != nil && p.target.Mark.Environment == t.Mark.Environment:
			kept[e.ID] = p
		case json.Unmarshal(e.Spec, &recipe) != nil:
			fault = fmt.Errorf("the stored %s cannot be read", e.ID)
		default:
			kept[e.ID] = newPoller(ps.backend, t, recipe.Spec)
			ps.start(kept[e.ID])
		}
	}
	for id, p := range before {
		if kept[id] != p {
			p.stop()
		}
	}
	ps.running[t.Namespace] = kept
	if len(kept) == 0 {
		delete(ps.running, t.Namespace)
	}
	return kept, fault
}

// Observe gives each tracker's latest outcome, and during a refresh that of the fetch which was made for it.
func (ps *Pollers) Observe(_ context.Context, t driver.Target, entries []engine.Entry, _ driver.Fresh) (engine.Observations, error) {
	pollers, err := ps.keep(t, entries)
	if err != nil {
		return nil, err
	}
	observed := engine.Observations{}
	for _, e := range entries {
		o := engine.Observation{Fresh: true, Presence: engine.Absent}
		if p := pollers[e.ID]; p != nil {
			o = p.look(e.Node, orderFor(t, e.Tracks)).observation(e.Digest)
		}
		observed[e.ID] = o
	}
	return observed, nil
}

// orderFor says what to fetch during a refresh. A narrowed one takes the other applications from the pin.
func orderFor(t driver.Target, ref v1alpha1.FloatingRef) order {
	applications, covered := t.RefreshScopes.Covers(ref)
	if t.Refresh.IsZero() || !covered {
		return order{}
	}
	if i := slices.IndexFunc(t.Pins, func(pin v1alpha1.Pin) bool { return pin.FloatingRef == ref }); i >= 0 {
		return order{t.Refresh, applications, t.Pins[i]}
	}
	return order{refresh: t.Refresh}
}

// Write has nothing to do: a tracker runs for as long as it is observed.
func (*Pollers) Write(_ context.Context, _ driver.Target, e engine.Entry) engine.Entry {
	return e.Accepted("")
}

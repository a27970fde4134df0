package aws

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

const off = "AWS is off on this server; start it with OPERATOR_ADAPTERS_IAAS_AWS_ENABLED=true"

// Driver drives the CloudFormation stacks of one cluster's environments. No method waits:
// each answers from what is known, and the environment is woken when there is more.
type Driver struct {
	client *Client
	wake   func(namespace string)
	// bind returns a context that ends with the driver.
	bind func() (context.Context, context.CancelFunc)

	mu sync.Mutex
	// watches are by namespace.
	watches map[string]map[engine.ID]*watch
}

// NewDriver returns a driver that works until ctx ends. client is nil while AWS is off.
func NewDriver(ctx context.Context, client *Client, wake func(namespace string)) *Driver {
	return &Driver{
		client: client, wake: wake, watches: map[string]map[engine.ID]*watch{},
		bind: func() (context.Context, context.CancelFunc) { return context.WithCancel(ctx) },
	}
}

// Observe tells what is known of an environment's stacks.
func (d *Driver) Observe(_ context.Context, t driver.Target, entries []engine.Entry, fresh driver.Fresh) (engine.Observations, error) {
	d.forget(t.Namespace, func(id engine.ID, _ *watch) bool {
		return !slices.ContainsFunc(entries, func(e engine.Entry) bool { return e.ID == id && !retained(e) })
	})
	observed := make(engine.Observations, len(entries))
	for _, e := range entries {
		spec, err := specOf(e)
		var o engine.Observation
		switch {
		case err != nil:
			return nil, err
		case retained(e):
			o = engine.Observation{Fresh: true, Presence: engine.Absent}
		case d.client == nil:
			o = engine.Observation{Fresh: true, Presence: engine.Intact, Digest: e.Digest, Status: engine.Unready, NotStarted: true}
			o.Message = off
			o.Problem = noAccess
		default:
			d.with(t, e, spec, func(w *watch) {
				o = w.observe(e)
				o.Fresh = fresh[e.ID] && w.fresh()
			})
		}
		o.Receipt = e.Receipt
		observed[e.ID] = o
	}
	return observed, nil
}

func (w *watch) observe(e engine.Entry) engine.Observation {
	if e.Removing && e.Pending == "" {
		w.deleted = readReceipt(e.Receipt).Stack
	}
	o := w.poll.observation(e, w.owner, w.client.pace.again)
	// A stack at rest is seldom looked at, so each revision has a look of its own.
	if !w.lookedSince(w.revised) && o.Status == engine.Ready {
		o.Status = engine.Working
	}
	return o
}

// Write returns e as accepted once CloudFormation has taken its due action, and as refused until then.
func (d *Driver) Write(_ context.Context, t driver.Target, e engine.Entry) engine.Entry {
	spec, err := specOf(e)
	switch {
	case err != nil:
		return e.Refused(engine.Refusal{Status: engine.Stalled, Message: err.Error()})
	case retained(e):
		return e.Accepted(e.Receipt)
	case d.client == nil:
		return e.Refused(engine.Refusal{Status: engine.Stalled, Message: off, Problem: noAccess})
	}
	d.with(t, e, spec, func(w *watch) { e = w.write(e, attemptAt(t, e, spec)) })
	return e
}

// retained reports whether e goes without its stack, which takes no call.
func retained(e engine.Entry) bool { return e.Removing && e.Retain }

func specOf(e engine.Entry) (render.CloudFormationSpec, error) {
	var object struct{ Spec render.CloudFormationSpec }
	if err := json.Unmarshal(e.Spec, &object); err != nil || object.Spec.StackName == "" {
		return object.Spec, fmt.Errorf("%s does not describe a stack", e.ID)
	}
	return object.Spec, nil
}

// with calls f with e's watch, which it starts if need be, and locks.
func (d *Driver) with(t driver.Target, e engine.Entry, spec render.CloudFormationSpec, f func(*watch)) {
	at := place{Account{spec.AccountID, spec.Region, spec.RoleARN}, spec.StackName, ownerOf(t)}
	d.forget(t.Namespace, func(id engine.ID, w *watch) bool { return id == e.ID && w.place != at })

	d.mu.Lock()
	defer d.mu.Unlock()
	w := d.watches[t.Namespace][e.ID]
	if w == nil {
		w = d.start(t, e.ID, at)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.touched = time.Now()
	if w.revision != t.Revision {
		w.revision = t.Revision
		w.revised = w.touched
	}
	f(w)
}

func (d *Driver) start(t driver.Target, id engine.ID, at place) *watch {
	ctx, stop := d.bind()
	w := &watch{
		place: at, client: d.client, notify: func() { d.wake(t.Namespace) }, hurry: wake.NewSignal(), stop: stop,
		touched: time.Now(), revision: t.Revision,
	}
	if d.watches[t.Namespace] == nil {
		d.watches[t.Namespace] = map[engine.ID]*watch{}
	}
	d.watches[t.Namespace][id] = w
	go func() {
		w.run(ctx)
		abandoned := ctx.Err() == nil
		d.forget(t.Namespace, func(_ engine.ID, other *watch) bool { return other == w })
		if abandoned {
			// A reconcile may have asked for something in the last moment.
			w.notify()
		}
	}()
	return w
}

// forget stops the matching watches of an environment.
func (d *Driver) forget(namespace string, match func(engine.ID, *watch) bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for id, w := range d.watches[namespace] {
		if match(id, w) {
			w.stop()
			delete(d.watches[namespace], id)
		}
	}
	if len(d.watches[namespace]) == 0 {
		delete(d.watches, namespace)
	}
}

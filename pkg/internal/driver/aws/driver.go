package aws

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	rollout "github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
)

const off = "AWS is off on this server; start it with OPERATOR_ADAPTERS_IAAS_AWS_ENABLED=true"

// Stacks drives the CloudFormation stacks of one cluster's environments. No method waits:
// each answers from what is known, and the environment is woken when there is more.
type Stacks struct {
	client *Client
	wake   func(namespace string)
	// bind returns a context that ends with the driver.
	bind func() (context.Context, context.CancelFunc)

	mu sync.Mutex
	// watches are by namespace.
	watches map[string]map[rollout.ID]*watch
}

// NewStacks returns a driver that works until ctx ends. client is nil while AWS is off.
func NewStacks(ctx context.Context, client *Client, wake func(namespace string)) *Stacks {
	return &Stacks{
		client: client, wake: wake, watches: map[string]map[rollout.ID]*watch{},
		bind: func() (context.Context, context.CancelFunc) { return context.WithCancel(ctx) },
	}
}

// Observe tells what is known of an environment's stacks.
func (d *Stacks) Observe(_ context.Context, t delivery.Target, entries []rollout.Entry, fresh map[rollout.ID]bool) (map[rollout.ID]rollout.Observation, error) {
	d.forget(t.Namespace, func(id rollout.ID, _ *watch) bool {
		return !slices.ContainsFunc(entries, func(e rollout.Entry) bool { return e.ID == id && !retained(e) })
	})
	observed := make(map[rollout.ID]rollout.Observation, len(entries))
	for _, e := range entries {
		spec, err := specOf(e)
		var o rollout.Observation
		switch {
		case err != nil:
			return nil, err
		case retained(e):
			o = rollout.Observation{Fresh: true, Presence: rollout.Absent}
		case d.client == nil:
			o = rollout.Observation{Fresh: true, Presence: rollout.Intact, Digest: e.Digest, Verdict: rollout.Unready, Message: off, Unheeded: true}
		default:
			d.with(t, e, spec, func(w *watch) { o = w.observe(e, fresh[e.ID]) })
		}
		o.Follows = e.Receipt
		observed[e.ID] = o
	}
	return observed, nil
}

func (w *watch) observe(e rollout.Entry, fresh bool) rollout.Observation {
	if e.Removing && e.Due == "" {
		w.deleted = readReceipt(e.Receipt).Stack
	}
	o := w.sight.observation(e, w.owner, w.client.pace.again)
	// A stack at rest is seldom looked at, so each revision has a look of its own.
	if !w.lookedSince(w.revised) && o.Verdict == rollout.Ready {
		o.Verdict = rollout.Working
	}
	o.Fresh = fresh && w.fresh()
	return o
}

// Write returns e as accepted once CloudFormation has taken its due action, and as refused until then.
func (d *Stacks) Write(_ context.Context, t delivery.Target, e rollout.Entry) rollout.Entry {
	spec, err := specOf(e)
	switch {
	case err != nil:
		return e.Refused(rollout.Refusal{Verdict: rollout.Stalled, Message: err.Error()})
	case retained(e):
		return e.Accepted(e.Receipt)
	case d.client == nil:
		return e.Refused(rollout.Refusal{Verdict: rollout.Stalled, Message: off})
	}
	d.with(t, e, spec, func(w *watch) { e = w.write(e, attemptAt(t, e, spec)) })
	return e
}

// retained reports whether e goes without its stack, which takes no call.
func retained(e rollout.Entry) bool { return e.Removing && e.Retain }

func specOf(e rollout.Entry) (render.StackSpec, error) {
	var object struct{ Spec render.StackSpec }
	if err := json.Unmarshal(e.Spec, &object); err != nil || object.Spec.StackName == "" {
		return object.Spec, fmt.Errorf("%s does not describe a stack", e.ID)
	}
	return object.Spec, nil
}

// with calls f with e's watch, which it starts if need be, and locks.
func (d *Stacks) with(t delivery.Target, e rollout.Entry, spec render.StackSpec, f func(*watch)) {
	at := place{Account{spec.AccountID, spec.Region, spec.RoleARN}, spec.StackName, ownerOf(t)}
	d.forget(t.Namespace, func(id rollout.ID, w *watch) bool { return id == e.ID && w.place != at })

	d.mu.Lock()
	defer d.mu.Unlock()
	w := d.watches[t.Namespace][e.ID]
	if w == nil {
		w = d.start(t, e.ID, at)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.touched = time.Now(); w.revision != t.Revision {
		w.revision, w.revised = t.Revision, w.touched
	}
	f(w)
}

func (d *Stacks) start(t delivery.Target, id rollout.ID, at place) *watch {
	ctx, stop := d.bind()
	w := &watch{
		place: at, client: d.client, tell: func() { d.wake(t.Namespace) }, hurry: wake.NewSignal(), stop: stop,
		touched: time.Now(), revision: t.Revision,
	}
	if d.watches[t.Namespace] == nil {
		d.watches[t.Namespace] = map[rollout.ID]*watch{}
	}
	d.watches[t.Namespace][id] = w
	go func() {
		w.run(ctx)
		abandoned := ctx.Err() == nil
		d.forget(t.Namespace, func(_ rollout.ID, other *watch) bool { return other == w })
		if abandoned {
			// A pass may have asked for something in the last moment.
			w.tell()
		}
	}()
	return w
}

// forget stops the matching watches of an environment.
func (d *Stacks) forget(namespace string, match func(rollout.ID, *watch) bool) {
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

package environment

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/takeover"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

func (r record) heir(plan engine.Plan) takeover.Subject {
	return takeover.Subject{Namespace: r.env.Namespace, Plan: plan, Inventory: r.inventory, State: r.env.Status.Takeover}
}

// handOver does the work of a takeover that earlier passes have stored. It reports whether the pass may go on.
func (p *pass) handOver(ctx context.Context, ns *corev1.Namespace) (goOn bool, err error) {
	next := p.record
	state := &next.env.Status.Takeover
	if isNew := p.env.Status.Revision != p.env.Active; isNew && !p.env.Deleting() {
		if *state, err = p.heir(p.plan).Rivals(ctx, p.objects.Live, ns != nil && !delivery.Made(ns)); err != nil {
			return false, err
		}
	}
	if p.lease.Lapsed() {
		return false, store.ErrNotHolder
	}
	*state = takeover.Cluster{Live: p.objects.Live, Namespace: p.env.Namespace}.Advance(ctx, *state, p.inventory)

	stuck := state.Stuck()
	switch conflict := state.Conflict(p.plan); {
	case p.env.Deleting() && stuck != "":
		next.env.Status.Report.Notice = stuck
		return false, p.save(ctx, next, false)
	case p.env.Deleting():
		*state = state.Abandoning(p.env.Orphan)
	case conflict != "":
		next = next.failed(conflict)
	case len(*state)+len(p.env.Status.Takeover) == 0:
		return true, nil
	}
	return true, p.save(ctx, next, false)
}

// handoverSequel says when to look again at objects of others, which are not watched.
// Old files leave Git within minutes or within months, so the pause grows.
func (p *pass) handoverSequel() sequel {
	state := p.env.Status.Takeover
	if len(state) == 0 {
		return sequel{}
	}
	pause := min(max(time.Since(p.revision.RequestedAt)/10, time.Second), time.Minute)
	return sequel{refused: state.Working() || p.env.Deleting() && len(p.inventory) == 0, at: time.Now().Add(pause)}
}

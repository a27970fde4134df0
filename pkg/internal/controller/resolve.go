package controller

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/rollout"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// resolve freezes the newest waiting request that can be rendered, and makes it
// the active revision. One that cannot fails alone: what runs is left running.
func (p *pass) resolve(ctx context.Context) error {
	for number := p.env.Requested; number > p.env.Resolved; number-- {
		var request store.Revision
		var in store.Inputs
		err := p.store.View(ctx, func(tx *store.Tx) (err error) {
			if request, err = tx.Revision(ctx, p.env, number); err == nil {
				in, err = tx.Inputs(ctx, p.env, number)
			}
			return err
		})
		if err != nil {
			return err
		}
		if request.Phase != v1alpha1.PhaseProgressing {
			continue
		}
		plan, fault := p.render(request, in)
		if fault == nil {
			return p.activate(ctx, number, plan)
		}
		if err := p.reject(ctx, number, fault); err != nil {
			return err
		}
	}
	return p.lease.Do(ctx, func(tx *store.Tx) error { return tx.SetResolved(ctx, p.env, p.env.Requested) })
}

// render checks consent again, because the inventory can have grown since the request.
func (p *pass) render(request store.Revision, in store.Inputs) (rollout.Plan, error) {
	plan, err := resolve.Plan(request, in)
	if err != nil || request.AllowReplace {
		return plan, err
	}
	if losses := rollout.Losses(plan, p.inventory, request.Protected); len(losses) > 0 {
		err = fmt.Errorf("%s; if that is meant, run: stackbridge retry %s --allow-replace", strings.Join(losses, "; "), p.env.Name)
	}
	return plan, err
}

func (p *pass) activate(ctx context.Context, number int, plan rollout.Plan) error {
	err := p.lease.Do(ctx, func(tx *store.Tx) error {
		if err := tx.Activate(ctx, p.env, number, plan, time.Now()); err != nil {
			return err
		}
		return tx.SetResolved(ctx, p.env, p.env.Requested)
	})
	if err == nil {
		p.log.Info("revision started", "revision", number)
	}
	return err
}

func (p *pass) reject(ctx context.Context, number int, fault error) error {
	state := rollout.State{Phase: v1alpha1.PhaseFailed, Message: fault.Error(), FinishedAt: time.Now()}
	err := p.lease.Do(ctx, func(tx *store.Tx) error {
		if err := tx.SetState(ctx, p.env, number, state); err != nil {
			return err
		}
		return tx.Record(ctx, verdict(p.env, number, state))
	})
	if err == nil {
		p.logVerdict(number, state)
	}
	return err
}

package environment

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// resolve deals with the oldest waiting request. It freezes the plan and makes that the active
// revision, or fails the request alone if it cannot be rendered: what runs is left running.
func (p *pass) resolve(ctx context.Context) error {
	r, err := p.read(ctx, p.env.Processed+1)
	if err != nil {
		return err
	}
	inherited := r.Pins
	if r.Pins, err = p.settled(ctx, r); err != nil {
		return err
	}
	if r.inputs.Answers, err = p.answers(ctx, r.Pins); err != nil {
		return err
	}
	plan, fault := p.render(r)
	if fault == nil {
		if fault, err = p.checkExposures(ctx, r, plan); err != nil {
			return err
		}
	}
	if fault != nil {
		return p.reject(ctx, r.Revision, fault)
	}
	return p.activate(ctx, r, plan, !slices.Equal(inherited, r.Pins))
}

// render gives a request's plan. An error is that revision's failure.
func (p *pass) render(r request) (engine.Plan, error) {
	plan, err := resolve.Plan(r.Revision, r.inputs)
	if err != nil {
		return plan, err
	}
	if problems := render.Oversized(plan, p.inventory); len(problems) > 0 && r.Restores == 0 {
		return plan, errors.New(strings.Join(problems, "\n"))
	}
	if r.Sparing {
		plan = plan.Sparing(p.inventory)
	} else {
		plan = plan.SparingOnly(r.Spares, p.inventory)
	}
	return plan.Limiting(engine.KindCloudFormation, p.stackTimeout), p.checkConsent(r.Revision, plan)
}

// checkConsent repeats the request's check, because the inventory and the contents can have grown since.
func (p *pass) checkConsent(r store.Revision, plan engine.Plan) error {
	losses := p.contents.Losses(plan, p.inventory)
	if !r.AllowReplace {
		losses = append(p.env.Status.Ledger.Losses(plan, p.inventory, r.Protected), losses...)
	}
	if refusal := p.unconsented(r, losses); refusal != "" {
		return consentError(refusal)
	}
	return nil
}

// consentError is the failure of a revision that would lose something without consent.
type consentError string

func (e consentError) Error() string { return string(e) }

func (p *pass) activate(ctx context.Context, r request, plan engine.Plan, repinned bool) error {
	number := r.Number
	err := p.lease.Do(ctx, func(tx *store.Tx) error {
		if repinned {
			if err := tx.Pin(ctx, p.env, number, r.Pins, plan); err != nil {
				return err
			}
		}
		if err := tx.Activate(ctx, p.env, number, plan, time.Now()); err != nil {
			return err
		}
		if err := tx.SetInventory(ctx, p.env, p.inventory, p.inventory.Retaining(plan)); err != nil {
			return err
		}
		return tx.SetProcessed(ctx, p.env, number)
	})
	if err != nil {
		return err
	}
	if p.state.Phase == v1alpha1.PhaseProgressing {
		p.concluded(p.revision, v1alpha1.PhaseSuperseded)
	}
	p.log.Info("revision started", "revision", number)
	return nil
}

func (p *pass) reject(ctx context.Context, request store.Revision, fault error) error {
	number := request.Number
	state := engine.State{Phase: v1alpha1.PhaseFailed, Message: fault.Error(), FinishedAt: time.Now()}
	err := p.lease.Do(ctx, func(tx *store.Tx) error {
		if err := tx.SetProcessed(ctx, p.env, number); err != nil {
			return err
		}
		if err := tx.SetState(ctx, p.env, number, state); err != nil {
			return err
		}
		if err := p.announceOutcome(ctx, tx, request, engine.State{}, state); err != nil {
			return err
		}
		return tx.Record(ctx, verdict(p.env, number, state))
	})
	if err == nil {
		p.concluded(request, state.Phase)
	}
	return err
}

package service

import (
	"context"
	"maps"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/stages"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// sentWaits reports whether env's last automatic promotion has yet to pass the gate.
func (op operation) sentWaits(ctx context.Context, env store.Environment) (bool, error) {
	return changeWaits(ctx, op.tx, env, stages.Stored.Get(env.Features).Sent)
}

// lastWithSent reads the newest revision that has built on the last automatic promotion.
func (op operation) lastWithSent(ctx context.Context, env store.Environment) (store.Revision, error) {
	since, err := op.tx.Revisions(ctx, env, stages.Stored.Get(env.Features).Sent-1)
	if i := slices.IndexFunc(since, func(r store.Revision) bool { return r.Held && r.Cause != v1alpha1.CauseHotfix }); i >= 0 {
		return since[i], nil
	}
	return store.Revision{}, err
}

// unfitToPass says why the automatic promotion that waits at env's gate must not go out. It is empty if it may, or if none waits.
func (op operation) unfitToPass(ctx context.Context, env store.Environment) (string, error) {
	if waits, err := op.sentWaits(ctx, env); !waits {
		return "", err
	}
	last, err := op.lastWithSent(ctx, env)
	if err != nil || last.Number == 0 {
		return "", err
	}
	j, err := newJudge(ctx, op.tx, env)
	if err != nil {
		return "", err
	}
	return j.unfit(ctx, env, last)
}

// checkFit keeps an approval from overtaking a withdrawal.
func (op operation) checkFit(ctx context.Context, env store.Environment) error {
	if env.Gating.HotfixWaits() {
		return nil
	}
	why, err := op.unfitToPass(ctx, env)
	if err == nil && why != "" {
		return fail(ErrConflict, "revision %d of %s is about to be withdrawn, because %s", env.Latest, env.Name, why)
	}
	return err
}

// withoutUnfit keeps an opening window from overtaking a withdrawal, and gives env as it is afterwards.
func (op operation) withoutUnfit(ctx context.Context, env store.Environment) (store.Environment, error) {
	why, err := op.unfitToPass(ctx, env)
	if err != nil || why == "" {
		return env, err
	}
	if err := op.withdrawPromotion(ctx, env, why); err != nil {
		return env, err
	}
	return op.tx.Environment(ctx, env.Tenant, env.Name)
}

func (op operation) withdrawPromotion(ctx context.Context, env store.Environment, why string) error {
	last, err := op.lastWithSent(ctx, env)
	if err != nil {
		return err
	}
	if last.Phase.AtGate() {
		err = op.Withdraw(ctx, env, "withdrawn, because "+why)
	} else {
		err = op.takeBack(ctx, env, last)
	}
	if err != nil {
		return err
	}
	return op.tx.SetPromotion(ctx, env, stages.Stored.Get(env.Features).Withdrawing(last.Number))
}

// takeBack is for a promotion that was overtaken, and so is only in the overrides. It gives those the values that run.
func (op operation) takeBack(ctx context.Context, env store.Environment, overtaken store.Revision) error {
	running, err := op.tx.Revision(ctx, env, env.Running())
	if err != nil {
		return err
	}
	cargo, _, err := carriedBy(ctx, op.tx, env, running)
	if err != nil {
		return err
	}
	unwanted, _, err := carriedBy(ctx, op.tx, env, overtaken)
	if err != nil {
		return err
	}
	maps.DeleteFunc(cargo.Parameters, func(name string, value v1alpha1.Value) bool {
		return model.SameValue(value, unwanted.Parameters[name]) || slices.ContainsFunc(env.Overrides, func(o v1alpha1.Override) bool {
			return o.Cause == v1alpha1.CauseSet && o.Field() == "parameters."+name
		})
	})
	p, err := op.preparePromotion(ctx, env, cargo, v1alpha1.CausePromote)
	if err != nil {
		return err
	}
	overrides, _ := p.overrides()
	return op.StoreOverrides(ctx, env, overrides, v1alpha1.CausePromote)
}

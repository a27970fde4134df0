package service

import (
	"context"
	"fmt"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/gate"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// ApproveRollout consents to a rollout's change in the targets that wait, and in those whose turn is still to come.
// It covers no revision that has another change too.
func (s *Session) ApproveRollout(ctx context.Context, tenant, ref string) (none v1alpha1.RolloutApproval, _ error) {
	if err := s.needPart(v1alpha1.RoleApprover, tenant); err != nil {
		return none, err
	}
	return edit(ctx, s, tenant, func(tx *store.Tx) (v1alpha1.RolloutApproval, error) {
		ro, err := s.findRolloutFor(ctx, tx, v1alpha1.RoleApprover, tenant, ref)
		if err != nil {
			return none, err
		}
		if ro.Phase.Finished() {
			return none, fail(ErrConflict, "rollout %d is %s already, so there is nothing to approve", ro.Number, ro.Phase)
		}
		op := s.operation(tx)
		starter := append(gate.Person{ro.StartedBy}, ro.Review.Makers...)
		if err := revision.CheckApprover(op.Person(), gate.Authors{starter}, ro.Review.Approvals, "rollout "+ro.Ref()); err != nil {
			return none, err
		}
		result, err := op.approveTargets(ctx, ro)
		if _, repeated := ro.Review.Approvals.Of(op.Person()); err != nil || repeated {
			return result, err
		}
		ro.Review.Approvals = append(ro.Review.Approvals, op.Approval())
		ro.Approvals = ro.Review.Approvals.Shown()
		return result, s.saveRollout(ctx, tx, ro, "approve", "")
	})
}

func (op operation) approveTargets(ctx context.Context, ro store.Rollout) (v1alpha1.RolloutApproval, error) {
	result := v1alpha1.RolloutApproval{Approved: []v1alpha1.RevisionRef{}}
	envs, err := targetsOf(ctx, op.tx, ro)
	if err != nil {
		return result, err
	}
	for _, t := range ro.Targets {
		env := envs[t.Environment]
		if !env.Held() || t.Revision == 0 || env.Gating.Rules.Approvals == 0 {
			continue
		}
		if !waitsAlone(ro, env) {
			result.Left = append(result.Left, fmt.Sprintf("revision %d of %s has other changes too; run: %s",
				env.Latest, env.Name, phrase.Command(env.Tenant, "approve", env.Name)))
			continue
		}
		rev, err := op.tx.Revision(ctx, env, env.Latest)
		if err != nil {
			return result, err
		}
		switch awaited, err := op.Approve(ctx, env, rev); {
		case revision.IsRefusal(err):
			result.Left = append(result.Left, err.Error())
		case err != nil:
			return result, err
		default:
			ref := revision.Ref(env, rev.Number)
			ref.Awaits = awaited.Message
			result.Approved = append(result.Approved, ref)
		}
	}
	return result, nil
}

func waitsAlone(ro store.Rollout, env store.Environment) bool {
	return env.Held() && ro.Entries[env.Name].Alone == env.Gating.Waiting.Since
}

// nothingWaits reports whether env's next revision would have no change but the one that is about to be made.
func (op operation) nothingWaits(ctx context.Context, env store.Environment) (bool, error) {
	if env.Held() || len(env.Gating.Authors) > 0 || !env.Gating.Rules.Any() {
		return false, nil
	}
	in, err := op.Inputs(ctx, env)
	if err != nil || in.Changed() {
		return false, err
	}
	outside, err := op.ChangedOutside(ctx, env, in)
	return !outside, err
}

// steerGates keeps ro's change from going out where it still waits while ro is stopped, and withdraws it once ro is aborted.
func (op operation) steerGates(ctx context.Context, ro store.Rollout) error {
	if len(ro.In(v1alpha1.TargetWaiting))+len(ro.In(v1alpha1.TargetFailed)) == 0 {
		return nil
	}
	envs, err := targetsOf(ctx, op.tx, ro)
	if err != nil {
		return err
	}
	for i, t := range ro.Targets {
		env := envs[t.Environment]
		waits, err := changeWaits(ctx, op.tx, env, t.Revision)
		switch {
		case err != nil:
		case !waits || t.Phase == v1alpha1.TargetSkipped:
		case ro.Phase == v1alpha1.RolloutAborted:
			err = op.giveUp(ctx, ro, env, &ro.Targets[i])
		case ro.Phase == v1alpha1.RolloutPaused, ro.Phase == v1alpha1.RolloutHalted:
			err = op.pause(ctx, env, fmt.Sprintf("rollout %d is %s", ro.Number, ro.Phase))
		default:
			err = op.pause(ctx, env, "")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// giveUp leaves a revision that is somebody else's too for the gate to judge.
func (op operation) giveUp(ctx context.Context, ro store.Rollout, env store.Environment, t *v1alpha1.RolloutTarget) error {
	t.Phase = v1alpha1.TargetSkipped
	if !waitsAlone(ro, env) {
		t.Message = "its change still waits at the gate, among others; reject that revision, or undo the rollout"
		return op.pause(ctx, env, "")
	}
	t.Message = "withdrawn while it waited"
	return op.Withdraw(ctx, env, fmt.Sprintf("rollout %d was aborted", ro.Number))
}

// pause holds what waits in env for a reason, or without one lets it go on.
func (op operation) pause(ctx context.Context, env store.Environment, reason string) error {
	if env.Gating.Paused == reason {
		return nil
	}
	env.Gating.Paused = reason
	_, err := op.Keeper().Advance(ctx, env)
	return err
}

package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/waves"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const listedRollouts = 100

// Rollouts lists a tenant's recent and unfinished rollouts, newest first.
func (s *Session) Rollouts(ctx context.Context, tenant string) ([]v1alpha1.Rollout, error) {
	return showReached(ctx, s, tenant, func(tx *store.Tx) ([]v1alpha1.Rollout, error) {
		if !s.limitedTo(v1alpha1.RoleViewer, tenant) {
			return tx.Rollouts(ctx, tenant, listedRollouts)
		}
		rollouts, err := tx.RecentRollouts(ctx, tenant, listedRollouts)
		if err == nil {
			rollouts, err = s.visibleRollouts(ctx, tx, tenant, rollouts)
		}
		return mapped(rollouts, func(ro store.Rollout) v1alpha1.Rollout { return ro.Rollout }), err
	})
}

// Rollout gives a rollout's status. It waits, for at most wait, until the cursor differs from after.
func (s *Session) Rollout(ctx context.Context, tenant, ref, after string, wait time.Duration) (v1alpha1.Rollout, error) {
	if err := s.needPart(v1alpha1.RoleViewer, tenant); err != nil {
		return v1alpha1.Rollout{}, err
	}
	changed := wake.NewSignal()
	defer s.store.Subscribe(func(c store.Change) {
		if c.ConcernsRollouts() {
			changed.Send()
		}
	})()
	for end := time.Now().Add(wait); ; {
		ro, err := show(ctx, s, Ref{}, func(tx *store.Tx) (store.Rollout, error) {
			return s.findRolloutFor(ctx, tx, v1alpha1.RoleViewer, tenant, ref)
		})
		ro.Cursor = digestOf(ro.Rollout)[:16]
		if err != nil || ro.Cursor != after || !time.Now().Before(end) || !changed.Wait(ctx, min(pollInterval, time.Until(end))) {
			return ro.Rollout, err
		}
	}
}

// PauseRollout keeps a rollout from releasing further targets. Those under way are still judged.
func (s *Session) PauseRollout(ctx context.Context, tenant, ref string) (v1alpha1.Rollout, error) {
	return s.editRollout(ctx, tenant, ref, func(tx *store.Tx, ro *store.Rollout) error {
		if ro.Phase != v1alpha1.RolloutRunning {
			return nil
		}
		ro.Phase = v1alpha1.RolloutPaused
		ro.Message = "by " + s.caller.Name
		return s.saveRollout(ctx, tx, *ro, "pause", "")
	})
}

// AbortRollout ends a rollout, and leaves its targets as they are.
func (s *Session) AbortRollout(ctx context.Context, tenant, ref string) (v1alpha1.Rollout, error) {
	return s.editRollout(ctx, tenant, ref, func(tx *store.Tx, ro *store.Rollout) error { return s.abort(ctx, tx, ro) })
}

func (s *Session) abort(ctx context.Context, tx *store.Tx, ro *store.Rollout) error {
	ro.Phase = v1alpha1.RolloutAborted
	ro.Message = "by " + s.caller.Name
	ro.FinishedAt = time.Now().UTC()
	return s.saveRollout(ctx, tx, *ro, "abort", "")
}

// ResumeRollout lets a paused or halted rollout go on, unless it would halt again at once.
func (s *Session) ResumeRollout(ctx context.Context, tenant, ref string, request v1alpha1.ResumeRolloutRequest) (v1alpha1.Rollout, error) {
	return s.editRollout(ctx, tenant, ref, func(tx *store.Tx, ro *store.Rollout) error {
		var detail string
		if most := request.MaxFailures; most != nil {
			if *most < 0 {
				return errNegativeBudget
			}
			ro.MaxFailures = *most
			detail = fmt.Sprintf("with a budget of %d", *most)
		} else if ro.Phase == v1alpha1.RolloutRunning {
			return nil
		}
		ro.Rollout = waves.Resume(ro.Rollout)
		if err := tx.Record(ctx, ro.Event(s.caller.Name, "resume", detail)); err != nil {
			return err
		}
		if err := s.step(ctx, tx, ro); err != nil {
			return err
		}
		if ro.Phase == v1alpha1.RolloutHalted {
			return fail(ErrConflict, "rollout %d would at once be %s; repair what failed, raise --max-failures, or abort it",
				ro.Number, describeRollout(ro.Rollout))
		}
		return s.putRollout(ctx, tx, *ro)
	})
}

var errNegativeBudget = fail(ErrInvalid, "the most failures must be a number from 0")

// editRollout changes a rollout that is not finished.
func (s *Session) editRollout(ctx context.Context, tenant, ref string, f func(*store.Tx, *store.Rollout) error) (v1alpha1.Rollout, error) {
	if err := s.needPart(v1alpha1.RoleDeployer, tenant); err != nil {
		return v1alpha1.Rollout{}, err
	}
	return edit(ctx, s, tenant, func(tx *store.Tx) (v1alpha1.Rollout, error) {
		ro, err := s.findRolloutFor(ctx, tx, v1alpha1.RoleDeployer, tenant, ref)
		if err != nil {
			return ro.Rollout, err
		}
		if ro.Phase.Finished() {
			return ro.Rollout, fail(ErrConflict, "rollout %d is %s already; start another, or undo it", ro.Number, ro.Phase)
		}
		err = f(tx, &ro)
		return ro.Rollout, err
	})
}

// saveRollout stores a rollout, and what the caller did to it.
func (s *Session) saveRollout(ctx context.Context, tx *store.Tx, ro store.Rollout, action, detail string) error {
	if err := s.putRollout(ctx, tx, ro); err != nil {
		return err
	}
	return tx.Record(ctx, ro.Event(s.caller.Name, action, detail))
}

func findRollout(ctx context.Context, tx *store.Tx, tenant, ref string) (store.Rollout, error) {
	if ref == v1alpha1.CurrentRollout {
		return currentRollout(ctx, tx, tenant)
	}
	ro, err := tx.FindRollout(ctx, tenant, ref)
	if errors.Is(err, store.ErrNotFound) {
		err = fail(ErrNotFound, "tenant %s has no rollout %.80q; %s shows those that it has",
			tenant, ref, phrase.Command(tenant, "rollout list"))
	}
	return ro, err
}

func currentRollout(ctx context.Context, tx *store.Tx, tenant string) (none store.Rollout, err error) {
	open, err := unfinished(ctx, tx, tenant)
	switch {
	case err != nil:
		return none, err
	case len(open) == 1:
		return open[0], nil
	case len(open) > 1:
		return none, errSeveralRollouts(tenant, len(open))
	}
	last, err := tx.LastRollout(ctx, tenant)
	if err != nil {
		return none, err
	}
	if last == 0 {
		return none, fail(ErrNotFound, "tenant %s has no rollouts; begin one with: %s", tenant, phrase.Command(tenant, "rollout start"))
	}
	return tx.FindRollout(ctx, tenant, strconv.Itoa(last))
}

func errSeveralRollouts(tenant string, count int) error {
	return fail(ErrConflict, "%d rollouts are unfinished; name one of those that %s shows", count, phrase.Command(tenant, "rollout list"))
}

func unfinished(ctx context.Context, tx *store.Tx, tenant string) ([]store.Rollout, error) {
	live, err := tx.LiveRollouts(ctx, tenant)
	return slices.DeleteFunc(live, func(ro store.Rollout) bool { return ro.Phase.Finished() }), err
}

func (s *Session) putRollout(ctx context.Context, tx *store.Tx, ro store.Rollout) error {
	if err := s.operation(tx).steerGates(ctx, ro); err != nil {
		return err
	}
	ro.Live = !ro.Phase.Finished() || waves.Moving(ro.Rollout)
	return tx.PutRollout(ctx, ro)
}

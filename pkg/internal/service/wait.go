package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// pollInterval covers a lost notification, and a lease that expires, which sends none.
const pollInterval = 2 * time.Second

// StatusRequest asks for an environment's status.
type StatusRequest struct {
	Tenant, Name string
	// Revision is the one to speak of; 0 is the requested one. If it was superseded
	// by one that still has its change, the status is that one's.
	Revision int
	// After is the cursor of a status that the caller has. The reply waits for another, for at most Wait.
	After string
	Wait  time.Duration
}

// Status gives an environment's status.
func (s *Session) Status(ctx context.Context, request StatusRequest) (*v1alpha1.EnvironmentStatus, error) {
	var last atomic.Pointer[v1alpha1.EnvironmentStatus]
	changed := wake.NewSignal()
	defer s.store.Subscribe(func(c store.Change) {
		if known := last.Load(); known == nil || c.Concerns(known.Cluster, known.Namespace) {
			changed.Send()
		}
	})()

	for end := time.Now().Add(request.Wait); ; {
		// By the next round, the name may be that of an environment beyond the caller's reach.
		if err := s.mayWatch(ctx, request.Tenant, request.Name); err != nil {
			return nil, err
		}
		read := func(tx *store.Tx) (*v1alpha1.EnvironmentStatus, error) { return s.readStatus(ctx, tx, request) }
		status, err := show(ctx, s, environmentRef(request.Tenant, request.Name), read)
		if err != nil || status.Cursor != request.After || !time.Now().Before(end) {
			return status, err
		}
		last.Store(status)
		if !changed.Wait(ctx, min(pollInterval, time.Until(end))) {
			return status, nil
		}
	}
}

func (s *Session) readStatus(ctx context.Context, tx *store.Tx, request StatusRequest) (*v1alpha1.EnvironmentStatus, error) {
	env, err := environment(ctx, tx, request.Tenant, request.Name)
	if err != nil {
		return nil, err
	}
	rev, err := revisionOf(ctx, tx, env, cmp.Or(request.Revision, env.Requested))
	if err != nil {
		return nil, err
	}
	mine, expected := rev, rev.Expected
	if rev.Phase == v1alpha1.PhaseSuperseded {
		if rev, err = successor(ctx, tx, env, rev); err != nil {
			return nil, err
		}
	}
	if rev, err = afterPartialRollback(ctx, tx, env, mine, rev); err != nil {
		return nil, err
	}
	cluster, err := tx.Cluster(ctx, env.Cluster)
	if err != nil {
		return nil, err
	}
	status, err := statusOf(ctx, tx, env, rev, cluster, scopeOf(request.Revision))
	if err == nil {
		err = addContents(ctx, tx, env, &status)
	}
	if err == nil && !status.ReadyAt.IsZero() {
		status.Lacks, err = lacksOf(ctx, tx, env, rev, expected)
	}
	status = s.withCause(env, cluster, withCursor(status))
	if err == nil {
		status.Findings, err = storedFindings(ctx, tx, env, rev)
	}
	return &status, err
}

// successor returns the revision that took over from mine, if it still has mine's change, and otherwise mine.
func successor(ctx context.Context, tx *store.Tx, env store.Environment, mine store.Revision) (store.Revision, error) {
	for after := mine.Number; ; {
		later, err := tx.Successor(ctx, env, after)
		switch {
		case errors.Is(err, store.ErrNotFound) && env.Gating.Behind && env.Gating.Problem == "" && !env.Suspended():
			mine.Phase = v1alpha1.PhaseAwaitingWindow
			mine.Message = fmt.Sprintf("waits behind revision %d", after)
			return mine, nil
		case errors.Is(err, store.ErrNotFound):
			return mine, nil
		case err != nil:
			return mine, err
		}
		found, err := takenOver(ctx, tx, env, mine, later)
		// What a hotfix or a rollback overtakes at the gate is requested again.
		overtaken := mine.Held && mine.UndoneBy == 0 && (later.Cause == v1alpha1.CauseHotfix || later.Cause == v1alpha1.CauseRollback)
		if err != nil || found.Number == later.Number || !overtaken {
			return found, err
		}
		mine = found
		after = later.Number
	}
}

// takenOver returns later if it has mine's change, and otherwise mine.
func takenOver(ctx context.Context, tx *store.Tx, env store.Environment, mine, later store.Revision) (store.Revision, error) {
	if later.Restores != 0 {
		mine.Message = fmt.Sprintf("superseded by a rollback to revision %d", later.Restores)
		return mine, nil
	}
	// A retry has the change of the revision that it repeats.
	base, err := tx.Precursor(ctx, env, mine)
	if err != nil {
		return mine, err
	}
	if pruned, err := tx.PrunedBetween(ctx, env, base, later.Number); pruned || err != nil {
		mine.Message += "; whether its change was kept is unknown, because revisions around it have been pruned"
		return mine, err
	}
	var models [3]*model.Resolved
	var documents [3]store.Inputs
	for i, number := range []int{base, mine.Number, later.Number} {
		if number == 0 {
			continue
		}
		var rev store.Revision
		if rev, documents[i], err = tx.RevisionWithInputs(ctx, env, number); err != nil {
			return mine, err
		}
		models[i], _ = resolve.Model(rev, documents[i]) // One that cannot be rendered is as if it had not been.
	}
	if models[1] != nil && models[2] != nil && keeps(later, documents, models) {
		return later, nil
	}
	mine.Message = fmt.Sprintf("superseded by revision %d, which does not have this change", later.Number)
	return mine, nil
}

// keeps reports whether later, the third of three revisions, has the change from the first to the second.
func keeps(later store.Revision, documents [3]store.Inputs, models [3]*model.Resolved) bool {
	if kept := model.Keeps(models[0], models[1], models[2]); kept || models[0] == nil {
		return kept
	}
	before, mine, otherwise := documents[0], documents[1], documents[2]
	var inEnvironment, inStack, inCluster bool
	otherwise.Environment, inEnvironment = model.Without(before.Environment, mine.Environment, otherwise.Environment)
	otherwise.Stack, inStack = model.Without(before.Stack, mine.Stack, otherwise.Stack)
	otherwise.Cluster, inCluster = model.Without(before.Cluster, mine.Cluster, otherwise.Cluster)
	if !inEnvironment || !inStack || !inCluster {
		return false
	}
	resolved, _ := resolve.Model(later, otherwise) // If it cannot be rendered, later relies on the change.
	return model.Influences(models[0], models[1], models[2], resolved)
}

// afterPartialRollback gives the revision that went on with mine's change after failed was rolled back in part, or else failed.
func afterPartialRollback(ctx context.Context, tx *store.Tx, env store.Environment, mine, failed store.Revision) (store.Revision, error) {
	undone := mine.UndoneBy != 0 && mine.UndoneBy <= failed.Number+1
	if undone || !env.HasHad(failed.Number+1) || !failed.ReadyAt.IsZero() {
		return failed, nil
	}
	next, err := tx.Revision(ctx, env, failed.Number+1)
	switch {
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return failed, err
	case next.Cause != v1alpha1.CauseRollback || next.Restores != 0:
		return failed, nil
	}
	if next.Phase == v1alpha1.PhaseSuperseded {
		if next, err = successor(ctx, tx, env, next); err != nil {
			return next, err
		}
	}
	return afterPartialRollback(ctx, tx, env, mine, next)
}

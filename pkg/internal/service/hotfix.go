package service

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Hotfix lets one change pass the windows and suspensions, on top of what runs. All else that is stored goes on waiting.
func (s *Session) Hotfix(ctx context.Context, tenant, name string, request v1alpha1.HotfixRequest) (none v1alpha1.ChangeResult, _ error) {
	if err := s.need(v1alpha1.RoleAdmin, tenant); err != nil {
		return none, err
	}
	// Whatever waits by the time of the request may be somebody else's change, so the fix is always named.
	if (len(request.Parameters) == 0) == (request.Revision == 0) {
		return none, fail(ErrInvalid, "give either the parameters to set, or the revision to let through")
	}
	hotfix := func(op operation, env store.Environment) (none revision.Result, err error) {
		switch {
		case strings.TrimSpace(op.tx.Origin().Reason) == "":
			return none, fail(ErrInvalid, "a hotfix needs a reason; give one")
		case env.Running() == 0:
			return none, fail(ErrConflict, "environment %s runs nothing that a hotfix could mend; its first revision has to wait", name)
		}
		q := revision.Request{AllowReplace: request.AllowReplace}
		if len(request.Parameters) == 0 {
			return op.hotfixRevision(ctx, env, q, request.Revision)
		}
		names := slices.Sorted(maps.Keys(request.Parameters))
		if q.Env, _, err = op.storeValues(ctx, env, v1alpha1.CauseSet, names, setting(request.Parameters)); err != nil {
			return none, err
		}
		if q.Inputs, err = op.Inputs(ctx, q.Env); err != nil {
			return none, err
		}
		return op.HotfixParameters(ctx, q, names)
	}
	return s.Because(request.Reason).changeOne(ctx, tenant, name, request.ChangeOptions, hotfix)
}

func (op operation) hotfixRevision(
	ctx context.Context, env store.Environment, q revision.Request, number int,
) (none revision.Result, err error) {
	rev, err := revisionOf(ctx, op.tx, env, number)
	if err != nil {
		return none, err
	}
	if rev.Phase.AtGate() && rev.Cause == v1alpha1.CauseHotfix {
		result := revision.Result{RevisionRef: revision.Ref(env, rev.Number)}
		result.Awaits = rev.Message
		return result, nil
	}
	// Only a change that still waits is in the stored documents, which the next revision is made from.
	if waits, err := stillWaits(ctx, op.tx, env, rev); err != nil || !waits {
		return none, cmp.Or(err, errNotWaiting(env, rev))
	}
	q.Env = env
	if q.Inputs, err = op.Inputs(ctx, env); err != nil {
		return none, err
	}
	return op.HotfixRevision(ctx, q, rev.Number)
}

func stillWaits(ctx context.Context, tx *store.Tx, env store.Environment, rev store.Revision) (bool, error) {
	if !rev.Held || rev.Phase != v1alpha1.PhaseSuperseded {
		return rev.Phase.AtGate(), nil
	}
	later, err := successor(ctx, tx, env, rev)
	return later.Phase.AtGate(), err
}

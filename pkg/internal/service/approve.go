package service

import (
	"cmp"
	"context"
	"fmt"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Approve consents to the revision that waits.
func (s *Session) Approve(ctx context.Context, tenant, name string, request v1alpha1.ReviewRequest) (none v1alpha1.RevisionRef, _ error) {
	if err := s.needFor(ctx, v1alpha1.RoleApprover, tenant, name); err != nil {
		return none, err
	}
	if err := s.pinWaiting(ctx, tenant, name); err != nil {
		return none, err
	}
	return s.review(ctx, tenant, name, request, func(op operation, env store.Environment, rev store.Revision) (string, error) {
		if !rev.Phase.AtGate() {
			if _, repeated := rev.Given.Of(op.Person()); repeated && !rev.Held {
				return "", nil
			}
			return "", errNotWaiting(env, rev)
		}
		if err := checkConfirmed(ctx, op.tx, ErrConflict, "nothing is approved"); err != nil {
			return "", err
		}
		if err := op.checkFit(ctx, env); err != nil {
			return "", err
		}
		result, err := op.Approve(ctx, env, rev)
		return result.Message, err
	})
}

// Reject ends the revision that waits, and sets its changes aside.
func (s *Session) Reject(ctx context.Context, tenant, name string, request v1alpha1.ReviewRequest) (none v1alpha1.RevisionRef, _ error) {
	if err := s.needFor(ctx, v1alpha1.RoleApprover, tenant, name); err != nil {
		return none, err
	}
	// Pins that have been added since are no reason to look again.
	request.Digest = ""
	return s.review(ctx, tenant, name, request, func(op operation, env store.Environment, rev store.Revision) (string, error) {
		switch {
		case rev.Phase == v1alpha1.PhaseRejected:
			return "", nil
		case !rev.Phase.AtGate():
			return "", errNotWaiting(env, rev)
		}
		return "", op.Withdraw(ctx, env, phrase.Clause("rejected by "+s.caller.Name, op.tx.Origin().Reason))
	})
}

// review gives decide the revision that is meant, if that is as it was shown. decide says what it waits for afterwards.
func (s *Session) review(ctx context.Context, tenant, name string, request v1alpha1.ReviewRequest,
	decide func(operation, store.Environment, store.Revision) (awaits string, err error),
) (v1alpha1.RevisionRef, error) {
	return edit(ctx, s, tenant, func(tx *store.Tx) (ref v1alpha1.RevisionRef, err error) {
		env, err := undeleted(ctx, tx, tenant, name)
		if err != nil {
			return ref, err
		}
		rev, err := revisionOf(ctx, tx, env, cmp.Or(request.Revision, env.Latest))
		if err != nil {
			return ref, err
		}
		if rev.Phase.AtGate() && request.Digest != "" && request.Digest != env.Gating.Waiting.Digest {
			return ref, fail(ErrConflict, "revision %d of %s is not as it was shown, so nothing was approved; review it again",
				rev.Number, name)
		}
		ref = revision.Ref(env, rev.Number)
		ref.Awaits, err = decide(s.operation(tx), env, rev)
		return ref, err
	})
}

func errNotWaiting(env store.Environment, rev store.Revision) error {
	way := "nothing waits there"
	if env.Held() {
		way = fmt.Sprintf("revision %d waits now, so review that", env.Latest)
	}
	return fail(ErrConflict, "revision %d of %s is %s, and %s", rev.Number, env.Name, rev.Phase, way)
}

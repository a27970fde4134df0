package service

import (
	"cmp"
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Approve consents to the revision that waits.
func (s *Session) Approve(ctx context.Context, tenant, name string, request v1alpha1.ReviewRequest) (v1alpha1.RevisionRef, error) {
	return v1alpha1.RevisionRef{}, cmp.Or(s.need(v1alpha1.RoleApprover, tenant), fail(ErrConflict, "not written yet"))
}

// Reject ends the revision that waits, and sets its changes aside.
func (s *Session) Reject(ctx context.Context, tenant, name string, request v1alpha1.ReviewRequest) (v1alpha1.RevisionRef, error) {
	return v1alpha1.RevisionRef{}, cmp.Or(s.need(v1alpha1.RoleApprover, tenant), fail(ErrConflict, "not written yet"))
}

// ApproveRollout consents to a rollout's change in all of its targets.
func (s *Session) ApproveRollout(ctx context.Context, tenant, name string) (v1alpha1.RolloutApproval, error) {
	return v1alpha1.RolloutApproval{}, cmp.Or(s.need(v1alpha1.RoleApprover, tenant), fail(ErrNotFound, "not written yet"))
}

// Hotfix lets one change pass the windows and suspensions.
func (s *Session) Hotfix(ctx context.Context, tenant, name string, request v1alpha1.HotfixRequest) (v1alpha1.ChangeResult, error) {
	return v1alpha1.ChangeResult{}, cmp.Or(s.need(v1alpha1.RoleAdmin, tenant), fail(ErrConflict, "not written yet"))
}

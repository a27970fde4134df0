package client

import (
	"context"
	"net/http"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Approve consents to the revision that waits at an environment's gate.
func (c *Client) Approve(ctx context.Context, tenant, name string, request v1alpha1.ReviewRequest) (v1alpha1.RevisionRef, error) {
	return post[v1alpha1.RevisionRef](ctx, c, environmentPath(tenant, name, "approve"), request)
}

// Reject ends the revision that waits at an environment's gate, and sets its changes aside.
func (c *Client) Reject(ctx context.Context, tenant, name string, request v1alpha1.ReviewRequest) (v1alpha1.RevisionRef, error) {
	return post[v1alpha1.RevisionRef](ctx, c, environmentPath(tenant, name, "reject"), request)
}

// Hotfix lets one change pass an environment's windows and suspensions. It still needs its approvals.
func (c *Client) Hotfix(ctx context.Context, tenant, name string, request v1alpha1.HotfixRequest) (v1alpha1.ChangeResult, error) {
	return post[v1alpha1.ChangeResult](ctx, c, environmentPath(tenant, name, "hotfix"), request)
}

// ApproveRollout consents to a rollout's change in all of its targets. ref is as for [Client.Rollout].
func (c *Client) ApproveRollout(ctx context.Context, tenant, ref string) (v1alpha1.RolloutApproval, error) {
	return call[v1alpha1.RolloutApproval](ctx, c, request{method: http.MethodPost, path: rolloutPath(tenant, ref, "approve")})
}

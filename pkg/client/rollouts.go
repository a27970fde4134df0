package client

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Promote gives an environment what another one runs.
func (c *Client) Promote(ctx context.Context, tenant, name string, request v1alpha1.PromoteRequest) (v1alpha1.PromoteResult, error) {
	return post[v1alpha1.PromoteResult](ctx, c, environmentPath(tenant, name, "promote"), request)
}

// StartRollout stores a rollout, which the server then carries out.
func (c *Client) StartRollout(ctx context.Context, tenant string, request v1alpha1.RolloutRequest) (v1alpha1.Rollout, error) {
	return post[v1alpha1.Rollout](ctx, c, tenantPath(tenant, "rollouts"), request)
}

// Rollouts lists a tenant's recent and unfinished rollouts, newest first.
func (c *Client) Rollouts(ctx context.Context, tenant string) ([]v1alpha1.Rollout, error) {
	return list[v1alpha1.Rollout](ctx, c, tenantPath(tenant, "rollouts"))
}

// Rollout reads a rollout. Here and below, ref is its name or number, or empty for [v1alpha1.CurrentRollout].
func (c *Client) Rollout(ctx context.Context, tenant, ref string) (v1alpha1.Rollout, error) {
	return get[v1alpha1.Rollout](ctx, c, rolloutPath(tenant, ref), nil)
}

// PauseRollout keeps a rollout from releasing further targets.
func (c *Client) PauseRollout(ctx context.Context, tenant, ref string) (v1alpha1.Rollout, error) {
	return call[v1alpha1.Rollout](ctx, c, request{method: http.MethodPost, path: rolloutPath(tenant, ref, "pause")})
}

// ResumeRollout lets a paused or halted rollout go on.
func (c *Client) ResumeRollout(ctx context.Context, tenant, ref string, request v1alpha1.ResumeRolloutRequest) (v1alpha1.Rollout, error) {
	return post[v1alpha1.Rollout](ctx, c, rolloutPath(tenant, ref, "resume"), request)
}

// AbortRollout ends a rollout, and leaves its targets as they are.
func (c *Client) AbortRollout(ctx context.Context, tenant, ref string) (v1alpha1.Rollout, error) {
	return call[v1alpha1.Rollout](ctx, c, request{method: http.MethodPost, path: rolloutPath(tenant, ref, "abort")})
}

// UndoRollout starts, and returns, the rollout that takes another one back.
func (c *Client) UndoRollout(ctx context.Context, tenant, ref string, request v1alpha1.UndoRolloutRequest) (v1alpha1.Rollout, error) {
	return post[v1alpha1.Rollout](ctx, c, rolloutPath(tenant, ref, "undo"), request)
}

// WaitRollout follows a rollout until it is Done, Halted or Aborted, none of which is an error, and returns it as
// it was last seen. progress, which may be nil, is called at every change. It rides out a server's absence for ten minutes.
// One that is Done can have left targets out: see [v1alpha1.Rollout.Succeeded].
func (c *Client) WaitRollout(ctx context.Context, last v1alpha1.Rollout, progress func(v1alpha1.Rollout)) (v1alpha1.Rollout, error) {
	for answered := time.Now(); last.Phase == v1alpha1.RolloutRunning || last.Phase == v1alpha1.RolloutPaused; {
		began := time.Now()
		next, err := c.pollRollout(ctx, last)
		switch {
		case ctx.Err() != nil:
			return last, ctx.Err()
		case err == nil:
			answered = time.Now()
		case !c.transient(err) || time.Since(answered) >= longestAbsence:
			return last, err
		}
		if err != nil || next.Cursor == last.Cursor {
			throttle(ctx, began)
			continue
		}
		last = next
		if progress != nil {
			progress(last)
		}
	}
	return last, nil
}

func (c *Client) pollRollout(ctx context.Context, last v1alpha1.Rollout) (v1alpha1.Rollout, error) {
	ctx, cancel := context.WithTimeout(ctx, longPoll+pollSlack)
	defer cancel()
	query := url.Values{"after": {last.Cursor}, "wait": {strconv.Itoa(int(longPoll.Seconds()))}}
	return get[v1alpha1.Rollout](ctx, c, rolloutPath(last.Tenant, last.Ref()), query)
}

func rolloutPath(tenant, ref string, rest ...string) []string {
	return append(tenantPath(tenant, "rollouts", cmp.Or(ref, v1alpha1.CurrentRollout)), rest...)
}

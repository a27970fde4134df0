package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Set gives values to an environment's parameters, beside its document.
func (c *Client) Set(ctx context.Context, tenant, name string, request v1alpha1.SetRequest) (v1alpha1.ChangeResult, error) {
	return post[v1alpha1.ChangeResult](ctx, c, environmentPath(tenant, name, "set"), request)
}

// Unset drops values that are kept beside an environment's document.
func (c *Client) Unset(ctx context.Context, tenant, name string, request v1alpha1.UnsetRequest) (v1alpha1.ChangeResult, error) {
	return post[v1alpha1.ChangeResult](ctx, c, environmentPath(tenant, name, "unset"), request)
}

// Clone makes the named environment a copy of another, or updates that copy.
func (c *Client) Clone(ctx context.Context, tenant, name string, request v1alpha1.CloneRequest) (v1alpha1.ApplyResult, error) {
	return post[v1alpha1.ApplyResult](ctx, c, environmentPath(tenant, name, "clone"), request)
}

// Rollback returns an environment to an earlier revision, and suspends it.
func (c *Client) Rollback(ctx context.Context, tenant, name string, request v1alpha1.RollbackRequest) (v1alpha1.ChangeResult, error) {
	return post[v1alpha1.ChangeResult](ctx, c, environmentPath(tenant, name, "rollback"), request)
}

// Refresh resolves an environment's floating references again, which can take most of a minute.
func (c *Client) Refresh(ctx context.Context, tenant, name string) (v1alpha1.RefreshResult, error) {
	return call[v1alpha1.RefreshResult](ctx, c, request{method: http.MethodPost, path: environmentPath(tenant, name, "refresh")})
}

// Suspend keeps environments from getting revisions and repairs, and names them.
func (c *Client) Suspend(ctx context.Context, tenant string, request v1alpha1.SuspendRequest) ([]string, error) {
	suspended, err := post[v1alpha1.Selection](ctx, c, tenantPath(tenant, "suspend"), request)
	return suspended.Environments, err
}

// Resume ends suspensions, and releases what has waited.
func (c *Client) Resume(ctx context.Context, tenant string, request v1alpha1.ResumeRequest) (v1alpha1.ChangeResult, error) {
	return post[v1alpha1.ChangeResult](ctx, c, tenantPath(tenant, "resume"), request)
}

// RefreshConfigOptions are the options of [Client.RefreshConfig].
type RefreshConfigOptions struct {
	v1alpha1.ConfigSelection
	// Environment, unless empty, is the only one to look at. Unlike Env, it is never taken for a profile.
	Environment string
}

// RefreshConfig has config servers asked again for a stack's springConfig components, which can take
// most of a minute. Once they have been asked there is a result, even beside an error.
func (c *Client) RefreshConfig(
	ctx context.Context, tenant, stack string, options RefreshConfigOptions,
) (*v1alpha1.ConfigRefreshResult, error) {
	body, err := json.Marshal(options.ConfigSelection)
	if err != nil {
		return nil, err
	}
	query := queryOf(map[string]any{"tenant": cmp.Or(tenant, v1alpha1.DefaultTenant), "environment": options.Environment})
	result, err := call[v1alpha1.ConfigRefreshResult](ctx, c, request{
		method: http.MethodPost, path: []string{"config", stack}, atRoot: true, query: query, contentType: "application/json", body: body,
	})
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Refresh, err
	} else if err != nil {
		return nil, err
	}
	return &result, nil
}

package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Status returns the status of an environment's newest revision.
func (c *Client) Status(ctx context.Context, tenant, name string) (v1alpha1.EnvironmentStatus, error) {
	return c.status(ctx, tenant, name, nil)
}

func (c *Client) status(ctx context.Context, tenant, name string, query url.Values) (v1alpha1.EnvironmentStatus, error) {
	return get[v1alpha1.EnvironmentStatus](ctx, c, environmentPath(tenant, name, "status"), query)
}

// History lists an environment's revisions, newest first. If none has the name, it lists those of the last one that had it.
func (c *Client) History(ctx context.Context, tenant, name string, options v1alpha1.HistoryOptions) (v1alpha1.History, error) {
	query := queryOf(map[string]any{"deleted": options.Deleted})
	return get[v1alpha1.History](ctx, c, environmentPath(tenant, name, "revisions"), query)
}

// RetryOptions are the options of [Client.Retry].
type RetryOptions struct {
	// AllowReplace permits changes that uninstall a component.
	AllowReplace bool
	// KeepAside repairs what runs, and does not bring back what a rollback has set aside.
	KeepAside bool
}

// Retry releases an environment's documents again, as a new revision.
func (c *Client) Retry(ctx context.Context, tenant, name string, options RetryOptions) (v1alpha1.RevisionRef, error) {
	return call[v1alpha1.RevisionRef](ctx, c, request{
		method: http.MethodPost, path: environmentPath(tenant, name, "retry"),
		query: queryOf(map[string]any{"allowReplace": options.AllowReplace, "keepAside": options.KeepAside}),
	})
}

// Adoption shows what taking over an environment's namespace would change.
func (c *Client) Adoption(ctx context.Context, tenant, name string) (v1alpha1.Adoption, error) {
	return get[v1alpha1.Adoption](ctx, c, environmentPath(tenant, name, "adoption"), nil)
}

// Adopt takes over an environment's namespace, if mark is still that of its
// [Client.Adoption]. The Revision returned is 0 if the environment is being deleted.
func (c *Client) Adopt(ctx context.Context, tenant, name, mark string) (v1alpha1.RevisionRef, error) {
	return post[v1alpha1.RevisionRef](ctx, c, environmentPath(tenant, name, "adoption"), map[string]string{"mark": mark})
}

// WhyOptions are the options of [Client.Why].
type WhyOptions struct {
	// Revision, if set, asks only for what was stored with that revision's verdict.
	Revision int
}

// Why finds the root cause of what is wrong with an environment, if anything is.
func (c *Client) Why(ctx context.Context, tenant, name string, options WhyOptions) (v1alpha1.Explanation, error) {
	query := queryOf(map[string]any{"revision": options.Revision})
	return get[v1alpha1.Explanation](ctx, c, environmentPath(tenant, name, "why"), query)
}

// Extend puts off an environment's expiry. It never brings it forward.
func (c *Client) Extend(ctx context.Context, tenant, name string, request v1alpha1.ExtendRequest) (v1alpha1.ExtendResult, error) {
	return post[v1alpha1.ExtendResult](ctx, c, environmentPath(tenant, name, "extend"), request)
}

// Deletion says what [Client.Delete] would do to an environment with these options, or gives its refusal.
func (c *Client) Deletion(ctx context.Context, tenant, name string, options DeleteOptions) (v1alpha1.Deletion, error) {
	return call[v1alpha1.Deletion](ctx, c, request{
		method: http.MethodGet, path: environmentPath(tenant, name, "deletion"), query: options.query(), ifMatch: options.IfMatch,
	})
}

// DeleteClaim deletes one of an environment's unused volume claims. One outside its namespace is named NAMESPACE/NAME.
func (c *Client) DeleteClaim(ctx context.Context, tenant, name, claim string) error {
	_, _, err := c.send(ctx, request{method: http.MethodDelete, path: environmentPath(tenant, name, "claims", claim)})
	return err
}

// SetSecret stores a value for an environment. It cannot be read back.
func (c *Client) SetSecret(ctx context.Context, tenant, environment, name string, value []byte) error {
	_, _, err := c.send(ctx, request{
		method: http.MethodPut, path: environmentPath(tenant, environment, "secrets", name),
		contentType: "application/octet-stream", body: value,
	})
	return err
}

// Secrets lists an environment's stored secrets, and those that it reads and that are not set.
func (c *Client) Secrets(ctx context.Context, tenant, environment string) ([]v1alpha1.StoredSecret, error) {
	return list[v1alpha1.StoredSecret](ctx, c, environmentPath(tenant, environment, "secrets"))
}

// DeleteSecret deletes a stored secret. One that a component reads is refused.
func (c *Client) DeleteSecret(ctx context.Context, tenant, environment, name string) error {
	_, _, err := c.send(ctx, request{method: http.MethodDelete, path: environmentPath(tenant, environment, "secrets", name)})
	return err
}

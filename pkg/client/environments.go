package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Status says where an environment's newest revision stands.
func (c *Client) Status(ctx context.Context, tenant, name string) (v1alpha1.EnvironmentStatus, error) {
	return c.status(ctx, tenant, name, nil)
}

func (c *Client) status(ctx context.Context, tenant, name string, query url.Values) (v1alpha1.EnvironmentStatus, error) {
	return get[v1alpha1.EnvironmentStatus](ctx, c, tenantPath(tenant, "environments", name, "status"), query)
}

// History lists an environment's revisions, newest first. If none has the name, it lists those of the last one that had it.
func (c *Client) History(ctx context.Context, tenant, name string, options v1alpha1.HistoryOptions) (v1alpha1.History, error) {
	query := queryOf(map[string]any{"deleted": options.Deleted})
	return get[v1alpha1.History](ctx, c, tenantPath(tenant, "environments", name, "revisions"), query)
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
		method: http.MethodPost, path: tenantPath(tenant, "environments", name, "retry"),
		query: queryOf(map[string]any{"allowReplace": options.AllowReplace, "keepAside": options.KeepAside}),
	})
}

// Adoption shows what taking over an environment's namespace would change.
func (c *Client) Adoption(ctx context.Context, tenant, name string) (v1alpha1.Adoption, error) {
	return get[v1alpha1.Adoption](ctx, c, tenantPath(tenant, "environments", name, "adoption"), nil)
}

// Adopt takes over an environment's namespace, if mark is still that of its
// [Client.Adoption]. The Revision returned is 0 if the environment is being deleted.
func (c *Client) Adopt(ctx context.Context, tenant, name, mark string) (v1alpha1.RevisionRef, error) {
	return post[v1alpha1.RevisionRef](ctx, c, tenantPath(tenant, "environments", name, "adoption"), map[string]string{"mark": mark})
}

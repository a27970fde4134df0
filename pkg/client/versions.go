package client

import (
	"context"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// VersionsOptions are the options of [Client.Versions].
type VersionsOptions struct {
	// At is zero for now.
	At time.Time
	// Image is a repository, a repository with a tag, or a digest. The reply then has only that, and what cannot be seen.
	Image string
	// Selector picks environments by their labels.
	Selector string
}

// Versions reads the images that run, or ran, in the environments of a stack or of [v1alpha1.AllStacks].
func (c *Client) Versions(ctx context.Context, tenant, stack string, options VersionsOptions) (v1alpha1.Versions, error) {
	query := queryOf(map[string]any{"image": options.Image, "selector": options.Selector})
	if !options.At.IsZero() {
		query.Set("at", options.At.UTC().Format(time.RFC3339Nano))
	}
	return get[v1alpha1.Versions](ctx, c, tenantPath(tenant, "stacks", stack, "versions"), query)
}

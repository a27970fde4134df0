package client

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Diff says what applying files would do, and stores nothing. Unlike a dry run of [Client.Apply], it reports
// what would need consent and does not refuse it. tenant owns the documents that name no metadata.namespace.
func (c *Client) Diff(ctx context.Context, tenant string, files []File) (v1alpha1.Preview, error) {
	return postFiles[v1alpha1.Preview](ctx, c, "diff", queryOf(map[string]any{"tenant": tenant}), files)
}

// DiffRevisions compares two revisions of an environment. Either may be 0, for the newest.
func (c *Client) DiffRevisions(ctx context.Context, tenant, name string, from, to int) (v1alpha1.Diff, error) {
	comparison, err := c.Compare(ctx, tenant, name, v1alpha1.CompareOptions{From: from, To: to})
	return comparison.Diff, err
}

// DiffRendered is [Client.Diff] that also renders the charts and overlays which change.
func (c *Client) DiffRendered(ctx context.Context, tenant string, files []File) (v1alpha1.Preview, error) {
	return postFiles[v1alpha1.Preview](ctx, c, "diff", queryOf(map[string]any{"tenant": tenant, "rendered": true}), files)
}

// Compare compares two revisions of an environment, or it with another.
func (c *Client) Compare(ctx context.Context, tenant, name string, options v1alpha1.CompareOptions) (v1alpha1.Comparison, error) {
	query := queryOf(map[string]any{
		"from": options.From, "to": options.To, "other": options.Other, "waiting": options.Waiting, "rendered": options.Rendered,
	})
	return get[v1alpha1.Comparison](ctx, c, environmentPath(tenant, name, "diff"), query)
}

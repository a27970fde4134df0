package client

import (
	"context"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Check has the server check itself and the named cluster, or all of them if the name is empty.
// A check that fails is no error: see the report's Result.
func (c *Client) Check(ctx context.Context, cluster string) (v1alpha1.CheckReport, error) {
	query := queryOf(map[string]any{"cluster": cluster})
	return get[v1alpha1.CheckReport](ctx, c, []string{"check"}, query)
}

// Restore describes the last restore of the server's database, and what confirming it would do.
func (c *Client) Restore(ctx context.Context) (v1alpha1.Restore, error) {
	return get[v1alpha1.Restore](ctx, c, []string{"restore"}, nil)
}

// ConfirmRestore ends the hold after a restore. The reply lists what was revoked, paused and lifted.
func (c *Client) ConfirmRestore(ctx context.Context, confirmation v1alpha1.ConfirmRestoreRequest) (v1alpha1.Restore, error) {
	return post[v1alpha1.Restore](ctx, c, []string{"restore", "confirm"}, confirmation)
}

// EventOptions are the options of [Client.Events]. One that is zero is left out.
type EventOptions struct {
	Kind, Name, Actor string
	// Since and Until are the earliest and the latest time.
	Since, Until time.Time
	// Before is the Next of the page before.
	Before int64
	// Limit is 100 by default, and at most 1000.
	Limit int
}

// Events lists who did what in a tenant, newest first. [v1alpha1.AllTenants] has all events, also those of Clusters.
func (c *Client) Events(ctx context.Context, tenant string, options EventOptions) (v1alpha1.EventPage, error) {
	query := queryOf(map[string]any{
		"kind": options.Kind, "name": options.Name, "actor": options.Actor, "before": options.Before, "limit": options.Limit,
	})
	for name, at := range map[string]time.Time{"since": options.Since, "until": options.Until} {
		if !at.IsZero() {
			query.Set(name, at.UTC().Format(time.RFC3339Nano))
		}
	}
	return get[v1alpha1.EventPage](ctx, c, tenantPath(tenant, "events"), query)
}

// Blame says who set each value that an environment has in effect. field is a parameter's name, a path, or empty for all.
func (c *Client) Blame(ctx context.Context, tenant, name, field string) (v1alpha1.Blame, error) {
	return get[v1alpha1.Blame](ctx, c, environmentPath(tenant, name, "blame"), queryOf(map[string]any{"field": field}))
}

// UsageOptions are the options of [Client.Usage].
type UsageOptions struct {
	// By is environment, which is the default, tenant, label:KEY or annotation:KEY.
	By string
	// Environment counts only that one, and Selector only those with its labels.
	Environment, Selector string
}

// Usage sums the CPU and memory that the Pods of a tenant, or of [v1alpha1.AllTenants], claim.
// A cluster that cannot be read is no error: the reply lists its environments as unread.
func (c *Client) Usage(ctx context.Context, tenant string, options UsageOptions) (v1alpha1.Usage, error) {
	query := queryOf(map[string]any{"by": options.By, "environment": options.Environment, "selector": options.Selector})
	return get[v1alpha1.Usage](ctx, c, tenantPath(tenant, "usage"), query)
}

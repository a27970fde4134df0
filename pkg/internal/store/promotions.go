package store

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// promotionChange names no real cluster, and so wakes no cluster's controller.
var promotionChange = Change{Cluster: "(promotions)"}

// ConcernsPromotions reports whether c may have changed which environments are stages.
func (c Change) ConcernsPromotions() bool { return c.Concerns(promotionChange.Cluster, "") }

// Stages lists a tenant's environments, each with the source that it has, if any.
func (t *Tx) Stages(ctx context.Context, tenant string) ([]model.Stage, error) {
	return all(ctx, t, byName[model.Stage],
		`SELECT tenant, name, stack, coalesce(promote_from, '') AS from FROM environments WHERE tenant = $1`, tenant)
}

// InPipelines lists the environments that have a source or are one, by tenant and name.
func (t *Tx) InPipelines(ctx context.Context) ([]Environment, error) {
	return all(ctx, t, scanEnvironment, selectEnvironments+`WHERE (tenant, name) IN (
		SELECT tenant, unnest(ARRAY[name, promote_from]) FROM environments WHERE promote_from IS NOT NULL)
		ORDER BY tenant, name`)
}

// SetSource replaces the environment that e is promoted from, which is empty for none.
func (t *Tx) SetSource(ctx context.Context, e Environment, from string) error {
	return t.announce(ctx, promotionChange, `UPDATE environments SET promote_from = nullif($2, '') WHERE uid = $1`, e.UID, from)
}

// AnnounceSource says that an environment has come which others already have as their source.
func (t *Tx) AnnounceSource(ctx context.Context) error { return t.notify(ctx, promotionChange) }

// SetPromotion replaces what e remembers of its source.
func (t *Tx) SetPromotion(ctx context.Context, e Environment, state Opaque) error {
	return t.update(ctx, e, `promotion = $2`, state)
}

// RevisionsUpTo lists the last few up to the given number, newest first.
func (t *Tx) RevisionsUpTo(ctx context.Context, e Environment, number, most int) ([]Revision, error) {
	return all(ctx, t, byName[Revision], selectRevisions+`AND number <= $2 ORDER BY number DESC LIMIT $3`, e.UID, number, most)
}

const discarded = `(undone_by <> 0 OR phase = 'Rejected')`

// Discarding lists those of the named environments that have a revision which was rolled back or rejected.
func (t *Tx) Discarding(ctx context.Context, tenant string, names []string) ([]Environment, error) {
	return all(ctx, t, scanEnvironment, selectEnvironments+`WHERE tenant = $1 AND name = ANY ($2)
		AND EXISTS (SELECT FROM revisions WHERE environment = uid AND `+discarded+`) ORDER BY name`, tenant, names)
}

// Discarded lists the last few revisions that were rolled back or rejected, newest first.
func (t *Tx) Discarded(ctx context.Context, e Environment, most int) ([]Revision, error) {
	return all(ctx, t, byName[Revision], selectRevisions+`AND `+discarded+` ORDER BY number DESC LIMIT $2`, e.UID, most)
}

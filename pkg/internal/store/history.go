package store

import (
	"context"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
)

// History reads the summaries of e's revisions.
func (t *Tx) History(ctx context.Context, e Environment) (v1alpha1.History, error) {
	revisions, err := t.Revisions(ctx, e, 0)
	items := make([]v1alpha1.Revision, len(revisions))
	for i, r := range revisions {
		items[i] = r.Revision
	}
	history := v1alpha1.History{Items: items}
	if err == nil && e.Deleting() {
		history.DeletedBy, err = t.Deleter(ctx, e)
	}
	return history, err
}

// DeletedHistory reads the history of the last deleted environment of a name.
func (t *Tx) DeletedHistory(ctx context.Context, tenant, name string) (v1alpha1.History, error) {
	return one(ctx, t, byName[v1alpha1.History],
		`SELECT revisions AS items, deleted_at, deleted_by FROM deleted_histories WHERE tenant = $1 AND name = $2`, tenant, name)
}

// keepHistory lets e's history outlast it, in place of a predecessor's.
func (t *Tx) keepHistory(ctx context.Context, e Environment, masker sensitive.Masker) error {
	revisions, err := t.Revisions(ctx, e, 0)
	if err != nil {
		return err
	}
	deleter, err := t.Deleter(ctx, e)
	if err != nil {
		return err
	}
	deleter.Reason = masker.Message(deleter.Reason)
	items := make([]v1alpha1.Revision, len(revisions))
	for i, r := range revisions {
		if r.Phase == v1alpha1.PhaseProgressing || r.Phase.AtGate() {
			// Nothing is left that could give it a verdict.
			r.Phase = v1alpha1.PhaseSuperseded
			r.Message = "superseded by the deletion"
			r.FinishedAt = time.Now().UTC()
		}
		r.Message = masker.Message(r.Message)
		r.Reason = masker.Message(r.Reason)
		for j, approval := range r.Approvals {
			r.Approvals[j].Reason = masker.Message(approval.Reason)
		}
		items[i] = r.Revision
	}
	return t.exec(ctx, `
		INSERT INTO deleted_histories (tenant, name, revisions, deleted_by) VALUES ($1, $2, $3, $4)
		ON CONFLICT (tenant, name) DO UPDATE SET revisions = $3, deleted_by = $4, deleted_at = now()`, e.Tenant, e.Name, items, deleter)
}

// PruneHistories deletes the histories of environments that were deleted more than the given days ago, and counts them.
func (s *Store) PruneHistories(ctx context.Context, days, most int) (int, error) {
	return s.affected(ctx, `
		DELETE FROM deleted_histories WHERE (tenant, name) IN (
			SELECT tenant, name FROM deleted_histories WHERE deleted_at < now() - make_interval(days => $1)
			ORDER BY deleted_at LIMIT $2 FOR UPDATE SKIP LOCKED)`, days, most)
}

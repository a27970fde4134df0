package store

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/gate"
)

// rolloutChange names no real cluster, and so wakes no controller.
var rolloutChange = Change{Cluster: "(rollouts)"}

// ConcernsRollouts reports whether c may be about a rollout itself.
func (c Change) ConcernsRollouts() bool { return c.Concerns(rolloutChange.Cluster, "") }

// Rollout is a rollout across environments, with an entry for each of them by name.
type Rollout struct {
	v1alpha1.Rollout
	Entries map[string]RolloutEntry
	// Live is set while it is unfinished, or has a target that is.
	Live   bool
	Review RolloutReview
}

// RolloutReview has the makers of the starter's token, and the approvals with theirs. Its JSON form is stored.
type RolloutReview struct {
	Makers    []string       `json:"makers,omitempty"`
	Approvals gate.Approvals `json:"approvals,omitempty"`
}

// RolloutEntry is what users are not shown of a target. Its JSON form is stored.
type RolloutEntry struct {
	// UID tells the target from a later environment of its name.
	UID string `json:"uid"`
	// Found has the carried fields as they were at the start.
	Found []v1alpha1.Override `json:"found,omitempty"`
	// Consent holds the IDs of the losses that were shown at the start.
	Consent []string `json:"consent,omitempty"`
	// Document is the one that it had at its turn, and Reading names the components that then read what was tested.
	Document json.RawMessage `json:"document,omitempty"`
	Reading  []string        `json:"reading,omitempty"`
	// Alone is the revision that had nothing but the rollout's change, if one had.
	Alone int `json:"alone,omitempty"`
	// Expected has the images that it is to end with.
	Expected json.RawMessage `json:"expected,omitempty"`
	// Before and After are its overrides on either side of the change, and Pins those that it had before.
	// An undo has the entries of the rollout that it takes back.
	Before []v1alpha1.Override `json:"before,omitempty"`
	After  []v1alpha1.Override `json:"after,omitempty"`
	Pins   []v1alpha1.Pin      `json:"pins,omitempty"`
	// Revision is the one that has brought the change.
	Revision int `json:"revision,omitempty"`
	// Replaced are those of Pins for which the rollout has carried other content.
	Replaced []v1alpha1.Pin `json:"replaced,omitempty"`
}

// IsUndo reports whether the rollout takes another back.
func (r Rollout) IsUndo() bool { return r.Undoes != 0 }

// Event returns an event about the rollout.
func (r Rollout) Event(actor, action, detail string) Event {
	return Event{Actor: actor, Kind: v1alpha1.KindRollout, Tenant: r.Tenant, Name: r.Ref(), Action: action, Detail: detail}
}

const selectRollouts = `SELECT status, entries, live, review FROM rollouts `

func scanRollout(row pgx.CollectableRow) (r Rollout, err error) {
	err = row.Scan(&r.Rollout, &r.Entries, &r.Live, &r.Review)
	return r, err
}

// RecentRollouts is [Tx.Rollouts] with all that is stored of each.
func (t *Tx) RecentRollouts(ctx context.Context, tenant string, newest int) ([]Rollout, error) {
	return all(ctx, t, scanRollout, selectRollouts+recentRollouts, tenant, newest)
}

// FindRollout reads the rollout that has ref as its name or number.
func (t *Tx) FindRollout(ctx context.Context, tenant, ref string) (Rollout, error) {
	return one(ctx, t, scanRollout, selectRollouts+`WHERE tenant = $1 AND $2 IN (name, number::text)`, tenant, ref)
}

// LiveRollouts lists those that are unfinished or moving, oldest first. tenant may be [v1alpha1.AllTenants].
func (t *Tx) LiveRollouts(ctx context.Context, tenant string) ([]Rollout, error) {
	return all(ctx, t, scanRollout, selectRollouts+`WHERE live AND $1 IN ('*', tenant) ORDER BY tenant, number`, tenant)
}

// Rollouts lists a tenant's newest rollouts and all that are live, newest first.
func (t *Tx) Rollouts(ctx context.Context, tenant string, newest int) ([]v1alpha1.Rollout, error) {
	return all(ctx, t, pgx.RowTo[v1alpha1.Rollout], `SELECT status FROM rollouts `+recentRollouts, tenant, newest)
}

const recentRollouts = `WHERE tenant = $1 AND (live OR number > (SELECT max(number) FROM rollouts WHERE tenant = $1) - $2)
	ORDER BY number DESC`

// LastRollout returns the number of a tenant's newest rollout, or 0.
func (t *Tx) LastRollout(ctx context.Context, tenant string) (int, error) {
	return one(ctx, t, pgx.RowTo[int], `SELECT coalesce(max(number), 0) FROM rollouts WHERE tenant = $1`, tenant)
}

// PutRollout creates or replaces a rollout. It needs an Edit.
func (t *Tx) PutRollout(ctx context.Context, r Rollout) error {
	return t.announce(ctx, rolloutChange, `
		INSERT INTO rollouts VALUES ($1, $2, $3, $4, nullif($5, ''), $6, $7, $8)
		ON CONFLICT (tenant, number) DO UPDATE SET status = $3, entries = $4, live = $6, review = $8`,
		r.Tenant, r.Number, r.Rollout, r.Entries, r.Name, r.Live, t.origin, r.Review)
}

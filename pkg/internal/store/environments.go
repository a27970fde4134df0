package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/gate"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/section"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
)

// Environment is an Environment document, and its status.
type Environment struct {
	UID, Tenant, Name         string
	Stack, Cluster, Namespace string
	Document                  []byte
	Overrides                 []v1alpha1.Override
	// Retain names the components whose stored policy is retain, whichever revision runs.
	Retain  []string
	Manager v1alpha1.Manager

	// Latest is the newest revision, and Requested the newest that is no rollback. Processed is the newest that the
	// reconciler has activated or rejected, and Active the one that the cluster is to run. The methods below name their states.
	Latest, Requested, Processed, Active int
	// Suspension sums up Holds, and is nil without any.
	Suspension *v1alpha1.Suspension `db:"-"`
	Holds      gate.Holds           `db:"-"`
	// LastHold is the highest number that a hold has had.
	LastHold int
	// Gating has the approvals and windows that are in force, and what waits for them.
	Gating  gate.State
	Refresh Refresh `db:"-"`
	// SecretsChanged is when a stored secret was last set or deleted.
	SecretsChanged time.Time
	// DeletedAt is set from the request to delete until the teardown is done.
	DeletedAt, DeletionDeadline time.Time
	// ExpiresAt is zero without a ttl.
	ExpiresAt time.Time
	Deletion  DeletionPolicy
	// Adopting identifies the namespace's owner, from an administrator's consent to replace it until the reconciler has.
	Adopting string
	// Features has what features have noted of users' requests. Each section has a column.
	Features section.Map

	Status Status
}

// DeletionPolicy says what a teardown may delete.
type DeletionPolicy string

const (
	// KeepVolumes is the default: the teardown stops before it would delete a volume claim.
	KeepVolumes DeletionPolicy = ""
	// DeleteVolumes has consent for that.
	DeleteVolumes DeletionPolicy = "DeleteVolumes"
	// Orphan leaves all that runs.
	Orphan DeletionPolicy = "Orphan"
)

// Refresh is the latest request to resolve the floating references again. Until also identifies it.
type Refresh struct {
	By string
	// Makers are those of the token with which it was asked for.
	Makers []string
	Until  time.Time
	// Scopes narrow it.
	Scopes pins.Scopes
	// Origin is that of the transaction which has stored it.
	Origin v1alpha1.Origin
}

// IsNew reports whether the environment has no revision yet.
func (e Environment) IsNew() bool { return e.Requested == 0 }

// HasWaitingRequest reports whether the reconciler has yet to deal with a revision. One that the gate holds is not its business.
func (e Environment) HasWaitingRequest() bool {
	if e.Held() {
		return e.Latest-1 > e.Processed
	}
	return e.Latest > e.Processed
}

// Held reports whether the newest revision waits at the gate.
func (e Environment) Held() bool { return e.Gating.Waiting != nil }

// Passed gives Latest and Requested without the revisions that have not passed the gate.
func (e Environment) Passed() gate.Passed {
	if e.Gating.Before != nil {
		return *e.Gating.Before
	}
	return gate.Passed{Latest: e.Latest, Requested: e.Requested}
}

// Running is the revision that the cluster runs, or is about to. It is 0 if there is none.
func (e Environment) Running() int {
	if passed := e.Passed().Latest; passed > e.Processed {
		return passed
	}
	return e.Active
}

// Rejected reports whether the newest revision has been turned down at the gate.
func (e Environment) Rejected() bool { return e.Gating.Before != nil && !e.Held() }

// RolledBack reports whether the newest revision is a rollback.
func (e Environment) RolledBack() bool { return e.Latest > e.Requested }

// Activated reports whether any revision has become active.
func (e Environment) Activated() bool { return e.Active != 0 }

// LatestIsActive reports whether the newest revision is neither waiting nor rejected.
func (e Environment) LatestIsActive() bool { return e.Active == e.Latest }

// StatusIsCurrent reports whether the status speaks of the active revision.
func (e Environment) StatusIsCurrent() bool { return e.Status.Revision == e.Active }

// RollbackRejected reports whether the newest revision is a rollback that could not be rendered, and so has changed nothing.
func (e Environment) RollbackRejected() bool {
	return e.RolledBack() && !e.HasWaitingRequest() && e.Active <= e.Requested
}

// IsRequested reports whether r is the newest revision that is no rollback.
func (e Environment) IsRequested(r Revision) bool { return r.Number == e.Requested }

// IsActive reports whether r is the revision that the cluster is to run.
func (e Environment) IsActive(r Revision) bool { return r.Number == e.Active }

// HasHad reports whether there has been a revision of that number. It may have been pruned since.
func (e Environment) HasHad(number int) bool { return number >= 1 && number <= e.Latest }

// RequestedSince reports whether e has had a request, other than a rollback, since it was read as earlier.
func (e Environment) RequestedSince(earlier Environment) bool {
	return e.Requested != earlier.Requested
}

// NextRevision is the number that the next request gets.
func (e Environment) NextRevision() int { return e.Latest + 1 }

// Suspended reports whether the environment has a hold.
func (e Environment) Suspended() bool { return e.Suspension != nil }

// Deleting reports whether the environment is on its way out.
func (e Environment) Deleting() bool { return !e.DeletedAt.IsZero() }

// Event returns an event about the environment.
func (e Environment) Event(actor, action, detail string) Event {
	return Event{Actor: actor, Kind: "Environment", Tenant: e.Tenant, Name: e.Name, Action: action, Detail: detail}
}

// change says that e has changed, and that the reconciler need not look.
func (e Environment) change() Change {
	return Change{Cluster: e.Cluster, Namespace: e.Namespace, Tenant: e.Tenant}
}

// work says that e has changed, and needs a reconcile.
func (e Environment) work() Change {
	return Change{Cluster: e.Cluster, Namespace: e.Namespace, Tenant: e.Tenant, Work: true}
}

// json_build_object copies a json value without parsing it, so unlike the JSON operators it takes an escaped NUL.
const environmentColumns = `uid, tenant, name, stack, cluster, namespace, document, overrides, retain, manager,
	last_revision AS latest, requested_revision AS requested, resolved_revision AS processed, active_revision AS active,
	suspension AS stored_holds, last_hold, gate AS gating, refresh_by AS by, refresh_until AS until, refresh_scopes AS scopes,
	refresh_origin AS origin, refresh_makers AS makers,
	secrets_changed_at AS secrets_changed, deleted_at, deletion_deadline, expires_at,
	CASE WHEN orphan THEN 'Orphan' WHEN delete_volumes THEN 'DeleteVolumes' ELSE '' END AS deletion,
	adopting, json_build_object('setAside', set_aside, 'agreed', agreed, 'restarts', restarts, 'promotion', promotion) AS features,
	standing AS status`

const selectEnvironments = `SELECT ` + environmentColumns + ` FROM environments `

func scanEnvironment(row pgx.CollectableRow) (Environment, error) {
	r, err := byName[struct {
		Environment
		Refresh
		StoredHolds *suspension
	}](row)
	r.Environment.Refresh = r.Refresh
	r.suspend(r.StoredHolds)
	return r.Environment, err
}

// Environment reads one environment.
func (t *Tx) Environment(ctx context.Context, tenant, name string) (Environment, error) {
	return one(ctx, t, scanEnvironment, selectEnvironments+`WHERE tenant = $1 AND name = $2`, tenant, name)
}

// EnvironmentIn reads the environment that has a cluster's namespace.
func (t *Tx) EnvironmentIn(ctx context.Context, cluster, namespace string) (Environment, error) {
	return one(ctx, t, scanEnvironment, selectEnvironments+`WHERE cluster = $1 AND namespace = $2`, cluster, namespace)
}

// Environments lists a tenant's environments by name.
func (t *Tx) Environments(ctx context.Context, tenant string) ([]Environment, error) {
	return all(ctx, t, scanEnvironment, selectEnvironments+`WHERE tenant = $1 ORDER BY name`, tenant)
}

// EnvironmentsOfTenants lists the environments of several tenants.
func (t *Tx) EnvironmentsOfTenants(ctx context.Context, tenants []string) ([]Environment, error) {
	return all(ctx, t, scanEnvironment, selectEnvironments+`WHERE tenant = ANY ($1) ORDER BY tenant, name`, tenants)
}

// CountEnvironments counts those of a tenant's environments that are not being deleted.
func (t *Tx) CountEnvironments(ctx context.Context, tenant string) (int, error) {
	return one(ctx, t, pgx.RowTo[int], `SELECT count(*) FROM environments WHERE tenant = $1 AND deleted_at IS NULL`, tenant)
}

// EnvironmentsOf lists a stack's environments by name.
func (t *Tx) EnvironmentsOf(ctx context.Context, tenant, stack string) ([]Environment, error) {
	return all(ctx, t, scanEnvironment, selectEnvironments+`WHERE tenant = $1 AND stack = $2 ORDER BY name`, tenant, stack)
}

// EnvironmentsOn lists a cluster's environments, of all tenants.
func (t *Tx) EnvironmentsOn(ctx context.Context, cluster string) ([]Environment, error) {
	return all(ctx, t, scanEnvironment, selectEnvironments+`WHERE cluster = $1 ORDER BY tenant, name`, cluster)
}

// Tenancy is an environment's namespace, and whether a request or a release waits there.
type Tenancy struct {
	Tenant, Namespace string
	Waiting           bool
}

// Tenancies lists the namespaces of a cluster's environments.
func (t *Tx) Tenancies(ctx context.Context, cluster string) ([]Tenancy, error) {
	return all(ctx, t, byName[Tenancy], `
		SELECT tenant, namespace, last_revision - waiting::int > resolved_revision OR deleted_at IS NOT NULL OR adopting <> '' OR queued
			OR coalesce(refresh_until > now(), false)
			OR CASE WHEN secrets_changed_at IS NULL OR suspension IS NOT NULL THEN false
				ELSE secrets_changed_at IS DISTINCT FROM (`+searchable("standing")+`->>'secretsSynced')::timestamptz END AS waiting
		FROM environments WHERE cluster = $1`, cluster)
}

// PutEnvironment creates an environment, or replaces its document.
func (t *Tx) PutEnvironment(ctx context.Context, e Environment) (Environment, error) {
	return one(ctx, t, scanEnvironment, `
		INSERT INTO environments (tenant, name, stack, cluster, namespace, document) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (tenant, name) DO UPDATE SET document = $6
		RETURNING `+environmentColumns, e.Tenant, e.Name, e.Stack, e.Cluster, e.Namespace, e.Document)
}

// SetOverrides replaces e's overrides.
func (t *Tx) SetOverrides(ctx context.Context, e Environment, overrides []v1alpha1.Override) error {
	return t.update(ctx, e, `overrides = $2`, notNull(overrides))
}

// SetRetain replaces the names of the components that are to be retained.
func (t *Tx) SetRetain(ctx context.Context, e Environment, components []string) error {
	return t.updateAndWake(ctx, e, `retain = $2`, notNull(components))
}

// SetRefresh asks for the floating references to be resolved again.
func (t *Tx) SetRefresh(ctx context.Context, e Environment, r Refresh) error {
	return t.updateAndWake(ctx, e, `refresh_by = $2, refresh_until = $3, refresh_scopes = $4, refresh_origin = $5, refresh_makers = $6`,
		r.By, r.Until, r.Scopes, t.origin, notNull(r.Makers))
}

// TouchSecrets notes that a stored secret has changed.
func (t *Tx) TouchSecrets(ctx context.Context, e Environment) error {
	return t.updateAndWake(ctx, e, `secrets_changed_at = clock_timestamp()`)
}

// BeginDeletion asks for an environment's teardown.
func (t *Tx) BeginDeletion(ctx context.Context, e Environment, now, deadline time.Time) error {
	// It is asked for now, whatever a restored backup says of the environment.
	if err := t.Trust(ctx, e); err != nil {
		return err
	}
	return t.updateAndWake(ctx, e, `deleted_at = coalesce(deleted_at, $2), deletion_deadline = $3`, now, deadline)
}

// SetOrphan has the teardown that is about to be asked for leave all that runs.
func (t *Tx) SetOrphan(ctx context.Context, e Environment) error {
	return t.update(ctx, e, `orphan = true`)
}

// DeleteEnvironment deletes an environment whose teardown is done. Its history, its events and its periods stay.
func (t *Tx) DeleteEnvironment(ctx context.Context, e Environment) error {
	if err := t.endPeriods(ctx, e); err != nil {
		return err
	}
	if err := t.seal(ctx, e); err != nil {
		return err
	}
	if err := t.wakeUsed(ctx, e); err != nil {
		return err
	}
	return t.announce(ctx, e.change(), `DELETE FROM environments WHERE uid = $1`, e.UID)
}

// update sets columns of e, with arguments from $2 on, and notifies the listeners.
func (t *Tx) update(ctx context.Context, e Environment, set string, args ...any) error {
	return t.announce(ctx, e.change(), `UPDATE environments SET `+set+` WHERE uid = $1`, append([]any{e.UID}, args...)...)
}

// updateAndWake is an update that the reconciler has to act on.
func (t *Tx) updateAndWake(ctx context.Context, e Environment, set string, args ...any) error {
	return t.announce(ctx, e.work(), `UPDATE environments SET `+set+` WHERE uid = $1`, append([]any{e.UID}, args...)...)
}

// SetAdopting stores an administrator's consent to replace owner, with what else they agreed to. An empty owner ends it.
func (t *Tx) SetAdopting(ctx context.Context, e Environment, owner string, agreed Opaque) error {
	return t.updateAndWake(ctx, e, `adopting = $2, agreed = $3`, owner, agreed)
}

// SetAside replaces what e keeps out of its revisions.
func (t *Tx) SetAside(ctx context.Context, e Environment, s Opaque) error {
	return t.update(ctx, e, `set_aside = $2`, s)
}

// SetRestarts replaces what e remembers of the restarts that users have asked for.
func (t *Tx) SetRestarts(ctx context.Context, e Environment, restarts Opaque) error {
	return t.updateAndWake(ctx, e, `restarts = $2`, restarts)
}

// AllowVolumeDeletion lets e's teardown delete volume claims.
func (t *Tx) AllowVolumeDeletion(ctx context.Context, e Environment) error {
	return t.updateAndWake(ctx, e, `delete_volumes = true`)
}

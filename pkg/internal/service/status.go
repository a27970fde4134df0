package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/leftover"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/reload"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/rootcause"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/stages"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Environments lists a tenant's environments, without their components.
func (s *Session) Environments(ctx context.Context, tenant string) ([]v1alpha1.EnvironmentStatus, error) {
	return showReached(ctx, s, tenant, func(tx *store.Tx) ([]v1alpha1.EnvironmentStatus, error) {
		envs, err := s.visible(ctx, tx, tenant)
		if err != nil {
			return nil, err
		}
		describe := func(env store.Environment, heads map[int]store.Revision, cluster store.Cluster) (v1alpha1.EnvironmentStatus, error) {
			status, err := statusOf(ctx, tx, env, heads[env.Requested], cluster, ofDocuments)
			status.Components = []v1alpha1.ComponentStatus{}
			status.Leftovers = nil
			return s.withCause(env, cluster, status), err
		}
		return statuses(ctx, tx, envs, describe)
	})
}

// statuses describes each environment, from newest revisions and clusters that are read once for all.
func statuses(ctx context.Context, tx *store.Tx, envs []store.Environment,
	describe func(store.Environment, map[int]store.Revision, store.Cluster) (v1alpha1.EnvironmentStatus, error),
) ([]v1alpha1.EnvironmentStatus, error) {
	clusters, err := tx.Clusters(ctx)
	if err != nil {
		return nil, err
	}
	heads, err := tx.CurrentRevisions(ctx, envs)
	if err != nil {
		return nil, err
	}
	return tryMapped(envs, func(env store.Environment) (v1alpha1.EnvironmentStatus, error) {
		i := slices.IndexFunc(clusters, func(c store.Cluster) bool { return c.Name == env.Cluster })
		return describe(env, heads[env.UID], clusters[i])
	})
}

// statusScope says what a status speaks for.
type statusScope int

const (
	// ofRevision is one revision alone. ofDocuments is also a stored change that waits for a hold to end.
	ofRevision statusScope = iota
	ofDocuments
)

// scopeOf is that of a request for a revision by its number, or for 0 the requested one.
func scopeOf(number int) statusScope {
	if number == 0 {
		return ofDocuments
	}
	return ofRevision
}

// statusOf gives env's status, as far as revision r is concerned.
func statusOf(
	ctx context.Context, tx *store.Tx, env store.Environment, r store.Revision, cluster store.Cluster, scope statusScope,
) (status v1alpha1.EnvironmentStatus, err error) {
	last := r
	if rolledBack(env, r) {
		if last, err = tx.Revision(ctx, env, env.Latest); err != nil {
			return status, err
		}
	}
	undone, err := resolve.Aside(ctx, tx, env)
	if err != nil {
		return status, err
	}
	aside.Stored.Set(&env.Features, undone)
	status = summary(env, r, last, cluster, scope, tx.Now())
	if status.HostWarnings, err = hostWarnings(ctx, tx, env); err != nil {
		return status, err
	}
	if status.ExpiryWaitsFor, err = expiryWaitsFor(ctx, tx, env); err != nil {
		return status, err
	}
	status.Leftovers = resolve.Leftovers(env, cluster)
	status.ExpiryHeld = expiryHeld(env)
	return withCursor(status), nil
}

// withCursor gives a status its cursor and its time.
func withCursor(status v1alpha1.EnvironmentStatus) v1alpha1.EnvironmentStatus {
	status.Cursor = ""
	status.ObservedAt = time.Time{}
	status.Cursor = digestOf(status)[:16]
	status.ObservedAt = time.Now().UTC()
	return status
}

// rolledBack reports whether a rollback has followed r.
func rolledBack(env store.Environment, r store.Revision) bool {
	return env.IsRequested(r) && env.RolledBack() && !env.Deleting()
}

// summary is the part of a status that needs no further rows. last is env's newest revision.
func summary(
	env store.Environment, r, last store.Revision, cluster store.Cluster, scope statusScope, now time.Time,
) v1alpha1.EnvironmentStatus {
	status := revisionStatus(env, r)
	if r.Restores != 0 {
		status.Rollback = rollbackStatus(env, r)
	}
	if rolledBack(env, r) {
		showRollback(&status, env, last)
	} else if r.UndoneBy != 0 && !env.IsRequested(r) && !r.ReadyAt.IsZero() && !env.Deleting() {
		status.Phase = v1alpha1.PhaseRolledBack
		status.ReadyAt = time.Time{}
		status.Message = fmt.Sprint("rolled back by revision ", r.UndoneBy)
	}
	// The verdict's commit is in the history. This one is on the branch.
	if r.UndoneBy != 0 && env.IsActive(last) {
		status.Commit = cmp.Or(last.Commit, r.Commit)
	}
	showGate(&status, env, r, now)
	if gate := env.Gate(v1alpha1.CauseResume); scope == ofDocuments && env.Pending() && !env.Deleting() {
		status.Phase = gate.Phase
		status.ReadyAt = time.Time{}
		status.Message = fmt.Sprintf("%s; a change waits for: %s", gate.Message, phrase.Command(env.Tenant, "resume", env.Name))
		if !env.Holds.End().IsZero() {
			status.Message = gate.Message + "; a change waits, and then goes on by itself"
		}
	}

	// Causes are of what runs, which a status speaks of unless it is an earlier revision's.
	if env.IsActive(r) || env.IsActive(last) || env.Deleting() || r.Held && r.Number == env.Latest {
		status.RootCauses = rootcause.Status.Get(env.Status.Features).Of(env.Active)
	}
	unreachable := whyUnreachable(cluster)
	if unreachable != "" {
		status.Warning = fmt.Sprintf("cluster %s cannot be seen: %s", cluster.Name, unreachable)
	}
	if unreachable != "" || status.NeedsAdoption {
		status.Health = v1alpha1.HealthUnknown
		status.RootCauses = nil
		for i := range status.Components {
			status.Components[i].Health = v1alpha1.HealthUnknown
		}
	}
	return status
}

func revisionStatus(env store.Environment, r store.Revision) v1alpha1.EnvironmentStatus {
	stored := env.Status
	if env.Adopting != "" {
		stored.Conflict = ""
	}
	status := v1alpha1.EnvironmentStatus{
		Tenant: env.Tenant, Name: env.Name, Stack: env.Stack, StackVersion: r.StackVersion,
		Cluster: env.Cluster, Namespace: env.Namespace, Manager: env.Manager, UID: env.UID,
		RequestedRevision: r.Number, ActiveRevision: env.Active,
		Phase: r.Phase, Message: r.Message, Commit: r.Commit,
		RequestedAt: r.RequestedAt, PassedAt: r.PassedAt, Deadline: r.Deadline, ReadyAt: r.ReadyAt,
		Health:        cmp.Or(stored.Report.Health, v1alpha1.HealthUnknown),
		Warning:       cmp.Or(stored.Conflict, stored.Warning, contents.UnprotectedStatus.Get(stored.Features)),
		NeedsAdoption: stored.Conflict != "",
		Suspension:    env.Suspension, Pins: pins.Statuses(r.Pins, pins.HeadsStatus.Get(stored.Features)), Overrides: env.Overrides,
		Holds: env.Holds, SetAside: aside.Stored.Get(env.Features).Fields.Status(),
		Components: []v1alpha1.ComponentStatus{},
	}
	if stored.Describes(r) {
		status.Deadline = r.Deadline.Add(stored.Report.Postponed)
	}
	// The report of another revision would pass for this one's progress, unless this one never became active.
	if env.Deleting() || stored.Describes(r) || stored.Predates(r) && r.Phase == v1alpha1.PhaseFailed {
		status.Components = append(status.Components, stored.Report.Components...)
		status.Message = cmp.Or(status.Message, stored.Report.Notice)
	}
	if env.Deleting() {
		status.Phase = v1alpha1.PhaseDeleting
		status.Message = stored.Report.Notice
		status.RequestedAt = env.DeletedAt
		status.Deadline = env.DeletionDeadline
		status.ReadyAt = time.Time{}
	} else {
		status.URLs = hosts.Status.Get(stored.Features).URLs()
		status.ExpiresAt = env.ExpiresAt
		status.Promotion = stages.Stored.Get(env.Features).Status()
	}
	if !env.Deleting() && !status.NeedsAdoption {
		status.Reload = reload.Status.Get(stored.Features).Status()
	}
	status.Handovers = handover.Status.Get(stored.Features).Status()
	status.Retained = leftover.RetainedStatus.Get(stored.Features).Components()
	return status
}

func rollbackStatus(env store.Environment, r store.Revision) *v1alpha1.RollbackStatus {
	status := &v1alpha1.RollbackStatus{Revision: r.Number, Restores: r.Restores, Phase: r.Phase, Message: r.Message}
	if env.Status.Describes(r) {
		status.Left = env.Status.Report.Left
	}
	return status
}

// showRollback adds the rollback that has followed the requested revision, and shows what that runs.
func showRollback(status *v1alpha1.EnvironmentStatus, env store.Environment, r store.Revision) {
	status.Rollback = rollbackStatus(env, r)
	if env.Status.Describes(r) {
		running := revisionStatus(env, r)
		status.Components = running.Components
		status.Pins = running.Pins
	}
	if env.RollbackRejected() {
		return
	}
	status.ReadyAt = time.Time{}
	if status.Phase != v1alpha1.PhaseFailed && status.Phase != v1alpha1.PhaseTimedOut {
		status.Phase = v1alpha1.PhaseRolledBack
		status.Message = fmt.Sprintf("rolled back to revision %d by %s", r.Restores, r.RequestedBy)
	}
}

func statusCommand(env store.Environment) string {
	return phrase.Command(env.Tenant, "status", env.Name)
}

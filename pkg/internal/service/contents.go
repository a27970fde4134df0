package service

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// addContents adds to a status what the components run now, and what follows from that.
func addContents(ctx context.Context, tx *store.Tx, env store.Environment, status *v1alpha1.EnvironmentStatus) error {
	running, err := resolve.Contents(ctx, tx, env, env.Active)
	// What runs in a namespace that is not ours is not known.
	if err != nil || status.NeedsAdoption {
		return err
	}
	for i, c := range status.Components {
		status.Components[i].Contents = running.Of(c.Name)
	}
	for _, claim := range running.Unused {
		command := phrase.Command(env.Tenant, "delete claim", env.Name+"/"+contents.Name(claim, env.Namespace))
		status.UnusedClaims = append(status.UnusedClaims, v1alpha1.UnusedClaim{VolumeClaim: claim, DeleteWith: command})
	}
	sharers, err := tx.Sharers(ctx, env, running.Objects())
	status.ObjectWarnings = objectWarnings(env.Tenant, sharers)
	if status.Phase == v1alpha1.PhaseFailed || status.Phase == v1alpha1.PhaseTimedOut {
		status.ObjectWarnings = append(status.ObjectWarnings, keptWarnings(contents.KeepsStatus.Get(env.Status.Features))...)
	}
	return err
}

// keptWarnings reports dropped objects, which may be what a revision has failed on.
func keptWarnings(keeps contents.Keeps) (warnings []string) {
	for _, id := range slices.Sorted(maps.Keys(keeps)) {
		if names := mapped(keeps[id].Dropped, v1alpha1.Object.String); names != nil {
			warnings = append(warnings, fmt.Sprintf("%s has dropped %s, which is kept while another component may take it up; "+
				"if it is in the way, first release the change to %s alone", id.Name(), phrase.List(names), id.Name()))
		}
	}
	return warnings
}

// objectWarnings has one for each other environment.
func objectWarnings(tenant string, sharers []store.Sharer) (warnings []string) {
	objects := map[string][]string{}
	for _, s := range sharers {
		owner := revision.OwnerFor(tenant, s.Tenant, s.Environment)
		objects[owner] = append(objects[owner], s.String())
	}
	for owner, names := range objects {
		warnings = append(warnings, fmt.Sprintf("%s has %s too; each overwrites what the other deploys, and neither deletes it",
			owner, phrase.List(slices.Compact(names))))
	}
	slices.Sort(warnings)
	return warnings
}

// expiryHeld says what keeps an environment whose time is up, other environments apart.
func expiryHeld(env store.Environment) string {
	if env.ExpiresAt.IsZero() || env.Deleting() || time.Now().Before(env.ExpiresAt) {
		return ""
	}
	if revision.CheckNotFrozen(env) != nil {
		return "it is suspended"
	}
	if e, err := resolve.Environment(env.Document); err == nil && e.Volumes == v1alpha1.VolumesKeep {
		return "it has volumes: keep, and so does not expire while it has a volume claim"
	}
	return ""
}

// DeleteClaim deletes one of an environment's unused claims. One outside its namespace is named NAMESPACE/NAME.
func (s *Session) DeleteClaim(ctx context.Context, tenant, name, claimName string) error {
	if err := s.needFor(ctx, v1alpha1.RoleDeployer, tenant, name); err != nil {
		return err
	}
	var env store.Environment
	claim, err := view(ctx, s, func(tx *store.Tx) (none v1alpha1.VolumeClaim, err error) {
		if env, err = undeleted(ctx, tx, tenant, name); err != nil {
			return none, err
		}
		if err := s.mayDeleteClaims(env); err != nil {
			return none, err
		}
		running, err := resolve.Contents(ctx, tx, env, env.Active)
		if err != nil {
			return none, err
		}
		return unusedClaim(ctx, tx, env, running, claimName)
	})
	if err != nil {
		return err
	}
	switch usedBy, err := s.options.Clusters.DeleteClaim(ctx, env, claim); {
	case err != nil:
		return fail(ErrUnavailable, "cluster %s has not deleted volume claim %s; try again, or see: stackbridge check",
			env.Cluster, claimName)
	case usedBy != "":
		return fail(ErrConflict, "volume claim %s is used by %s, so it was not deleted", claimName, usedBy)
	}
	return public(s.edit(ctx, tenant, func(tx *store.Tx) error {
		return tx.Record(ctx, env.Event(s.caller.Name, "delete-claim", claimName))
	}))
}

func (s *Session) mayDeleteClaims(env store.Environment) error {
	e, err := resolve.Environment(env.Document)
	switch {
	case err != nil:
		return err
	case e.Protected && !s.caller.Has(v1alpha1.RoleAdmin, env.Tenant):
		return fail(ErrForbidden, "environment %s is protected, so only an admin may delete its volume claims", env.Name)
	case env.Status.Conflict != "":
		return fail(ErrConflict, "%s", env.Status.Conflict)
	}
	return revision.CheckNotFrozen(env)
}

func unusedClaim(
	ctx context.Context, tx *store.Tx, env store.Environment, running contents.Contents, name string,
) (none v1alpha1.VolumeClaim, err error) {
	if !strings.Contains(name, "/") {
		name = env.Namespace + "/" + name
	}
	named := func(claim v1alpha1.VolumeClaim) bool { return contents.Name(claim, "") == name }
	i := slices.IndexFunc(running.Unused, named)
	if i < 0 {
		if slices.ContainsFunc(running.Claims(), named) {
			return none, fail(ErrConflict, "volume claim %s is in use; first take it out of the component that has or mounts it", name)
		}
		return none, fail(ErrNotFound, "environment %s has no unused volume claim %.320q; %s lists those that it has",
			env.Name, name, statusCommand(env))
	}
	claim := running.Unused[i]
	if claim.Owner.Kind != "" {
		return none, fail(ErrConflict,
			"volume claim %s belongs to %s, which no component has any more; delete that in the cluster, and the claim goes too",
			claim.Name, claim.Owner)
	}
	last, err := tx.Revision(ctx, env, env.Latest)
	if err == nil && (last.Phase == v1alpha1.PhaseProgressing || last.Phase.AtGate()) {
		err = fail(ErrConflict, "revision %d of %s is under way, and may use the claim again; wait for it with: %s",
			last.Number, env.Name, phrase.Command(env.Tenant, "wait", env.Name))
	}
	return claim, err
}

// hostWarnings reports the hosts that env is not alone in claiming.
func hostWarnings(ctx context.Context, tx *store.Tx, env store.Environment) ([]string, error) {
	if len(hosts.Status.Get(env.Status.Features)) == 0 {
		return nil, nil
	}
	others, err := tx.HostConflicts(ctx, env)
	var warnings []string
	for _, r := range others {
		warnings = append(warnings, fmt.Sprintf("host %s is also claimed by %s", r.Host, revision.OwnerFor(env.Tenant, r.Tenant, r.Name)))
	}
	return slices.Compact(warnings), err
}

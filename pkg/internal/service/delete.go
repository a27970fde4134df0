package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Delete deletes a Stack or Cluster that no environment uses, or starts an Environment's teardown.
func (s *Session) Delete(ctx context.Context, ref Ref, ifMatch string) error {
	if ref.Kind == v1alpha1.KindEnvironment {
		_, err := s.DeleteEnvironment(ctx, DeleteRequest{Tenant: ref.Tenant, Name: ref.Name, IfMatch: ifMatch})
		return err
	}
	if err := s.mayWrite(v1alpha1.RoleDeployer, ref); err != nil {
		return err
	}
	return s.delete(ctx, ref, ifMatch, "", func(tx *store.Tx) error {
		if ref.Kind == v1alpha1.KindCluster {
			return deleteCluster(ctx, tx, ref)
		}
		if err := s.needWholeStack(ctx, tx, v1alpha1.RoleDeployer, ref); err != nil {
			return err
		}
		return deleteStack(ctx, tx, ref)
	})
}

// delete runs remove once the checks have passed that every deletion has.
func (s *Session) delete(ctx context.Context, ref Ref, ifMatch, detail string, remove func(*store.Tx) error) error {
	return public(s.edit(ctx, ref.Tenant, func(tx *store.Tx) error {
		if _, err := document(ctx, tx, ref, 0); err != nil {
			return err
		}
		if err := checkMatch(ctx, tx, ref, ifMatch); err != nil {
			return err
		}
		if err := s.checkManager(ctx, tx, ref); err != nil {
			return err
		}
		if err := tx.Record(ctx, ref.event(s.caller.Name, string(v1alpha1.ActionDelete), detail)); err != nil {
			return err
		}
		return remove(tx)
	}))
}

func deleteStack(ctx context.Context, tx *store.Tx, ref Ref) error {
	if envs, err := tx.EnvironmentsOf(ctx, ref.Tenant, ref.Name); err != nil || len(envs) > 0 {
		return cmp.Or(err, fail(ErrConflict, "stack %s is in use; delete %s first", ref.Name, someOf(envs)))
	}
	if err := tx.SealEvents(ctx, ref.Kind, ref.Tenant, ref.Name); err != nil {
		return err
	}
	return tx.DeleteStack(ctx, ref.Tenant, ref.Name)
}

func deleteCluster(ctx context.Context, tx *store.Tx, ref Ref) error {
	if ref.Name == v1alpha1.LocalCluster {
		return fail(ErrConflict,
			"cluster local always exists; to keep environments off it, apply it with no tenants, and list none in the server's settings")
	}
	if envs, err := tx.EnvironmentsOn(ctx, ref.Name); err != nil || len(envs) > 0 {
		return cmp.Or(err, fail(ErrConflict, "cluster %s is in use; delete %s first", ref.Name, someOf(envs)))
	}
	return tx.DeleteCluster(ctx, ref.Name)
}

func errDeleting(env store.Environment) error {
	return fail(ErrConflict, "environment %s is being deleted; see it go with: %s",
		env.Name, phrase.Command(env.Tenant, "delete environment", env.Name, "--wait"))
}

// someOf names the first few of envs.
func someOf(envs []store.Environment) string {
	if len(envs) == 1 {
		return "environment " + envs[0].Name
	}
	return "environments " + phrase.List(mapped(envs, func(env store.Environment) string { return env.Name }))
}

// DeleteRequest asks for an environment's teardown.
type DeleteRequest struct {
	Tenant, Name string
	// IfMatch is the ETag that the document must have.
	IfMatch string
	// Orphan leaves all that runs to Flux. That keeps its rights in the cluster, so an admin has to ask.
	Orphan        bool
	DeleteVolumes bool
	// DryRun makes every check, and starts nothing. Expect is the [DeletionDigest] of one.
	DryRun bool
	Expect string
}

// DeleteEnvironment starts a teardown. It names the claims that go, unless it is no dry run and has consent for any.
func (s *Session) DeleteEnvironment(ctx context.Context, request DeleteRequest) (none v1alpha1.Deletion, err error) {
	role, detail := v1alpha1.RoleDeployer, ""
	if request.Orphan {
		role = v1alpha1.RoleAdmin
		detail = "leaving it running"
	} else if request.DeleteVolumes {
		detail = "with its volumes"
	}
	if err := s.needFor(ctx, role, request.Tenant, request.Name); err != nil {
		return none, err
	}
	if request.Orphan && request.DeleteVolumes {
		return none, fail(ErrInvalid, "an environment that is left running keeps its volumes; ask for one or the other")
	}
	d, err := s.prepareDeletion(ctx, request)
	if err != nil {
		return none, err
	}
	ref := environmentRef(request.Tenant, request.Name)
	return d.Deletion, s.dryRunIf(request.DryRun).delete(ctx, ref, request.IfMatch, detail, func(tx *store.Tx) error {
		return s.beginDeletion(ctx, tx, d)
	})
}

// deletion is a request, and what the cluster has said of it.
type deletion struct {
	DeleteRequest
	v1alpha1.Deletion
	// uid is that of the environment that was asked about.
	uid string
}

// prepareDeletion asks the cluster, which must not happen while an edit holds the tenant's lock.
func (s *Session) prepareDeletion(ctx context.Context, request DeleteRequest) (d deletion, err error) {
	env, err := view(ctx, s, func(tx *store.Tx) (store.Environment, error) {
		return environment(ctx, tx, request.Tenant, request.Name)
	})
	if err != nil {
		return d, err
	}
	d = deletion{DeleteRequest: request, uid: env.UID}
	consented, err := d.consented(env)
	shown := request.DryRun || request.Expect != ""
	if err != nil || s.options.Clusters == nil || request.Orphan || env.Deletion == store.Orphan || consented && !shown {
		return d, err
	}
	d.Claims, err = s.options.Clusters.LostClaims(ctx, env)
	d.Unseen = err != nil
	return d, ctx.Err()
}

func (d deletion) consented(env store.Environment) (bool, error) {
	e, err := resolve.Environment(env.Document)
	return err == nil && (d.DeleteVolumes || env.Deletion == store.DeleteVolumes || e.Volumes == v1alpha1.VolumesDelete), err
}

func (s *Session) beginDeletion(ctx context.Context, tx *store.Tx, d deletion) error {
	env, err := environment(ctx, tx, d.Tenant, d.Name)
	if err != nil {
		return err
	}
	e, err := resolve.Environment(env.Document)
	err = cmp.Or(err, asShown(d.uid, "deleted").Check(env.UID), asShown(d.Expect, "deleted").optional().Check(DeletionDigest(d.Deletion)))
	switch {
	case err != nil:
		return err
	case d.Orphan && env.Deleting() && env.Deletion != store.Orphan:
		return fail(ErrConflict, "environment %s is being uninstalled already, so it cannot be left running", env.Name)
	case e.Protected:
		return fail(ErrConflict, "environment %s is protected; an admin must first apply it with protected: false", env.Name)
	}
	if !env.Deleting() {
		if err := revision.CheckNotFrozen(env); err != nil {
			return err
		}
	}
	if err := cmp.Or(checkUngated(env, tx.Now()), checkUnused(ctx, tx, env), checkReturnable(ctx, tx, env)); err != nil {
		return err
	}
	if err := d.settleVolumes(ctx, tx, env); err != nil {
		return err
	}
	if err := tx.SetDeleter(ctx, env, s.author(tx)); err != nil {
		return err
	}
	now := time.Now()
	return tx.BeginDeletion(ctx, env, now, now.Add(cmp.Or(e.Timeout, s.options.Timeout)))
}

// settleVolumes stores what is to become of the claims, or refuses. Without consent, the teardown itself looks again.
func (d deletion) settleVolumes(ctx context.Context, tx *store.Tx, env store.Environment) error {
	refuse := func(kind error, format string, args ...any) error {
		return revision.Refusal{Kind: kind, Reason: fmt.Sprintf(format, args...), Remedy: revision.DeleteVolumes}
	}
	switch consented, err := d.consented(env); {
	case err != nil:
		return err
	case d.Orphan:
		return tx.SetOrphan(ctx, env)
	case consented:
		return tx.AllowVolumeDeletion(ctx, env)
	case d.Unseen:
		return refuse(ErrVolumesUnseen, "cluster %s does not say which volume claims environment %s has, so nothing was deleted; "+
			"try again later, or to delete it with any that it has, ", env.Cluster, env.Name)
	case len(d.Claims) > 0:
		return refuse(ErrVolumes, "deleting environment %s would delete %s, with the data; if that is meant, ",
			env.Name, contents.Describe(d.Claims, env.Namespace))
	}
	return nil
}

// checkReturnable refuses to give a component back to old files that would undo a change to it.
func checkReturnable(ctx context.Context, tx *store.Tx, env store.Environment) error {
	if len(handover.Status.Get(env.Status.Features)) == 0 {
		return nil
	}
	inventory, err := tx.Inventory(ctx, env)
	if h, outdated := handover.Status.Get(env.Status.Features).Outdated(inventory); err == nil && outdated {
		return fail(ErrConflict, "component %s has changed since it was taken over, and would go back to %s, which would undo that; "+
			"finish the takeover and take the old files out of Git, or roll back", h.Component, h.From)
	}
	return err
}

// checkUnused refuses to delete an environment that another needs. For one that is being deleted too, the teardown waits.
func checkUnused(ctx context.Context, tx *store.Tx, env store.Environment) error {
	dependents, err := tx.Dependents(ctx, env)
	dependents = slices.DeleteFunc(dependents, store.Environment.Deleting)
	if err != nil || len(dependents) == 0 {
		return err
	}
	return fail(ErrConflict, "environment %s is required by %s; delete each first, or remove %[1]s from its requires or borrow",
		env.Name, someOf(dependents))
}

package service

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

func (a *applier) putCluster(ctx context.Context, c *model.Cluster) error {
	a.UseCluster(c)
	old, err := a.tx.Cluster(ctx, c.Name)
	action, err := compare(old.Document, &c.Document, err)
	if err != nil {
		return err
	}
	if action == v1alpha1.ActionUpdate {
		before, err := resolve.Cluster(old.Document)
		if err != nil {
			return err
		}
		a.replaced[c.Name] = a.session.effective(before)
		if err := a.checkDelivery(ctx, before, c); err != nil {
			return err
		}
	}
	if action != v1alpha1.ActionNone {
		if err := a.checkBranch(ctx, c); err != nil {
			return err
		}
		if err := a.tx.PutCluster(ctx, c.Name, c.JSON()); err != nil {
			return err
		}
	}
	return a.note(ctx, &c.Document, old.Document, action, 0)
}

// checkDelivery refuses a change that would leave two writers for the same objects.
func (a *applier) checkDelivery(ctx context.Context, before, c *model.Cluster) error {
	was, is := before.Spec.Git, c.Spec.Git
	if was == nil && is == nil || was != nil && is != nil && was.Path == is.Path && was.SourceRef.Namespace == is.SourceRef.Namespace {
		return nil
	}
	envs, err := a.tx.EnvironmentsOn(ctx, c.Name)
	if len(envs) > 0 {
		a.refuse(&c.Document, "spec.git", "the delivery, its path and its sourceRef's namespace cannot change "+
			"while the cluster has environments; delete %s first", someOf(envs))
	}
	return err
}

// checkRevoked refuses to take away a right that an environment uses. Its revision would
// fail alone, and the one before would be kept running with that right.
func (a *applier) checkRevoked(ctx context.Context, env store.Environment, in revision.Inputs) error {
	was, ok := a.replaced[env.Cluster]
	if !ok {
		return nil
	}
	revoked := !sets.New(in.Cluster.Rights(env.Tenant)...).HasAll(was.Rights(env.Tenant)...)
	narrowed := in.Cluster.NarrowsQueries(was, env.Tenant)
	if !revoked && !narrowed {
		return nil
	}
	held, err := a.heldInputs(ctx, env)
	if err != nil {
		return err
	}
	needs := func(in revision.Inputs) bool {
		rendered, err := in.Render()
		if err != nil {
			return revoked
		}
		return narrowed && len(rendered.Model.Unanswerable) > 0
	}
	if slices.ContainsFunc(append(held, in), needs) {
		a.refuse(&in.Cluster.Document, "spec", "environment %s of tenant %s needs a right that this takes away; change or delete it first",
			env.Name, env.Tenant)
	}
	return nil
}

// heldInputs gives those of each revision that a suspended or gated environment runs, or may come to without asking.
func (a *applier) heldInputs(ctx context.Context, env store.Environment) ([]revision.Inputs, error) {
	if !env.Suspended() && !env.Gating.Rules.Any() {
		return nil, nil
	}
	revisions, err := a.tx.Revisions(ctx, env, env.Active-1)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(revisions, func(r store.Revision) bool {
		return r.Phase == v1alpha1.PhaseProgressing && r.OnFailure == v1alpha1.OnFailureRollback && r.Restores == 0
	}) {
		if good, err := a.tx.LastReady(ctx, env, env.Latest); err == nil {
			revisions = append(revisions, good)
		} else if !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
	}
	return tryMapped(revisions, func(rev store.Revision) (revision.Inputs, error) { return a.InputsOf(ctx, env, rev.Number) })
}

// checkBranch refuses a folder that overlaps another Cluster's, because each would undo the other's commits.
func (a *applier) checkBranch(ctx context.Context, c *model.Cluster) error {
	clusters, err := a.tx.Clusters(ctx)
	if err != nil || c.Spec.Git == nil {
		return err
	}
	place := func(git *v1alpha1.GitDelivery) string {
		return strings.TrimSuffix(strings.TrimSuffix(git.URL, "/"), ".git") + " " + git.Branch + " " + git.Path + "/"
	}
	for _, stored := range clusters {
		other, err := resolve.Cluster(stored.Document)
		if err != nil {
			return err
		}
		if other.Name == c.Name || other.Spec.Git == nil {
			continue
		}
		if ours, theirs := place(c.Spec.Git), place(other.Spec.Git); strings.HasPrefix(ours, theirs) || strings.HasPrefix(theirs, ours) {
			a.refuse(&c.Document, "spec.git", "cluster %s already writes ./%s on branch %s; choose another branch or path",
				other.Name, other.Spec.Git.Path, other.Spec.Git.Branch)
		}
	}
	return nil
}

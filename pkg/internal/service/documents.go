package service

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Stored is a document as it was applied.
type Stored struct {
	JSON    []byte
	ETag    string
	Manager v1alpha1.Manager
	// ResourceVersion is empty for a Stack that was asked for by number, which is applied again only on purpose.
	ResourceVersion string
}

// Document reads a document. Only a Stack has versions, and 0 is the newest.
func (s *Session) Document(ctx context.Context, ref Ref, version int) (Stored, error) {
	if err := s.mayRead(ctx, ref); err != nil {
		return Stored{}, err
	}
	return show(ctx, s, ref, func(tx *store.Tx) (Stored, error) {
		stored, err := document(ctx, tx, ref, version)
		if err == nil {
			stored.Manager, err = tx.Manager(ctx, ref.Kind, ref.Tenant, ref.Name)
		}
		if err == nil && version == 0 {
			stored.ResourceVersion, err = s.resourceVersion(ctx, tx, ref, stored.JSON)
		}
		return stored, err
	})
}

// Stacks lists a tenant's stacks.
func (s *Session) Stacks(ctx context.Context, tenant string) ([]v1alpha1.StackStatus, error) {
	if err := s.needPart(v1alpha1.RoleViewer, tenant); err != nil {
		return nil, err
	}
	return view(ctx, s, func(tx *store.Tx) ([]v1alpha1.StackStatus, error) {
		stacks, err := tx.Stacks(ctx, tenant)
		if err != nil || !s.limitedTo(v1alpha1.RoleViewer, tenant) {
			return stacks, err
		}
		envs, err := s.visible(ctx, tx, tenant)
		counts := map[string]int{}
		for _, env := range envs {
			counts[env.Stack]++
		}
		for i, stack := range stacks {
			stacks[i].Environments = counts[stack.Name]
		}
		return stacks, err
	})
}

func document(ctx context.Context, tx *store.Tx, ref Ref, version int) (Stored, error) {
	if err := ref.check(); err != nil {
		return Stored{}, err
	}
	data, err := lookUp(ctx, tx, ref, version)
	if errors.Is(err, store.ErrNotFound) {
		return Stored{}, notFound(ctx, tx, ref, version)
	}
	return Stored{JSON: data, ETag: digest(data)}, err
}

func lookUp(ctx context.Context, tx *store.Tx, ref Ref, version int) ([]byte, error) {
	switch ref.Kind {
	case v1alpha1.KindStack:
		stack, err := tx.Stack(ctx, ref.Tenant, ref.Name, version)
		return stack.Document, err
	case v1alpha1.KindEnvironment:
		env, err := tx.Environment(ctx, ref.Tenant, ref.Name)
		return env.Document, err
	default:
		cluster, err := tx.Cluster(ctx, ref.Name)
		return cluster.Document, err
	}
}

func environment(ctx context.Context, tx *store.Tx, tenant, name string) (store.Environment, error) {
	if err := checkNames(tenant, name); err != nil {
		return store.Environment{}, err
	}
	env, err := tx.Environment(ctx, tenant, name)
	if errors.Is(err, store.ErrNotFound) {
		err = notFound(ctx, tx, environmentRef(tenant, name), 0)
	}
	return env, err
}

// notFound suggests a similar name, unless this one is known to have been a deleted environment's.
func notFound(ctx context.Context, tx *store.Tx, ref Ref, version int) error {
	if ref.Kind == v1alpha1.KindEnvironment {
		history, err := tx.DeletedHistory(ctx, ref.Tenant, ref.Name)
		if err == nil {
			return fail(ErrNotFound, "there is no environment %q: it was deleted at %s; %s lists its revisions, and %s shows what it ran",
				ref.Name, secondOf(history.DeletedAt), phrase.Command(ref.Tenant, "history", ref.Name),
				phrase.Command(ref.Tenant, "versions", "STACK", "--at", "TIME"))
		} else if !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return revision.NotFound(ctx, tx, ref.Kind, ref.Tenant, ref.Name, version)
}

func revisionOf(ctx context.Context, tx *store.Tx, env store.Environment, number int) (store.Revision, error) {
	rev, err := tx.Revision(ctx, env, number)
	switch {
	case !errors.Is(err, store.ErrNotFound):
		return rev, err
	case env.HasHad(number):
		oldest, err := tx.OldestRevision(ctx, env)
		if err != nil {
			return rev, err
		}
		return rev, fail(ErrPruned, "revision %d of %s has been pruned; the oldest is now %d, and %s lists those that are kept",
			number, env.Name, oldest, phrase.Command(env.Tenant, "history", env.Name))
	}
	return rev, fail(ErrNotFound, "environment %s has no revision %d; its newest is %d", env.Name, number, env.Latest)
}

func (r Ref) check() error {
	if r.Kind == v1alpha1.KindCluster {
		return checkNames(r.Name)
	}
	return checkNames(r.Tenant, r.Name)
}

func checkNames(names ...string) error { return checkEach(names, model.CheckName) }

func checkEach(names []string, check func(string) error) error {
	for _, name := range names {
		if err := check(name); err != nil {
			return fail(ErrInvalid, "%v", err)
		}
	}
	return nil
}

// undeleted reads an environment that is not being deleted.
func undeleted(ctx context.Context, tx *store.Tx, tenant, name string) (store.Environment, error) {
	env, err := environment(ctx, tx, tenant, name)
	if err == nil && env.Deleting() {
		err = errDeleting(env)
	}
	return env, err
}

// modelOf resolves the documents of a revision.
func modelOf(ctx context.Context, tx *store.Tx, env store.Environment, number int) (*model.Resolved, error) {
	rev, documents, err := tx.RevisionWithInputs(ctx, env, number)
	if err != nil {
		return nil, err
	}
	return resolve.Model(rev, documents)
}

// Release leaves a document as it is, for either manager to claim. It does nothing to one that is not this session's.
func (s *Session) Release(ctx context.Context, ref Ref) error {
	if err := s.mayChange(ref); err != nil {
		return err
	}
	return public(s.edit(ctx, ref.Tenant, func(tx *store.Tx) error {
		manager, err := tx.Manager(ctx, ref.Kind, ref.Tenant, ref.Name)
		if err != nil || manager != s.manager {
			return err
		}
		if err := tx.SetManager(ctx, ref.Kind, ref.Tenant, ref.Name, ""); err != nil {
			return err
		}
		return tx.Record(ctx, ref.event(s.caller.Name, "release", "from "+string(manager)))
	}))
}

// checkManager refuses a document of the other manager.
func (s *Session) checkManager(ctx context.Context, tx *store.Tx, ref Ref) error {
	switch manager, err := tx.Manager(ctx, ref.Kind, ref.Tenant, ref.Name); {
	case err != nil || manager == "" || manager == s.manager:
		return err
	case manager == v1alpha1.ManagerKubernetes:
		return fail(ErrManaged,
			"%s is managed by its Kubernetes resource; change that, or take it over with: stackbridge apply --take-over", ref)
	}
	return fail(ErrManaged, "%s is managed through the API", ref)
}

// forceManager lets an admin take a document from the other manager, and records that.
func (s *Session) forceManager(ctx context.Context, tx *store.Tx, ref Ref) error {
	manager, err := tx.Manager(ctx, ref.Kind, ref.Tenant, ref.Name)
	if err != nil || manager == "" || manager == s.manager {
		return err
	}
	if err := s.need(v1alpha1.RoleAdmin, cmp.Or(ref.Tenant, v1alpha1.AllTenants)); err != nil {
		return err
	}
	return tx.Record(ctx, ref.event(s.caller.Name, "take over", fmt.Sprintf("from %s to %s", manager, s.manager)))
}

// selected reads the environments of a selection, by name, for a deployer of each. One that matches none is refused.
func (s *Session) selected(ctx context.Context, tx *store.Tx, tenant string, selection v1alpha1.Selection) ([]store.Environment, error) {
	selector, err := parseSelector(selection.Selector)
	switch {
	case err != nil:
		return nil, err
	case selector.Empty() == (len(selection.Environments) == 0):
		return nil, fail(ErrInvalid, "give either the names of environments or a selector, such as stage=prod")
	case !selector.Empty():
		return s.matching(ctx, tx, tenant, selector)
	}
	names := slices.Compact(slices.Sorted(slices.Values(selection.Environments)))
	return tryMapped(names, func(name string) (store.Environment, error) {
		if err := s.needForIn(ctx, tx, v1alpha1.RoleDeployer, tenant, name); err != nil {
			return store.Environment{}, err
		}
		return undeleted(ctx, tx, tenant, name)
	})
}

// matching skips clones, which have the labels of their originals, unless the selector asks about them.
// It refuses a match that the caller sees and cannot change, or they would take that for done.
func (s *Session) matching(ctx context.Context, tx *store.Tx, tenant string, selector labels.Selector) ([]store.Environment, error) {
	requirements, _ := selector.Requirements()
	clones := slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() == v1alpha1.LabelClonedFrom })
	envs, err := s.visible(ctx, tx, tenant)
	envs = slices.DeleteFunc(envs, func(env store.Environment) bool {
		own := labelsOf(env)
		return env.Deleting() || !selector.Matches(own) || !clones && own.Has(v1alpha1.LabelClonedFrom)
	})
	for _, env := range envs {
		if err := s.needForIn(ctx, tx, v1alpha1.RoleDeployer, tenant, env.Name); err != nil {
			return nil, err
		}
	}
	switch {
	case err != nil || len(envs) > 0:
	case s.limitedTo(v1alpha1.RoleViewer, tenant):
		err = fail(ErrForbidden, "your role reaches no environment with the labels %.200s; stackbridge whoami shows its limits", selector)
	default:
		err = fail(ErrNotFound, "no environment of tenant %s has the labels %.200s", tenant, selector)
	}
	return envs, err
}

func parseSelector(text string) (labels.Selector, error) {
	selector, err := labels.Parse(text)
	if err != nil {
		return nil, fail(ErrInvalid, "the selector is not valid: %.200v", err)
	}
	return selector, nil
}

// labelsOf reads an environment's labels. Parsing the document would compile every expression.
func labelsOf(env store.Environment) labels.Set {
	var document struct{ Metadata struct{ Labels labels.Set } }
	_ = json.Unmarshal(env.Document, &document) // It was checked when it was stored.
	return document.Metadata.Labels
}

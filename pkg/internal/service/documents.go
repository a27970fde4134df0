package service

import (
	"context"
	"errors"

	"github.com/stackbridge/stackbridge/pkg/internal/revision"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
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
	if err := s.mayRead(ref); err != nil {
		return Stored{}, err
	}
	return show(ctx, s, ref, func(tx *store.Tx) (Stored, error) {
		stored, err := document(ctx, tx, ref, version)
		if err == nil {
			stored.Manager, err = managerOf(ctx, tx, ref)
		}
		if err == nil && version == 0 {
			stored.ResourceVersion, err = s.resourceVersion(ctx, tx, ref, stored.JSON)
		}
		return stored, err
	})
}

// Stacks lists a tenant's stacks.
func (s *Session) Stacks(ctx context.Context, tenant string) ([]v1alpha1.StackStatus, error) {
	if err := s.need(v1alpha1.RoleViewer, tenant); err != nil {
		return nil, err
	}
	return view(ctx, s, func(tx *store.Tx) ([]v1alpha1.StackStatus, error) { return tx.Stacks(ctx, tenant) })
}

func document(ctx context.Context, tx *store.Tx, ref Ref, version int) (Stored, error) {
	if err := ref.check(); err != nil {
		return Stored{}, err
	}
	data, err := lookUp(ctx, tx, ref, version)
	if errors.Is(err, store.ErrNotFound) {
		return Stored{}, revision.NotFound(ctx, tx, ref.Kind, ref.Tenant, ref.Name, version)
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
		err = revision.NotFound(ctx, tx, v1alpha1.KindEnvironment, tenant, name, 0)
	}
	return env, err
}

func revisionOf(ctx context.Context, tx *store.Tx, env store.Environment, number int) (store.Revision, error) {
	rev, err := tx.Revision(ctx, env, number)
	switch {
	case !errors.Is(err, store.ErrNotFound):
		return rev, err
	case number >= 1 && number <= env.Latest:
		return rev, fail(ErrPruned, "revision %d of %s has been pruned; %s lists those that are kept", number, env.Name, phrase.Command(env.Tenant, "history", env.Name))
	}
	return rev, fail(ErrNotFound, "environment %s has no revision %d; its newest is %d", env.Name, number, env.Latest)
}

func (r Ref) check() error {
	if r.Kind == v1alpha1.KindCluster {
		return checkNames(r.Name)
	}
	return checkNames(r.Tenant, r.Name)
}

func checkNames(names ...string) error {
	for _, name := range names {
		if err := model.CheckName(name); err != nil {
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

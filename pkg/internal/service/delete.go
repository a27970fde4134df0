package service

import (
	"context"
	"fmt"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Delete deletes a Stack or Cluster that no environment uses, or starts an Environment's teardown.
func (s *Session) Delete(ctx context.Context, ref Ref, ifMatch string) error {
	if ref.Kind == v1alpha1.KindEnvironment {
		_, err := s.DeleteEnvironment(ctx, DeleteRequest{Tenant: ref.Tenant, Name: ref.Name, IfMatch: ifMatch})
		return err
	}
	if err := s.mayChange(ref); err != nil {
		return err
	}
	return s.delete(ctx, ref, ifMatch, "", func(tx *store.Tx) error {
		if ref.Kind == v1alpha1.KindStack {
			return deleteStack(ctx, tx, ref)
		}
		return deleteCluster(ctx, tx, ref)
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
	envs, err := tx.EnvironmentsOf(ctx, ref.Tenant, ref.Name)
	if err != nil {
		return err
	}
	if len(envs) > 0 {
		return fail(ErrConflict, "stack %s is in use; delete %s first", ref.Name, someOf(envs))
	}
	return tx.DeleteStack(ctx, ref.Tenant, ref.Name)
}

func deleteCluster(ctx context.Context, tx *store.Tx, ref Ref) error {
	if ref.Name == v1alpha1.LocalCluster {
		return fail(ErrConflict, "cluster local always exists; to keep environments off it, apply it with no tenants, and list none in the server's settings")
	}
	envs, err := tx.EnvironmentsOn(ctx, ref.Name)
	if err != nil {
		return err
	}
	if len(envs) > 0 {
		return fail(ErrConflict, "cluster %s is in use; delete %s first", ref.Name, someOf(envs))
	}
	return tx.DeleteCluster(ctx, ref.Name)
}

func errDeleting(env store.Environment) error {
	return fail(ErrConflict, "environment %s is being deleted; see it go with: %s", env.Name, phrase.Command(env.Tenant, "delete environment", env.Name, "--wait"))
}

// someOf names the first few of envs.
func someOf(envs []store.Environment) string {
	const most = 5
	if len(envs) == 1 {
		return "environment " + envs[0].Name
	}
	var names []string
	for _, env := range envs[:min(most, len(envs))] {
		names = append(names, env.Name)
	}
	list := "environments " + strings.Join(names, ", ")
	if len(envs) > most {
		list += fmt.Sprintf(" and %d more", len(envs)-most)
	}
	return list
}

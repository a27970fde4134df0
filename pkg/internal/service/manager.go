package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Release leaves a document as it is, for either manager to claim. It does nothing to one that is not this session's.
func (s *Session) Release(ctx context.Context, ref Ref) error {
	if err := s.mayChange(ref); err != nil {
		return err
	}
	return public(s.edit(ctx, ref.Tenant, func(tx *store.Tx) error {
		manager, err := managerOf(ctx, tx, ref)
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
	switch manager, err := managerOf(ctx, tx, ref); {
	case err != nil || manager == "" || manager == s.manager:
		return err
	case manager == v1alpha1.ManagerKubernetes:
		return fail(ErrManaged, "%s is managed by its Kubernetes resource; change that, or take it over with: stackbridge apply --take-over", ref)
	}
	return fail(ErrManaged, "%s is managed through the API", ref)
}

// forceManager lets an admin take a document from the other manager, and records that.
func (s *Session) forceManager(ctx context.Context, tx *store.Tx, ref Ref) error {
	manager, err := managerOf(ctx, tx, ref)
	if err != nil || manager == "" || manager == s.manager {
		return err
	}
	if err := s.need(v1alpha1.RoleAdmin, cmp.Or(ref.Tenant, v1alpha1.AllTenants)); err != nil {
		return err
	}
	return tx.Record(ctx, ref.event(s.caller.Name, "take over", fmt.Sprintf("from %s to %s", manager, s.manager)))
}

// managerOf gives none for a document that does not exist.
func managerOf(ctx context.Context, tx *store.Tx, ref Ref) (v1alpha1.Manager, error) {
	manager, err := tx.Manager(ctx, ref.Kind, ref.Tenant, ref.Name)
	if errors.Is(err, store.ErrNotFound) {
		return "", nil
	}
	return manager, err
}

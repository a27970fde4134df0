package service

import (
	"cmp"
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// SkipHooks lets a component that is being removed go without its chart's delete hooks.
// No document can ask for that any more, because the component has left them all.
func (s *Session) SkipHooks(ctx context.Context, ref ComponentRef, request v1alpha1.SkipHooksRequest) error {
	env, err := s.running(ctx, ref)
	if err := cmp.Or(err, checkReason(request.Reason)); err != nil {
		return err
	}
	var release string
	// It is stored first, so that no skipped hook lacks its author.
	err = s.Because(request.Reason).edit(ctx, env.Tenant, func(tx *store.Tx) error {
		inventory, err := tx.Inventory(ctx, env)
		if err != nil {
			return err
		}
		for _, e := range inventory {
			if e.Component == ref.Component && e.Removing && e.Pending == "" && e.ID.Kind() == helmv2.HelmReleaseKind {
				release = e.ID.Name()
			}
		}
		if release == "" {
			return fail(ErrConflict, "no chart of component %s is being removed; for one that stays, set release.uninstall.disableHooks",
				ref.Component)
		}
		return tx.Record(ctx, env.Event(s.caller.Name, "skip-hooks", phrase.Clause(ref.Component, tx.Origin().Reason)))
	})
	if err != nil {
		return public(err)
	}
	if err := s.options.Components.SkipHooks(ctx, env, release); err != nil {
		return fail(ErrUnavailable, "the hooks are not skipped yet: %v", err)
	}
	return nil
}

package service

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// checkUnmasked refuses a cargo of which the caller sees a part only masked in its source, since they could read that in the target.
// A cargo that is refused has been masked.
func (op operation) checkUnmasked(ctx context.Context, from store.Environment, cargo v1alpha1.Cargo) error {
	c := op.session.censor(op.tx)
	ref := environmentRef(from.Tenant, from.Name)
	if c.spares(ctx, ref) {
		return nil
	}
	known, err := c.document(ctx, ref)
	if err != nil || !known.Masker().Reply(&cargo) {
		return err
	}
	return fail(ErrForbidden, "a promotion from %s carries a value that is masked for you there; ask a deployer of %[1]s, "+
		"or keep the secret out of the parameters that are marked x-promote", from.Name)
}

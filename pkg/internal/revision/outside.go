package revision

import (
	"bytes"
	"context"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// The Cluster and the lender are outside an environment's documents. Their changes wait at its gate too, but cannot be set aside.

// AsPassed gives in with the Cluster and the loan that have passed env's gate, so that a rollback takes no change of those along.
func (r Reviser) AsPassed(ctx context.Context, env store.Environment, in Inputs) (Inputs, error) {
	if !env.Gating.Rules.Any() || env.Running() == 0 {
		return in, nil
	}
	running, err := r.tx.Inputs(ctx, env, env.Running())
	if err != nil {
		return in, err
	}
	in.Loan = PassedLoan(in.Loan, running.Loan)
	in.Cluster, err = resolve.Cluster(running.Cluster)
	return in.unrendered(), err
}

// PassedLoan gives the loan that runs in place of the one that is wanted, if both are of the same components. Either may be nil.
func PassedLoan(wanted, running *model.Loan) *model.Loan {
	if wanted != nil && running != nil && wanted.From == running.From && slices.Equal(wanted.Own, running.Own) {
		return running
	}
	return wanted
}

// ChangedOutside reports whether in has another Cluster or loan than what runs in env.
func (r Reviser) ChangedOutside(ctx context.Context, env store.Environment, in Inputs) (bool, error) {
	passed, err := r.AsPassed(ctx, env, in)
	if err != nil {
		return false, err
	}
	return passed.ownDigest() != in.ownDigest() || !sameLoan(passed.Loan, in.Loan), nil
}

// sameLoan compares them as they are stored.
func sameLoan(a, b *model.Loan) bool { return bytes.Equal(plain.Encode(a), plain.Encode(b)) }

package service

import (
	"context"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// RetryRequest has the options of a retry.
type RetryRequest struct {
	// KeepAside repairs what runs, and does not bring back what is set aside.
	KeepAside bool
	v1alpha1.ChangeOptions
}

// Retry requests a revision of an environment's present documents, with a new deadline.
func (s *Session) Retry(ctx context.Context, tenant, name string, request RetryRequest) (v1alpha1.ChangeResult, error) {
	if err := s.need(v1alpha1.RoleDeployer, tenant); err != nil {
		return v1alpha1.ChangeResult{}, err
	}
	return s.changeOne(ctx, tenant, name, request.ChangeOptions, func(r *reviser, env store.Environment) (v1alpha1.RevisionRef, error) {
		read := r.WholeInputs
		if request.KeepAside {
			read = r.Inputs
		}
		return r.repeat(ctx, env, v1alpha1.CauseRetry, read, slices.Clone)
	})
}

// repeat requests env's last revision again, with its guard and the consent that it has not used up. Its pins pass through repin.
func (r *reviser) repeat(
	ctx context.Context, env store.Environment, cause v1alpha1.Cause,
	read func(context.Context, store.Environment) (*inputs, error), repin func([]v1alpha1.Pin) []v1alpha1.Pin,
) (v1alpha1.RevisionRef, error) {
	if err := checkGate(env, cause); err != nil {
		return v1alpha1.RevisionRef{}, err
	}
	in, err := read(ctx, env)
	if err != nil {
		return v1alpha1.RevisionRef{}, err
	}
	in.Pins = repin(in.Pins)
	if _, err := in.Render(); err != nil {
		return v1alpha1.RevisionRef{}, err
	}
	in.protected = in.Last.Protected
	if in.Last.ReadyAt.IsZero() {
		in.earlier = consent{in.Last.AllowReplace, in.Last.Consent}
	}
	ref, err := r.request(ctx, env, in, cause)
	leftOut := in.Last.UndoneBy != 0 && len(in.Aside.Fields) > 0
	if err != nil || len(in.Last.Expected) == 0 || !in.Last.ReadyAt.IsZero() || leftOut {
		return ref, err
	}
	// It is still the promotion, whose images have yet to be checked.
	return ref, r.tx.SetExpected(ctx, env, ref.Revision, in.Last.Expected)
}

package service

import (
	"context"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Retry requests a revision of an environment's present documents, with a new deadline. It brings back what is set aside.
func (s *Session) Retry(ctx context.Context, tenant, name string, allowReplace bool) (v1alpha1.RevisionRef, error) {
	result, err := s.Repeat(ctx, tenant, name, v1alpha1.ChangeOptions{AllowReplace: allowReplace})
	if err != nil {
		return v1alpha1.RevisionRef{}, err
	}
	return result.Revisions[0], nil
}

// Repeat is Retry, with a diff and the other options of a change.
func (s *Session) Repeat(ctx context.Context, tenant, name string, options v1alpha1.ChangeOptions) (v1alpha1.ChangeResult, error) {
	if err := s.need(v1alpha1.RoleDeployer, tenant); err != nil {
		return v1alpha1.ChangeResult{}, err
	}
	return s.changeOne(ctx, tenant, name, options, func(r *reviser, env store.Environment) (v1alpha1.RevisionRef, error) {
		return r.repeat(ctx, env, v1alpha1.CauseRetry, slices.Clone)
	})
}

// repeat requests env's last revision again, with its guard and the consent that it has not used up. Its pins pass through repin.
func (r *reviser) repeat(ctx context.Context, env store.Environment, cause v1alpha1.Cause, repin func([]v1alpha1.Pin) []v1alpha1.Pin) (v1alpha1.RevisionRef, error) {
	if err := checkGate(env, cause); err != nil {
		return v1alpha1.RevisionRef{}, err
	}
	read := r.storedInputs
	if cause == v1alpha1.CauseRetry {
		read = r.wholeInputs
	}
	in, err := read(ctx, env)
	if err != nil {
		return v1alpha1.RevisionRef{}, err
	}
	in.pins = repin(in.pins)
	if _, err := in.render(); err != nil {
		return v1alpha1.RevisionRef{}, err
	}
	if in.protected = in.last.Protected; in.last.ReadyAt.IsZero() {
		in.earlier = consent{in.last.AllowReplace, in.last.Consent}
	}
	return r.request(ctx, env, in, cause)
}

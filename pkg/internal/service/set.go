package service

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Set gives values to parameters. They are kept beside the document, whoever manages that.
func (s *Session) Set(ctx context.Context, tenant, name string, request v1alpha1.SetRequest) (v1alpha1.ChangeResult, error) {
	names := slices.Sorted(maps.Keys(request.Parameters))
	if err := s.maySet(tenant, name, names, request.ChangeOptions); err != nil {
		return v1alpha1.ChangeResult{}, err
	}
	if len(names) == 0 {
		return v1alpha1.ChangeResult{}, fail(ErrInvalid, "give at least one parameter")
	}
	return s.changeValues(ctx, tenant, name, request.ChangeOptions, v1alpha1.CauseSet, names, func(stack *model.Stack, o model.Overrides) (model.Overrides, error) {
		for _, parameter := range names {
			value, err := stack.Argument(parameter, request.Parameters[parameter])
			if err != nil {
				return nil, fail(ErrInvalid, "%v", err)
			}
			o = o.With(s.override(v1alpha1.CauseSet, value, "parameters", parameter))
		}
		return o, nil
	})
}

// Unset drops overrides. Unsetting a parameter that has none changes nothing.
func (s *Session) Unset(ctx context.Context, tenant, name string, request v1alpha1.UnsetRequest) (v1alpha1.ChangeResult, error) {
	if err := s.maySet(tenant, name, request.Fields, request.ChangeOptions); err != nil {
		return v1alpha1.ChangeResult{}, err
	}
	if request.All == (len(request.Fields) > 0) {
		return v1alpha1.ChangeResult{}, fail(ErrInvalid, "give either the fields to unset, or all")
	}
	// A limited token reaches parameters alone.
	unlimited := s.need(v1alpha1.RoleDeployer, tenant)
	if request.All && unlimited != nil {
		return v1alpha1.ChangeResult{}, unlimited
	}
	return s.changeValues(ctx, tenant, name, request.ChangeOptions, v1alpha1.CauseUnset, nil, func(stack *model.Stack, all model.Overrides) (model.Overrides, error) {
		if request.All {
			return nil, nil
		}
		kept := slices.Clone(all)
		for _, field := range request.Fields {
			start := field
			if stack.Declares(field) || unlimited != nil || slices.ContainsFunc(all, below("parameters."+field)) {
				start = "parameters." + field
			} else if !slices.Contains(overridable, field) && !slices.ContainsFunc(all, below(field)) {
				return nil, fail(ErrInvalid, "%.80q is neither a parameter nor an override; %s lists the overrides", field, phrase.Command(tenant, "status", name))
			}
			kept = slices.DeleteFunc(kept, below(start))
		}
		return kept, nil
	})
}

// overridable are the fields of a spec that can have overrides.
var overridable = []string{"stackVersion", "parameters", "components"}

func below(field string) func(v1alpha1.Override) bool {
	return func(o v1alpha1.Override) bool { return strings.HasPrefix(o.Field()+".", field+".") }
}

func (s *Session) override(cause v1alpha1.Cause, value v1alpha1.Value, path ...string) v1alpha1.Override {
	return v1alpha1.Override{Path: path, Value: value, Cause: cause, By: s.caller.Name, At: time.Now().UTC()}
}

// changeValues replaces the overrides with those of f. The named parameters come back if they are set aside.
func (s *Session) changeValues(ctx context.Context, tenant, name string, options v1alpha1.ChangeOptions, cause v1alpha1.Cause,
	named []string, f func(*model.Stack, model.Overrides) (model.Overrides, error),
) (v1alpha1.ChangeResult, error) {
	result, err := s.changeOne(ctx, tenant, name, options, func(r *reviser, env store.Environment) (none v1alpha1.RevisionRef, err error) {
		in, err := r.WholeInputs(ctx, env)
		if err != nil {
			return none, err
		}
		aside.Stored.Set(&env.Features, in.Undone.Naming(named))
		overrides, err := f(in.Stack.Stack, env.Overrides)
		if err != nil {
			return none, err
		}
		ref, err := r.replaceOverrides(ctx, env, overrides, cause)
		// This may be the repeat of an unset that was rolled back.
		if cause == v1alpha1.CauseUnset && len(in.Undone.Fields.Written(overrides)) > 0 {
			return ref, err
		}
		return orLatest(env, ref), err
	})
	// A diff can show what others have changed.
	if !s.caller.Has(v1alpha1.RoleViewer, tenant) {
		result.Diffs = nil
	}
	if err != nil {
		return masked(ctx, s, environmentRef(tenant, name), result, err)
	}
	return result, nil
}

// replaceOverrides replaces env's overrides, if it can be rendered with them, and proposes the result.
func (r *reviser) replaceOverrides(ctx context.Context, env store.Environment, overrides model.Overrides, cause v1alpha1.Cause) (none v1alpha1.RevisionRef, err error) {
	if err := r.storeOverrides(ctx, env, overrides, cause); err != nil {
		return none, err
	}
	env.Overrides = overrides
	in, err := r.Inputs(ctx, env)
	if err != nil {
		return none, err
	}
	if _, err := in.Render(); err != nil {
		return none, err
	}
	return r.propose(ctx, env, in, cause)
}

// storeOverrides logs the fields that change, and not their values.
func (r *reviser) storeOverrides(ctx context.Context, env store.Environment, overrides model.Overrides, cause v1alpha1.Cause) error {
	fields := overrides.Differing(env.Overrides)
	if len(fields) == 0 {
		return nil
	}
	if err := r.tx.SetOverrides(ctx, env, overrides); err != nil {
		return err
	}
	return r.tx.Record(ctx, env.Event(r.session.caller.Name, string(cause), strings.Join(fields, ", ")))
}

package service

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Set gives values to parameters. They are stored as overrides, whoever manages the document.
func (s *Session) Set(ctx context.Context, tenant, name string, request v1alpha1.SetRequest) (v1alpha1.ChangeResult, error) {
	names := slices.Sorted(maps.Keys(request.Parameters))
	if err := s.maySet(ctx, tenant, name, names, request.ChangeOptions); err != nil {
		return v1alpha1.ChangeResult{}, err
	}
	if len(names) == 0 {
		return v1alpha1.ChangeResult{}, fail(ErrInvalid, "give at least one parameter")
	}
	return s.changeValues(ctx, tenant, name, request.ChangeOptions, v1alpha1.CauseSet, names, setting(request.Parameters))
}

// overriding gives the overrides that an environment is to have.
type overriding func(operation, *model.Stack, store.Environment) (model.Overrides, error)

func setting(parameters map[string]v1alpha1.Value) overriding {
	return func(op operation, stack *model.Stack, env store.Environment) (model.Overrides, error) {
		if model.RefusesOverrides(env.Document) {
			return nil, refuseOverrides(env, "edit spec.parameters in its document")
		}
		o := model.Overrides(env.Overrides)
		for _, parameter := range slices.Sorted(maps.Keys(parameters)) {
			value, err := stack.Argument(parameter, parameters[parameter])
			if err != nil {
				return nil, fail(ErrInvalid, "%v", err)
			}
			o = o.With(op.Override(v1alpha1.CauseSet, value, "parameters", parameter))
		}
		return o, nil
	}
}

func refuseOverrides(env store.Environment, instead string) error {
	return fail(ErrConflict, "environment %s has spec.overrides: refuse, so only its document changes it; %s", env.Name, instead)
}

// Unset drops overrides. A field that is named returns to the promoted value that its own has covered, if there is one.
// Unsetting a parameter that has none changes nothing.
func (s *Session) Unset(ctx context.Context, tenant, name string, request v1alpha1.UnsetRequest) (v1alpha1.ChangeResult, error) {
	if err := s.maySet(ctx, tenant, name, request.Fields, request.ChangeOptions); err != nil {
		return v1alpha1.ChangeResult{}, err
	}
	if request.All == (len(request.Fields) > 0) {
		return v1alpha1.ChangeResult{}, fail(ErrInvalid, "give either the fields to unset, or all")
	}
	// A limited token reaches parameters alone.
	unlimited := s.needPart(v1alpha1.RoleDeployer, tenant)
	if request.All && unlimited != nil {
		return v1alpha1.ChangeResult{}, unlimited
	}
	unset := func(_ operation, stack *model.Stack, env store.Environment) (model.Overrides, error) {
		if request.All {
			return nil, nil
		}
		all := model.Overrides(env.Overrides)
		var starts []string
		for _, field := range request.Fields {
			start := field
			if stack.Declares(field) || unlimited != nil || slices.ContainsFunc(all, below("parameters."+field)) {
				start = "parameters." + field
			} else if !slices.Contains(overridable, field) && !slices.ContainsFunc(all, below(field)) {
				return nil, fail(ErrInvalid, "%.80q is neither a parameter nor an override; %s lists the overrides",
					field, phrase.Command(tenant, "status", name))
			}
			starts = append(starts, start)
		}
		return all.Unset(func(o v1alpha1.Override) bool {
			return slices.ContainsFunc(starts, func(start string) bool { return below(start)(o) })
		}), nil
	}
	return s.changeValues(ctx, tenant, name, request.ChangeOptions, v1alpha1.CauseUnset, nil, unset)
}

// overridable are the fields of a spec that can have overrides.
var overridable = []string{"stackVersion", "parameters", "components"}

func below(field string) func(v1alpha1.Override) bool {
	return func(o v1alpha1.Override) bool { return strings.HasPrefix(o.Field()+".", field+".") }
}

// storeValues replaces the overrides with those of f. The named parameters come back if they are set aside.
// It returns env with that, and what has been set aside until now.
func (op operation) storeValues(
	ctx context.Context, env store.Environment, cause v1alpha1.Cause, named []string, f overriding,
) (_ store.Environment, undone aside.Fields, _ error) {
	in, err := op.WholeInputs(ctx, env)
	if err != nil {
		return env, nil, err
	}
	aside.Stored.Set(&env.Features, in.Undone.WithParametersSet(named))
	overrides, err := f(op, in.Stack.Stack, env)
	if err != nil {
		return env, nil, err
	}
	err = op.StoreOverrides(ctx, env, overrides, cause)
	env.Overrides = overrides
	return env, in.Undone.Fields, err
}

// changeValues stores the overrides of f, and proposes a revision with them.
func (s *Session) changeValues(ctx context.Context, tenant, name string, options v1alpha1.ChangeOptions, cause v1alpha1.Cause,
	named []string, f overriding,
) (v1alpha1.ChangeResult, error) {
	result, err := s.changeOne(ctx, tenant, name, options, func(op operation, before store.Environment) (none revision.Result, err error) {
		env, undone, err := op.storeValues(ctx, before, cause, named, f)
		if err != nil {
			return none, err
		}
		next, _, err := revision.Rendered(op.Inputs(ctx, env))
		if err != nil {
			return none, err
		}
		ref, err := op.Propose(ctx, revision.Request{Env: env, Inputs: next, Cause: cause, AllowReplace: options.AllowReplace})
		ref.Notice = phrase.Sentences(uncoveredNotice(before, env.Overrides), ref.Notice)
		// This may be the repeat of an unset that was rolled back.
		if cause == v1alpha1.CauseUnset && len(undone.InDocuments(env.Overrides)) > 0 {
			return ref, err
		}
		return orLatest(env, ref), err
	})
	// A diff can show what others have changed.
	if !s.caller.HasPart(v1alpha1.RoleViewer, tenant) {
		result.Diffs = nil
	}
	if err != nil {
		return masked(ctx, s, environmentRef(tenant, name), result, err)
	}
	return result, nil
}

// uncoveredNotice names the fields that have returned to a promoted value, for someone who expects the document's.
func uncoveredNotice(env store.Environment, now model.Overrides) string {
	uncovered := now.Where(func(o v1alpha1.Override) bool {
		return o.Cause != v1alpha1.CauseSet && slices.ContainsFunc(env.Overrides, func(was v1alpha1.Override) bool {
			return was.Covers != nil && slices.Equal(was.Path, o.Path)
		})
	})
	if len(uncovered) == 0 {
		return ""
	}
	return "back to what was promoted: " + strings.Join(mapped(uncovered, v1alpha1.Override.Field), ", ") +
		"; unset that again for the document's value"
}

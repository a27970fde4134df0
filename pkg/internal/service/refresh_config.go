package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// maxSelected bounds each list of a selection.
const maxSelected = 1000

// ConfigRefreshRequest picks among a stack's springConfig components.
type ConfigRefreshRequest struct {
	// An empty Tenant is the caller's only one, or else the default one.
	Tenant, Stack string
	// Environment, unless empty, is the only one to look at. It is never taken for a profile.
	Environment string
	Selections  pins.Selections
}

// RefreshConfig has config servers asked again for what the request picks, and waits for that.
// Once they have been asked there is a result, even beside an error.
func (s *Session) RefreshConfig(ctx context.Context, request ConfigRefreshRequest) (*v1alpha1.ConfigRefreshResult, error) {
	request.Tenant = cmp.Or(request.Tenant, s.caller.Home())
	if err := s.needPart(v1alpha1.RoleDeployer, request.Tenant); err != nil {
		return nil, err
	}
	if err := cmp.Or(checkNames(request.Tenant, request.Stack), checkSelections(request.Selections)); err != nil {
		return nil, err
	}
	r, err := edit(ctx, s, request.Tenant, func(tx *store.Tx) (*configRefresh, error) { return s.askConfigs(ctx, tx, request) })
	if err != nil {
		return nil, err
	}
	late, err := s.awaitRefreshes(ctx, r.asked, func(tx *store.Tx, asked store.Environment) (bool, error) {
		return r.settle(ctx, tx, asked)
	})
	if err != nil {
		return nil, err
	}
	for _, env := range late {
		r.targets[env.Name].failure = fmt.Sprintf("nothing was fetched within %s; see: %s", refreshWithin, statusCommand(env))
	}

	result := r.result()
	if len(result.Failed) > 0 {
		first := result.Failed[0]
		return result, fail(ErrUnfetched, "%d of %d environments were not refreshed; %s: %s",
			len(result.Failed), len(r.targets), first.Environment, first.Reason)
	}
	// Only a config server can tell a new application from a mistyped one.
	applications, _ := request.Selections.Applications()
	if len(applications) == 0 || len(result.Skipped) == len(r.targets) {
		return result, nil
	}
	known, err := view(ctx, s, func(tx *store.Tx) ([]string, error) { return r.applications(ctx, tx) })
	if err != nil {
		return result, err
	}
	if err := pins.CheckApplications(applications, known); err != nil {
		return result, fail(ErrNotFound, "stack %s: %v", request.Stack, err)
	}
	return result, nil
}

// checkSelections refuses an empty list too: a pipeline that has found nothing to refresh must not refresh everything.
func checkSelections(selections pins.Selections) error {
	for _, s := range selections {
		fields := []struct {
			name  string
			names []string
		}{{"env", s.Env}, {"app", s.App}, {"label", nil}}
		if s.Label != "" {
			fields[2].names = []string{s.Label}
		}
		for _, field := range fields {
			if field.names != nil && len(field.names) == 0 || len(field.names) > maxSelected {
				return fail(ErrInvalid, "%s takes 1 to %d names; to pick all, leave it out", field.name, maxSelected)
			}
			for _, name := range field.names {
				if err := model.CheckApplication(name); err != nil {
					return fail(ErrInvalid, "%s: %v", field.name, err)
				}
			}
		}
	}
	return nil
}

// configRefresh is one request on its way.
type configRefresh struct {
	// targets are the environments that it picked, by name.
	targets map[string]*configTarget
	asked   []store.Environment
}

type configTarget struct {
	// env is as it was last seen.
	env    store.Environment
	scopes pins.Scopes
	// before and after are the pins within the scopes.
	before, after []v1alpha1.Pin
	// made is set if a revision has moved one of them.
	made bool
	// skip and failure are reasons.
	skip, failure string
}

func (s *Session) askConfigs(ctx context.Context, tx *store.Tx, request ConfigRefreshRequest) (*configRefresh, error) {
	envs, err := s.stackEnvironments(ctx, tx, request)
	if err != nil {
		return nil, err
	}
	configs, candidates := pins.Configs{}, map[string]*configTarget{}
	for _, env := range envs {
		t := &configTarget{env: env, skip: skipReason(env)}
		if configs[env.Name], err = t.read(ctx, tx); err != nil {
			return nil, err
		}
		if len(configs[env.Name]) > 0 {
			candidates[env.Name] = t
		}
	}
	switch {
	case len(candidates) > 0:
	case len(envs) == 0:
		return nil, fail(ErrNotFound, "stack %s has no environment", request.Stack)
	default:
		return nil, fail(ErrNotFound, "stack %s has no springConfig component in %s", request.Stack, someOf(envs))
	}
	picked, err := request.Selections.Pick(configs)
	if err != nil {
		return nil, fail(ErrNotFound, "stack %s: %v", request.Stack, err)
	}

	r := &configRefresh{targets: map[string]*configTarget{}}
	for _, name := range slices.Sorted(maps.Keys(picked)) {
		t := candidates[name]
		r.targets[name] = t
		t.scopes = picked[name]
		t.before = t.within(t.before)
		if t.skip != "" || t.failure != "" {
			continue
		}
		asked, err := s.askRefresh(ctx, tx, t.env, t.scopes)
		if err != nil {
			return nil, err
		}
		r.asked = append(r.asked, asked)
	}
	return r, nil
}

func (s *Session) stackEnvironments(ctx context.Context, tx *store.Tx, request ConfigRefreshRequest) ([]store.Environment, error) {
	if _, err := document(ctx, tx, Ref{v1alpha1.KindStack, request.Tenant, request.Stack}, 0); err != nil {
		return nil, err
	}
	if request.Environment == "" {
		envs, err := tx.EnvironmentsOf(ctx, request.Tenant, request.Stack)
		if err != nil {
			return nil, err
		}
		envs, err = s.held(ctx, tx, v1alpha1.RoleDeployer, envs)
		if err == nil && len(envs) == 0 && s.limitedTo(v1alpha1.RoleDeployer, request.Tenant) {
			err = fail(ErrForbidden, "your role deployer reaches no environment of stack %s; stackbridge whoami shows its limits",
				request.Stack)
		}
		return envs, err
	}
	if err := s.needForIn(ctx, tx, v1alpha1.RoleDeployer, request.Tenant, request.Environment); err != nil {
		return nil, err
	}
	env, err := environment(ctx, tx, request.Tenant, request.Environment)
	if err == nil && env.Stack != request.Stack {
		err = fail(ErrNotFound, "environment %s is of stack %s, not of %s", env.Name, env.Stack, request.Stack)
	}
	return []store.Environment{env}, err
}

func skipReason(env store.Environment) string {
	switch {
	case env.Deleting():
		return "it is being deleted"
	case env.Suspended():
		return "it is " + env.Holds.String()
	}
	return ""
}

// read takes in the requested revision, and gives what that asks config servers for.
func (t *configTarget) read(ctx context.Context, tx *store.Tx) (refs []v1alpha1.FloatingRef, err error) {
	rev, in, err := tx.RevisionWithInputs(ctx, t.env, t.env.Requested)
	if err != nil {
		return nil, err
	}
	t.before = rev.Pins
	if resolved, renderErr := resolve.Model(rev, in); renderErr == nil {
		for _, c := range resolved.Components {
			if ref, _ := c.Floating(); ref.IsConfig() {
				refs = append(refs, ref)
			}
		}
		return refs, nil
	}
	// Its pins still say whether it is meant.
	t.failure = fmt.Sprintf("revision %d cannot be rendered; see: %s", rev.Number, statusCommand(t.env))
	for _, pin := range rev.Pins {
		if pin.IsConfig() {
			refs = append(refs, pin.FloatingRef)
		}
	}
	return refs, nil
}

func (t *configTarget) within(all []v1alpha1.Pin) []v1alpha1.Pin {
	return slices.DeleteFunc(slices.Clone(all), func(pin v1alpha1.Pin) bool { return t.scopes.Excludes(pin.FloatingRef) })
}

// settle reports whether an environment has its outcome, and notes that.
func (r *configRefresh) settle(ctx context.Context, tx *store.Tx, asked store.Environment) (bool, error) {
	t := r.targets[asked.Name]
	env, err := tx.Environment(ctx, asked.Tenant, asked.Name)
	switch {
	case errors.Is(err, store.ErrNotFound), err == nil && env.UID != asked.UID:
		t.skip = "it has been deleted"
		return true, nil
	case err != nil:
		return false, err
	case !refreshed(asked, env):
		t.skip = skipReason(env)
		return t.skip != "", nil
	}
	rev, err := tx.Revision(ctx, env, env.Requested)
	if err != nil {
		return false, err
	}
	t.env = env
	t.after = t.within(rev.Pins)
	t.made = env.RequestedSince(asked) && !pins.Equal(t.before, t.after)
	if !t.made {
		t.skip = skipReason(env)
	}
	t.failure = strings.Join(t.scopes.Problems(pins.HeadsStatus.Get(env.Status.Features)), "; ")
	return true, nil
}

func (r *configRefresh) result() *v1alpha1.ConfigRefreshResult {
	result := &v1alpha1.ConfigRefreshResult{
		Revisions: []v1alpha1.RevisionRef{}, Unchanged: []v1alpha1.RevisionRef{},
		Skipped: []v1alpha1.Unrefreshed{}, Failed: []v1alpha1.Unrefreshed{},
	}
	for _, name := range slices.Sorted(maps.Keys(r.targets)) {
		t := r.targets[name]
		ref := revision.Ref(t.env, t.env.Requested)
		ref.New = t.made
		if t.made {
			result.Revisions = append(result.Revisions, ref)
		}
		switch {
		case t.skip != "":
			result.Skipped = append(result.Skipped, v1alpha1.Unrefreshed{Tenant: ref.Tenant, Environment: name, Reason: t.skip})
		case t.failure != "":
			result.Failed = append(result.Failed, v1alpha1.Unrefreshed{Tenant: ref.Tenant, Environment: name, Reason: t.failure})
		case !t.made:
			result.Unchanged = append(result.Unchanged, ref)
		}
	}
	return result
}

// applications names those that the targets had before, or have now.
func (r *configRefresh) applications(ctx context.Context, tx *store.Tx) (names []string, err error) {
	for _, t := range r.targets {
		answers, err := tx.Answers(ctx, t.env.Tenant, t.env.Name, slices.Concat(t.before, t.after))
		if err != nil {
			return nil, err
		}
		for _, answer := range answers {
			names = slices.AppendSeq(names, maps.Keys(answer))
		}
	}
	return names, nil
}

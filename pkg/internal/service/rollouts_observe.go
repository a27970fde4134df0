package service

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/waves"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// decideRollout looks at the targets, and changes nothing.
func decideRollout(ctx context.Context, tx *store.Tx, ro store.Rollout) (waves.Decision, map[string]store.Environment, error) {
	envs, err := targetsOf(ctx, tx, ro)
	if err != nil {
		return waves.Decision{}, nil, err
	}
	var stretches map[string]store.Stretch
	if ro.SoakSeconds > 0 {
		if stretches, err = tx.Seen(ctx); err != nil {
			return waves.Decision{}, nil, err
		}
	}
	seen := map[string]waves.Observation{}
	for _, t := range ro.Targets {
		env, exists := envs[t.Environment]
		observation := waves.Observation{Exists: exists, Suspended: env.Suspended(), Reachable: waves.Interval(stretches[env.Cluster])}
		if overtaken, err := isOvertaken(ctx, tx, env, t); err != nil {
			return waves.Decision{}, nil, err
		} else if overtaken {
			observation.Awaits = fmt.Sprintf("waits behind revision %d", env.Latest)
		} else if exists && waves.Watched(t) {
			if err := observeTarget(ctx, tx, ro, env, &observation); err != nil {
				return waves.Decision{}, nil, err
			}
		}
		seen[t.Environment] = observation
	}
	now := time.Now().UTC()
	if decision := waves.Decide(ro.Rollout, seen, now); decision.Rollout.Phase != v1alpha1.RolloutDone || ro.IsUndo() {
		return decision, envs, nil
	}
	// Those of earlier waves have not been watched since, and must end with the change too.
	for _, t := range ro.Targets {
		if env, exists := envs[t.Environment]; exists && t.Phase == v1alpha1.TargetDone {
			lost, err := lostSince(ctx, tx, ro, env)
			if err != nil {
				return waves.Decision{}, nil, err
			}
			seen[t.Environment] = waves.Observation{Exists: true, Lost: lost}
		}
	}
	return waves.Decide(ro.Rollout, seen, now), envs, nil
}

// isOvertaken reports whether a hotfix or a rollback has gone ahead of a target's change, which will be requested again.
func isOvertaken(ctx context.Context, tx *store.Tx, env store.Environment, t v1alpha1.RolloutTarget) (bool, error) {
	if !env.Gating.Behind || !waves.Watched(t) {
		return false, nil
	}
	return changeWaits(ctx, tx, env, t.Revision)
}

// lostSince says how a target that has passed its wave has come to lack the change, if it has.
func lostSince(ctx context.Context, tx *store.Tx, ro store.Rollout, env store.Environment) (string, error) {
	number := env.Active
	if env.RolledBack() {
		// A rollback counts from its request on.
		number = env.Latest
	}
	active, err := tx.Revision(ctx, env, number)
	if err != nil {
		return "", err
	}
	lost, err := lostIn(ctx, tx, ro, env, active)
	if lost != "" && active.Restores != 0 {
		lost = fmt.Sprintf("rolled back to revision %d, where %s", active.Restores, lost)
	}
	return lost, err
}

// lostIn says how a revision lacks the change, if it does. The overrides can have what a rollback has set aside.
func lostIn(ctx context.Context, tx *store.Tx, ro store.Rollout, env store.Environment, rev store.Revision) (string, error) {
	entry := ro.Entries[env.Name]
	if lost := model.Overrides(env.Overrides).Contradicted(env.Document, rolloutFields(ro, entry.After)); len(lost) > 0 {
		return lost[0].Field() + " has been changed since", nil
	}
	if ro.IsUndo() {
		return "", nil
	}
	if rev.StackVersion != ro.Cargo.StackVersion {
		return fmt.Sprintf("it runs version %d of the stack", rev.StackVersion), nil
	}
	if rev.OwnStack {
		return fmt.Sprintf("some of version %d of the stack is set aside", rev.StackVersion), nil
	}
	if strayed, err := strayedFrom(ctx, tx, ro, env, rev); strayed != "" || err != nil {
		return strayed, err
	}
	lacks, err := lacksOf(ctx, tx, env, rev, entry.Expected)
	return describeLacks(lacks), err
}

// targetsOf reads those of ro's environments that have not been deleted.
func targetsOf(ctx context.Context, tx *store.Tx, ro store.Rollout) (map[string]store.Environment, error) {
	all, err := tx.EnvironmentsOf(ctx, ro.Tenant, ro.Stack)
	envs := map[string]store.Environment{}
	for _, env := range all {
		if ro.Entries[env.Name].UID == env.UID && !env.Deleting() {
			envs[env.Name] = env
		}
	}
	return envs, err
}

// observeTarget judges env by its newest request, which may have superseded the rollout's, for as long as that has the change.
func observeTarget(ctx context.Context, tx *store.Tx, ro store.Rollout, env store.Environment, seen *waves.Observation) error {
	rev, s, err := requested(ctx, tx, env)
	if err != nil {
		return err
	}
	lost, err := lostIn(ctx, tx, ro, env, rev)
	if err != nil {
		return err
	}
	seen.Busy = s.Phase == v1alpha1.PhaseProgressing || s.Rollback != nil && s.Rollback.Phase == v1alpha1.PhaseProgressing
	seen.Health = s.Health
	seen.Detail = s.Warning
	if i := slices.IndexFunc(s.Components, func(c v1alpha1.ComponentStatus) bool { return c.Health == v1alpha1.HealthDegraded }); i >= 0 {
		seen.Detail = s.Components[i].Name + ": " + s.Components[i].Message
	}
	switch {
	case lost != "":
		seen.Lost = lost
	case env.Held():
		seen.Awaits = s.Message
	case s.Phase == v1alpha1.PhaseProgressing, !s.ReadyAt.IsZero():
	case s.Rollback != nil && s.Phase != v1alpha1.PhaseRolledBack:
		seen.Lost = fmt.Sprintf("revision %d is %s, and is rolled back: %s", s.RequestedRevision, s.Phase, s.Message)
	default:
		seen.Lost = fmt.Sprintf("revision %d is %s: %s", s.RequestedRevision, s.Phase, s.Message)
	}
	return nil
}

// strayedFrom finds a parameter or a component that has lost what was promoted. No override shows that where none was needed.
func strayedFrom(ctx context.Context, tx *store.Tx, ro store.Rollout, env store.Environment, rev store.Revision) (string, error) {
	had := ro.Entries[env.Name].Reading
	if ro.Cargo.From == "" {
		return "", nil
	}
	in, err := tx.Inputs(ctx, env, rev.Number)
	if err != nil {
		return "", err
	}
	stack, e, err := parsed(in)
	if err != nil {
		return "", err
	}
	for _, name := range slices.Sorted(maps.Keys(ro.Cargo.Parameters)) {
		if !model.SameValue(stack.Parameter(e, name), ro.Cargo.Parameters[name]) {
			return "it runs another value of parameters." + name, nil
		}
	}
	if len(had) == 0 || rev.Cause == v1alpha1.CauseRollout {
		return "", nil
	}
	// One that cannot be rendered fails by itself.
	if resolved, _ := resolve.Model(rev, in); resolved != nil {
		has := resolved.ComponentsMatching(ro.Cargo)
		if i := slices.IndexFunc(had, func(name string) bool { return !slices.Contains(has, name) }); i >= 0 {
			return "component " + had[i] + " no longer reads what was tested", nil
		}
	}
	return "", nil
}

// rolloutFields gives those of a target's overrides through which it has ro's change.
func rolloutFields(ro store.Rollout, overrides model.Overrides) model.Overrides {
	return overrides.Where(func(o v1alpha1.Override) bool {
		switch o.Path[0] {
		case "parameters":
			return ro.Cargo.Parameters[o.Path[1]] != nil
		case "components":
			return ro.Cargo.Components[o.Path[1]].Type != ""
		}
		return !ro.IsUndo()
	})
}

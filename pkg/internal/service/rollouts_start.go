package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/waves"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/rendering"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// What a rollout has where its request is silent.
const (
	DefaultWaves       = "1,10%,100%"
	DefaultConcurrency = 5
	DefaultSoak        = "1m"
)

// StartRollout freezes what is carried and to whom. The rollout controller does the rest.
func (s *Session) StartRollout(ctx context.Context, tenant string, request v1alpha1.RolloutRequest) (none v1alpha1.Rollout, err error) {
	if err := s.needPart(v1alpha1.RoleDeployer, tenant); err != nil {
		return none, err
	}
	ro, err := newRollout(request)
	if err != nil {
		return none, err
	}
	options := v1alpha1.ChangeOptions{DryRun: request.DryRun, Rendered: request.Rendered}
	return s.start(ctx, tenant, options, func(tx *store.Tx) (none startedRollout, _ error) {
		envs, err := s.targets(ctx, tx, tenant, request)
		if err != nil {
			return none, err
		}
		if ro.Waves, err = waves.Sizes(cmp.Or(request.Waves, DefaultWaves), len(envs)); err != nil {
			return none, fail(ErrInvalid, "%v", err)
		}
		op := s.operation(tx)
		if request.From != "" {
			ro.Cargo, err = op.tested(ctx, request.From, 0, envs[0])
		} else {
			_, err = op.Stack(ctx, tenant, envs[0].Stack, request.StackVersion)
		}
		if err != nil {
			return none, err
		}
		if request.From != "" && !request.UndoHotfix {
			if err := op.checkHotfixes(ctx, ro.Cargo, envs); err != nil {
				return none, err
			}
		}
		return op.startRollout(ctx, ro, envs)
	})
}

// startedRollout is a new rollout, with what it would do to each target now.
type startedRollout struct {
	v1alpha1.Rollout
	reviews []revision.Review
}

// start runs a use case that starts a rollout, and renders that if the options say so.
func (s *Session) start(
	ctx context.Context, tenant string, options v1alpha1.ChangeOptions, f func(*store.Tx) (startedRollout, error),
) (v1alpha1.Rollout, error) {
	if err := s.checkRendered(tenant, options); err != nil {
		return v1alpha1.Rollout{}, err
	}
	ro, err := edit(ctx, s.dryRunIf(options.DryRun), tenant, f)
	if err == nil && options.Rendered {
		compared := mapped(ro.reviews, func(r revision.Review) revision.Comparison { return r.Diff() })
		ro.Rendered, err = s.render(ctx, rendering.Request{}, compared)
	}
	return ro.Rollout, err
}

// newRollout checks what can be checked without looking anything up.
func newRollout(request v1alpha1.RolloutRequest) (ro store.Rollout, err error) {
	soak, err := model.ParseSoak(cmp.Or(string(request.Soak), DefaultSoak))
	if err != nil {
		return ro, fail(ErrInvalid, "the soak %v", err)
	}
	switch name := request.Name; {
	case request.StackVersion < 0 || (request.StackVersion == 0) == (request.From == ""):
		return ro, fail(ErrInvalid, "give either a version of the stack, from 1, or an environment to promote from")
	case request.From == "" && len(request.AllowDifferences) > 0:
		return ro, fail(ErrInvalid, "a version carries no images, so there is no difference to allow; give an environment to promote from")
	case request.From == "" && request.UndoHotfix:
		return ro, fail(ErrInvalid, "a version carries no parameters, so it undoes no hotfix; give an environment to promote from")
	case request.Concurrency < 0:
		return ro, fail(ErrInvalid, "the concurrency must be a number from 1")
	case request.MaxFailures < 0:
		return ro, errNegativeBudget
	case name == "":
	case name == v1alpha1.CurrentRollout || strings.Trim(name, "0123456789") == "":
		return ro, fail(ErrInvalid, "%.80q would stand for another rollout; choose a name such as spring-release", name)
	default:
		err = checkNames(name)
	}
	return store.Rollout{Entries: map[string]store.RolloutEntry{}, Rollout: v1alpha1.Rollout{
		Name: request.Name, Selector: request.Selector, Cargo: v1alpha1.Cargo{StackVersion: request.StackVersion},
		Concurrency: cmp.Or(request.Concurrency, DefaultConcurrency), SoakSeconds: int(math.Ceil(soak.Seconds())),
		MaxFailures: request.MaxFailures, AllowReplace: request.AllowReplace, AllowDifferences: request.AllowDifferences,
	}}, err
}

// targets are the selected environments, except for the one that is promoted from.
func (s *Session) targets(ctx context.Context, tx *store.Tx, tenant string, request v1alpha1.RolloutRequest) ([]store.Environment, error) {
	if request.From != "" {
		if err := s.needForIn(ctx, tx, v1alpha1.RoleViewer, tenant, request.From); err != nil {
			return nil, err
		}
	}
	envs, err := s.selected(ctx, tx, tenant, request.Selection)
	if err != nil {
		return nil, err
	}
	envs = slices.DeleteFunc(envs, func(env store.Environment) bool { return env.Name == request.From })
	if len(envs) == 0 {
		return nil, fail(ErrInvalid, "only %s is selected, which cannot be promoted to itself; select others", request.From)
	}
	for _, env := range envs {
		if first := envs[0]; env.Stack != first.Stack {
			return nil, fail(ErrInvalid, "%s runs stack %s, and %s runs %s; narrow the selection to one stack",
				first.Name, first.Stack, env.Name, env.Stack)
		}
	}
	return envs, nil
}

// startRollout stores ro as a new rollout over envs, if each of them is free and can take the change.
func (op operation) startRollout(ctx context.Context, ro store.Rollout, envs []store.Environment) (none startedRollout, err error) {
	if err := checkConfirmed(ctx, op.tx, ErrConflict, "no rollout starts"); err != nil {
		return none, err
	}
	ro.Tenant = envs[0].Tenant
	ro.Stack = envs[0].Stack
	ro.Phase = v1alpha1.RolloutRunning
	ro.Wave = 1
	ro.StartedBy = op.session.caller.Name
	ro.Review = store.RolloutReview{Makers: op.session.caller.Makers}
	ro.StartedAt = time.Now().UTC()
	if err := checkFree(ctx, op.tx, ro, envs); err != nil {
		return none, err
	}
	refused := 0
	var reviews []revision.Review
	for _, env := range envs {
		target, review, err := op.tryTarget(ctx, ro, env)
		switch {
		case revision.IsRefusal(err):
			// An undo restores whom it can, and the others fail at their turn.
			refused++
			if !ro.IsUndo() || refused == len(envs) {
				return none, fail(ErrConflict, "environment %s cannot take the change, so nothing was started: %v", env.Name, err)
			}
		case err != nil:
			return none, err
		default:
			reviews = append(reviews, review)
		}
		ro.Targets = append(ro.Targets, target)
	}
	last, err := op.tx.LastRollout(ctx, ro.Tenant)
	if err != nil {
		return none, err
	}
	ro.Number = last + 1
	waves.Forecast(&ro.Rollout)
	detail := fmt.Sprintf("version %d of %s to %s", ro.Cargo.StackVersion, ro.Stack, someOf(envs))
	if ro.IsUndo() {
		detail = fmt.Sprintf("undoing rollout %d in %s", ro.Undoes, someOf(envs))
	} else if ro.Cargo.From != "" {
		detail += fmt.Sprintf(", from revision %d of %s", ro.Cargo.Revision, ro.Cargo.From)
	}
	return startedRollout{ro.Rollout, reviews}, op.session.saveRollout(ctx, op.tx, ro, "start", detail)
}

// tryTarget tries the change on env, without storing it, and notes in its entry what it has found.
func (op operation) tryTarget(
	ctx context.Context, ro store.Rollout, env store.Environment,
) (target v1alpha1.RolloutTarget, review revision.Review, err error) {
	target = v1alpha1.RolloutTarget{Environment: env.Name, Cluster: env.Cluster, Phase: v1alpha1.TargetPending}
	e, err := resolve.Environment(env.Document)
	if err != nil {
		return target, review, err
	}
	target.Follows = model.Overrides(env.Overrides).StackVersion(e.StackVersion) == 0
	t, err := op.changeFor(ctx, ro, env)
	if err != nil {
		return target, review, err
	}
	entry := ro.Entries[env.Name]
	target.Left = t.left
	if !ro.IsUndo() {
		found := model.Overrides(env.Overrides).Present(env.Document, rolloutFields(ro, carriedFields(ro.Cargo).With(t.overrides...)))
		entry = store.RolloutEntry{UID: env.UID, Found: found}
	}
	review, err = op.Review(ctx, revision.Request{Env: env, Inputs: t.inputs, AllowReplace: ro.AllowReplace, WayBack: ro.IsUndo()})
	entry.Consent = review.Consent
	ro.Entries[env.Name] = entry
	return target, review, err
}

// carriedFields has the version and the parameters of a cargo, which a target may have without an override.
func carriedFields(cargo v1alpha1.Cargo) model.Overrides {
	fields := model.Overrides{{Path: []string{"stackVersion"}}}
	for name := range cargo.Parameters {
		fields = fields.With(v1alpha1.Override{Path: []string{"parameters", name}})
	}
	return fields
}

// checkFree refuses a name that is taken, and an environment that another rollout has.
func checkFree(ctx context.Context, tx *store.Tx, ro store.Rollout, envs []store.Environment) error {
	if other, err := tx.FindRollout(ctx, ro.Tenant, ro.Name); err == nil {
		return fail(ErrConflict, "rollout %d has the name %s; choose another", other.Number, ro.Name)
	} else if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	open, err := unfinished(ctx, tx, ro.Tenant)
	for _, other := range open {
		for _, env := range envs {
			if other.Entries[env.Name].UID == env.UID {
				return fail(ErrConflict, "environment %s is a target of rollout %d, which is %s; let it finish, or run: %s",
					env.Name, other.Number, other.Phase, phrase.Command(ro.Tenant, "rollout abort", other.Number))
			}
		}
	}
	return err
}

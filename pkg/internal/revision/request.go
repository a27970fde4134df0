package revision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/edits"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/gate"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/blame"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Request asks for an environment's next revision.
type Request struct {
	Env    store.Environment
	Inputs Inputs
	Cause  v1alpha1.Cause
	// AllowReplace consents to any loss. Earlier is the consent of the request that this one repeats or carries out.
	AllowReplace bool
	Earlier      Consent
	// WasProtected is set if the environment is protected until now. Protection holds for the change that lifts it, too.
	WasProtected bool
	// Authors made the change elsewhere, if it comes here by itself. They cannot approve it either.
	Authors gate.Authors
	// Relayed is set if the author only lets go what others have stored.
	Relayed bool
	// Approvals were given for this very change beforehand.
	Approvals gate.Approvals
	// WayBack is set for the undoing of a rollout.
	WayBack bool
	// Restores is the revision that a rollback returns to.
	Restores int

	// A hotfix has the looser rules that it asks for, and may overtake other changes.
	rules     *gate.Rules
	overtakes bool
}

func (r Reviser) authors(q Request) gate.Authors {
	if q.Relayed || r.author.Name == Controller {
		return q.Authors
	}
	return q.Authors.With(r.Person())
}

func (q Request) protected() bool { return q.WasProtected || q.Inputs.protected }

// Result names the revision to wait for.
type Result struct {
	v1alpha1.RevisionRef
	// Diff explains the change. It is nil if there is none.
	Diff func() Comparison
}

// Ref names one of env's revisions.
func Ref(env store.Environment, number int) v1alpha1.RevisionRef {
	return v1alpha1.RevisionRef{Tenant: env.Tenant, Environment: env.Name, UID: env.UID, Revision: number}
}

// Propose submits q if its inputs differ from the last request's. In a suspended environment, it only notes that a change waits.
func (r Reviser) Propose(ctx context.Context, q Request) (Result, error) {
	env, changed := q.Env, q.Inputs.Changed()
	result := Result{RevisionRef: Ref(env, env.Requested)}
	result.Notice = AsideNotice(env, q.Inputs.Aside.Fields)
	switch open := env.Gate(q.Cause).Open(); {
	case open && changed:
		return r.Submit(ctx, q)
	case open && (env.Held() || env.Gating.Problem != ""):
		env.Gating.Problem = ""
		awaited, err := r.Keeper().Advance(ctx, env)
		result.Awaits = awaited.Message
		// A hotfix that waits lacks what it has overtaken, and whoever repeats that must not take its verdict for theirs.
		if env.Gating.Behind && env.Gating.Overtaken != 0 {
			result.Revision = env.Gating.Overtaken
			result.Awaits = fmt.Sprintf("waits behind revision %d", env.Latest)
		}
		return result, err
	case open:
		return result, nil
	case changed:
		review, err := r.Review(ctx, q)
		if err != nil {
			return result, err
		}
		result.Diff = review.Diff
		env.Gating.Authors = env.Gating.Authors.With(r.authors(q)...)
		if _, err := r.Keeper().Advance(ctx, env); err != nil {
			return result, err
		}
	}
	if err := r.noteRetained(ctx, q); err != nil {
		return result, err
	}
	if err := resolve.SetAside(ctx, r.tx, env, q.Inputs.Aside); err != nil {
		return result, err
	}
	result.Suspended = changed || env.Gating.Behind
	_, err := r.tx.SetHolds(ctx, env.WithPending(result.Suspended), env.Holds)
	return result, err
}

// Submit stores the next revision, whose deadline starts when the gate lets it go.
// Inputs that cannot be rendered are stored too: that revision fails alone.
func (r Reviser) Submit(ctx context.Context, q Request) (Result, error) {
	if err := CheckGate(q.Env, q.Cause); err != nil {
		return Result{}, err
	}
	review, err := r.Review(ctx, q)
	if err != nil {
		return Result{}, err
	}
	if err := r.noteRetained(ctx, q); err != nil {
		return Result{}, err
	}
	in, now := q.Inputs, time.Now()
	next := store.Revision{
		Revision: v1alpha1.Revision{
			StackVersion: in.Stack.Version, Cause: q.Cause, RequestedBy: r.author.Name, Restores: q.Restores, Pins: in.Pins,
			RequestedAt: now, Deadline: now.Add(cmp.Or(in.Env.Timeout, r.options.Timeout)),
		},
		Digest: in.Digest(), OnFailure: in.Env.OnFailure, Updates: in.Env.Updates, Protected: q.protected(),
		AllowReplace: q.AllowReplace || q.Earlier.AllowReplace, Consent: review.Consent, Spares: review.spares, OwnStack: in.Stack.Own,
		Authors: r.authors(q), Given: q.Approvals, Rules: q.rules,
	}
	documents := in.JSON()
	documents.Loan = in.Loan
	if rendered, renderErr := in.Render(); renderErr == nil {
		next.Pins = rendered.Pins
		documents.Releases = render.HelmReleases(rendered.Model)
		documents.Lendable = &rendered.Model.Lendable
	}
	after := in.Aside
	if q.Restores == 0 {
		after = after.After(next.Pins)
	}
	if err := resolve.SetAside(ctx, r.tx, q.Env, after); err != nil {
		return Result{}, err
	}
	entry := Entry{Revision: next, Documents: documents, Whole: true, Overtakes: q.overtakes, WayBack: q.WayBack}
	next, err = r.Keeper().Enter(ctx, q.Env, entry)
	ref := Ref(q.Env, next.Number)
	if next.Phase.AtGate() {
		ref.Awaits = next.Message
	}
	ref.New = true
	ref.Notice = AsideNotice(q.Env, after.Fields)
	return Result{ref, review.Diff}, err
}

// Repeat submits q with the protection of the last revision, and with the consent that it has not used up.
func (r Reviser) Repeat(ctx context.Context, q Request) (Result, error) {
	if _, err := q.Inputs.Render(); err != nil {
		return Result{}, err
	}
	last := q.Inputs.Last
	q.Inputs.protected = last.Protected
	if last.ReadyAt.IsZero() && last.Phase != v1alpha1.PhaseRejected {
		q.Earlier = Consent{last.AllowReplace, last.Consent}
	}
	result, err := r.Submit(ctx, q)
	leftOut := last.UndoneBy != 0 && len(q.Inputs.Aside.Fields) > 0
	if err != nil || len(last.Expected) == 0 || !last.ReadyAt.IsZero() || leftOut {
		return result, err
	}
	// It is still the promotion, whose images have yet to be checked.
	return result, r.tx.SetExpected(ctx, q.Env, result.Revision, last.Expected)
}

// noteRetained makes a stored policy of retain hold while a suspension or a rollback keeps its revision from running.
func (r Reviser) noteRetained(ctx context.Context, q Request) error {
	rendered, _ := q.Inputs.whole().Render()
	if rendered.Model == nil || q.Restores != 0 {
		return nil
	}
	retain := slices.Concat(q.Env.Retain, rendered.Model.Retained)
	for _, c := range rendered.Model.Components {
		retain = slices.DeleteFunc(retain, func(name string) bool { return name == c.Name })
		if c.Retain {
			retain = append(retain, c.Name)
		}
	}
	retain = slices.Compact(slices.Sorted(slices.Values(retain)))
	if slices.Equal(retain, q.Env.Retain) {
		return nil
	}
	return r.tx.SetRetain(ctx, q.Env, retain)
}

// Override is one of the author's, made now.
func (r Reviser) Override(cause v1alpha1.Cause, value v1alpha1.Value, path ...string) v1alpha1.Override {
	return v1alpha1.Override{Path: path, Value: value, Cause: cause, By: r.author.Name, At: time.Now().UTC(), Origin: r.tx.Origin()}
}

// StoreOverrides logs the fields that change, with the values that they had and have in effect.
func (r Reviser) StoreOverrides(ctx context.Context, env store.Environment, overrides model.Overrides, cause v1alpha1.Cause) error {
	fields := overrides.Differing(env.Overrides)
	if len(fields) == 0 {
		return nil
	}
	if err := r.tx.SetOverrides(ctx, env, overrides); err != nil {
		return err
	}
	event := env.Event(r.author.Name, string(cause), strings.Join(fields, ", "))
	changed := slices.Concat(env.Overrides, overrides)
	before, err := r.valuesIn(ctx, env, env.Overrides)
	if err != nil {
		return err
	}
	after, err := r.valuesIn(ctx, env, overrides)
	if err != nil {
		return err
	}
	for _, field := range fields {
		path := changed[slices.IndexFunc(changed, func(o v1alpha1.Override) bool { return o.Field() == field })].Path
		event.Changes = append(event.Changes, v1alpha1.ValueChange{Path: path, From: before(path), To: after(path)})
	}
	return r.tx.Record(ctx, event)
}

// valuesIn gives a lookup of the value that a field has: that of an override, or else of env's document, or else of its Stack.
func (r Reviser) valuesIn(ctx context.Context, env store.Environment, overrides model.Overrides) (func([]string) v1alpha1.Value, error) {
	document := edits.Content(env.Document)
	named, _ := strconv.Atoi(string(edits.Encode(plain.At(document, "stackVersion")))) // Without one, it follows the newest.
	stored, err := r.tx.Stack(ctx, env.Tenant, env.Stack, overrides.StackVersion(named))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	stack := blame.Defaults(stored.Document)
	stack["stackVersion"] = "newest"
	return func(path []string) v1alpha1.Value {
		if own := overrides.Where(func(o v1alpha1.Override) bool { return slices.Equal(o.Path, path) }); len(own) > 0 {
			return own[0].Value
		}
		if value := plain.Field(document, path...); value != nil {
			return plain.Encode(value)
		}
		return edits.Encode(plain.At(stack, path...))
	}, nil
}

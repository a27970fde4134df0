package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// running gives the inputs that make a copy of what env runs, and warns of what they leave out.
func (x *exporter) running(ctx context.Context, env store.Environment) (*exported, error) {
	stored, err := x.WholeInputs(ctx, env)
	if problems, ok := errors.AsType[model.Problems](err); ok {
		return nil, fail(ErrConflict, "the overrides of environment %s of tenant %s do not fit its document; unset them first: %v",
			env.Name, env.Tenant, problems)
	} else if err != nil {
		return nil, err
	}
	number, in, err := x.runningInputs(ctx, env)
	if err != nil {
		return nil, err
	}
	rev, documents, err := x.tx.RevisionWithInputs(ctx, env, number)
	if err != nil {
		return nil, err
	}
	then := in
	if then.Cluster, err = resolve.Cluster(documents.Cluster); err != nil {
		return nil, err
	}
	if then.Digest() != in.Digest() {
		x.warn(env, "runs revision %d, which is older than a change of cluster %s; its copy gets that change", rev.Number, env.Cluster)
	}
	if env.Suspended() {
		x.warn(env, "is %s; its copy will not be", env.Holds)
	}

	written, problems := stored.Env.WithTTLUnit()
	var guarded *model.Environment
	if len(problems) == 0 {
		guarded, problems = in.Env.WithGuardsOf(written, in.Stack.Version)
	}
	if len(problems) > 0 {
		return nil, fail(ErrConflict, "revision %d of environment %s of tenant %s does not fit its stored document: %v",
			rev.Number, env.Name, env.Tenant, problems)
	}
	in = in.WithEnv(guarded)
	out := &exported{Inputs: in, document: guarded, version: in.Stack.Version}
	if left := leftOut(in, stored.WithEnv(written)); len(left) > 0 {
		x.warn(env, "runs %s; left out are %s", described(rev), strings.Join(left, ", "))
	}
	rendered, err := in.Render()
	if err != nil {
		x.warn(env, "cannot be rendered, so apply will refuse it: %v", err)
		return out, nil
	}
	if rev.ReadyAt.IsZero() && rev.Phase != v1alpha1.PhaseProgressing {
		x.warn(env, "is held to revision %d, which is %s, so not all of it may run", rev.Number, rev.Phase)
	}
	updates := v1alpha1.UpdatesManual
	if !env.Suspended() && env.IsRequested(rev) && len(stored.Undone.Fields.Pins()) == 0 {
		updates = guarded.Updates
	}
	out.document, err = x.withPins(env, in, rendered, updates)
	return out, err
}

// runningInputs reads those of the revision that the cluster runs, or is about to.
func (x *exporter) runningInputs(ctx context.Context, env store.Environment) (number int, in revision.Inputs, err error) {
	// Nothing holds back a request that has passed the gate, unless it cannot be rendered.
	if next := cmp.Or(env.Running(), env.Latest); next != env.Active {
		if in, err = x.InputsOf(ctx, env, next); err != nil || !env.Activated() {
			return next, in, err
		}
		if _, renderErr := in.Render(); renderErr == nil {
			return next, in, nil
		}
	}
	in, err = x.InputsOf(ctx, env, env.Active)
	return env.Active, in, err
}

// leftOut names what the stored documents have, and those that run do not.
func leftOut(running, stored revision.Inputs) []string {
	left := running.Env.Differing(stored.Env)
	if running.Stack.Own {
		left = slices.Insert(left, 0, "the fields of the stack that are set aside")
	}
	if running.Stack.Version != stored.Stack.Version {
		left = slices.DeleteFunc(left, func(field string) bool { return field == "spec.stackVersion" })
		left = slices.Insert(left, 0, fmt.Sprintf("version %d of the stack", stored.Stack.Version))
	}
	return left
}

func described(r store.Revision) string {
	if r.Restores != 0 {
		return fmt.Sprintf("revision %d, a rollback to revision %d", r.Number, r.Restores)
	}
	return fmt.Sprintf("revision %d", r.Number)
}

// withPins gives in's document with its pins written in, unless the environment follows its references: then so must its copy.
func (x *exporter) withPins(
	env store.Environment, in revision.Inputs, rendered revision.Rendering, updates v1alpha1.Updates,
) (*model.Environment, error) {
	follows := updates == v1alpha1.UpdatesAuto
	for _, pin := range pins.Statuses(rendered.Pins, pins.HeadsStatus.Get(env.Status.Features)) {
		if pin.Resolved == "" || pin.Exact && pin.Available == "" {
			continue
		}
		fate := "that is written into its document"
		if follows || pin.IsConfig() || pin.Exact {
			fate = "its copy resolves that anew"
		}
		x.warn(env, "has %s pinned to %s; %s", pin.FloatingRef, pin.Resolved, fate)
	}
	overrides := rendered.Model.PinsWrittenOut(rendered.Pins)
	if follows || len(overrides) == 0 {
		return in.Env, nil
	}
	fields := mapped(overrides, func(o v1alpha1.Override) string { return "spec." + o.Field() })
	x.warn(env, "gets a copy that follows no branch, range or moving tag, until you remove %s", strings.Join(fields, ", "))
	written, problems := in.Env.With(overrides, in.Stack.Stack)
	if len(problems) > 0 {
		return nil, fail(ErrConflict, "the pins of environment %s of tenant %s do not fit its document: %v", env.Name, env.Tenant, problems)
	}
	return written, nil
}

// warnOfRefusals names what a tenant's environments may keep here, because they had it before, but a new one may not have.
func (x *exporter) warnOfRefusals(running []*exported) {
	byName := map[string]*model.Environment{}
	for _, in := range running {
		byName[in.document.Name] = in.document
	}
	lenders := resolve.Lenders(func(name string) (*model.Environment, error) { return byName[name], nil })
	for _, in := range running {
		env := store.Environment{Tenant: in.document.Tenant, Name: in.document.Name}
		// Looking in a map cannot fail.
		if lender, _ := lenders.Unwilling(in.document, nil, in.Loan); lender != nil {
			x.warn(env, "has a loan that apply will refuse: %s", lender.NotLending())
		}
		for _, problem := range in.document.CheckCloneAccess(nil) {
			x.warn(env, "has access: cluster, which apply will refuse: %s", problem.Message)
		}
		x.warnOfExposures(env, in)
	}
}

func (x *exporter) warnOfExposures(env store.Environment, in *exported) {
	rendered, renderErr := in.Render()
	if renderErr != nil || in.Cluster.Spec.Git == nil {
		return
	}
	found := resolve.AllExposures(rendered.Plan, in.WithEnv(in.document).JSON())
	for _, e := range found[:min(len(found), revision.MostExposures)] {
		x.warn(env, "has %s in %s: %.300s, which apply will refuse to commit to Git; %s", e.Kind, e.Object, e.Field(), e.Remedy())
	}
}

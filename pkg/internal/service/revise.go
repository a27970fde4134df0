package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/diff"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// reviser requests revisions within one transaction, and reads each Stack and Cluster once.
type reviser struct {
	session      *Session
	tx           *store.Tx
	allowReplace bool
	// diffs, if explaining, gets one for each request.
	explaining bool
	diffs      []v1alpha1.Diff

	batch    model.Batch
	stacks   map[stackKey]stackVersion
	clusters map[string]*model.Cluster
	// lending holds the UIDs of the environments whose offers are being worked out.
	lending map[string]bool
}

func (s *Session) reviser(tx *store.Tx, allowReplace bool) *reviser {
	return &reviser{
		session: s, tx: tx, allowReplace: allowReplace,
		stacks: map[stackKey]stackVersion{}, clusters: map[string]*model.Cluster{}, lending: map[string]bool{},
	}
}

// propose requests a revision if the documents differ from the last request's. Where the gate is shut, it only notes that.
func (r *reviser) propose(ctx context.Context, env store.Environment, in *inputs, cause v1alpha1.Cause) (v1alpha1.RevisionRef, error) {
	ref, changed := revisionRef(env, env.Requested, false), in.changed()
	ref.Notice = asideNotice(env, in.Aside.Fields)
	switch open := env.Gate(cause).Open(); {
	case open && changed:
		return r.request(ctx, env, in, cause)
	case open:
		return ref, nil
	case changed:
		if _, _, err := r.review(ctx, env, in); err != nil {
			return ref, err
		}
	}
	if err := r.noteRetained(ctx, env, in); err != nil {
		return ref, err
	}
	if err := resolve.SetAside(ctx, r.tx, env, in.Aside); err != nil {
		return ref, err
	}
	ref.Suspended = changed
	_, err := r.tx.SetHolds(ctx, env, env.Holds, changed)
	return ref, err
}

// request stores env's next revision, whose deadline starts now. Inputs that
// cannot be rendered are stored too: that revision then fails alone.
func (r *reviser) request(ctx context.Context, env store.Environment, in *inputs, cause v1alpha1.Cause) (v1alpha1.RevisionRef, error) {
	if err := checkGate(env, cause); err != nil {
		return v1alpha1.RevisionRef{}, err
	}
	shown, spares, err := r.review(ctx, env, in)
	if err != nil {
		return v1alpha1.RevisionRef{}, err
	}
	if err := r.noteRetained(ctx, env, in); err != nil {
		return v1alpha1.RevisionRef{}, err
	}
	now := time.Now()
	rev := store.Revision{
		Revision: v1alpha1.Revision{
			StackVersion: in.Stack.Version, Cause: cause, RequestedBy: r.session.caller.Name, Restores: in.restores, Pins: in.Pins,
			RequestedAt: now, Deadline: now.Add(cmp.Or(in.Env.Timeout, r.session.timeout)),
		},
		Digest: in.Digest(), OnFailure: in.Env.OnFailure, Updates: in.Env.Updates, Protected: in.protected,
		AllowReplace: r.allowReplace || in.earlier.allowReplace, Consent: shown, Spares: spares, OwnStack: in.Stack.Own,
	}
	documents := store.Inputs{Environment: in.Env.JSON(), Cluster: in.Cluster.JSON(), Loan: in.Loan}
	if in.Stack.Own {
		documents.Stack = in.Stack.JSON()
	}
	if rendered, fault := in.Render(); fault == nil {
		rev.Pins = rendered.Pins
		documents.Releases = render.HelmReleases(rendered.Model)
		documents.Lendable = &rendered.Model.Lendable
	}
	after := in.Aside
	if in.restores == 0 {
		after = after.After(rev.Pins)
	}
	if err := resolve.SetAside(ctx, r.tx, env, after); err != nil {
		return v1alpha1.RevisionRef{}, err
	}
	number, err := r.tx.Request(ctx, env, rev, documents)
	ref := revisionRef(env, number, true)
	ref.Notice = asideNotice(env, after.Fields)
	return ref, err
}

// noteRetained makes a stored policy of retain hold while a suspension or a rollback keeps its revision from running.
func (r *reviser) noteRetained(ctx context.Context, env store.Environment, in *inputs) error {
	rendered, _ := in.whole().Render()
	if rendered.Model == nil || in.restores != 0 {
		return nil
	}
	retain := slices.Concat(env.Retain, rendered.Model.Retained)
	for _, c := range rendered.Model.Components {
		retain = slices.DeleteFunc(retain, func(name string) bool { return name == c.Name })
		if c.Retain {
			retain = append(retain, c.Name)
		}
	}
	retain = slices.Compact(slices.Sorted(slices.Values(retain)))
	if slices.Equal(retain, env.Retain) {
		return nil
	}
	return r.tx.SetRetain(ctx, env, retain)
}

// review checks what in would do to env, and explains it if asked to. It returns the losses, which have consent,
// and the components that are spared.
func (r *reviser) review(ctx context.Context, env store.Environment, in *inputs) (shown, spares []string, err error) {
	rendered, fault := in.Render()
	var inventory engine.Inventory
	var lost losses
	if fault == nil {
		if err := r.checkExposures(ctx, env, in, rendered.Plan); err != nil {
			return nil, nil, err
		}
		if inventory, err = r.tx.Inventory(ctx, env); err != nil {
			return nil, nil, err
		}
		spares = in.spares(rendered.Plan, inventory)
		rendered.Plan = rendered.Plan.SparingOnly(spares, inventory)
		if lost, err = lossesOf(ctx, r.tx, env, rendered.Plan, inventory, in.protected); err != nil {
			return nil, nil, err
		}
		if err := r.check(ctx, env, in, rendered, inventory, lost); err != nil {
			return nil, nil, err
		}
	}
	if r.explaining {
		d := diff.Release(inventory, rendered.Plan)
		d.Tenant = env.Tenant
		d.Environment = env.Name
		d.Suspended = env.Suspension != nil && in.restores == 0
		d.Losses = lost.all()
		if fault != nil {
			d.Problem = fault.Error()
		}
		r.diffs = append(r.diffs, d)
	}
	return lost.all(), spares, nil
}

// check refuses a revision that would take another environment's Helm release, or uninstall without consent.
func (r *reviser) check(ctx context.Context, env store.Environment, in *inputs, rendered rendering, inventory engine.Inventory, lost losses) error {
	rivals, err := r.tx.Rivals(ctx, env, render.HelmReleases(rendered.Model))
	if err != nil {
		return err
	}
	var problems model.Problems
	for _, rival := range rivals {
		problems = append(problems, in.Env.Problem("", "Helm release %s belongs to %s; choose another releaseName or targetNamespace",
			rival.Release, ownerFor(env.Tenant, rival.Tenant, rival.Environment)))
	}
	for _, c := range rendered.Model.Components {
		if c.AWS != nil && !r.session.aws {
			problems = append(problems, in.Env.Problem("", "component %s needs AWS, which is off on this server; "+
				"disable the component, or start the server with OPERATOR_ADAPTERS_IAAS_AWS_ENABLED=true", c.Name))
		}
		if c.Served() && rendered.Model.ArtifactURL == "" {
			problems = append(problems, in.Env.Problem("", "Flux pulls component %s from stackbridge, and cluster %s does not say where that is; "+
				"set the Cluster's spec.artifactURL, or for local the server's --artifact-url", c.Name, env.Cluster))
		}
	}
	// What a rollback restores has run.
	if in.restores == 0 {
		for _, problem := range render.Oversized(rendered.Plan, inventory) {
			problems = append(problems, in.Env.Problem("", "%s", problem))
		}
	}
	if why := contents.UnprotectedStatus.Get(env.Status.Features); why != "" && rendered.Plan.Disturbs(inventory) {
		problems = append(problems, in.Env.Problem("", "%s", why))
	}
	if !r.allowReplace {
		for _, loss := range in.earlier.lacking(lost) {
			problems = append(problems, in.Env.Problem("", "%s; if that is meant, %s", loss, ConsentToReplace))
		}
	}
	if len(problems) > 0 {
		return problems
	}
	return nil
}

// ownerFor names an environment, as far as the asking tenant may know of it.
func ownerFor(asker, tenant, name string) string {
	if tenant != asker {
		return "an environment of another tenant"
	}
	return "environment " + name
}

func revisionRef(env store.Environment, number int, isNew bool) v1alpha1.RevisionRef {
	return v1alpha1.RevisionRef{Tenant: env.Tenant, Environment: env.Name, UID: env.UID, Revision: number, New: isNew}
}

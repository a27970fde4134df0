package service

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// proposal is an adoption, and what agreeing to it stores.
type proposal struct {
	*v1alpha1.Adoption
	consent handover.Consent
	// forgotten are the references that lose their pins.
	forgotten []v1alpha1.FloatingRef
}

// Adoption shows what taking over an environment's namespace, and the releases that run as its components, would change.
// After a takeover it has no Reason, and only reports the old files.
func (s *Session) Adoption(ctx context.Context, tenant, name string) (*v1alpha1.Adoption, error) {
	p, err := s.proposeAdoption(ctx, tenant, name)
	if err == nil && p.Reason == "" && len(p.OldFiles) == 0 {
		return nil, errNothingToAdopt(p.Namespace)
	}
	return p.Adoption, err
}

func errNothingToAdopt(namespace string) error {
	return fail(ErrConflict, "there is nothing to adopt: nobody else has a claim on namespace %s", namespace)
}

func (s *Session) proposeAdoption(ctx context.Context, tenant, name string) (p proposal, err error) {
	if err := s.need(v1alpha1.RoleAdmin, v1alpha1.AllTenants); err != nil {
		return p, err
	}
	var env store.Environment
	rendered, err := view(ctx, s, func(tx *store.Tx) (none revision.Rendering, err error) {
		if env, err = environment(ctx, tx, tenant, name); err != nil || env.Deleting() {
			return none, err
		}
		_, rendered, err := revision.Rendered(s.operation(tx).Inputs(ctx, env))
		return rendered, err
	})
	if err != nil {
		return p, err
	}
	if s.options.Clusters == nil {
		return p, fail(ErrUnavailable, "this server reaches no cluster")
	}
	if p, err = s.compareLive(ctx, env, rendered); err != nil {
		return p, fail(ErrUnavailable, "cannot look at cluster %s: %v", env.Cluster, public(err))
	}
	p.Mark = digestOf([]any{p.consent.Owner, p.consent.Handovers.Status()})[:24]
	return p, nil
}

// compareLive prefers the pins that run to those of a database that may be older. A teardown has no rendering.
func (s *Session) compareLive(ctx context.Context, env store.Environment, rendered revision.Rendering) (p proposal, err error) {
	var live []v1alpha1.Pin
	if rendered.Model != nil {
		if live, err = s.options.Clusters.Pins(ctx, env, rendered.Model); err != nil {
			return p, err
		}
		if rendered.Plan, err = render.Pinned(rendered.Model, slices.Concat(live, rendered.Pins), rendered.Answers); err != nil {
			return p, err
		}
	}
	if p.Adoption, p.consent, err = s.options.Clusters.Adoption(ctx, env, rendered.Plan); err == nil && rendered.Model != nil {
		p.Pins = live
		p.forgetAnswers(rendered)
	}
	return p, err
}

// Adopt carries out an environment's Adoption, if mark is still that one's.
// An environment that is being deleted gets no revision, and its teardown goes on.
func (s *Session) Adopt(ctx context.Context, tenant, name, mark string) (ref v1alpha1.RevisionRef, err error) {
	p, err := s.proposeAdoption(ctx, tenant, name)
	switch {
	case err != nil:
		return ref, err
	case p.Reason == "":
		return ref, errNothingToAdopt(p.Namespace)
	case len(p.Obstacles) > 0:
		return ref, fail(ErrConflict, "nothing was adopted: %s", strings.Join(p.Obstacles, "; "))
	case mark != p.Mark:
		return ref, fail(ErrConflict, "the owner of namespace %s, or of a release there, has changed; look again", p.Namespace)
	}
	return edit(ctx, s, tenant, func(tx *store.Tx) (ref v1alpha1.RevisionRef, err error) {
		env, err := environment(ctx, tx, tenant, name)
		if err != nil {
			return ref, err
		}
		if err := tx.Trust(ctx, env); err != nil {
			return ref, err
		}
		if err := tx.SetAdopting(ctx, env, p.consent.Owner, p.consent.Handovers); err != nil {
			return ref, err
		}
		if err := tx.Record(ctx, env.Event(s.caller.Name, "adopt", p.Reason)); err != nil || env.Deleting() {
			return revision.Ref(env, 0), err
		}
		op := s.operation(tx)
		in, err := op.Inputs(ctx, env)
		if err != nil {
			return ref, err
		}
		result, err := op.Repeat(ctx, revision.Request{Env: env, Inputs: in.WithPins(p.repin(in.Pins)), Cause: v1alpha1.CauseAdopt})
		return result.RevisionRef, err
	})
}

// forgetAnswers has each config server asked again whose pinned answer is not what runs. The cluster does not
// hold the answer that does, and releasing the older one would revert it. The changes for those are then unknown.
func (p *proposal) forgetAnswers(rendered revision.Rendering) {
	for _, c := range rendered.Model.Components {
		ref, _ := c.Floating()
		if !ref.IsConfig() {
			continue
		}
		pinned := applicationObjects(rendered.Plan, c.Name)
		rest := slices.DeleteFunc(slices.Clone(p.Changes), func(change v1alpha1.ObjectChange) bool {
			return pinned[engine.ID(change.Object)]
		})
		if len(rest) < len(p.Changes) {
			p.Changes = rest
			p.forgotten = append(p.forgotten, ref)
			p.Warnings = append(p.Warnings,
				fmt.Sprintf("%s does not run the answer that is stored, and gets what its config server has now", c.Name))
		}
	}
}

// applicationObjects names the releases of a component's applications, and their sources.
func applicationObjects(plan engine.Plan, component string) map[engine.ID]bool {
	objects := map[engine.ID]bool{}
	for _, n := range plan.Nodes {
		if n.Component == component && n.Part != "" {
			objects[n.ID] = true
			for _, before := range n.After {
				if before.Kind() == sourcev1.OCIRepositoryKind {
					objects[before] = true
				}
			}
		}
	}
	return objects
}

// repin gives the pins of the adopting revision, from those of the last.
func (p *proposal) repin(last []v1alpha1.Pin) []v1alpha1.Pin {
	return slices.DeleteFunc(slices.Concat(p.Pins, last), func(pin v1alpha1.Pin) bool {
		return slices.Contains(p.forgotten, pin.FloatingRef)
	})
}

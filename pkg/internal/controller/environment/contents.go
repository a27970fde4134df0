package environment

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// survey is what a pass has seen of the contents.
type survey struct {
	world contents.World
	found contents.Contents
	// unprotected says why the claims cannot be seen or protected. It is Stalled if the cluster has refused.
	unprotected *engine.Refusal
	// inheriting says so of the claims of a release that is about to be taken over.
	inheriting *engine.Refusal
}

// surveyContents finds the contents, and protects the claims among them. That changes nothing
// that runs, and so it goes on in a suspended environment too.
func (p *pass) surveyContents(ctx context.Context, in engine.Input, fresh bool) (s survey, err error) {
	s.world = contents.World{Namespace: p.env.Namespace, Plan: in.Revision.Plan, Inventory: in.Inventory, Observed: in.Observed}
	namespaces := s.world.Namespaces(p.contents)
	if s.world.Live, err = p.objects.Workloads(ctx, namespaces); err != nil {
		return s, err
	}
	claims, err := p.objects.Claims(ctx, namespaces, fresh)
	s.world.Live, s.world.ClaimsUnseen = append(s.world.Live, claims...), err != nil
	s.found = s.world.Find(p.contents)
	if err != nil {
		s.unprotected = unprotected("the volume claims cannot be listed", err)
	}
	if p.env.Deleting() {
		return s, ctx.Err()
	}
	if s.inheriting = p.protect(ctx, s.world.Inherited()); s.inheriting != nil {
		// The environment's rights may be only a moment old.
		s.inheriting.Status = engine.Unready
	}
	s.unprotected = cmp.Or(s.unprotected, p.protect(ctx, s.world.Exposed(s.found)))
	return s, ctx.Err()
}

func (p *pass) protect(ctx context.Context, claims []contents.Held) *engine.Refusal {
	for _, claim := range claims {
		if _, err := p.keeper().Keep(ctx, claim); err != nil {
			return unprotected("volume claim "+claim.Name+" cannot be protected", err)
		}
	}
	return nil
}

// having returns the record with what a survey has found.
func (r record) having(s survey) record {
	r.contents, r.env.Status.Unprotected = s.found, ""
	if s.unprotected != nil && s.unprotected.Status == engine.Stalled {
		r.env.Status.Unprotected = s.unprotected.Message
	}
	return r
}

// unprotected words a failure to look after data. It leaves out the cluster's answer, which can have an address.
func unprotected(what string, err error) *engine.Refusal {
	if denied(err) {
		return &engine.Refusal{
			Status: engine.Stalled, Message: what + ", because the cluster refuses that; an admin finds a missing permission with: stackbridge check",
		}
	}
	return &engine.Refusal{Status: engine.Unready, Message: what + " just now; this is tried again"}
}

func denied(err error) bool { return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) }

// obstacle says why going on could lose a claim without consent. The request was checked, but against what was known then.
func (p *pass) obstacle(ctx context.Context, s survey, in engine.Input, ns *corev1.Namespace) (*engine.Refusal, error) {
	if p.env.Deleting() {
		return p.teardownObstacle(ctx, s, ns)
	}
	if s.unprotected != nil && in.Revision.Plan.Disturbs(in.Inventory) {
		return s.unprotected, nil
	}
	if refusal := p.unconsented(p.revision, s.found.Losses(in.Revision.Plan, in.Inventory)); refusal != "" {
		return &engine.Refusal{Status: engine.Stalled, Message: refusal}, nil
	}
	return s.inheriting, nil
}

func (p *pass) teardownObstacle(ctx context.Context, s survey, ns *corev1.Namespace) (*engine.Refusal, error) {
	if p.env.Orphan || p.env.DeleteVolumes {
		return nil, nil
	}
	if s.unprotected != nil {
		return s.unprotected, nil
	}
	terms, err := p.teardown(ctx, p.store, ns)
	lost := s.found.Lost(terms, s.world.Live)
	if err != nil || len(lost) == 0 {
		return nil, err
	}
	wayOut := "run: " + phrase.Command(p.env.Tenant, "delete environment", p.env.Name, "--delete-volumes")
	if p.env.Manager == v1alpha1.ManagerKubernetes {
		wayOut = "set spec.volumes to delete on its resource, and delete that"
	}
	message := fmt.Sprintf("the deletion waits, because it would delete %s; if that is meant, %s", contents.Describe(lost, p.env.Namespace), wayOut)
	return &engine.Refusal{Status: engine.Stalled, Message: message}, nil
}

// risks reports whether a decision starts a write that can delete a claim, or gives a verdict. Neither may rest on a cache that lags.
func (r record) risks(decision engine.Decision) bool {
	return decision.State.Phase != r.state.Phase || slices.ContainsFunc(decision.Writes, func(step engine.Entry) bool {
		was := r.inventory[step.ID]
		starts := was.Pending != step.Pending || was.Digest != step.Digest
		return starts && (was.Receipt != "" || len(r.env.Status.Takeover) > 0) && (contents.IsRelease(step.ID) || step.Removing && step.ID.Kind() == "Namespace")
	})
}

func (p *pass) keeper() delivery.Keeper {
	return delivery.NewKeeper(p.objects.Accounts, p.env.Namespace).Knowing(p.inspection.inquiry.Seen)
}

// unconsented words the refusal of those losses that were not shown to whoever gave a revision its consent.
func (p *pass) unconsented(r store.Revision, losses []string) string {
	losses = slices.DeleteFunc(losses, func(loss string) bool { return slices.Contains(r.Consent, loss) })
	if len(losses) == 0 || r.Sparing {
		return ""
	}
	command := "retry " + p.env.Name
	if r.Restores != 0 {
		command = fmt.Sprintf("rollback %s --to %d", p.env.Name, r.Restores)
	}
	return fmt.Sprintf("%s; if that is meant, run: %s", strings.Join(losses, "; "), phrase.Command(p.env.Tenant, command, "--allow-replace"))
}

package environment

import (
	"context"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// ownership returns the environment's namespace, nil if it is absent, and why it may not be written to.
// The cache is believed only when it says that all is well.
func (p *pass) ownership(ctx context.Context) (ns *corev1.Namespace, conflict string, err error) {
	for _, from := range []client.Reader{p.objects.Cache, p.objects.Live} {
		if ns, err = delivery.Namespace(ctx, from, p.env.Namespace); err != nil {
			return nil, "", err
		}
		if conflict, err = p.conflict(ctx, p.store, ns); err != nil || ns != nil && conflict == "" {
			break
		}
	}
	return ns, conflict, err
}

// conflict says why ns, which may be nil, is not the environment's.
func (r record) conflict(ctx context.Context, st *store.Store, ns *corev1.Namespace) (string, error) {
	if ns == nil {
		return "", nil
	}
	var reason string
	switch mark := delivery.MarkOf(ns); {
	case !mark.Complete():
		reason = "exists, and does not carry stackbridge's mark"
	case mark.Installation != st.Installation():
		reason = "belongs to another installation of stackbridge"
	case mark.Environment != r.env.UID:
		reason = "is marked for another environment"
	case mark.Revision == r.revision.ID:
		return "", nil
	default:
		var known bool
		err := st.View(ctx, func(tx *store.Tx) (err error) {
			known, err = tx.HasRevision(ctx, r.env, mark.Revision)
			return err
		})
		if err != nil || known {
			return "", err
		}
		reason = "runs a revision that the database does not know, as after a restored backup"
	}
	return "namespace " + ns.Name + " " + reason, nil
}

// standBack leaves a namespace that is not ours alone, and says so.
func (p *pass) standBack(ctx context.Context, ns *corev1.Namespace, conflict string) error {
	target := p.target(p.store)
	// Nothing is left to delete if another environment has taken the namespace
	// over, or if it is one that stays and the teardown's last step has unmarked it.
	_, last := p.inventory[engine.ID("Namespace/"+ns.Name)]
	mark := delivery.MarkOf(ns)
	taken := mark.Complete() && (mark.Installation != target.Mark.Installation || mark.Environment != target.Mark.Environment)
	if p.env.Deleting() && (taken || last && len(p.inventory) == 1) {
		return p.forget(ctx)
	}
	p.objects.Delivery.Disown(target)
	p.pollers.Stop(p.env.Namespace)
	next := p.record
	// What was last seen there may no longer be ours.
	next.env.Status.Report, next.env.Status.Addresses = engine.Report{}, nil
	next.env.Status.Conflict = fmt.Sprintf("%s; nothing is changed there until you run: %s", conflict, phrase.Command(p.env.Tenant, "adopt", p.env.Name))
	return p.save(ctx, next.failed(next.env.Status.Conflict), false)
}

// failed gives a revision that has no verdict yet the given one.
func (r record) failed(message string) record {
	if r.state.Phase == v1alpha1.PhaseProgressing && !r.env.Deleting() {
		r.state.Phase, r.state.Message, r.state.FinishedAt = v1alpha1.PhaseFailed, message, time.Now()
	}
	return r
}

// adopt uses up an administrator's consent, which holds only for the owner that they were shown.
func (p *pass) adopt(ctx context.Context) error {
	ns, err := delivery.Namespace(ctx, p.objects.Live, p.env.Namespace)
	if err == nil && delivery.Owner(ns) == p.env.Adopting.Owner {
		err = p.takeOver(ctx, ns)
	}
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		err = p.save(ctx, p.failed(fmt.Sprintf("cannot adopt namespace %s: %v", p.env.Namespace, err)), false)
	}
	if err != nil {
		return err
	}
	return p.lease.Do(ctx, func(tx *store.Tx) error { return tx.SetAdopting(ctx, p.env, store.Adoption{}) })
}

func (p *pass) takeOver(ctx context.Context, ns *corev1.Namespace) error {
	all := map[engine.ID]bool{}
	for id := range p.inventory {
		all[id] = true
	}
	observed, err := p.observe(ctx, all)
	if err != nil {
		return err
	}
	next := p.record
	next.inventory = p.inventory.Adopting(observed)
	next.env.Status.Conflict, next.env.Status.Takeover = "", p.env.Status.Takeover.With(p.env.Adopting.Handovers)
	if err := p.save(ctx, next, true); err != nil {
		return err
	}
	p.log.Info("adopting the namespace")
	return p.objects.MarkNamespace(ctx, p.target(p.store), ns)
}

// unclaimed passes on the error of a claim. Unless it only lost a race, users see it as that of each step.
func (p *pass) unclaimed(ctx context.Context, steps []engine.Entry, cause error) error {
	if apierrors.IsConflict(cause) || apierrors.IsAlreadyExists(cause) {
		return cause
	}
	next := p.record
	next.inventory = maps.Clone(p.inventory)
	for _, step := range steps {
		next.inventory[step.ID] = step.Refused(delivery.Refusal(cause))
	}
	if err := p.save(ctx, next, false); err != nil {
		return err
	}
	return cause
}

package controller

import (
	"context"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/rollout"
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
	case mark == delivery.Mark{}:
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
func (p *pass) standBack(ctx context.Context, conflict string) error {
	// A namespace that outlasts its environment loses its mark in the last step of the teardown.
	if _, last := p.inventory[rollout.ID("Namespace/"+p.env.Namespace)]; p.env.Deleting() && last && len(p.inventory) == 1 {
		return p.forget(ctx)
	}
	p.objects.Delivery.Disown(p.target(p.store))
	next := p.record
	next.env.Standing.Conflict = fmt.Sprintf("%s; nothing is changed there until you run: stackbridge adopt %s", conflict, p.env.Name)
	if p.state.Phase == v1alpha1.PhaseProgressing && !p.env.Deleting() {
		next.state.Phase, next.state.Message, next.state.FinishedAt = v1alpha1.PhaseFailed, next.env.Standing.Conflict, time.Now()
	}
	return p.save(ctx, next, false)
}

// adopt uses up an administrator's consent, which holds only for the owner that they were shown.
func (p *pass) adopt(ctx context.Context) error {
	ns, err := delivery.Namespace(ctx, p.objects.Live, p.env.Namespace)
	if err != nil {
		return err
	}
	if ns != nil && delivery.Owner(ns) == p.env.Adopting {
		if err := p.objects.Claim(ctx, p.target(p.store), ns); err != nil {
			return err
		}
		p.log.Info("namespace adopted")
	}
	return p.lease.Do(ctx, func(tx *store.Tx) error { return tx.SetAdopting(ctx, p.env, "") })
}

// unclaimed passes on the error of a claim. Unless it only lost a race, users see it as that of each step.
func (p *pass) unclaimed(ctx context.Context, steps []rollout.Entry, cause error) error {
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

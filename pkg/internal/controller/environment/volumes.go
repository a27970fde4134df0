package environment

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// LostClaims lists the volume claims that deleting an environment would delete now. It only reads, and so needs no lease.
func (c *Controller) LostClaims(ctx context.Context, env store.Environment) ([]v1alpha1.VolumeClaim, error) {
	r, err := load(ctx, c.store, env.Cluster, env.Namespace)
	if err != nil || len(r.inventory) == 0 {
		return nil, err
	}
	live, err := c.client(ctx, env.Cluster)
	if err != nil {
		return nil, err
	}
	ns, err := delivery.Namespace(ctx, live, env.Namespace)
	if err != nil {
		return nil, err
	}
	// A teardown deletes nothing in a namespace that is not its own, and looks again if that is adopted.
	if conflict, err := r.conflict(ctx, c.store, ns); err != nil || conflict != "" {
		return nil, err
	}
	terms, err := r.teardown(ctx, c.store, ns)
	if err != nil {
		return nil, err
	}
	claims, err := delivery.Claims(ctx, live, contents.World{Namespace: env.Namespace, Inventory: r.inventory}.Namespaces(r.contents))
	return r.contents.Lost(terms, claims), err
}

// teardown says what would outlast the environment. ns may be nil.
func (r record) teardown(ctx context.Context, st *store.Store, ns *corev1.Namespace) (contents.Teardown, error) {
	t, returned := r.target(st), r.env.Status.Takeover.Returned(false)
	for _, e := range r.inventory.Retaining(r.plan.Retaining(r.env.Retain)) {
		if e.Retain || slices.Contains(returned, e.Component) {
			t.Retained = append(t.Retained, e.Component)
		}
	}
	var err error
	t.Guests, err = r.hasGuests(ctx, st)
	return contents.Teardown{Namespace: r.env.Namespace, KeepsNamespace: ns == nil || t.Keeps(ns), Retained: t.Retained}, err
}

func (r record) hasGuests(ctx context.Context, st *store.Store) (guests bool, err error) {
	err = st.View(ctx, func(tx *store.Tx) (err error) {
		guests, err = tx.HasGuests(ctx, r.env)
		return err
	})
	return guests, err
}

// DeleteClaim deletes an unused claim, unless something uses it after all. Then it names that.
func (c *Controller) DeleteClaim(ctx context.Context, env store.Environment, claim v1alpha1.VolumeClaim) (user string, err error) {
	access, err := c.accessTo(ctx, env.Cluster)
	if err != nil {
		return "", err
	}
	accounts, err := kube.NewAccounts(access.Config, c.log.With("cluster", env.Cluster))
	if err != nil {
		return "", err
	}
	keeper := delivery.NewKeeper(accounts, env.Namespace)
	if user, err = keeper.User(ctx, claim); user != "" || err != nil {
		return user, err
	}
	return "", keeper.DeleteClaim(ctx, claim)
}

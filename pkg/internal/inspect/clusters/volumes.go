package clusters

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/snapshot"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// LostClaims lists the volume claims that deleting an environment would delete now.
func (c Clusters) LostClaims(ctx context.Context, env store.Environment) ([]v1alpha1.VolumeClaim, error) {
	s, err := snapshot.Load(ctx, c.Store, env.Cluster, env.Namespace)
	if err != nil || len(s.Inventory) == 0 {
		return nil, err
	}
	live, err := c.client(ctx, env.Cluster)
	if err != nil {
		return nil, err
	}
	ns, err := driver.Namespace(ctx, live, env.Namespace)
	if err != nil {
		return nil, err
	}
	// A teardown deletes nothing in a namespace that is not its own, and looks again if that is adopted.
	if conflict, err := s.Conflict(ctx, ns); err != nil || conflict != "" {
		return nil, err
	}
	teardown, err := s.Teardown(ctx, ns)
	if err != nil {
		return nil, err
	}
	claims, err := delivery.Claims(ctx, live, contents.LiveState{Namespace: env.Namespace, Inventory: s.Inventory}.Namespaces(s.Contents))
	return s.Contents.Lost(teardown, claims), err
}

// DeleteClaim deletes an unused claim, unless something uses it after all. Then it names that.
func (c Clusters) DeleteClaim(ctx context.Context, env store.Environment, claim v1alpha1.VolumeClaim) (user string, err error) {
	accounts, err := c.accounts(ctx, env.Cluster)
	if err != nil {
		return "", err
	}
	keeper := delivery.NewKeeper(accounts, env.Namespace)
	if user, err = keeper.User(ctx, claim); user != "" || err != nil {
		return user, err
	}
	return "", keeper.DeleteClaim(ctx, claim)
}

package hosts

import (
	"context"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
)

// Source finds routes. A kind that the cluster lacks has none, and an error means that nothing is known.
type Source interface {
	List(ctx context.Context, kind Kind, namespace string) ([]Route, error)
	Get(ctx context.Context, kind Kind, key Key) (route Route, found bool, err error)
}

// Scope is an environment, as far as it decides which routes are its own.
type Scope struct {
	Namespace string
	Inventory engine.Inventory
	Observed  engine.Observations
	// Fresh has every route read from the API server.
	Fresh bool
}

// Update returns the present addresses. The cache is believed only if it agrees with what is stored, and
// not at all with Fresh, so one that lags never takes back what was read live. What cannot be seen stays as stored.
func (s Scope) Update(ctx context.Context, stored Addresses, cache, live Source) Addresses {
	var next Addresses
	for _, kind := range []Kind{Ingress, HTTPRoute} {
		before := stored.Of(kind)
		found, err := s.find(ctx, cache, kind)
		if err != nil {
			found = before
		}
		if s.Fresh || !slices.Equal(found, before) {
			if confirmed, err := s.find(ctx, live, kind); err == nil {
				found = confirmed
			}
		}
		next = append(next, found...)
	}
	return Join(next)
}

func (s Scope) find(ctx context.Context, from Source, kind Kind) (Addresses, error) {
	routes, err := s.routes(ctx, from, kind)
	if err != nil {
		return nil, err
	}
	gateways, asked := map[Key]Route{}, map[Key]bool{{}: true}
	var list Addresses
	for _, r := range routes {
		for _, parent := range r.Parents {
			if asked[parent.Key] {
				continue
			}
			gateway, found, err := from.Get(ctx, Gateway, parent.Key)
			if err != nil {
				return nil, err
			}
			asked[parent.Key] = true
			if found {
				gateways[parent.Key] = gateway
			}
		}
		list = append(list, r.addresses(kind, s.component(r), gateways)...)
	}
	return Join(list), nil
}

// routes returns those in the namespace, and those that releases have elsewhere. There it takes
// both Flux's labels, which a stranger could forge, and the release's own inventory, which no stranger writes.
func (s Scope) routes(ctx context.Context, from Source, kind Kind) ([]Route, error) {
	routes, err := from.List(ctx, kind, s.Namespace)
	if err != nil {
		return nil, err
	}
	for id, seen := range s.Observed {
		for _, entry := range seen.Objects {
			held, _ := readiness.ParseInventoryID(entry)
			if held.Group != kind.Group() || held.Kind != string(kind) || held.Namespace == s.Namespace {
				continue
			}
			r, found, err := from.Get(ctx, kind, Key{held.Namespace, held.Name})
			if err != nil {
				return nil, err
			}
			if found && slices.Contains(r.Releases, Release{s.Namespace, id}) {
				routes = append(routes, r)
			}
		}
	}
	return routes, nil
}

func (s Scope) component(r Route) string {
	for _, release := range r.Releases {
		if e, ok := s.Inventory[release.ID]; ok && release.Namespace == s.Namespace {
			return e.Component
		}
	}
	return ""
}

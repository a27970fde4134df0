package model

import (
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/document/fault"
)

func checkSomeShard(names *node) error {
	if len(names.items()) == 0 {
		return fault.New("is empty").Fix("name at least one shard, or remove the entry")
	}
	return nil
}

// shards lists those of a tenant, the default first. There is always one, which may be the empty name.
func (c *Cluster) shards(tenant string) []string {
	for _, grant := range c.Spec.Shards {
		if covers(grant.Tenants, tenant) && len(grant.Names) > 0 {
			return grant.Names
		}
	}
	return []string{c.Spec.Shard}
}

// shard lets no tenant choose freely, because a shard may be what keeps its releases from holding up another's.
func (x *resolver) shard() string {
	given, chosen := x.cluster.shards(x.env.Tenant), x.env.spec().get("shard")
	if chosen.text() == "" {
		return given[0]
	}
	if spec := x.cluster.spec(); !slices.Contains(given, chosen.text()) && spec.get("shard").sound() && spec.get("shards").sound() {
		x.refuse(chosen, fault.New("the cluster %s does not give the tenant %s the shard %s", x.cluster.Name, x.env.Tenant, chosen.text()).Fix("grant it in the Cluster's spec.shards, or remove this"))
	}
	return chosen.text()
}

package model

import (
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// Admits says whether a tenant may deploy here.
func (c *Cluster) Admits(tenant string) bool { return lists(c.spec().get("tenants"), tenant) }

// privileges says whether a tenant is privileged here.
func (c *Cluster) privileges(tenant string) bool {
	return lists(c.spec().get("privilegedTenants"), tenant)
}

// lists says whether a list has the tenant. One that could not be read refuses nobody a second time.
func lists(tenants *node, tenant string) bool {
	return tenants != nil && !tenants.sound() || slices.ContainsFunc(tenants.items(), func(n *node) bool {
		return n.text() == tenant || n.text() == v1alpha1.AllTenants
	})
}

func covers(tenants []string, tenant string) bool {
	return slices.Contains(tenants, tenant) || slices.Contains(tenants, v1alpha1.AllTenants)
}

// Account gives the AWS account as a tenant may use it, or nil if it may not. Only the tenant's own grants are left.
func (c *Cluster) Account(tenant string) *v1alpha1.ClusterAWS {
	if c.Spec.AWS == nil || !covers(c.Spec.AWS.Tenants, tenant) {
		return nil
	}
	account := *c.Spec.AWS
	account.Tenants = nil
	account.Grants = nil
	for _, grant := range c.Spec.AWS.Grants {
		if covers(grant.Tenants, tenant) {
			account.Grants = append(account.Grants, v1alpha1.AWSGrant{ARNPrefixes: grant.ARNPrefixes})
		}
	}
	return &account
}

// ParameterFolder is where an environment's stored secrets are in Parameter Store. It is empty if they are kept in Kubernetes.
func (c *Cluster) ParameterFolder(tenant, environment string) string {
	account := c.Account(tenant)
	if account == nil || account.KeepSecretsIn != v1alpha1.SecretKeeperSSM {
		return ""
	}
	return "/" + account.Prefix + "/" + tenant + "/" + environment
}

func (c *Cluster) secretGrants(tenant string) []v1alpha1.SecretGrant {
	return slices.DeleteFunc(slices.Clone(c.Spec.Secrets), func(g v1alpha1.SecretGrant) bool { return !covers(g.Tenants, tenant) })
}

func (c *Cluster) mayCopyFrom(tenant, namespace string) bool {
	return slices.ContainsFunc(c.secretGrants(tenant),
		func(g v1alpha1.SecretGrant) bool { return slices.Contains(g.Namespaces, namespace) })
}

// keyPrefixes lists the folders of a store that a tenant may read. Those of its environments' stored secrets need no grant.
func (c *Cluster) keyPrefixes(tenant, store string) (prefixes []string) {
	if folder := c.ParameterFolder(tenant, ""); folder != "" && store == c.Spec.AWS.SecretStore {
		prefixes = append(prefixes, folder)
	}
	for _, grant := range c.secretGrants(tenant) {
		if slices.Contains(grant.Stores, store) {
			prefixes = append(prefixes, grant.KeyPrefixes...)
		}
	}
	return prefixes
}

func (c *Cluster) configServers(tenant string) (servers []string) {
	for _, grant := range c.Spec.ConfigServers {
		for _, url := range grant.URLs {
			if server, err := (ConfigQuery{Server: url}).ServerURL(); err == nil && covers(grant.Tenants, tenant) {
				servers = append(servers, server)
			}
		}
	}
	return servers
}

// below says whether key is prefix, or lies in that folder.
func below(key, prefix string) bool {
	return prefix == "*" || key == prefix || strings.HasPrefix(key, strings.TrimSuffix(prefix, "/")+"/")
}

// Rights names each thing that a tenant may do here, so that two versions of a Cluster can be compared.
func (c *Cluster) Rights(tenant string) (rights []string) {
	grant := func(what string, names ...string) {
		for _, name := range names {
			rights = append(rights, what+" "+name)
		}
	}
	if c.Admits(tenant) {
		grant("deploy", "here")
	}
	if c.privileges(tenant) {
		grant("deploy", "anything")
	}
	for _, g := range c.secretGrants(tenant) {
		grant("copy from", g.Namespaces...)
		for _, store := range g.Stores {
			grant("read in "+store, g.KeyPrefixes...)
		}
	}
	if shards := c.shards(tenant); len(shards) > 1 || shards[0] != "" {
		grant("run on shard", shards...)
		grant("run by default on shard", shards[0])
	}
	grant("ask", c.configServers(tenant)...)
	if account := c.Account(tenant); account != nil {
		grant("use", account.AccountID+" "+account.Region+" "+account.Prefix)
		grant("keep secrets in", string(account.KeepSecretsIn)+" "+account.SecretStore)
		for _, g := range account.Grants {
			grant("name", g.ARNPrefixes...)
		}
	}
	return sortedSet(rights)
}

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
		x.refuse(chosen, fault.New("the cluster %s does not give the tenant %s the shard %s", x.cluster.Name, x.env.Tenant, chosen.text()).
			Fix("grant it in the Cluster's spec.shards, or remove this"))
	}
	return chosen.text()
}

// Package access says who may do what. It is pure.
package access

import (
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// roles is in rising order.
var roles = []v1alpha1.Role{v1alpha1.RoleViewer, v1alpha1.RoleDeployer, v1alpha1.RoleAdmin}

// Caller is someone who has signed in. The zero Caller may do nothing.
type Caller struct {
	// Name is what the event log shows.
	Name   string
	Grants []v1alpha1.Grant
	// ExpiresAt is the end of the caller's bearer token, if that has one.
	ExpiresAt time.Time
	// Token is the ID of the API token that the caller holds, if any.
	Token string
	// Limit stands in place of Grants for a limited token.
	Limit *Limit
}

// With returns a caller who has one grant.
func With(name string, role v1alpha1.Role, tenant string) Caller {
	return Caller{Name: name, Grants: []v1alpha1.Grant{{Tenant: tenant, Role: role}}}
}

// Has reports whether the caller has role, or a higher one, in tenant. Only a grant for all tenants covers [v1alpha1.AllTenants].
func (c Caller) Has(role v1alpha1.Role, tenant string) bool {
	return slices.ContainsFunc(c.Grants, func(g v1alpha1.Grant) bool {
		return (g.Tenant == tenant || g.Tenant == v1alpha1.AllTenants) && includes(g.Role, role)
	})
}

// HasAnywhere reports whether there is a tenant in which the caller has role.
func (c Caller) HasAnywhere(role v1alpha1.Role) bool {
	return slices.ContainsFunc(c.Grants, func(g v1alpha1.Grant) bool { return includes(g.Role, role) })
}

// Home is the one tenant that the caller has roles in, or else the default one.
func (c Caller) Home() string {
	if grants := Highest(c.Grants); len(grants) == 1 && grants[0].Tenant != v1alpha1.AllTenants {
		return grants[0].Tenant
	}
	return v1alpha1.DefaultTenant
}

// includes is false if either role is unknown.
func includes(held, needed v1alpha1.Role) bool {
	least := slices.Index(roles, needed)
	return least >= 0 && slices.Index(roles, held) >= least
}

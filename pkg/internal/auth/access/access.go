// Package access says who may do what. It is pure.
package access

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

var roles = []v1alpha1.Role{v1alpha1.RoleViewer, v1alpha1.RoleDeployer, v1alpha1.RoleApprover, v1alpha1.RoleAdmin}

// Caller is someone who has signed in. The zero Caller may do nothing.
type Caller struct {
	// Name is what the event log shows.
	Name   string
	Grants []v1alpha1.Grant
	// ExpiresAt is the end of the caller's bearer token, if that has one.
	ExpiresAt time.Time
	// Token is the ID of the API token that the caller holds, if any.
	Token string
	// Makers names whoever made that token, then whoever made theirs, and so on.
	Makers []string
	// Limit stands in place of Grants for a limited token.
	Limit *Limit
}

// With returns a caller who has one grant.
func With(name string, role v1alpha1.Role, tenant string) Caller {
	return Caller{Name: name, Grants: []v1alpha1.Grant{{Tenant: tenant, Role: role}}}
}

// Has reports whether the caller has role, or one that includes it, in all of tenant: a limited grant does not count.
// Only a grant for all tenants covers [v1alpha1.AllTenants].
func (c Caller) Has(role v1alpha1.Role, tenant string) bool {
	return slices.ContainsFunc(c.Grants, func(g v1alpha1.Grant) bool { return !g.Limited() && gives(g, role, tenant) })
}

func gives(g v1alpha1.Grant, role v1alpha1.Role, tenant string) bool {
	return (g.Tenant == tenant || g.Tenant == v1alpha1.AllTenants) && includes(g.Role, role)
}

// HasAnywhere reports whether there is a tenant in which the caller has role, if only for some environments.
func (c Caller) HasAnywhere(role v1alpha1.Role) bool {
	return slices.ContainsFunc(c.Grants, func(g v1alpha1.Grant) bool { return includes(g.Role, role) })
}

// Home is the one tenant that the caller has roles in, or else the default one.
func (c Caller) Home() string {
	elsewhere := func(g v1alpha1.Grant) bool { return g.Tenant != c.Grants[0].Tenant || g.Tenant == v1alpha1.AllTenants }
	if len(c.Grants) == 0 || slices.ContainsFunc(c.Grants, elsewhere) {
		return v1alpha1.DefaultTenant
	}
	return c.Grants[0].Tenant
}

// includes is false if either role is unknown.
func includes(held, needed v1alpha1.Role) bool {
	known := slices.Contains(roles, held) && slices.Contains(roles, needed)
	return known && (held == needed || held == v1alpha1.RoleAdmin || needed == v1alpha1.RoleViewer)
}

// ParseGrant reads what [v1alpha1.Grant.String] gives. The tenant may be [v1alpha1.AllTenants].
func ParseGrant(text string) (v1alpha1.Grant, error) {
	tenant, rest, ok := strings.Cut(text, ":")
	if !ok {
		return v1alpha1.Grant{}, fmt.Errorf("%q is not TENANT:ROLE, as in payments:deployer or *:admin", text)
	}
	if err := model.CheckName(tenant); err != nil && tenant != v1alpha1.AllTenants {
		return v1alpha1.Grant{}, fmt.Errorf("the tenant %w", err)
	}
	role, reach, err := cutReach(rest)
	grant := v1alpha1.Grant{Tenant: tenant, Role: v1alpha1.Role(role), Reach: reach}
	return grant, cmp.Or(err, CheckGrant(grant))
}

// Highest returns the grants that no other in the same tenant includes, by tenant. It is never nil.
func Highest(grants []v1alpha1.Grant) []v1alpha1.Grant {
	highest := []v1alpha1.Grant{}
	for _, g := range grants {
		above := func(other v1alpha1.Grant) bool {
			return other != g && other.Tenant == g.Tenant && includes(other.Role, g.Role) && (!other.Limited() || other.Reach == g.Reach)
		}
		if !slices.ContainsFunc(grants, above) && !slices.Contains(highest, g) {
			highest = append(highest, g)
		}
	}
	slices.SortStableFunc(highest, func(a, b v1alpha1.Grant) int {
		return cmp.Or(cmp.Compare(a.Tenant, b.Tenant), slices.Index(roles, a.Role)-slices.Index(roles, b.Role))
	})
	return highest
}

// Limit is all that the holder of a limited token may do: set parameters in a tenant, and see what comes of it.
type Limit struct {
	Tenant string
	v1alpha1.TokenLimit
}

// MaySet reports whether the caller's limit covers the given parameters of an environment, which may be none.
func (c Caller) MaySet(tenant, environment string, parameters ...string) bool {
	if c.Limit == nil || c.Limit.Tenant != tenant || !covers(c.Limit.Environments, environment) {
		return false
	}
	return !slices.ContainsFunc(parameters, func(name string) bool { return !covers(c.Limit.Parameters, name) })
}

func covers(names []string, name string) bool { return len(names) == 0 || slices.Contains(names, name) }

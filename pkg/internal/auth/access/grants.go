package access

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// ParseGrant reads TENANT:ROLE, where the tenant may be [v1alpha1.AllTenants].
func ParseGrant(text string) (v1alpha1.Grant, error) {
	tenant, role, ok := strings.Cut(text, ":")
	if !ok {
		return v1alpha1.Grant{}, fmt.Errorf("%q is not TENANT:ROLE, as in payments:deployer or *:admin", text)
	}
	if err := model.CheckName(tenant); err != nil && tenant != v1alpha1.AllTenants {
		return v1alpha1.Grant{}, fmt.Errorf("the tenant %w", err)
	}
	return v1alpha1.Grant{Tenant: tenant, Role: v1alpha1.Role(role)}, CheckRole(v1alpha1.Role(role))
}

// CheckRole refuses a role that does not exist.
func CheckRole(role v1alpha1.Role) error {
	if !slices.Contains(roles, role) {
		return fmt.Errorf("%.40q is no role; use viewer, deployer or admin", role)
	}
	return nil
}

// Highest returns the highest of each tenant's grants, by tenant. It is never nil.
func Highest(grants []v1alpha1.Grant) []v1alpha1.Grant {
	sorted := append([]v1alpha1.Grant{}, grants...)
	slices.SortFunc(sorted, func(a, b v1alpha1.Grant) int {
		return cmp.Or(cmp.Compare(a.Tenant, b.Tenant), slices.Index(roles, b.Role)-slices.Index(roles, a.Role))
	})
	return slices.CompactFunc(sorted, func(a, b v1alpha1.Grant) bool { return a.Tenant == b.Tenant })
}

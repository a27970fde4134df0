package service

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Caps holds the most environments that each tenant may have. That of [v1alpha1.AllTenants] is for those not named, and 0 is no cap.
type Caps map[string]int

func (c Caps) of(tenant string) int {
	if most, named := c[tenant]; named {
		return most
	}
	return c[v1alpha1.AllTenants]
}

// checkCaps refuses an apply whose new environments take a tenant over its cap.
// They are stored by now, and no other edit of the tenant runs, so the count is what a commit would leave.
func (a *applier) checkCaps(ctx context.Context) error {
	var tenants []string
	created := map[string]int{}
	for _, d := range a.result.Documents {
		if d.Kind == v1alpha1.KindEnvironment && d.Action == v1alpha1.ActionCreate && a.session.options.Caps.of(d.Tenant) > 0 {
			created[d.Tenant]++
			if created[d.Tenant] == 1 {
				tenants = append(tenants, d.Tenant)
			}
		}
	}
	for _, tenant := range tenants {
		count, err := a.tx.CountEnvironments(ctx, tenant)
		if err != nil {
			return err
		}
		if most := a.session.options.Caps.of(tenant); count > most {
			return fail(ErrFull, "tenant %s has %d of at most %d environments, so there is no room for %d more; "+
				"delete some, or ask an administrator to raise the server's --max-environments",
				tenant, count-created[tenant], most, created[tenant])
		}
	}
	return nil
}

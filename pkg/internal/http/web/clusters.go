package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

func clustersPage(ctx context.Context, v *visit) (page, error) {
	clusters, err := v.Clusters(ctx)
	return page{Title: "Clusters", Section: "clusters", template: "clusters", Data: clusters, follows: anything}, err
}

type cluster struct {
	v1alpha1.ClusterStatus
	// Checks is nil for whoever may not run them.
	Checks []v1alpha1.Finding
	Usage  []v1alpha1.UsageGroup
	Unread int
}

// clusterPage asks the cluster itself, and so is made only when somebody does.
func clusterPage(ctx context.Context, v *visit) (page, error) {
	clusters, err := v.Clusters(ctx)
	i := slices.IndexFunc(clusters, func(c v1alpha1.ClusterStatus) bool { return c.Name == v.name() })
	if err != nil || i < 0 {
		return errorPage(http.StatusNotFound, fmt.Sprintf("there is no cluster %q that your tenants may use", v.name())), err
	}
	c := cluster{ClusterStatus: clusters[i]}
	if v.caller.Has(v1alpha1.RoleAdmin, v1alpha1.AllTenants) {
		report, err := v.Check(ctx, c.Name)
		if err != nil {
			return page{}, err
		}
		order := []v1alpha1.CheckResult{v1alpha1.CheckFailed, v1alpha1.CheckWarning, v1alpha1.CheckPassed}
		c.Checks = slices.SortedStableFunc(slices.Values(report.Findings), func(a, b v1alpha1.Finding) int {
			return slices.Index(order, a.Result) - slices.Index(order, b.Result)
		})
	}
	c.Usage, err = eachTenant(ctx, v, func(ctx context.Context, tenant string) ([]v1alpha1.UsageGroup, error) {
		usage, err := v.Usage(ctx, service.UsageRequest{Tenant: tenant, Cluster: c.Name})
		if err != nil {
			return nil, err
		}
		c.Unread += len(usage.Unread)
		return usage.Groups, nil
	})
	return page{Title: c.Name, Section: "clusters", template: "cluster", Data: c}, err
}

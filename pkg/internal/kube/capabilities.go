package kube

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
)

// Capabilities gives what Helm tells a chart of the cluster: its version, and each GROUP/VERSION and GROUP/VERSION/KIND, sorted.
// Like Helm, it goes on without the kinds of an aggregated API that is broken. Tenants may read the error.
func (a *Accounts) Capabilities(ctx context.Context) (version.Info, []string, error) {
	c, err := discovery.NewDiscoveryClientForConfigAndClient(a.config, a.http)
	if err != nil {
		return version.Info{}, nil, discreet{log: a.log}.withhold(ctx, err)
	}
	info, err := c.ServerVersionWithContext(ctx)
	if err != nil {
		return version.Info{}, nil, discreet{log: a.log}.withhold(ctx, err)
	}
	groups, lists, err := c.ServerGroupsAndResourcesWithContext(ctx)
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return version.Info{}, nil, discreet{log: a.log}.withhold(ctx, err)
	}
	var apis []string
	for _, group := range groups {
		for _, served := range group.Versions {
			apis = append(apis, served.GroupVersion)
		}
	}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			apis = append(apis, list.GroupVersion+"/"+resource.Kind)
		}
	}
	slices.Sort(apis)
	return *info, slices.Compact(apis), nil
}

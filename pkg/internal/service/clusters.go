package service

import (
	"context"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/withheld"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Clusters lists the clusters that the caller's tenants may use, and counts only those tenants' environments.
func (s *Session) Clusters(ctx context.Context) ([]v1alpha1.ClusterStatus, error) {
	if err := s.needSome(v1alpha1.RoleViewer); err != nil {
		return nil, err
	}
	return view(ctx, s, func(tx *store.Tx) (statuses []v1alpha1.ClusterStatus, _ error) {
		clusters, err := tx.Clusters(ctx)
		if err != nil {
			return nil, err
		}
		for _, c := range clusters {
			doc, err := resolve.Cluster(c.Document)
			if err != nil {
				return nil, err
			}
			if !s.sees(s.effective(doc)) {
				continue
			}
			tenancies, err := tx.Tenancies(ctx, c.Name)
			if err != nil {
				return nil, err
			}
			tenancies = slices.DeleteFunc(tenancies, func(t store.Tenancy) bool { return !s.caller.Has(v1alpha1.RoleViewer, t.Tenant) })
			status := v1alpha1.ClusterStatus{
				Name: c.Name, Manager: c.Manager, Delivery: "direct", Reachable: whyUnreachable(c) == "", FluxVersion: c.FluxVersion,
				Message: s.clusterMessage(c), Environments: len(tenancies),
			}
			if doc.Spec.Git != nil {
				status.Delivery = "git"
			}
			statuses = append(statuses, status)
		}
		return statuses, nil
	})
}

func (s *Session) sees(c *model.Cluster) bool {
	return s.caller.Has(v1alpha1.RoleViewer, v1alpha1.AllTenants) ||
		slices.ContainsFunc(s.caller.Grants, func(g v1alpha1.Grant) bool { return c.Admits(g.Tenant) })
}

// clusterMessage says what is wrong with a cluster, as far as the caller may know.
func (s *Session) clusterMessage(c store.Cluster) string {
	unreachable := whyUnreachable(c)
	switch {
	case s.readsCauses() && (unreachable == "" || connectionFailed(c)):
		return c.Message
	case unreachable == "" && c.Message != "":
		// While a cluster is watched, its message is the writer's last error.
		return "cannot write its branch; " + withheld.Advice(c.Name)
	}
	return unreachable
}

// whyUnreachable says why nothing current is known of a cluster, in words for tenants. It is empty while the cluster is watched.
func whyUnreachable(c store.Cluster) string {
	switch {
	case c.Holder == "":
		return "no server is watching it yet"
	case connectionFailed(c):
		return "the server cannot connect to it; " + withheld.Advice(c.Name)
	case c.Via != c.Route() || !c.Reachable:
		return "the server is connecting to it"
	}
	return ""
}

// connectionFailed reports whether c's message says why it cannot be seen now.
func connectionFailed(c store.Cluster) bool {
	return c.Holder != "" && c.Via == c.Route() && !c.Reachable && c.Message != ""
}

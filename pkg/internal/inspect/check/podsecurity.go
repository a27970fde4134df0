package check

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// unguarded lists those of a cluster's environments whose namespace exists, and enforces no Pod Security level.
func (c Checker) unguarded(ctx context.Context, live client.Reader, cluster string) (found []store.Tenancy, err error) {
	var list corev1.NamespaceList
	if err := live.List(ctx, &list, client.MatchingLabels{render.LabelManagedBy: render.Manager}); err != nil {
		return nil, err
	}
	open := map[string]bool{}
	for _, ns := range list.Items {
		open[ns.Name] = ns.Labels[model.LabelEnforce] == "" && ns.DeletionTimestamp == nil
	}
	found, err = store.Read(ctx, c.Store, func(tx *store.Tx) ([]store.Tenancy, error) { return tx.Tenancies(ctx, cluster) })
	return slices.DeleteFunc(found, func(t store.Tenancy) bool { return !open[t.Namespace] }), err
}

func (f *facts) judgePodSecurity() outcome {
	if f.unguarded.err != nil {
		return unread(f.unguarded.err)
	}
	var names []string
	for _, t := range f.unguarded.value {
		if !slices.Contains(f.spec.PrivilegedTenants, t.Tenant) && !slices.Contains(f.spec.PrivilegedTenants, v1alpha1.AllTenants) {
			names = append(names, t.Namespace)
		}
	}
	slices.Sort(names)
	if len(names) == 0 {
		return pass("each namespace of an unprivileged tenant enforces a level")
	}
	return warn("these namespaces of unprivileged tenants enforce no level, and get baseline with their next revision: %s",
		strings.Join(names, ", ")).
		fix("see which Pods that refuses with: kubectl label --dry-run=server namespace NAME %s=baseline; "+
			"then run stackbridge retry ENVIRONMENT, or allow more in the Cluster's namespace.labels", model.LabelEnforce)
}

package check

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/model"
	"github.com/stackbridge/stackbridge/pkg/internal/render"
)

// unguarded lists the namespaces of environments that enforce no Pod Security level.
func unguarded(ctx context.Context, live client.Reader) ([]corev1.Namespace, error) {
	var list corev1.NamespaceList
	err := live.List(ctx, &list, client.MatchingLabels{render.LabelManagedBy: render.Manager}, client.HasLabels{v1alpha1.LabelTenant})
	return slices.DeleteFunc(list.Items, func(ns corev1.Namespace) bool {
		return ns.Labels[model.LabelEnforce] != "" || ns.DeletionTimestamp != nil
	}), err
}

func (f *facts) judgePodSecurity() outcome {
	if f.unguarded.err != nil {
		return unread(f.unguarded.err)
	}
	var names []string
	for _, ns := range f.unguarded.value {
		if !slices.Contains(f.spec.PrivilegedTenants, ns.Labels[v1alpha1.LabelTenant]) &&
			!slices.Contains(f.spec.PrivilegedTenants, v1alpha1.AllTenants) {
			names = append(names, ns.Name)
		}
	}
	if len(names) == 0 {
		return pass("each namespace of an unprivileged tenant enforces a level")
	}
	return warn("these namespaces of unprivileged tenants enforce no level, and get baseline with their next revision: %s", strings.Join(names, ", ")).
		fix("see which Pods that refuses with: kubectl label --dry-run=server namespace NAME %s=baseline; "+
			"then run stackbridge retry ENVIRONMENT, or allow more in the Cluster's namespace.labels", model.LabelEnforce)
}

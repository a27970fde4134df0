package delivery

import (
	"context"
	"slices"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (r reader) suspended() bool {
	k, ok := r.kustomization.(*kustomizev1.Kustomization)
	return ok && k.Spec.Suspend
}

// resume lifts the suspension that an earlier commit has given an environment's Kustomization. The commit that
// ends it arrives through the cluster's own GitRepository, which may not see it before its next interval.
// A suspension by a person stays.
func (f *flux) resume(ctx context.Context, own reader) error {
	if !own.suspended() || !slices.ContainsFunc(own.kustomization.GetManagedFields(), suspendsFromBranch) {
		return nil
	}
	return merge(ctx, f.live, own.kustomization, fields{"spec": fields{"suspend": nil}})
}

func suspendsFromBranch(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == syncManager && managedSpec(entry)["f:suspend"] != nil
}

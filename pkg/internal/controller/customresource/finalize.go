package customresource

import (
	"context"
	"errors"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// finalize gives a resource its finalizer before anything is stored, and takes it from a deleted one when nothing is left.
func (r *runner) finalize(ctx context.Context, f *family, member *resource) error {
	if err := r.forgetExpiry(ctx, member); err != nil {
		return err
	}
	finalizers := member.object.GetFinalizers()
	switch {
	case !member.deleted() && !member.finalizes():
		finalizers = append(finalizers, v1alpha1.Finalizer)
	case member.deleted() && member.finalizes():
		if done, err := r.remove(ctx, f, member); err != nil || !done {
			return err
		}
		finalizers = slices.DeleteFunc(finalizers, func(name string) bool { return name == v1alpha1.Finalizer })
	default:
		return nil
	}
	changed, err := r.cluster.SetFinalizers(ctx, member.object, finalizers)
	if err != nil {
		return err
	}
	// The reply to the last finalizer's removal is the object as it was.
	changed.SetFinalizers(finalizers)
	member.object = changed
	return nil
}

// remove deletes the document of a deleted resource, and reports whether the resource may go.
func (r *runner) remove(ctx context.Context, f *family, member *resource) (done bool, _ error) {
	if !member.ours() {
		return true, nil
	}
	uninstalling, err := r.cluster.Uninstalling(ctx, member.Kind)
	switch {
	case err != nil:
		return false, err
	case uninstalling, member.Ref == clusterRef(v1alpha1.LocalCluster):
		// Nobody has asked for this document to go, or it never does.
		return true, r.session.Release(ctx, member.Ref)
	case member.tearingDown() && member.volumes() == v1alpha1.VolumesDelete && !member.stored.Environment.DeletesVolumes:
		// No document is stored during a teardown, but that may be waiting for this consent.
		_, err := r.session.DeleteEnvironment(ctx, service.DeleteRequest{Tenant: member.Tenant, Name: member.Name, DeleteVolumes: true})
		return false, err
	case member.tearingDown(), f.awaited(member) != nil:
		return false, nil
	}
	err = r.session.Delete(ctx, member.Ref, "")
	if errors.Is(err, service.ErrConflict) && !errors.Is(err, service.ErrManaged) || errors.Is(err, service.ErrVolumesUnseen) {
		member.obstacle = err
		return false, nil
	}
	return member.Kind != v1alpha1.KindEnvironment, err
}

// expired reports whether the resource's environment has expired and gone, and its spec is as it was then.
func (r *resource) expired() bool {
	return r.stored.Document == nil && (r.stored.Expiry.Covers(r.document) || r.reportedExpiry() != "")
}

// reportedExpiry is what the status says of an expiry of the present spec. A restored database may know nothing of it.
func (r *resource) reportedExpiry() string {
	for _, condition := range r.status.Conditions {
		if condition.Reason == reasonExpired && r.status.ObservedGeneration == r.object.GetGeneration() {
			return condition.Message
		}
	}
	return ""
}

// forgetExpiry drops an expiry once its resource has gone. One with no status yet is new: the last went without its finalizer.
func (r *runner) forgetExpiry(ctx context.Context, member *resource) error {
	if member.stored.Expiry.Document == nil || !member.deleted() && member.status.ObservedGeneration != 0 {
		return nil
	}
	member.stored.Expiry = service.Expiry{}
	return r.session.ForgetExpiry(ctx, member.Ref)
}

package customresource

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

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

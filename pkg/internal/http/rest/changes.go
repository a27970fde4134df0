package rest

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func (s *Server) changeRoutes() {
	answer(s, operation("set", "POST "+environmentPath+"/set", "Give values to parameters, beside the document"),
		func(ctx context.Context, in *withBody[v1alpha1.SetRequest]) (v1alpha1.ChangeResult, error) {
			return s.session(ctx).Set(ctx, in.tenant, in.name, in.Body)
		})
	answer(s, operation("unset", "POST "+environmentPath+"/unset", "Drop values that are kept beside the document"),
		func(ctx context.Context, in *withBody[v1alpha1.UnsetRequest]) (v1alpha1.ChangeResult, error) {
			return s.session(ctx).Unset(ctx, in.tenant, in.name, in.Body)
		})
	answer(s, operation("clone", "POST "+environmentPath+"/clone", "Make it a copy of another environment, or update that copy"),
		func(ctx context.Context, in *withBody[v1alpha1.CloneRequest]) (*v1alpha1.ApplyResult, error) {
			return s.session(ctx).Clone(ctx, in.tenant, in.name, in.Body)
		})
	answer(s, operation("rollback", "POST "+environmentPath+"/rollback", "Return to an earlier revision, and suspend"),
		func(ctx context.Context, in *withBody[v1alpha1.RollbackRequest]) (v1alpha1.ChangeResult, error) {
			return s.session(ctx).Rollback(ctx, in.tenant, in.name, in.Body)
		})
	answer(s, operation("refresh", "POST "+environmentPath+"/refresh", "Resolve the floating references again, and release what has moved"),
		func(ctx context.Context, in *request) (v1alpha1.RefreshResult, error) {
			return s.session(ctx).Refresh(ctx, in.tenant, in.name)
		})
	answer(s, operation("extend", "POST "+environmentPath+"/extend", "Put off the expiry"),
		func(ctx context.Context, in *withBody[v1alpha1.ExtendRequest]) (v1alpha1.ExtendResult, error) {
			return s.session(ctx).Extend(ctx, in.tenant, in.name, in.Body)
		})
	answer(s, operation("suspend", "POST /tenants/{tenant}/suspend", "Keep environments from getting revisions and repairs"),
		func(ctx context.Context, in *withBody[v1alpha1.SuspendRequest]) (v1alpha1.Selection, error) {
			names, err := s.session(ctx).Suspend(ctx, in.tenant, in.Body)
			return v1alpha1.Selection{Environments: names}, err
		})
	answer(s, operation("resume", "POST /tenants/{tenant}/resume", "End suspensions, and release what has waited"),
		func(ctx context.Context, in *withBody[v1alpha1.ResumeRequest]) (v1alpha1.ChangeResult, error) {
			return s.session(ctx).Resume(ctx, in.tenant, in.Body)
		})
}

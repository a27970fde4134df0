package rest

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

func (s *Server) changeRoutes() {
	answer(s, operation("set", "POST "+environmentPath+"/set", "Give values to parameters, beside the document"),
		posted(s, (*service.Session).Set))
	answer(s, operation("unset", "POST "+environmentPath+"/unset", "Drop values that are kept beside the document"),
		posted(s, (*service.Session).Unset))
	answer(s, operation("clone", "POST "+environmentPath+"/clone", "Make it a copy of another environment, or update that copy"),
		posted(s, (*service.Session).Clone))
	answer(s, operation("rollback", "POST "+environmentPath+"/rollback", "Return to an earlier revision, and suspend"),
		posted(s, (*service.Session).Rollback))
	answer(s, operation("refresh", "POST "+environmentPath+"/refresh", "Resolve the floating references again, and release what has moved"),
		named(s, (*service.Session).Refresh))
	answer(s, operation("extend", "POST "+environmentPath+"/extend", "Put off the expiry"),
		posted(s, (*service.Session).Extend))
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

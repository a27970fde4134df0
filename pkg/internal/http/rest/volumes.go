package rest

import (
	"context"
	"net/http"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

func (s *Server) volumeRoutes() {
	answer(s, operation("getDeletion", "GET "+environmentPath+"/deletion", "Say what deleting the Environment would do, or why it is refused"),
		func(ctx context.Context, in *deleteEnvironmentInput) (v1alpha1.Deletion, error) {
			return s.deleteEnvironment(ctx, in, true)
		})
	register(s, operation("deleteClaim", http.MethodDelete+" "+environmentPath+"/claims/{claim}", "Delete an unused volume claim"),
		func(ctx context.Context, in *claimInput) (*struct{}, error) {
			return &struct{}{}, s.session(ctx).DeleteClaim(ctx, in.tenant, in.name, in.Claim)
		})
}

type claimInput struct {
	request
	Claim string `path:"claim" doc:"Its name, or NAMESPACE/NAME for one outside the environment's namespace."`
}

type deleteEnvironmentInput struct {
	request
	IfMatch       string `header:"If-Match" doc:"The ETag that the stored document must have, or * for any."`
	Orphan        bool   `query:"orphan" doc:"Leaves all that it runs to Flux. It needs the role admin."`
	DeleteVolumes bool   `query:"deleteVolumes" doc:"Consents to deleting its volume claims."`
}

func (s *Server) deleteEnvironment(ctx context.Context, in *deleteEnvironmentInput, dryRun bool) (v1alpha1.Deletion, error) {
	tag, err := unquote(in.IfMatch)
	if err != nil {
		return v1alpha1.Deletion{}, err
	}
	return s.session(ctx).DeleteEnvironment(ctx, service.DeleteRequest{
		Tenant: in.tenant, Name: in.name, IfMatch: tag, Orphan: in.Orphan, DeleteVolumes: in.DeleteVolumes, DryRun: dryRun,
	})
}

package rest

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func (s *Server) exportRoutes() {
	answer(s, operation("export", "GET /tenants/{tenant}/export", "Read all documents of a tenant, or of *, for another installation"),
		func(ctx context.Context, in *request) (v1alpha1.Export, error) {
			return s.session(ctx).Export(ctx, in.tenant)
		})
	answer(s, operation("exportFlux", "GET "+environmentPath+"/flux", "Read the active revision as objects for Flux alone"),
		func(ctx context.Context, in *request) (v1alpha1.FluxExport, error) {
			return s.session(ctx).ExportFlux(ctx, in.tenant, in.name)
		})
}

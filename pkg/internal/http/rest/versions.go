package rest

import (
	"context"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

func (s *Server) versionRoutes() {
	const summary = "Read the images that a stack's environments run, or ran; with the name *, those of all stacks"
	answer(s, operation("versions", "GET /tenants/{tenant}/stacks/{name}/versions", summary),
		func(ctx context.Context, in *versionsInput) (*v1alpha1.Versions, error) {
			return s.session(ctx).Versions(ctx, service.VersionsRequest{
				Tenant: in.tenant, Stack: in.name, Selector: in.Selector, Image: in.Image, At: in.At,
			})
		})
}

type versionsInput struct {
	request
	At       time.Time `query:"at" doc:"A time in the past, in RFC 3339."`
	Image    string    `query:"image" doc:"Lists only this repository, repository:tag or digest, and what cannot be seen."`
	Selector string    `query:"selector" doc:"Lists only the environments with these labels."`
}

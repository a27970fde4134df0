package rest

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func (s *Server) checkRoute() {
	answer(s, operation("check", "GET /check", "Check that the server has all that it needs"), s.check)
}

type checkInput struct {
	Cluster string `query:"cluster" doc:"The one cluster to check. Defaults to all."`
}

func (s *Server) check(ctx context.Context, in *checkInput) (v1alpha1.CheckReport, error) {
	return s.session(ctx).Check(ctx, in.Cluster)
}

package rest

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func (s *Server) whyRoutes() {
	answer(s, operation("why", "GET "+environmentPath+"/why", "Find the root cause of what is wrong with an environment"), s.why)
}

type whyInput struct {
	request
	Revision int `query:"revision" minimum:"1" maximum:"2147483647" doc:"Gives only what was stored with this revision's verdict."`
}

func (s *Server) why(ctx context.Context, in *whyInput) (*v1alpha1.Explanation, error) {
	return s.session(ctx).Why(ctx, in.tenant, in.name, in.Revision)
}

package rest

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func (s *Server) diffRoutes() {
	paths := s.api.OpenAPI().Paths
	answer(s, operation("diff", "POST /diff", "Show what applying the documents would change"), s.diff)
	paths[prefix+"/diff"].Post.RequestBody = paths[prefix+"/apply"].Post.RequestBody
	answer(s, operation("diffRevisions", "GET "+environmentPath+"/diff", "Compare two revisions"), s.diffRevisions)
}

type diffInput struct {
	request
	Tenant string `query:"tenant" doc:"Owns the documents that name no metadata.namespace."`
}

func (s *Server) diff(ctx context.Context, in *diffInput) (v1alpha1.Preview, error) {
	files, err := in.files()
	if err != nil {
		return v1alpha1.Preview{}, err
	}
	return s.session(ctx).Diff(ctx, in.Tenant, files)
}

type revisionsInput struct {
	request
	From int `query:"from" minimum:"1" maximum:"2147483647" doc:"Defaults to the newest."`
	To   int `query:"to" minimum:"1" maximum:"2147483647" doc:"Defaults to the newest."`
}

func (s *Server) diffRevisions(ctx context.Context, in *revisionsInput) (v1alpha1.Diff, error) {
	return s.session(ctx).DiffRevisions(ctx, in.tenant, in.name, in.From, in.To)
}

package rest

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

func (s *Server) diffRoutes() {
	paths := s.api.OpenAPI().Paths
	answer(s, operation("diff", "POST /diff", "Show what applying the documents would change"), s.diff)
	paths[prefix+"/diff"].Post.RequestBody = paths[prefix+"/apply"].Post.RequestBody
	answer(s, operation("diffRevisions", "GET "+environmentPath+"/diff", "Compare two revisions, or two environments"), s.compare)
}

type diffInput struct {
	request
	Tenant   string `query:"tenant" doc:"Owns the documents that name no metadata.namespace."`
	Rendered bool   `query:"rendered" doc:"Also renders the charts and overlays that change."`
}

func (s *Server) diff(ctx context.Context, in *diffInput) (v1alpha1.Preview, error) {
	files, err := in.files()
	if err != nil {
		return v1alpha1.Preview{}, err
	}
	return s.session(ctx).Diff(ctx, service.DiffRequest{Tenant: in.Tenant, Files: files, Rendered: in.Rendered})
}

type compareInput struct {
	request
	From     int    `query:"from" minimum:"1" maximum:"2147483647" doc:"Defaults to the newest, or with other to the one that runs."`
	To       int    `query:"to" minimum:"1" maximum:"2147483647" doc:"Likewise. With other, it is a revision of that."`
	Other    string `query:"other" doc:"Another environment of the tenant to compare it with."`
	Waiting  bool   `query:"waiting" doc:"Compares the revision that waits at the gate with the active one, or with nothing."`
	Rendered bool   `query:"rendered" doc:"Also renders the charts and overlays that differ."`
}

func (s *Server) compare(ctx context.Context, in *compareInput) (v1alpha1.Comparison, error) {
	options := v1alpha1.CompareOptions{From: in.From, To: in.To, Other: in.Other, Waiting: in.Waiting, Rendered: in.Rendered}
	return s.session(ctx).Compare(ctx, in.tenant, in.name, options)
}

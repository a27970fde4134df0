package rest

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

func (s *Server) eventRoute() {
	answer(s, operation("listEvents", "GET /tenants/{tenant}/events", "List who did what, newest first; with the tenant *, everywhere"), s.events)
}

type eventsInput struct {
	request
	Kind   string `query:"kind" enum:"Stack,Environment,Cluster,Rollout,Token,Restore"`
	Name   string `query:"name" doc:"The name of a document or token."`
	Actor  string `query:"actor"`
	Before int64  `query:"before" minimum:"1" doc:"The next of the page before."`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

func (s *Server) events(ctx context.Context, in *eventsInput) (v1alpha1.EventPage, error) {
	return s.session(ctx).Events(ctx, service.EventFilter{
		Tenant: in.tenant, Kind: in.Kind, Name: in.Name, Actor: in.Actor, Before: in.Before, Limit: in.Limit,
	})
}

package rest

import (
	"context"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

func (s *Server) installationRoutes() {
	answer(s, operation("check", "GET /check", "Check that the server has all that it needs"), s.check)
	answer(s, operation("listEvents", "GET /tenants/{tenant}/events", "List who did what, newest first; with the tenant *, everywhere"),
		s.events)
	answer(s, operation("getRestore", "GET /restore", "Tell of the last restore of the database, and what confirming it would do"),
		func(ctx context.Context, _ *request) (v1alpha1.Restore, error) { return s.session(ctx).Restore(ctx) })
	answer(s, operation("confirmRestore", "POST /restore/confirm", "End the hold after a restore of the database"),
		func(ctx context.Context, in *withBody[v1alpha1.ConfirmRestoreRequest]) (v1alpha1.Restore, error) {
			return s.session(ctx).ConfirmRestore(ctx, in.Body)
		})
	answer(s, operation("export", "GET /tenants/{tenant}/export", "Read all documents of a tenant, or of *, for another installation"),
		ofTenant(s, (*service.Session).Export))
	answer(s, operation("exportFlux", "GET "+environmentPath+"/flux", "Read the active revision as objects for Flux alone"),
		named(s, (*service.Session).ExportFlux))
}

type checkInput struct {
	Cluster string `query:"cluster" doc:"The one cluster to check. Defaults to all."`
}

func (s *Server) check(ctx context.Context, in *checkInput) (v1alpha1.CheckReport, error) {
	return s.session(ctx).Check(ctx, in.Cluster)
}

type eventsInput struct {
	request
	Kind   string    `query:"kind" enum:"Stack,Environment,Cluster,Rollout,Token,Restore"`
	Name   string    `query:"name" doc:"The name of a document or token."`
	Actor  string    `query:"actor"`
	Since  time.Time `query:"since" doc:"The earliest time, in RFC 3339."`
	Until  time.Time `query:"until" doc:"The latest time, in RFC 3339."`
	Before int64     `query:"before" minimum:"1" doc:"The next of the page before."`
	Limit  int       `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

func (s *Server) events(ctx context.Context, in *eventsInput) (v1alpha1.EventPage, error) {
	return s.session(ctx).Events(ctx, service.EventFilter{
		Tenant: in.tenant, Kind: in.Kind, Name: in.Name, Actor: in.Actor, Since: in.Since, Until: in.Until,
		Before: in.Before, Limit: in.Limit,
	})
}

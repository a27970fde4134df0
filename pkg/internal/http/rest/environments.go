package rest

import (
	"context"
	"net/http"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
)

const environmentPath = "/tenants/{tenant}/environments/{name}"

func (s *Server) environmentRoutes() {
	answer(s, operation("getStatus", "GET "+environmentPath+"/status", "Read where an environment stands, or wait for that to change"), s.status)
	answer(s, operation("listRevisions", "GET "+environmentPath+"/revisions", "List an environment's revisions, newest first"), s.history)
	answer(s, operation("retry", "POST "+environmentPath+"/retry", "Release an environment's documents again"), s.retry)
	answer(s, operation("getAdoption", "GET "+environmentPath+"/adoption", "Show what taking over the namespace would change"), s.adoption)
	answer(s, operation("adopt", "POST "+environmentPath+"/adoption", "Take over the namespace"), s.adopt)
}

type statusInput struct {
	request
	Revision int    `query:"revision" minimum:"1" maximum:"2147483647" doc:"The revision to judge, or a later one that still has its change. Defaults to the newest."`
	After    string `query:"after" doc:"The cursor of the last status seen."`
	Wait     int    `query:"wait" minimum:"0" maximum:"60" doc:"Seconds to wait for the cursor to differ from after."`
}

func (s *Server) status(ctx context.Context, in *statusInput) (*v1alpha1.EnvironmentStatus, error) {
	ctx, cancel := wake.Bind(ctx, s.polling)
	defer cancel()

	status, err := s.session(ctx).Status(ctx, service.StatusRequest{
		Tenant: in.tenant, Name: in.name, Revision: in.Revision, After: in.After, Wait: time.Duration(in.Wait) * time.Second,
	})
	if s.polling.Err() != nil && (err != nil || status.Cursor == in.After) {
		return nil, refuse(http.StatusServiceUnavailable, "the server is stopping")
	}
	return status, err
}

type historyInput struct {
	request
	Deleted bool `query:"deleted" doc:"Lists those of the last deleted environment of this name, even if the name is in use again."`
}

func (s *Server) history(ctx context.Context, in *historyInput) (v1alpha1.History, error) {
	return s.session(ctx).History(ctx, in.tenant, in.name, v1alpha1.HistoryOptions{Deleted: in.Deleted})
}

type retryInput struct {
	request
	AllowReplace bool `query:"allowReplace" doc:"Permits changes that uninstall a component."`
	KeepAside    bool `query:"keepAside" doc:"Repairs what runs, and does not bring back what a rollback has set aside."`
}

func (s *Server) retry(ctx context.Context, in *retryInput) (v1alpha1.RevisionRef, error) {
	request := service.RetryRequest{KeepAside: in.KeepAside, ChangeOptions: v1alpha1.ChangeOptions{AllowReplace: in.AllowReplace}}
	result, err := s.session(ctx).Retry(ctx, in.tenant, in.name, request)
	if err != nil {
		return v1alpha1.RevisionRef{}, err
	}
	return result.Revisions[0], nil
}

func (s *Server) adoption(ctx context.Context, in *request) (*v1alpha1.Adoption, error) {
	return s.session(ctx).Adoption(ctx, in.tenant, in.name)
}

type adoptInput struct {
	request
	Body struct {
		Mark string `json:"mark" doc:"The mark of the adoption that was shown."`
	}
}

func (s *Server) adopt(ctx context.Context, in *adoptInput) (v1alpha1.RevisionRef, error) {
	return s.session(ctx).Adopt(ctx, in.tenant, in.name, in.Body.Mark)
}

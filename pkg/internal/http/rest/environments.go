package rest

import (
	"context"
	"net/http"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

const environmentPath = "/tenants/{tenant}/environments/{name}"

func (s *Server) environmentRoutes() {
	answer(s, operation("getStatus", "GET "+environmentPath+"/status", "Read where an environment stands, or wait for that to change"),
		s.status)
	answer(s, operation("listRevisions", "GET "+environmentPath+"/revisions", "List an environment's revisions, newest first"), s.history)
	answer(s, operation("blame", "GET "+environmentPath+"/blame", "Say who set each value that an environment has in effect"), s.blame)
	answer(s, operation("retry", "POST "+environmentPath+"/retry", "Release an environment's documents again"), s.retry)
	answer(s, operation("getAdoption", "GET "+environmentPath+"/adoption", "Show what taking over the namespace would change"),
		named(s, (*service.Session).Adoption))
	answer(s, operation("adopt", "POST "+environmentPath+"/adoption", "Take over the namespace"), s.adopt)
	answer(s, operation("why", "GET "+environmentPath+"/why", "Find the root cause of what is wrong with an environment"), s.why)
}

type statusInput struct {
	request
	Revision int    `query:"revision" minimum:"1" maximum:"2147483647" doc:"The revision to judge, or a later one that still has its change. Defaults to the newest."` //nolint:lll // A tag cannot be wrapped.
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

type blameInput struct {
	request
	Field string `query:"field" doc:"A parameter's name, or a path such as components.api. Defaults to all."`
}

func (s *Server) blame(ctx context.Context, in *blameInput) (v1alpha1.Blame, error) {
	return s.session(ctx).Blame(ctx, in.tenant, in.name, in.Field)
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

type adoptInput struct {
	request
	Body struct {
		Mark string `json:"mark" doc:"The mark of the adoption that was shown."`
	}
}

func (s *Server) adopt(ctx context.Context, in *adoptInput) (v1alpha1.RevisionRef, error) {
	return s.session(ctx).Adopt(ctx, in.tenant, in.name, in.Body.Mark)
}

type whyInput struct {
	request
	Revision int `query:"revision" minimum:"1" maximum:"2147483647" doc:"Gives only what was stored with this revision's verdict."`
}

func (s *Server) why(ctx context.Context, in *whyInput) (*v1alpha1.Explanation, error) {
	return s.session(ctx).Why(ctx, in.tenant, in.name, in.Revision)
}

func (s *Server) volumeRoutes() {
	answer(s, operation("getDeletion", "GET "+environmentPath+"/deletion",
		"Say what deleting the Environment would do, or why it is refused"),
		func(ctx context.Context, in *deleteEnvironmentInput) (v1alpha1.Deletion, error) {
			request, err := in.deleteRequest()
			if err != nil {
				return v1alpha1.Deletion{}, err
			}
			request.DryRun = true
			return s.session(ctx).DeleteEnvironment(ctx, request)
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

func (in *deleteEnvironmentInput) deleteRequest() (service.DeleteRequest, error) {
	tag, err := unquote(in.IfMatch)
	return service.DeleteRequest{Tenant: in.tenant, Name: in.name, IfMatch: tag, Orphan: in.Orphan, DeleteVolumes: in.DeleteVolumes}, err
}

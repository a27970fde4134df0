package rest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

const (
	problemJSON = "application/problem+json"
	// statusAbandoned is counted and logged when the client has hung up. Nobody receives it.
	statusAbandoned = 499
)

// replyError is the body of every error, as in RFC 9457.
type replyError struct {
	Type     string             `json:"type" example:"about:blank"`
	Title    string             `json:"title" doc:"The name of the status."`
	Status   int                `json:"status"`
	Detail   string             `json:"detail" doc:"What went wrong, in words fit for a user."`
	Problems []v1alpha1.Problem `json:"problems,omitempty" doc:"Every fault in the documents given."`

	OutOfReach bool `json:"outOfReach,omitempty" doc:"The environment is absent, or beyond the reach of the caller's limited role."`

	Refresh *v1alpha1.ConfigRefreshResult `json:"refresh,omitempty" doc:"What came of a refresh that was carried out."`
}

func refuse(status int, format string, args ...any) *replyError {
	return &replyError{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: fmt.Sprintf(format, args...)}
}

func internalError() *replyError {
	return refuse(http.StatusInternalServerError, "the server has failed; its log says why")
}

func (e *replyError) Error() string { return e.Detail }

// GetStatus implements [huma.StatusError].
func (e *replyError) GetStatus() int { return e.Status }

// ContentType implements [huma.ContentTypeFilter].
func (*replyError) ContentType(string) string { return problemJSON }

func (e *replyError) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", problemJSON)
	w.WriteHeader(e.Status)
	_ = json.NewEncoder(w).Encode(e)
}

// explain gives the reply to an error. Only the text of known errors leaves the server.
func (s *Server) explain(ctx context.Context, operation string, err error) *replyError {
	if reply, ok := errors.AsType[*replyError](err); ok {
		return reply
	}
	if problems, ok := errors.AsType[model.Problems](err); ok {
		reply := refuse(http.StatusUnprocessableEntity, "the documents were refused, and nothing was stored")
		reply.Problems = problems
		return reply
	}
	if status := statusOf(err); status != 0 {
		reply := refuse(status, "%s", err)
		reply.OutOfReach = errors.Is(err, service.ErrOutOfReach)
		return reply
	}
	if ctx.Err() != nil {
		return refuse(statusAbandoned, "the request was abandoned")
	}
	s.log.Error("request failed", "operation", operation, "error", err)
	return internalError()
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, service.ErrPruned):
		return http.StatusGone
	case errors.Is(err, service.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, service.ErrUnauthenticated), errors.Is(err, auth.ErrInvalid):
		return http.StatusUnauthorized
	case errors.Is(err, service.ErrForbidden):
		return http.StatusForbidden
	case errors.Is(err, service.ErrConflict):
		return http.StatusConflict
	case errors.Is(err, service.ErrPrecondition):
		return http.StatusPreconditionFailed
	case errors.Is(err, service.ErrInvalid):
		return http.StatusUnprocessableEntity
	case errors.Is(err, service.ErrBusy):
		return http.StatusTooManyRequests
	case errors.Is(err, service.ErrUnfetched):
		// A 502 would be taken for this server's fault, and proxies replace its body.
		return http.StatusFailedDependency
	case errors.Is(err, service.ErrUnavailable), errors.Is(err, auth.ErrIssuerAway):
		return http.StatusServiceUnavailable
	}
	return 0
}

// ownErrorForm gives huma's own refusals, such as that of a bad parameter, our form.
func ownErrorForm(_ huma.Context, _ string, body any) (any, error) {
	refusal, ok := body.(*huma.ErrorModel)
	if !ok {
		return body, nil
	}
	var faults []string
	for _, fault := range refusal.Errors {
		faults = append(faults, strings.TrimPrefix(fault.Location+": "+fault.Message, ": "))
	}
	if len(faults) == 0 {
		faults = []string{refusal.Detail}
	}
	return refuse(refusal.Status, "%s", strings.Join(faults, "; ")), nil
}

// newMux returns a mux that refuses unknown routes and methods in our form.
func newMux() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		var allowed []string
		for _, method := range []string{http.MethodGet, http.MethodPut, http.MethodPost, http.MethodDelete} {
			if _, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
				allowed = append(allowed, method)
			}
		}
		if len(allowed) == 0 {
			refuse(http.StatusNotFound, "there is no route %s; /openapi.json lists them", r.URL.EscapedPath()).write(w)
			return
		}
		methods := strings.Join(allowed, ", ")
		w.Header().Set("Allow", methods)
		refuse(http.StatusMethodNotAllowed, "this route takes %s", methods).write(w)
	})
	return mux
}

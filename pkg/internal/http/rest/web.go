package rest

import (
	"context"
	"net/http"

	"github.com/stackbridge/stackbridge/pkg/internal/http/web"
)

// webRoutes serves the web page, which knows callers and errors as the API does.
func (s *Server) webRoutes(mux *http.ServeMux) {
	mux.Handle("GET /{$}", http.RedirectHandler(web.Root, http.StatusFound))
	mux.Handle(web.Root, web.New(web.Options{
		Service: s.service, JWT: s.jwt, Stopping: s.polling, Log: s.log,
		Identify: s.admit,
		Explain: func(ctx context.Context, err error) (int, string) {
			refusal := s.explain(ctx, "web", err)
			return refusal.Status, refusal.Detail
		},
	}))
}

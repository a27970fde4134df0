// Package rest is the REST API. It translates HTTP to the service's use
// cases and their errors back, and decides nothing itself.
package rest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/stackbridge/stackbridge/pkg/internal/auth"
	"github.com/stackbridge/stackbridge/pkg/internal/http/web"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

const (
	headerTimeout = 10 * time.Second
	readTimeout   = time.Minute
	// writeTimeout runs from a request's header, so it must outlast an upload or the longest poll.
	writeTimeout = 3 * time.Minute
	// idleTimeout exceeds that of Go's client, which then never writes to a connection that is closing.
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
	// lastCall is how long a stopping server still takes requests on the connections that it has.
	lastCall = 500 * time.Millisecond
	// drainTimeout is how long requests may go on after the server is told to stop.
	drainTimeout = 10 * time.Second
	readyTimeout = 5 * time.Second
)

// Options configure a [Server].
type Options struct {
	// Token, unless empty, is a bearer token with the role admin in all tenants.
	Token string
	// JWT, unless nil, lets in the holders of JWTs.
	JWT *auth.Verifier
	// Version is shown in the OpenAPI description.
	Version string
	Log     *slog.Logger
	// Metrics, if set, are served beside the server's own.
	Metrics prometheus.Collector
}

// Server is an [http.Handler] for all routes.
type Server struct {
	http.Handler
	// metrics needs no token, and so is kept off the port that users reach.
	metrics *http.ServeMux

	service *service.Service
	token   string
	jwt     *auth.Verifier
	log     *slog.Logger
	api     huma.API
	// polling ends when the server begins to stop, and takes every long poll with it.
	polling     context.Context
	stopPolling context.CancelFunc
}

// New returns the server of svc.
func New(svc *service.Service, options Options) *Server {
	private := newMux()
	s := &Server{service: svc, token: options.Token, jwt: options.JWT, log: options.Log, api: newAPI(private, options.Version)}
	s.polling, s.stopPolling = context.WithCancel(context.Background())
	s.documentRoutes()
	s.diffRoutes()
	s.environmentRoutes()
	s.versionRoutes()
	s.componentRoutes()
	s.usageRoutes()
	s.changeRoutes()
	s.configRoutes()
	s.secretRoutes()
	s.volumeRoutes()
	s.rolloutRoutes()
	s.gateRoutes()
	s.installationRoutes()
	s.signInRoutes()
	s.tokenRoutes()

	meter := newMeter()
	s.metrics = http.NewServeMux()
	s.metrics.Handle("GET /metrics", meter.handler(options.Metrics))
	mux := newMux()
	mux.Handle("/api/", s.authenticate(limitBody(private)))
	mux.Handle(configRoot, s.authenticate(limitBody(private)))
	mux.Handle("GET "+prefix+signInPath, private)
	s.registryRoutes(mux)
	s.webRoutes(mux)
	mux.HandleFunc("GET /openapi.json", s.describe)
	mux.HandleFunc("GET /healthz", alive)
	mux.HandleFunc("GET /readyz", s.ready)
	s.Handler = observe(mux, meter, s.log)
	return s
}

// Serve answers on listener until ctx ends. It then ends the long polls, whose
// clients ask again, and lets other requests finish.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	return s.serve(ctx, listener, s)
}

// ServeMetrics answers /metrics, and nothing else, on listener until ctx ends.
func (s *Server) ServeMetrics(ctx context.Context, listener net.Listener) error {
	return s.serve(ctx, listener, s.metrics)
}

func (s *Server) serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler:           closingAfter(ctx, handler),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       readTimeout,
		WriteTimeout:      writeTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serve on %s: %w", listener.Addr(), err)
	case <-ctx.Done():
	}

	_ = listener.Close() // Serve has nothing more to say than that it was closed.
	<-failed
	s.stopPolling()
	// Shutdown closes idle connections at once, which would lose a request that a busy client or proxy is just sending.
	time.Sleep(lastCall)
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	err := server.Shutdown(drain)
	if errors.Is(err, context.DeadlineExceeded) {
		s.log.Warn("cutting off the requests that are still running")
		return server.Close()
	}
	return err
}

// closingAfter tells each client not to use its connection again, once ctx has ended.
func closingAfter(ctx context.Context, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if ctx.Err() != nil {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	})
}

func alive(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") }

// ready needs no token, so the reason for a refusal goes to the log alone.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	if err := s.service.Ready(ctx); err != nil {
		s.log.Warn("not ready", "error", err)
		refuse(http.StatusServiceUnavailable, "the server is not ready; its log says why").write(w)
		return
	}
	alive(w, r)
}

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

package rest

import (
	"cmp"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// meter measures requests by their route's pattern. It is public, so it must hold no tenant's names.
type meter struct {
	requests *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
}

func newMeter() meter {
	return meter{
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "stackbridge_http_requests_total", Help: "Requests answered, by route and status code.",
		}, []string{"route", "code"}),
		seconds: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "stackbridge_http_request_duration_seconds", Help: "Time taken to answer, long polls included.",
		}, []string{"route"}),
	}
}

// handler serves the meter together with more, which may be nil, and controller-runtime's registry.
func (m meter) handler(more prometheus.Collector) http.Handler {
	own := prometheus.NewRegistry()
	own.MustRegister(m.requests, m.seconds)
	if more != nil {
		own.MustRegister(more)
	}
	// These fail where controller-runtime, or another server, has registered them already.
	_ = metrics.Registry.Register(collectors.NewGoCollector())
	_ = metrics.Registry.Register(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(prometheus.Gatherers{own, metrics.Registry}, promhttp.HandlerOpts{})
}

// observe measures and logs each request, and answers for a handler that panics.
// It logs no header, query or body.
func observe(next http.Handler, m meter, log *slog.Logger) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began := time.Now()
		r = withCaller(r)
		reply := &recorder{ResponseWriter: w}
		defer func() {
			if cause := recover(); cause != nil {
				log.Error("request panicked", "route", r.Pattern, "cause", cause, "stack", string(debug.Stack()))
				internalError().write(reply)
			}
			status, took := cmp.Or(reply.status, http.StatusOK), time.Since(began)
			m.requests.WithLabelValues(r.Pattern, strconv.Itoa(status)).Inc()
			m.seconds.WithLabelValues(r.Pattern).Observe(took.Seconds())

			level := slog.LevelInfo
			if r.Method == http.MethodGet || r.Method == http.MethodHead {
				level = slog.LevelDebug
			}
			log.Log(r.Context(), level, "request", "caller", callerOf(r.Context()).Name,
				"method", r.Method, "path", r.URL.EscapedPath(), "status", status, "duration", took, "remote", r.RemoteAddr)
		}()
		w.Header().Set("X-Content-Type-Options", "nosniff")
		next.ServeHTTP(reply, r)
	})
}

// recorder remembers a reply's status.
type recorder struct {
	http.ResponseWriter
	status int
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

// Unwrap lets [http.ResponseController] and huma reach the connection.
func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

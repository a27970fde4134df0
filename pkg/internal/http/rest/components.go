package rest

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

const (
	componentPath = environmentPath + "/components/{component}"
	jsonLines     = "application/x-ndjson"

	// After each streamBeat, a stream's token is checked again, and an empty line keeps proxies from closing it.
	streamBeat = 2 * time.Second
	// streamWriteTimeout ends a stream that its client does not read.
	streamWriteTimeout = 30 * time.Second
)

func (s *Server) componentRoutes() {
	logs := operation("logs", "GET "+componentPath+"/logs", "Read the logs of a component's Pods, as one JSON object on each line")
	entry := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[v1alpha1.LogEntry](), true, "")
	logs.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: map[string]*huma.MediaType{jsonLines: {Schema: entry}}}}
	register(s, logs, func(_ context.Context, in *logsInput) (*huma.StreamResponse, error) {
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			_, w := humago.Unwrap(ctx)
			s.logs(ctx.Context(), w, in)
		}}, nil
	})
	answer(s, operation("restart", "POST "+componentPath+"/restart", "Have Kubernetes replace a component's Pods"),
		func(ctx context.Context, in *restartInput) (v1alpha1.Restart, error) {
			return s.session(ctx).Restart(ctx, in.component(), in.Body)
		})
	answer(s, operation("skipHooks", "POST "+componentPath+"/skip-hooks", "Finish a component's removal without its chart's hooks"),
		func(ctx context.Context, in *withBody[v1alpha1.SkipHooksRequest]) (struct{}, error) {
			return struct{}{}, s.session(ctx).SkipHooks(ctx, in.component(), in.Body)
		})
	answer(s, operation("listWorkloads", "GET "+componentPath+"/workloads", "Say whether each of a component's workloads has rolled out"),
		func(ctx context.Context, in *request) (v1alpha1.List[v1alpha1.Workload], error) {
			items, err := s.session(ctx).Workloads(ctx, in.component())
			return v1alpha1.List[v1alpha1.Workload]{Items: append([]v1alpha1.Workload{}, items...)}, err
		})
}

func (r *request) component() service.ComponentRef {
	return service.ComponentRef{Tenant: r.tenant, Environment: r.name, Component: r.raw.PathValue("component")}
}

type restartInput = withBody[v1alpha1.RestartRequest]

type logsInput struct {
	request
	Follow       bool   `query:"follow" doc:"Goes on with new lines, Pods and restarts."`
	Previous     bool   `query:"previous" doc:"Reads each container's run before its last restart."`
	SinceSeconds int    `query:"sinceSeconds" minimum:"0" maximum:"2147483647" doc:"Leaves out older lines."`
	Tail         int    `query:"tail" default:"-1" minimum:"-1" doc:"The number of last lines of each container, or -1 for all."`
	Pod          string `query:"pod" doc:"Reads only the Pod of this name."`
	Container    string `query:"container" doc:"Reads only the containers of this name."`
}

func (in *logsInput) options() v1alpha1.LogOptions {
	options := v1alpha1.LogOptions{
		Follow: in.Follow, Previous: in.Previous, Since: time.Duration(in.SinceSeconds) * time.Second, Pod: in.Pod, Container: in.Container,
	}
	if in.Tail >= 0 {
		options.Tail = &in.Tail
	}
	return options
}

// logs gives an error its status if nothing has been sent, and otherwise makes it the last entry.
func (s *Server) logs(ctx context.Context, w http.ResponseWriter, in *logsInput) {
	reading, end := context.WithCancelCause(ctx)
	defer end(nil)
	defer context.AfterFunc(s.polling, func() { end(refuse(http.StatusServiceUnavailable, "the server is stopping; ask again")) })()
	out := &lineWriter{w: w}
	stop := wake.Start(reading, func(ctx context.Context) {
		for wake.Pause(ctx, streamBeat) {
			_, err := s.identify(ctx, bearer(in.raw))
			if err == nil && (in.Follow || out.begun()) {
				err = out.write(nil)
			}
			if err != nil && ctx.Err() == nil {
				end(err)
			}
		}
	})
	err := s.session(ctx).Logs(reading, in.component(), in.options(), func(e v1alpha1.LogEntry) error { return out.write(&e) })
	stop()
	switch {
	case err == nil:
		_ = out.write(nil) // There is nobody to tell of a failure.
	case out.failed:
	case out.begun():
		_ = out.write(&v1alpha1.LogEntry{Error: s.explain(ctx, "logs", err).Detail})
	default:
		s.explain(ctx, "logs", err).write(w)
	}
}

// lineWriter sends each entry at once.
type lineWriter struct {
	mu           sync.Mutex
	w            http.ResponseWriter
	sent, failed bool
}

func (l *lineWriter) begun() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.sent
}

// write sends an empty line for nil.
func (l *lineWriter) write(e *v1alpha1.LogEntry) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.sent {
		l.w.Header().Set("Content-Type", jsonLines)
		l.w.Header().Set("X-Accel-Buffering", "no")
		l.sent = true
	}
	var data []byte
	if e != nil {
		data, _ = json.Marshal(e) // It has only text and a time that was parsed.
	}
	c := http.NewResponseController(l.w)
	_ = c.SetWriteDeadline(time.Now().Add(streamWriteTimeout)) // Without it, the server's own limit ends the stream.
	_, err := l.w.Write(append(data, '\n'))
	if err == nil {
		err = c.Flush()
	}
	l.failed = l.failed || err != nil
	return err
}

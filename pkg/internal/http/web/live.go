package web

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

const (
	// liveParameter turns a page's address into that of its updates. Its value is the digest of what the browser shows.
	liveParameter = "live"

	maxStreams = 2000
	// heartbeat keeps proxies from closing a quiet stream, and lets the browser notice a dead one.
	heartbeat    = 20 * time.Second
	writeTimeout = 30 * time.Second
	// After an update, a stream rests for restFactor times as long as that took, within these bounds.
	minRest, maxRest = 250 * time.Millisecond, 3 * time.Second
	restFactor       = 10
)

// update replaces the live part of a page.
type update struct {
	Title  string `json:"title"`
	HTML   string `json:"html"`
	Digest string `json:"digest"`
}

// stream sends a page's live part whenever that differs. Each time it is made as for a
// new request, sign-in included, so a stream can show nothing that a reload would not.
func (s *site) stream(w http.ResponseWriter, r *http.Request, show view) {
	if !s.streams.TryAcquire(1) {
		http.Error(w, "too many pages are open", http.StatusServiceUnavailable)
		return
	}
	defer s.streams.Release(1)
	// It must not count as a slow request for the page.
	r.Pattern += " (live)"
	ctx, cancel := wake.Bind(r.Context(), s.Stopping)
	defer cancel()

	var filter atomic.Pointer[func(service.Change) bool]
	wakeUp := wake.NewSignal()
	defer s.Service.Subscribe(func(c service.Change) {
		if f := filter.Load(); f == nil || c.ConcernsAccess() || (*f)(c) {
			wakeUp.Send()
		}
	})()

	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	for shown := r.URL.Query().Get(liveParameter); ; {
		began := time.Now()
		v, p := s.build(r.WithContext(ctx), show)
		f, err := newFrame(v, p)
		var sent bool
		switch {
		case err != nil, ctx.Err() != nil, p.Status >= http.StatusInternalServerError:
			// The fault is transient, and the browser asks again.
			return
		case f.follows == nil:
			send(w, "end", nil)
			return
		case f.Digest == shown:
			sent = send(w, "beat", nil)
		default:
			sent = send(w, "page", &update{f.Title, string(f.Live), f.Digest})
			shown = f.Digest
		}
		filter.Store(new(func(c service.Change) bool {
			return (c.Tenant == "" || v.caller.HasPart(v1alpha1.RoleViewer, c.Tenant)) && f.follows(c)
		}))
		due := v.until
		if next := time.Now().Add(f.again); f.again > 0 && next.Before(due) {
			due = next
		}
		if !sent || !wake.Pause(ctx, min(max(minRest, restFactor*time.Since(began)), maxRest)) || !idle(ctx, w, wakeUp, due) {
			return
		}
	}
}

// oneAtATime has the updates of a page that reads many environments wait for each other, so that open pages cannot take every core.
func (s *site) oneAtATime(show view) view {
	return func(ctx context.Context, v *visit) (page, error) {
		if v.request.URL.Query().Has(liveParameter) {
			if err := s.largePage.Acquire(ctx, 1); err != nil {
				return page{}, err
			}
			defer s.largePage.Release(1)
		}
		return show(ctx, v)
	}
}

// idle waits for a change, or until due, and reads nothing meanwhile. It is false if the stream has ended.
func idle(ctx context.Context, w http.ResponseWriter, wakeUp wake.Signal, due time.Time) bool {
	timeout, beats := time.After(time.Until(due)), time.Tick(heartbeat)
	for {
		select {
		case <-ctx.Done():
			return false
		case <-wakeUp:
			return true
		case <-timeout:
			return true
		case <-beats:
			if !send(w, "beat", nil) {
				return false
			}
		}
	}
}

func send(w http.ResponseWriter, event string, u *update) bool {
	data, _ := json.Marshal(u) // It has only text.
	c := http.NewResponseController(w)
	_ = c.SetWriteDeadline(time.Now().Add(writeTimeout)) // Without it, the server's own limit ends the stream.
	_, err := fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event, data)
	return err == nil && c.Flush() == nil
}

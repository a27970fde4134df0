package harness

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"
)

// Receiver stands in for a target of notifications.
type Receiver struct {
	URL string
	// Down makes it answer 503.
	Down atomic.Bool

	tb             testing.TB
	taken, refused chan Post
}

// Post is a request that a Receiver got.
type Post struct {
	Header http.Header
	Body   []byte
}

// NewReceiver listens on loopback until the test ends.
func NewReceiver(tb testing.TB) *Receiver {
	r := &Receiver{tb: tb, taken: make(chan Post, 100), refused: make(chan Post, 100)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body) // A body that is cut short fails the test that reads it.
		status, posts := http.StatusAccepted, r.taken
		if r.Down.Load() {
			status = http.StatusServiceUnavailable
			posts = r.refused
		}
		w.WriteHeader(status)
		posts <- Post{request.Header, body}
	}))
	tb.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

// Taken waits for the next post that was accepted.
func (r *Receiver) Taken() Post {
	r.tb.Helper()
	return r.next(r.taken)
}

// Refused waits for the next post that came while it was down.
func (r *Receiver) Refused() Post {
	r.tb.Helper()
	return r.next(r.refused)
}

func (r *Receiver) next(posts <-chan Post) (post Post) {
	r.tb.Helper()
	select {
	case post = <-posts:
	case <-time.After(patience):
		r.tb.Fatal("no notification came")
	}
	return post
}

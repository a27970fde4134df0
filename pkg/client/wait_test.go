package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
)

// step answers one request. These tests run on a simulated clock, with no network.
type step func(*http.Request) (*http.Response, error)

func (s step) RoundTrip(r *http.Request) (*http.Response, error) { return s(r) }

// scripted returns a client whose server takes the steps in order, and repeats the last.
func scripted(t *testing.T, steps ...step) (*client.Client, *[]string) {
	var queries []string
	transport := step(func(r *http.Request) (*http.Response, error) {
		queries = append(queries, r.URL.RawQuery)
		return steps[min(len(queries), len(steps))-1](r)
	})
	c, err := client.New("http://stackbridge.test", "token", client.WithHTTPClient(&http.Client{Transport: transport}))
	if err != nil {
		t.Fatal(err)
	}
	return c, &queries
}

// at answers like a server whose clock is an hour ahead, with a deadline two minutes from now unless it is at the gate.
func at(phase v1alpha1.Phase, cursor string) step {
	deadline := time.Now().Add(time.Hour + 2*time.Minute)
	if phase.AtGate() {
		deadline = time.Time{}
	}
	return func(r *http.Request) (*http.Response, error) {
		if query := r.URL.Query(); query.Get("after") == cursor {
			seconds, _ := strconv.Atoi(query.Get("wait"))
			<-time.After(time.Duration(seconds) * time.Second)
		}
		recorder := httptest.NewRecorder()
		err := json.NewEncoder(recorder).Encode(v1alpha1.EnvironmentStatus{
			RequestedRevision: 4, Phase: phase, Cursor: cursor, Deadline: deadline, ObservedAt: time.Now().Add(time.Hour),
		})
		return recorder.Result(), err
	}
}

func code(status int) step {
	return func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: status, Body: http.NoBody}, nil
	}
}

func down(*http.Request) (*http.Response, error) { return nil, errors.New("connection refused") }

func hung(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

var preprod = v1alpha1.RevisionRef{Environment: "preprod"}

func TestWaitStaysWithItsRevisionThroughARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		progressing := at(v1alpha1.PhaseProgressing, "a")
		c, queries := scripted(t, progressing, down, code(503), hung, progressing, at(v1alpha1.PhaseFailed, "b"))
		var heard []string
		status, err := c.Wait(t.Context(), preprod, func(p client.Progress) {
			heard = append(heard, p.Status.Cursor+" "+strconv.FormatBool(p.Err != nil))
		})
		if err != nil || status.Phase != v1alpha1.PhaseFailed {
			t.Fatalf("got %s, %v", status.Phase, err)
		}
		if want := []string{"a false", "a true", "a false", "b false"}; !slices.Equal(heard, want) {
			t.Errorf("heard %q, want %q", heard, want)
		}
		const long, short = "after=a&revision=4&wait=30", "revision=4"
		if want := []string{"", long, short, short, short, long}; !slices.Equal(*queries, want) {
			t.Errorf("asked %q, want %q", *queries, want)
		}
	})
}

func TestWaitGivesUp(t *testing.T) {
	for name, test := range map[string]struct {
		steps func() []step
		want  error
		after time.Duration
	}{
		"at once on a server never reached": {
			func() []step { return []step{down} }, client.ErrUnreachable, 0,
		},
		"after the grace on a server that never gave a deadline": {
			func() []step { return []step{code(503), down} }, client.ErrUnreachable, 30 * time.Second,
		},
		"after deadline and grace on a server that stays away": {
			func() []step { return []step{at(v1alpha1.PhaseProgressing, "a"), down} }, client.ErrUnreachable, 150 * time.Second,
		},
		"after ten minutes on a server that goes away at the gate": {
			func() []step { return []step{at(v1alpha1.PhaseAwaitingApproval, "a"), down} }, client.ErrUnreachable, 10 * time.Minute,
		},
		"after deadline and grace on a server with no verdict": {
			func() []step { return []step{at(v1alpha1.PhaseProgressing, "a")} }, client.ErrOverdue, 150 * time.Second,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, _ := scripted(t, test.steps()...)
				start := time.Now()
				_, err := c.Wait(t.Context(), preprod, nil)
				if !errors.Is(err, test.want) || time.Since(start) != test.after {
					t.Errorf("got %v after %s, want %v after %s", err, time.Since(start), test.want, test.after)
				}
			})
		})
	}
}

func TestWaitEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := scripted(t, at(v1alpha1.PhaseProgressing, "a"), hung)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := c.Wait(ctx, preprod, nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestWaitDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := scripted(t, at(v1alpha1.PhaseDeleting, "a"), down, code(404))
		if _, err := c.WaitDeleted(t.Context(), "", "preprod", nil); err != nil {
			t.Errorf("a deleted environment gave %v", err)
		}
		c, _ = scripted(t, at(v1alpha1.PhaseDeleting, "a"))
		if _, err := c.WaitDeleted(t.Context(), "", "preprod", nil); !errors.Is(err, client.ErrOverdue) {
			t.Errorf("a stuck deletion gave %v", err)
		}
	})
}

func TestWritesAreSentOnce(t *testing.T) {
	c, queries := scripted(t, code(503), down)
	_, unavailable := c.Retry(t.Context(), "", "preprod", client.RetryOptions{})
	_, unreachable := c.Apply(t.Context(), nil, client.ApplyOptions{})
	if client.StatusCode(unavailable) != 503 || !errors.Is(unreachable, client.ErrUnreachable) || len(*queries) != 2 {
		t.Errorf("got %v and %v in %d requests", unavailable, unreachable, len(*queries))
	}
}

func TestWaitOutlastsDaysAtTheGateAndThenHasItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const day = 24 * time.Hour
		start := time.Now()
		var passed step
		c, queries := scripted(t, func(r *http.Request) (*http.Response, error) {
			switch since := time.Since(start); {
			case since < day:
				return at(v1alpha1.PhaseAwaitingApproval, "a")(r)
			case since < day+9*time.Minute:
				return down(r)
			case since < 2*day:
				return at(v1alpha1.PhaseAwaitingWindow, "b")(r)
			case passed == nil:
				passed = at(v1alpha1.PhaseProgressing, "c")
			}
			return passed(r)
		})
		var heard []string
		_, err := c.Wait(t.Context(), preprod, func(p client.Progress) {
			heard = append(heard, p.Status.Cursor+" "+strconv.FormatBool(p.Err != nil))
		})
		if took := time.Since(start) - 2*day; !errors.Is(err, client.ErrOverdue) || took < 150*time.Second || took > 4*time.Minute {
			t.Errorf("got %v, %s after the gate opened", err, took)
		}
		if want := []string{"a false", "a true", "b false", "c false"}; !slices.Equal(heard, want) {
			t.Errorf("heard %q, want %q", heard, want)
		}
		if want := "after=a&revision=4&wait=30"; (*queries)[1] != want {
			t.Errorf("asked %q, want %q", (*queries)[1], want)
		}
	})
}

package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

const (
	// grace is how long after a deadline the server may still give its verdict.
	grace = 30 * time.Second
	// longPoll stays below the idle timeout of common proxies.
	longPoll = 30 * time.Second
	// pollSlack is how late a long poll may be before its connection counts as dead.
	pollSlack  = 15 * time.Second
	retryPause = 500 * time.Millisecond
	// longestAbsence is how long a wait that has no deadline goes on without a server.
	longestAbsence = 10 * time.Minute
)

var errReplaced = errors.New("another environment has the name now")

// Progress is what a waiting client knows.
type Progress struct {
	// Status is the latest one. It is zero until the server has answered.
	Status v1alpha1.EnvironmentStatus
	// Err is set while the server gives no status, and the client keeps trying.
	Err error
}

// Wait blocks while a revision is at the gate or Progressing, and returns the last
// status seen. Whatever its Phase, a verdict is no error. Revision 0 is the newest
// at the time of the call. A revision that supersedes the awaited one is followed
// if it still has that one's change. progress, which may be nil, is called at every change.
// A later environment of the same name is never taken for the awaited one.
//
// A promotion has succeeded only if the status is Ready and has no Lacks.
//
// Once this client has reached the server, Wait rides out its absence until 30
// seconds after the last known deadline. A server that answers until then, but
// has no verdict, gives [ErrOverdue]. At the gate there is no deadline: only ctx
// ends the wait there, or a server that stays away for ten minutes.
func (c *Client) Wait(ctx context.Context, ref v1alpha1.RevisionRef, progress func(Progress)) (v1alpha1.EnvironmentStatus, error) {
	w := watch{client: c, ref: ref, progress: progress}
	err := w.while(ctx, lacksVerdict, grace)
	if errors.Is(err, errReplaced) || (w.seen || ref.UID != "") && IsAbsent(err) {
		err = fmt.Errorf("environment %s was deleted before it had a verdict", ref.Environment)
	}
	return w.last, err
}

func lacksVerdict(p v1alpha1.Phase) bool { return p == v1alpha1.PhaseProgressing || p.AtGate() }

// WaitDeleted blocks while an environment is Deleting, and returns the last status
// seen. It gives [ErrOverdue] at the deletion's deadline, and is otherwise like [Client.Wait].
func (c *Client) WaitDeleted(ctx context.Context, tenant, name string, progress func(Progress)) (v1alpha1.EnvironmentStatus, error) {
	w := watch{client: c, ref: v1alpha1.RevisionRef{Tenant: tenant, Environment: name}, progress: progress}
	err := w.while(ctx, func(p v1alpha1.Phase) bool { return p == v1alpha1.PhaseDeleting }, 0)
	if errors.Is(err, errReplaced) || IsAbsent(err) {
		err = nil
	}
	return w.last, err
}

// watch follows the status of one environment.
type watch struct {
	client   *Client
	ref      v1alpha1.RevisionRef
	progress func(Progress)

	// seen is set once the server has given a status, and away while it gives none.
	seen, away bool
	last       v1alpha1.EnvironmentStatus
	// deadline is last's, on our clock, which need not agree with the server's.
	deadline time.Time
}

// while polls until the environment leaves the awaited phases, or is still in one when overtime has passed since its deadline.
func (w *watch) while(ctx context.Context, awaited func(v1alpha1.Phase) bool, overtime time.Duration) error {
	w.deadline = time.Now()
	for {
		began := time.Now()
		status, err := w.poll(ctx, w.deadline.Add(overtime))
		changed := err == nil && (!w.seen || status.Cursor != w.last.Cursor)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && (!w.transient(err) || time.Since(w.deadline) >= grace):
			return err
		case err == nil:
			w.seen = true
			w.last = status
			w.ref.UID = status.UID
			w.deadline = time.Now().Add(timeLeft(status))
		}
		if w.progress != nil && (changed || w.away != (err != nil)) {
			w.progress(Progress{Status: w.last, Err: err})
		}
		w.away = err != nil

		switch {
		case !w.away && !awaited(status.Phase):
			return nil
		case !w.away && timeLeft(status) <= -overtime:
			return ErrOverdue
		case w.ref.Revision == 0 && lacksVerdict(status.Phase):
			w.ref.Revision = status.RequestedRevision
		}
		if !changed {
			throttle(ctx, began)
		}
	}
}

// timeLeft is that to the deadline. Without one, each answer renews the client's patience.
func timeLeft(s v1alpha1.EnvironmentStatus) time.Duration {
	if s.Deadline.IsZero() {
		return longestAbsence - grace
	}
	return s.Deadline.Sub(s.ObservedAt)
}

// poll asks for the next change before limit. The first poll, and one after a failure, ask for the present status.
func (w *watch) poll(ctx context.Context, limit time.Time) (v1alpha1.EnvironmentStatus, error) {
	query := queryOf(map[string]any{"revision": w.ref.Revision})
	var wait time.Duration
	if w.seen && !w.away {
		wait = max(time.Second, min(longPoll, time.Until(limit)).Round(time.Second))
		query.Set("after", w.last.Cursor)
		query.Set("wait", strconv.Itoa(int(wait.Seconds())))
	}
	ctx, cancel := context.WithTimeout(ctx, wait+pollSlack)
	defer cancel()
	status, err := w.client.status(ctx, w.ref.Tenant, w.ref.Environment, query)
	if w.ref.UID != "" && status.UID != "" && status.UID != w.ref.UID {
		return status, errReplaced
	}
	return status, err
}

// throttle follows a poll that brought no news. It keeps a server that fails, or answers at once, from being flooded.
func throttle(ctx context.Context, began time.Time) {
	select {
	case <-ctx.Done():
	case <-time.After(retryPause - time.Since(began)):
	}
}

// transient counts an internal error only if the same question has had an answer.
func (w *watch) transient(err error) bool {
	return w.client.transient(err) && (w.seen || StatusCode(err) != http.StatusInternalServerError)
}

// transient reports whether err may go away by itself.
func (c *Client) transient(err error) bool {
	switch StatusCode(err) {
	case http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
		http.StatusTooManyRequests:
		return true
	}
	return errors.Is(err, ErrUnreachable) && c.reached.Load()
}

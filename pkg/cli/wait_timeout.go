package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// limitsWait marks the --timeout of limitFlag, as against those that mean something else.
const limitsWait = "limitsWait"

func limitFlag(cmd *cobra.Command, limit *time.Duration) {
	cmd.Flags().Var(parsed(limit, "duration", "", model.ParseDuration), "timeout",
		"stop waiting after so long, and exit with 4; a bare number is minutes (default: never)")
	_ = cmd.Flags().SetAnnotation("timeout", limitsWait, nil) // The flag exists.
}

// checkTimeout refuses a limit where there is no wait, which would pass for a deadline of the revision.
func checkTimeout(cmd *cobra.Command) error {
	timeout, wait := cmd.Flags().Lookup("timeout"), cmd.Flags().Lookup("wait")
	if timeout == nil || wait == nil {
		return nil
	}
	if _, limits := timeout.Annotations[limitsWait]; limits && timeout.Changed && !wait.Changed {
		return errors.New("--timeout only limits how long --wait waits; add --wait, or set the revision's deadline with spec.timeout")
	}
	return nil
}

var errLimit = errors.New("the --timeout is up")

// waitTimer ends one wait at its limit. It starts at the first news, so that a verdict which is there already is never missed.
type waitTimer struct {
	// end is zero if there is no limit.
	end     time.Time
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	expired func() bool
}

// limited gives a context that the timer ends.
func (w waiting) limited(ctx context.Context) (context.Context, *waitTimer) {
	ctx, cancel := context.WithCancelCause(ctx)
	t := &waitTimer{cancel: cancel, expired: func() bool { return errors.Is(context.Cause(ctx), errLimit) }}
	if w.limit != 0 {
		t.end = cmp.Or(w.began, time.Now()).Add(w.limit)
	}
	return ctx, t
}

func (t *waitTimer) start() {
	if t.timer == nil && !t.end.IsZero() {
		t.timer = time.AfterFunc(time.Until(t.end), func() { t.cancel(errLimit) })
	}
}

func (t *waitTimer) stop() {
	if t.timer != nil {
		t.timer.Stop()
	}
	t.cancel(nil)
}

// stillWaits ends a wait whose --timeout is up. s is the last status, if there has been any.
func stillWaits(title string, s v1alpha1.EnvironmentStatus, limit time.Duration) error {
	state := fmt.Sprintf("revision %d is still %s", s.RequestedRevision, s.Phase)
	next := "\nNothing was called off. Go on waiting with: " + phrase.Command(s.Tenant, "wait", s.Name, "--revision", s.RequestedRevision)
	switch s.Phase {
	case "":
		state = "the server has given no status"
		next = "\nNothing was called off."
	case v1alpha1.PhaseDeleting:
		state = "it is still being deleted"
		next = "\nThe deletion goes on."
	}
	s.Components = ownComponents(s)
	return exitError{errors.New(report(fmt.Sprintf("%s: after %s, %s", title, span(limit), state), s) + next), exitNoVerdict}
}

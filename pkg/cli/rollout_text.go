package cli

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// sayExceptions names the targets for which the waves do not hold in full.
func (c *console) sayExceptions(ro v1alpha1.Rollout) {
	var followers []string
	for _, t := range ro.Targets {
		if t.Follows {
			followers = append(followers, t.Environment)
		}
	}
	if len(followers) > 0 {
		say(c.err, "These follow the newest version of %s anyway, until their turn holds them to version %d: %s",
			ro.Stack, ro.Cargo.StackVersion, strings.Join(followers, ", "))
	}
	for _, t := range ro.Targets {
		c.sayLeft(t.Environment, t.Left)
	}
}

func describeRollout(ro v1alpha1.Rollout) string {
	rows := [][]string{strings.Fields("WAVE ENVIRONMENT CLUSTER PHASE REVISION MESSAGE")}
	for _, t := range ro.Targets {
		revision := "-"
		if t.Revision != 0 {
			revision = strconv.Itoa(t.Revision)
		}
		rows = append(rows, []string{strconv.Itoa(t.Wave), t.Environment, t.Cluster, string(t.Phase), revision, brief(t.Message)})
	}
	return fmt.Sprintf("Stack %s, %s: %s in %s, %d at once, soak %s, failure budget %d\n\n%s",
		ro.Stack, describeCarried(ro), phrase.Count(len(ro.Targets), "target"), phrase.Count(len(ro.Waves), "wave"), ro.Concurrency,
		span(time.Duration(ro.SoakSeconds)*time.Second), ro.MaxFailures, table(rows...)) +
		section(ro.Approvals, "APPROVED-BY AT REASON", approvalRow)
}

func describeCarried(ro v1alpha1.Rollout) string {
	if ro.Undoes != 0 {
		return fmt.Sprintf("the undo of rollout %d", ro.Undoes)
	}
	return describeCargo(ro.Cargo)
}

func rolloutHeadline(ro v1alpha1.Rollout) string {
	parts := []string{
		fmt.Sprintf("rollout %d is %s in wave %d of %d", ro.Number, ro.Phase, ro.Wave, len(ro.Waves)),
		fmt.Sprintf("with %d of %d done", len(ro.In(v1alpha1.TargetDone)), len(ro.Targets)),
	}
	for _, phase := range []v1alpha1.TargetPhase{v1alpha1.TargetWaiting, v1alpha1.TargetFailed, v1alpha1.TargetSkipped} {
		if n := len(ro.In(phase)); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, strings.ToLower(string(phase))))
		}
	}
	return phrase.Clause(strings.Join(parts, ", "), ro.Message)
}

func rolloutRow(ro v1alpha1.Rollout) []string {
	return []string{
		ro.Ref(), orDash(ro.Name), ro.Stack, string(ro.Phase), fmt.Sprintf("%d/%d", ro.Wave, len(ro.Waves)),
		fmt.Sprintf("%d/%d", len(ro.In(v1alpha1.TargetDone)), len(ro.Targets)), stamp(ro.StartedAt), ro.StartedBy, describeCarried(ro),
	}
}

// rolloutProgress prints a line for each change since last. Bad news is left to the verdict.
func rolloutProgress(w io.Writer, last v1alpha1.Rollout) func(v1alpha1.Rollout) {
	return func(ro v1alpha1.Rollout) {
		for i, t := range ro.Targets {
			if was := last.Targets[i]; t.Phase != was.Phase || t.Message != was.Message {
				say(w, "  %s", phrase.Clause(t.Environment+" "+string(t.Phase), brief(t.Message)))
			}
		}
		if (ro.Phase != last.Phase || ro.Wave != last.Wave) &&
			(ro.Succeeded() || ro.Phase == v1alpha1.RolloutRunning || ro.Phase == v1alpha1.RolloutPaused) {
			say(w, "%s", rolloutHeadline(ro))
		}
		last = ro
	}
}

// rolloutGoesOn ends a wait whose --timeout is up.
func rolloutGoesOn(ro v1alpha1.Rollout, limit time.Duration) error {
	lines := []string{fmt.Sprintf("no verdict after %s, and the rollout goes on: %s", span(limit), rolloutHeadline(ro))}
	for _, t := range ro.Targets {
		if t.Phase == v1alpha1.TargetWaiting {
			lines = append(lines, "  "+phrase.Clause(t.Environment+" still waits", t.Message))
		}
	}
	lines = append(lines, "Go on waiting with: "+phrase.Command(ro.Tenant, "rollout status", ro.Ref(), "--wait"))
	return exitError{errors.New(strings.Join(lines, "\n")), exitNoVerdict}
}

// rolloutVerdict gives an error unless every target has the change.
func rolloutVerdict(ro v1alpha1.Rollout) error {
	if ro.Succeeded() {
		return nil
	}
	lines := []string{rolloutHeadline(ro)}
	for _, t := range ro.Targets {
		switch t.Phase {
		case v1alpha1.TargetFailed:
			lines = append(lines, "  "+phrase.Clause(t.Environment, hang(t.Message, "    ")))
		case v1alpha1.TargetSkipped:
			lines = append(lines, "  "+phrase.Clause(t.Environment+" was skipped", t.Message))
		}
	}
	if ro.Phase == v1alpha1.RolloutDone && ro.Undoes == 0 {
		lines = append(lines, "Once they are repaired or resumed, start the same rollout again")
	}
	if ro.Phase == v1alpha1.RolloutHalted {
		lines = append(lines, "After a repair, go on with: "+phrase.Command(ro.Tenant, "rollout resume", ro.Ref()))
	}
	if ro.Undoes == 0 {
		lines = append(lines, "Take it back with: "+phrase.Command(ro.Tenant, "rollout undo", ro.Ref()))
	}
	return errors.New(strings.Join(lines, "\n"))
}

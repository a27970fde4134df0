// Package waves decides how a rollout moves through its targets. It is pure.
//
// A wave ends when enough targets have the change and are healthy, so one that
// fails or is skipped gives its place to the next, and no wave ends untested.
package waves

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// Sizes reads cumulative counts and percentages, such as "1,10%,100%", for so many targets.
// A percentage is rounded up, a wave that adds nothing is dropped, and a last one takes the rest.
func Sizes(text string, targets int) ([]int, error) {
	var sizes []int
	// A count and a percentage have no order that holds for every number of targets.
	last := map[bool]int{}
	for word := range strings.SplitSeq(text, ",") {
		digits, percent := strings.CutSuffix(strings.TrimSpace(word), "%")
		n, err := strconv.Atoi(digits)
		switch {
		case err != nil || n < 1 || percent && n > 100:
			return nil, fmt.Errorf("the wave %.20q is neither a count nor a percentage from 1 to 100; write waves as in 1,10%%,100%%", word)
		case n <= last[percent] || last[true] == 100:
			return nil, fmt.Errorf("the wave %.20q is no larger than an earlier one; "+
				"each counts all targets so far, as in 1,10%%,100%%", word)
		}
		last[percent] = n
		if percent {
			n = (n*targets + 99) / 100
		}
		if n < targets && (sizes == nil || n > slices.Max(sizes)) {
			sizes = append(sizes, n)
		}
	}
	return append(sizes, targets), nil
}

// Observation is what is known of a target's environment. The zero Observation is one that has been deleted.
type Observation struct {
	Exists, Suspended bool
	// Reachable is when its cluster was reachable. It is needed only where there is a soak.
	Reachable Interval

	// The rest is needed only for a target that [Watched] picks.

	// Lost, if the environment no longer has the change or has failed with it, says how.
	Lost string
	// Busy is set while a revision is under way, even a rollback.
	Busy bool
	// Awaits says what the revision waits for at the gate, if anything.
	Awaits string
	// Health is that of the newest revision.
	Health v1alpha1.Health
	// Detail explains a health other than Healthy.
	Detail string
}

// Interval is the last interval in which a cluster was seen without a break. A health says
// nothing of the time outside it, since noticing that a cluster has gone takes a while.
type Interval struct{ Since, Until time.Time }

// Watched reports whether a decision depends on how t's environment is doing.
func Watched(t v1alpha1.RolloutTarget) bool { return inFlight(t) || t.Phase == v1alpha1.TargetFailed }

func inFlight(t v1alpha1.RolloutTarget) bool {
	return t.Phase == v1alpha1.TargetWaiting || t.Phase == v1alpha1.TargetReleasing || t.Phase == v1alpha1.TargetSoaking
}

// updateTarget brings a target in flight up to date. Its soak counts only health that was seen without a break.
func updateTarget(t *v1alpha1.RolloutTarget, seen Observation, now time.Time) {
	since := t.HealthySince
	t.HealthySince = time.Time{}
	t.Message = ""
	switch {
	case !seen.Exists:
		t.Phase = v1alpha1.TargetSkipped
		t.Message = "deleted"
	case seen.Lost != "":
		t.Phase = v1alpha1.TargetFailed
		t.Message = seen.Lost
	case seen.Awaits != "":
		t.Phase = v1alpha1.TargetWaiting
		t.Message = seen.Awaits
	case seen.Busy:
		t.Phase = v1alpha1.TargetReleasing
	case seen.Health == v1alpha1.HealthDegraded:
		t.Phase = v1alpha1.TargetFailed
		t.Message = phrase.Clause("Degraded", seen.Detail)
	case seen.Health != v1alpha1.HealthHealthy:
		t.Phase = v1alpha1.TargetSoaking
		t.Message = phrase.Clause("its health is unknown", seen.Detail)
	default:
		t.Phase = v1alpha1.TargetSoaking
		if since.IsZero() {
			since = now
		}
		t.HealthySince = later(since, seen.Reachable.Since)
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

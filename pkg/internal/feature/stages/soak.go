package stages

import (
	"fmt"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Source is what is known of the environment that is promoted from.
type Source struct {
	Name string
	// Revisions are those after [State.Done], newest first. Active is the one that runs, and Health its own.
	Revisions []v1alpha1.Revision
	Active    v1alpha1.Revision
	Health    v1alpha1.Health
	// SeenSince and SeenUntil bound the last time in which its cluster was seen without a break.
	SeenSince, SeenUntil time.Time
}

// starting reports whether a change is on its way out. Its Pods are of unknown health for that long, which is no fault.
func (s Source) starting() bool {
	return s.Active.Phase == v1alpha1.PhaseProgressing && s.Active.Cause != v1alpha1.CauseRollback && s.Health != v1alpha1.HealthDegraded
}

func (s Source) healthy() bool {
	return !s.Active.ReadyAt.IsZero() && s.Health == v1alpha1.HealthHealthy
}

// HealthySince gives the start of the time in which the source has been seen without a fault. before is the last answer.
func (s Source) HealthySince(before, now time.Time) time.Time {
	switch {
	case before.IsZero() && s.healthy():
		return latest(now, s.SeenSince)
	case !before.IsZero() && (s.healthy() || s.starting()):
		return latest(before, s.SeenSince)
	}
	return time.Time{}
}

// trouble says why nothing soaks.
func (s Source) trouble() string {
	if s.Active.ReadyAt.IsZero() {
		return fmt.Sprintf("revision %d of %s is %s", s.Active.Number, s.Name, s.Active.Phase)
	}
	return fmt.Sprintf("the health of %s is %s", s.Name, s.Health)
}

// candidate is a revision that was Ready, with the start of its soak.
type candidate struct {
	number int
	since  time.Time
}

// candidates are newest first. A later failure or rollback starts a soak anew, even if no one looked while it lasted.
func (s Source) candidates(healthySince time.Time) (all []candidate) {
	since := healthySince
	for _, r := range s.Revisions {
		if !r.ReadyAt.IsZero() && r.UndoneBy == 0 && r.Restores == 0 {
			all = append(all, candidate{r.Number, latest(since, r.ReadyAt)})
		}
		if r.Cause == v1alpha1.CauseRollback || r.Phase == v1alpha1.PhaseFailed || r.Phase == v1alpha1.PhaseTimedOut {
			since = latest(since, r.RequestedAt, r.FinishedAt, r.ReadyAt)
		}
	}
	return all
}

// proven is the last time at which the source is known to have been Healthy.
func (s Source) proven(now time.Time) (at time.Time) {
	if s.healthy() {
		return now
	}
	for _, r := range s.Revisions {
		at = latest(at, r.ReadyAt)
	}
	return at
}

// Choice is what comes next from a source.
type Choice struct {
	// Due is the revision that may go now, if any. Otherwise Status says why none may.
	Due    int
	Status v1alpha1.PromotionStatus
	// WakeAt is zero if only news can change the choice.
	WakeAt time.Time
}

// recheckAfter is the wait for proof that a cluster was still seen at the end of a soak. No notification brings that.
const recheckAfter = 500 * time.Millisecond

// Choose picks the newest revision that has soaked, though later ones may have replaced it.
// unfit says why a revision must not go, and is empty if it may.
func (s Source) Choose(healthySince time.Time, soak time.Duration, unfit func(number int) string, now time.Time) Choice {
	all := s.candidates(healthySince)
	soaked := func(c candidate) bool {
		end := c.since.Add(soak)
		return !healthySince.IsZero() && !end.After(s.proven(now)) && (soak == 0 || !end.After(s.SeenUntil))
	}
	for _, c := range all {
		if soaked(c) && unfit(c.number) == "" {
			return Choice{Due: c.number}
		}
	}
	var next candidate
	for _, c := range slices.Backward(all) {
		// Of those whose soaks end together, the newest will go.
		if !soaked(c) && (next.number == 0 || !c.since.After(next.since)) && unfit(c.number) == "" {
			next = c
		}
	}
	status := v1alpha1.PromotionStatus{Phase: v1alpha1.PromotionWaiting, Revision: next.number}
	switch end := next.since.Add(soak); {
	case len(all) == 0:
		status.Phase = v1alpha1.PromotionUpToDate
	case next.number == 0:
		status = v1alpha1.PromotionStatus{Phase: v1alpha1.PromotionBlocked, Revision: all[0].number, Message: unfit(all[0].number)}
	case healthySince.IsZero():
		status.Message = s.trouble() + "; the soak starts once it is Ready and Healthy"
	case !s.healthy() && !end.After(now):
		status.Message = s.trouble() + "; this goes on once that is Ready"
	default:
		status.Phase = v1alpha1.PromotionSoaking
		status.Until = end.UTC()
		return Choice{Status: status, WakeAt: latest(end, now.Add(recheckAfter))}
	}
	return Choice{Status: status}
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

package waves

import (
	"fmt"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// Decision is a rollout's next state, and what has to be done to make that true.
type Decision struct {
	Rollout v1alpha1.Rollout
	// Release has the positions of the targets that have just turned Releasing.
	Release []int
	// WakeAt is when a soak ends. It is zero if only a new observation can change the decision.
	WakeAt time.Time
}

// Decide moves r on as far as it can go now. It changes none of its arguments.
func Decide(r v1alpha1.Rollout, seen map[string]Observation, now time.Time) Decision {
	r.Targets = slices.Clone(r.Targets)
	d := Decision{Rollout: r}
	for i, t := range r.Targets {
		if inFlight(t) {
			updateTarget(&r.Targets[i], seen[t.Environment], now)
		}
	}
	switch failed := len(r.In(v1alpha1.TargetFailed)); {
	case r.Phase == v1alpha1.RolloutAborted:
		d.endSoaks("its soak was cut short")
	case r.Phase == v1alpha1.RolloutDone:
	case failed > r.MaxFailures:
		d.halt("%d failed, and the budget is %d", failed, r.MaxFailures)
	case r.Phase == v1alpha1.RolloutRunning:
		d.advance(seen, now)
	}
	Forecast(&d.Rollout)
	return d
}

// Moving reports whether [Decide] can change r. One that has been stopped still sees its last releases through.
func Moving(r v1alpha1.Rollout) bool {
	return r.Phase == v1alpha1.RolloutRunning || slices.ContainsFunc(r.Targets, inFlight)
}

// Resume lets r run again, and has each failed target checked again.
func Resume(r v1alpha1.Rollout) v1alpha1.Rollout {
	r.Phase = v1alpha1.RolloutRunning
	r.Message = ""
	r.Targets = slices.Clone(r.Targets)
	for i, t := range r.Targets {
		if t.Phase != v1alpha1.TargetFailed {
			continue
		}
		t.Phase = v1alpha1.TargetReleasing
		t.Message = ""
		if t.Revision == 0 {
			t.Phase = v1alpha1.TargetPending
		}
		r.Targets[i] = t
	}
	return r
}

// Forecast gives each pending target the wave that it has if none before it drops out.
func Forecast(r *v1alpha1.Rollout) {
	wave, place := r.Wave, reached(*r)
	for i, t := range r.Targets {
		if t.Phase == v1alpha1.TargetPending {
			for place++; wave < len(r.Waves) && place > r.Waves[wave-1]; {
				wave++
			}
			r.Targets[i].Wave = wave
		}
	}
}

// reached counts the targets that hold a place in a wave.
func reached(r v1alpha1.Rollout) int {
	return len(r.In(v1alpha1.TargetWaiting)) + len(r.In(v1alpha1.TargetReleasing)) +
		len(r.In(v1alpha1.TargetSoaking)) + len(r.In(v1alpha1.TargetDone))
}

func (d *Decision) advance(seen map[string]Observation, now time.Time) {
	r := &d.Rollout
	for d.fill(seen) && d.soaked(seen, now) {
		d.endSoaks("")
		if len(r.In(v1alpha1.TargetPending)) == 0 {
			d.finish(seen, now)
			return
		}
		r.Wave = min(r.Wave+1, len(r.Waves))
	}
}

// fill releases targets into the wave as far as the cap allows, and reports whether it has all that it will get.
func (d *Decision) fill(seen map[string]Observation) bool {
	r := &d.Rollout
	places, slots := r.Waves[r.Wave-1]-reached(*r), r.Concurrency
	for _, t := range r.Targets {
		// One that waits keeps its slot, or an approval would release more at once than the cap allows.
		if t.Phase == v1alpha1.TargetWaiting || t.Phase == v1alpha1.TargetReleasing ||
			t.Phase == v1alpha1.TargetFailed && seen[t.Environment].Busy {
			slots--
		}
	}
	for i := 0; i < len(r.Targets) && places > 0; i++ {
		t := &r.Targets[i]
		switch env := seen[t.Environment]; {
		case t.Phase != v1alpha1.TargetPending:
			continue
		case slots <= 0:
			return false
		case !env.Exists:
			t.Phase = v1alpha1.TargetSkipped
			t.Message = "deleted"
		case env.Suspended && r.Undoes == 0:
			t.Phase = v1alpha1.TargetSkipped
			t.Message = "suspended"
		default:
			t.Phase = v1alpha1.TargetReleasing
			d.Release = append(d.Release, i)
			places--
			slots--
		}
		t.Wave = r.Wave
	}
	return true
}

// recheckAfter is the wait for proof that a cluster was still reachable at the end of a soak. No notification brings that.
const recheckAfter = 500 * time.Millisecond

// soaked reports whether all of the wave has been seen healthy for long enough.
func (d *Decision) soaked(seen map[string]Observation, now time.Time) bool {
	soak := time.Duration(d.Rollout.SoakSeconds) * time.Second
	var wakeAt time.Time
	for _, t := range d.Rollout.Targets {
		switch end := t.HealthySince.Add(soak); {
		case !inFlight(t):
		case t.HealthySince.IsZero():
			return false
		case soak > 0 && end.After(seen[t.Environment].Reachable.Until):
			wakeAt = later(wakeAt, later(end, now.Add(recheckAfter)))
		}
	}
	d.WakeAt = wakeAt
	return wakeAt.IsZero()
}

// endSoaks ends the soak of every target.
func (d *Decision) endSoaks(message string) {
	for i := range d.Rollout.Targets {
		if t := &d.Rollout.Targets[i]; t.Phase == v1alpha1.TargetSoaking {
			t.Phase = v1alpha1.TargetDone
			t.Message = message
		}
	}
}

func (d *Decision) finish(seen map[string]Observation, now time.Time) {
	r := &d.Rollout
	switch failed := len(r.In(v1alpha1.TargetFailed)); {
	case r.Undoes != 0 && failed > 0:
		// An undo tries every target, but is not done while one has failed.
		d.halt("%d could not be restored", failed)
	case reached(*r) == 0:
		d.halt("every target has failed or was skipped")
	default:
		r.Phase = v1alpha1.RolloutDone
		r.FinishedAt = now
		d.listLacking(seen)
	}
}

// listLacking names the targets that end without the change, including those that have lost it since their wave.
func (d *Decision) listLacking(seen map[string]Observation) {
	r := &d.Rollout
	for i := range r.Targets {
		t := &r.Targets[i]
		if lost := seen[t.Environment].Lost; t.Phase == v1alpha1.TargetDone && lost != "" {
			t.Phase = v1alpha1.TargetFailed
			t.Message = lost
		}
		if t.Phase != v1alpha1.TargetDone {
			r.Lacking = append(r.Lacking, t.Environment)
		}
	}
	if len(r.Lacking) > 0 {
		r.Message = "the change is not out in " + phrase.List(r.Lacking)
	}
}

func (d *Decision) halt(format string, args ...any) {
	d.Rollout.Phase = v1alpha1.RolloutHalted
	d.Rollout.Message = fmt.Sprintf(format, args...)
}

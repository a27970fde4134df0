package reload

import (
	"maps"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// Input is all that a decision depends on.
type Input struct {
	State    State
	Secrets  []SecretVersion
	Observed engine.Observations
	// Plan gives the order.
	Plan engine.Plan
	// Namespace is nil unless a decision has asked for a look. It must be read after Secrets.
	Namespace *Namespace
	// WaitsFor, if set, is what every restart has to wait for.
	WaitsFor string
	// Wait is the time for further changes to follow the last.
	Wait time.Duration
	Now  time.Time
}

// Namespace is what runs for an environment.
type Namespace struct {
	Workloads []Workload
	Pods      []Pod
}

// Decision is the outcome of [Decide].
type Decision struct {
	// State is to be stored before any restart is made.
	State State
	// NeedsWorkloads asks the caller to read the namespace and decide again. If it cannot, this decision stands.
	NeedsWorkloads bool
	// Due are the restarts to make, and Made those that are newly seen to have been made.
	Due, Made []Restart
	// RequeueAt is when time alone may change the decision. It is zero for never.
	RequeueAt time.Time
}

// Decide takes a reload one step further. It does not change its input.
func Decide(in Input) Decision {
	d := Decision{State: in.State.notice(in.Secrets, in.Now)}
	if len(d.State.Changes) == 0 {
		return Decision{State: d.State.atRest(in.Observed)}
	}
	d.notePods(in.Namespace)
	if in.Namespace != nil {
		d.confirm(in.Namespace.Workloads)
	}

	unsettled, gathered := d.State.unsettled(in.Secrets), d.State.ChangedAt.Add(in.Wait)
	switch {
	case in.WaitsFor != "":
		d.State.Waiting = "waiting for " + in.WaitsFor
	case len(unsettled) > 0:
		d.State.Waiting = "waiting for the content of " + phrase.List(unsettled)
	case in.Wait > 0 && in.Now.Before(gathered):
		d.State.Waiting = "waiting for further changes"
		d.RequeueAt = gathered
	case in.Namespace == nil:
		d.NeedsWorkloads = true
	default:
		d.restart(in)
	}
	return d
}

// notePods notes the Pods before each change at once, whatever holds the restarts: a revision may be about to replace them.
func (d *Decision) notePods(ns *Namespace) {
	for name, change := range d.State.Changes {
		switch {
		case change.Before != nil:
		case ns == nil:
			d.NeedsWorkloads = true
		default:
			d.State.Changes[name] = Change{At: change.At, Before: podSetOf(ns.Pods)}
		}
	}
}

// confirm finds the restarts that have been made, and drops the others, which are decided anew.
func (d *Decision) confirm(workloads []Workload) {
	for _, w := range workloads {
		if r, ok := d.State.Restarts[w.ID]; ok && !r.Made && w.Stamp == r.Stamp() {
			r.Made = true
			d.State.Restarts[w.ID] = r
			d.Made = append(d.Made, r)
		}
	}
	maps.DeleteFunc(d.State.Restarts, func(_ string, r Restart) bool { return !r.Made })
}

// restart makes due what has its turn, and ends the round if nothing is left.
func (d *Decision) restart(in Input) {
	workloads := in.Namespace.Workloads
	stale, busy := map[string][]string{}, map[engine.ID]bool{}
	for _, w := range workloads {
		stale[w.ID] = d.State.stale(w)
		if len(stale[w.ID]) > 0 || d.State.Restarts[w.ID].Made && !w.RolledOut {
			busy[w.Release] = true
		}
	}
	if len(busy) == 0 {
		d.State = d.State.atRest(in.Observed)
		return
	}

	held := behind(in.Plan, busy)
	var awaited, queued []string
	for _, w := range workloads {
		switch secrets := stale[w.ID]; {
		case len(secrets) == 0:
			if d.State.Restarts[w.ID].Made && !w.RolledOut {
				awaited = append(awaited, w.ID+" to roll out")
			}
		case held[w.Release]:
			queued = append(queued, w.ID)
		case w.Suspended:
			awaited = append(awaited, string(w.Release)+" to be resumed")
		default:
			r := Restart{Workload: w.ID, Secrets: secrets, Covers: d.State.ChangedAt}
			d.State.Restarts[w.ID] = r
			d.Due = append(d.Due, r)
			// A restart that the cluster keeps refusing must not keep health unknown.
			if !in.State.Restarts[w.ID].Covers.Equal(r.Covers) {
				d.State.Restarting[w.Release] = in.Now.Add(grace)
			}
			awaited = append(awaited, w.ID+" to roll out")
		}
	}
	slices.Sort(awaited)
	d.State.Waiting = "waiting for " + phrase.List(slices.Compact(awaited))
	if len(queued) > 0 {
		d.State.Waiting += ", before restarting " + phrase.List(queued)
	}
}

// stale names the Secrets whose old content w may still run with.
func (s State) stale(w Workload) (secrets []string) {
	for _, name := range w.Secrets {
		change, ok := s.Changes[name]
		if ok && change.At.After(s.Restarts[w.ID].Covers) && slices.ContainsFunc(w.Pods, change.Before.has) {
			secrets = append(secrets, name)
		}
	}
	return secrets
}

// behind returns the nodes that need a busy one, directly or not.
func behind(plan engine.Plan, busy map[engine.ID]bool) map[engine.ID]bool {
	held := map[engine.ID]bool{}
	for _, n := range plan.Nodes {
		held[n.ID] = slices.ContainsFunc(n.After, func(id engine.ID) bool { return busy[id] || held[id] })
	}
	return held
}

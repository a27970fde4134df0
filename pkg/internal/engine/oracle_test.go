package engine_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// oracle judges decisions by the cluster's truth and by a record of its own.
type oracle struct {
	cluster *cluster
	// released has each node as it was last released, or last planned at that digest.
	released map[engine.ID]engine.Node
	doomed   map[engine.ID]bool
	// excused has the nodes that some revision did not wait for.
	excused map[engine.ID]bool

	// The rest is about the present revision.
	plan   map[engine.ID]engine.Node
	since  time.Time
	failed bool
	// current has the nodes that the last decision saw as they were.
	current map[engine.ID]bool
}

func (o *oracle) revise(plan engine.Plan, now time.Time) {
	o.plan = map[engine.ID]engine.Node{}
	o.since = now
	o.failed = false
	for _, n := range plan.Nodes {
		o.plan[n.ID] = n
		o.excused[n.ID] = o.excused[n.ID] || n.NoWait
	}
}

// check judges one decision, and records what it released and removed.
func (o *oracle) check(in engine.Input, d engine.Decision, teardown bool) error {
	errs := []error{o.follow(d.Inventory)}
	held := !teardown && !in.Revision.Continue && d.State.Phase != v1alpha1.PhaseProgressing && d.State.Phase != v1alpha1.PhaseReady
	for _, step := range d.Writes {
		switch {
		case teardown && step.Pending != engine.Remove && step.Stage != engine.StageAccess:
			errs = append(errs, fmt.Errorf("%s %s during the teardown", step.Pending, step.ID))
		case o.repeats(step, in.Inventory[step.ID]):
		case held:
			errs = append(errs, fmt.Errorf("%s %s, although the revision is held", step.Pending, step.ID))
		case step.Pending == engine.Remove:
			errs = append(errs, o.mayRemove(step, teardown))
			o.doomed[step.ID] = true
		case step.Pending == engine.Apply:
			errs = append(errs, o.mayRelease(step.Node))
			o.released[step.ID] = step.Node
		case step.Pending == engine.Retry:
			errs = append(errs, o.hasTurn(step.Node))
		}
	}
	if !teardown {
		errs = append(errs, o.checkVerdict(in, d.State))
	}
	return errors.Join(errs...)
}

// follow drops the nodes that the inventory is done with, and takes in what the plan changes without a write.
func (o *oracle) follow(inventory engine.Inventory) error {
	for id, n := range o.released {
		if e, ok := inventory[id]; !ok || o.doomed[id] && !e.Removing {
			if o.cluster.objects[id] != nil {
				return fmt.Errorf("%s was forgotten while it exists", id)
			}
			delete(o.released, id)
			delete(o.doomed, id)
		} else if planned, ok := o.plan[id]; ok && !o.doomed[id] {
			n.Retain = planned.Retain
			if n.Digest == planned.Digest {
				n = planned
			}
			o.released[id] = n
		}
	}
	return nil
}

// repeats reports whether a step is a repair, or was judged when it first became due.
func (o *oracle) repeats(step, before engine.Entry) bool {
	switch step.Pending {
	case engine.Remove:
		return o.doomed[step.ID]
	case engine.Apply:
		return step.Digest == o.released[step.ID].Digest
	}
	return step.Pending == before.Pending
}

// ready reports whether a node has succeeded as planned. What happened to it
// afterwards counts only if the decision was shown it.
func (o *oracle) ready(id engine.ID) bool {
	live := o.cluster.observe(id)
	spoilt := live.Presence != engine.Intact || live.Status != engine.Ready && live.Status != engine.Working
	n := o.plan[id]
	ran := n.Stage != engine.StageRelease || o.excused[id] || o.cluster.ran[id] == n.Digest
	return ran && o.cluster.succeeded[id] == n.Digest && o.released[id].Digest == o.plan[id].Digest &&
		!o.doomed[id] && (!spoilt || !o.current[id])
}

// hasTurn reports whether all that comes before n is ready.
func (o *oracle) hasTurn(n engine.Node) error {
	needs := behind(o.plan, n.ID)
	for id, other := range o.plan {
		if (needs[id] || other.Stage < n.Stage) && !o.ready(id) {
			return fmt.Errorf("%s had its turn before %s was ready", n.ID, id)
		}
	}
	return nil
}

func (o *oracle) mayRelease(n engine.Node) error {
	if n.Digest != o.plan[n.ID].Digest {
		return fmt.Errorf("%s was released at a spec that is not planned", n.ID)
	}
	for id, live := range o.cluster.objects {
		_, planned := o.plan[id]
		if displaces(n, live.Node) || live.Restricts && !planned && n.Stage > live.Stage {
			return fmt.Errorf("%s was released while %s was in its way", n.ID, id)
		}
	}
	return o.hasTurn(n)
}

func displaces(n, old engine.Node) bool {
	if n.Component == "" {
		return false
	}
	if n.Component == old.Component {
		return n.Identity != old.Identity
	}
	return n.Exclusive == old.Exclusive
}

func (o *oracle) mayRemove(step engine.Entry, teardown bool) error {
	old := o.released[step.ID]
	if step.Retain != old.Retain {
		return fmt.Errorf("%s was removed with retain %t", old.ID, step.Retain)
	}
	if !teardown {
		_, planned := o.plan[old.ID]
		for _, n := range o.plan {
			if displaces(n, old) && o.hasTurn(n) == nil || old.Restricts && !planned {
				return nil
			}
		}
		if planned {
			return fmt.Errorf("%s was removed although it is planned", old.ID)
		}
		for id := range o.plan {
			if !o.ready(id) {
				return fmt.Errorf("%s was removed before %s was ready", old.ID, id)
			}
		}
	}
	// Revisions that are both half released may disagree, and then no order of components is right.
	disputed := slices.ContainsFunc(slices.Collect(maps.Keys(o.released)), func(id engine.ID) bool { return behind(o.released, id)[id] })
	for id, live := range o.cluster.objects {
		if behind(o.released, id)[old.ID] && (!disputed || old.Stage != engine.StageRelease) || teardown && live.Stage > old.Stage {
			return fmt.Errorf("%s was removed while %s needed it", old.ID, id)
		}
	}
	return nil
}

func (o *oracle) checkVerdict(in engine.Input, state engine.State) error {
	for id, n := range o.plan {
		live := o.cluster.observe(id)
		lasting := (live.Status == engine.Failing || live.Repairable != "") && in.Now.Sub(o.since) >= engine.FailureGrace
		o.failed = o.failed || live.Digest == n.Digest && (live.Status == engine.Stalled || lasting)
	}
	if before := in.State; before.Phase != v1alpha1.PhaseProgressing {
		if state.Phase != before.Phase || state.Message != before.Message {
			return fmt.Errorf("the verdict %s became %s", before.Phase, state.Phase)
		}
	} else if state.Phase == v1alpha1.PhaseFailed && !o.failed {
		return fmt.Errorf("nothing failed, yet: %s", state.Message)
	} else if state.Phase == v1alpha1.PhaseTimedOut && in.Now.Sub(o.since) < time.Minute {
		return fmt.Errorf("no limit has passed, yet: %s", state.Message)
	}
	if state.ReadyAt.Equal(in.State.ReadyAt) && (state.Phase != v1alpha1.PhaseReady || in.State.Phase == state.Phase) {
		return nil
	}
	for id := range o.plan {
		if !o.ready(id) {
			return fmt.Errorf("ready, although %s is not", id)
		}
	}
	return o.nothingAmiss()
}

func (o *oracle) nothingAmiss() error {
	for id, live := range o.cluster.objects {
		if _, planned := o.plan[id]; !planned {
			return fmt.Errorf("ready, although %s is left over", id)
		}
		if live.robbed {
			return fmt.Errorf("ready, although a removal took what %s made", id)
		}
	}
	return nil
}

// behind returns all that a node needs, directly or not.
func behind(nodes map[engine.ID]engine.Node, id engine.ID) map[engine.ID]bool {
	found := map[engine.ID]bool{}
	for queue := slices.Clone(nodes[id].After); len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !found[next] {
			found[next] = true
			queue = append(queue, nodes[next].After...)
		}
	}
	return found
}

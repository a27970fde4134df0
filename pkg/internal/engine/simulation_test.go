package engine_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

var (
	seeds = flag.Uint64("seeds", 200, "how many seeds the simulation runs")
	seed  = flag.Uint64("seed", 0, "run only this seed of the simulation, and log what happens")
)

// TestSimulation takes random stacks through random revisions and faults, with an oracle watching.
func TestSimulation(t *testing.T) {
	if *seed != 0 {
		simulate(t, *seed)
		return
	}
	for n := range *seeds {
		simulate(t, n+1)
	}
}

type simulation struct {
	*rand.Rand
	t       *testing.T
	seed    uint64
	author  author
	cluster *cluster
	oracle  oracle
	// stored is all that outlasts a crash.
	stored engine.Input
	// history has all that could ever have been observed, for caches to be stale with.
	history map[engine.ID][]engine.Observation
	// faults scales the odds of each fault.
	faults   float64
	teardown bool
}

func simulate(t *testing.T, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	s := &simulation{
		Rand: random, t: t, seed: seed, author: author{Rand: random}, cluster: newCluster(),
		stored: engine.Input{Now: epoch}, history: map[engine.ID][]engine.Observation{},
	}
	s.oracle = oracle{
		cluster: s.cluster, released: map[engine.ID]engine.Node{}, doomed: map[engine.ID]bool{}, excused: map[engine.ID]bool{},
	}

	s.stored.Slots.Limit = []int{0, 0, 1, 2}[seed%4]

	for range 8 {
		s.faults = []float64{0, 0.3, 1}[s.IntN(3)]
		s.revise(s.author.revise(), time.Duration(1+s.IntN(5))*time.Minute)
		for range 1 + s.IntN(40) {
			s.tick()
		}
	}
	if s.IntN(3) > 0 {
		s.converge()
	}

	s.log("teardown")
	s.teardown = true
	s.faults = 1
	for range s.IntN(30) {
		s.tick()
	}
	s.calmUntil("the teardown", func() bool { return len(s.stored.Inventory) == 0 })
}

// converge checks that one retry is enough once faults stop, and that all is quiet afterwards.
func (s *simulation) converge() {
	s.revise(s.stored.Revision.Plan, time.Hour)
	s.stored.Revision.UserRetry = true
	s.calmUntil("the retry", func() bool { return s.stored.State.Phase != v1alpha1.PhaseProgressing })
	if state := s.stored.State; state.Phase != v1alpha1.PhaseReady {
		s.fail("without faults the retry ended %s: %s", state.Phase, state.Message)
	}
	s.checkRepaired()
	writes := s.cluster.writes
	s.revise(s.stored.Revision.Plan, time.Hour)
	s.calmUntil("an equal revision", func() bool { return s.stored.State.Phase == v1alpha1.PhaseReady })
	if s.cluster.writes != writes {
		s.fail("an equal revision wrote to the cluster")
	}
}

func (s *simulation) calmUntil(what string, done func() bool) {
	s.faults = 0
	for _, o := range s.cluster.objects {
		o.suspended = false
	}
	for ticks := 0; !done(); ticks++ {
		if ticks == 300 {
			s.fail("without faults %s does not end", what)
		}
		s.tick()
	}
}

func (s *simulation) revise(plan engine.Plan, timeout time.Duration) {
	in := &s.stored
	plan = s.withoutWaiting(plan)
	in.Revision = engine.Revision{Number: in.Revision.Number + 1, Plan: plan, Deadline: in.Now.Add(timeout), Continue: s.IntN(2) == 0}
	in.State = engine.State{Phase: v1alpha1.PhaseProgressing}
	s.oracle.revise(plan, in.Now)
	s.log("revision %d, continue: %t", in.Revision.Number, in.Revision.Continue)
	for _, n := range plan.Nodes {
		s.log("  %s (%s) makes %s after %s, retain: %t", n.ID, n.Digest, n.Spec, n.After, n.Retain)
	}
}

func (s *simulation) fault(odds float64) bool { return s.Float64() < odds*s.faults }

func (s *simulation) tick() {
	s.stored.Now = s.stored.Now.Add(time.Second)
	if s.fault(0.1) {
		s.stored.Now = s.stored.Now.Add(20 * time.Second)
	}
	for _, id := range slices.Sorted(maps.Keys(s.cluster.objects)) {
		s.work(id)
		s.meddle(id)
		s.run(id)
		s.record(id)
	}
	d := s.decide(nil)
	for fresh := d.Recheck; len(d.Recheck) > 0; fresh = append(fresh, d.Recheck...) {
		d = s.decide(fresh)
		if slices.ContainsFunc(d.Recheck, func(id engine.ID) bool { return slices.Contains(fresh, id) }) {
			s.fail("asked again for %s, after seeing %s fresh", d.Recheck, fresh)
		}
	}
	if in := s.stored; !s.teardown && in.State.Phase == v1alpha1.PhaseProgressing {
		if !d.RequeueAt.After(in.Now) || d.RequeueAt.After(in.Revision.Deadline) {
			s.fail("no verdict, and the wake-up is at %s with the deadline at %s", d.RequeueAt, in.Revision.Deadline)
		}
	}
	s.carryOut(d.Writes)
}

// work is what Flux does.
func (s *simulation) work(id engine.ID) {
	switch o := s.cluster.objects[id]; {
	case s.IntN(3) == 0:
	case o.presence == engine.Terminating:
		if !s.fault(0.7) {
			s.log("%s is gone", id)
			s.cluster.vanish(id)
		}
	case o.suspended || o.verdict == engine.Stalled || o.verdict == engine.Expired:
	case o.verdict == engine.Ready:
		if s.fault(0.05) {
			o.verdict = engine.Working
		}
	case o.verdict == engine.Failing && s.fault(0.9):
	default:
		verdict := engine.Ready
		if s.fault(0.2) {
			verdict = []engine.Status{engine.Unready, engine.Expired, engine.Failing, engine.Stalled}[s.IntN(4)]
		}
		s.log("%s is %s", id, verdict)
		s.cluster.end(id, verdict, "")
	}
}

// meddle is what people do.
func (s *simulation) meddle(id engine.ID) {
	switch o := s.cluster.objects[id]; {
	case o == nil || o.presence == engine.Terminating:
	case s.fault(0.006):
		s.log("%s is deleted by hand", id)
		o.presence = engine.Terminating
	case s.fault(0.005):
		s.log("%s is edited by hand", id)
		o.presence = engine.Edited
		o.Digest = []string{o.Digest, ""}[s.IntN(2)]
	case s.fault(0.003), o.suspended && s.IntN(5) == 0:
		o.suspended = !o.suspended
		s.log("%s is suspended: %t", id, o.suspended)
	}
}

func (s *simulation) record(id engine.ID) {
	o, past := s.cluster.observe(id), s.history[id]
	if len(past) == 0 || !reflect.DeepEqual(o, past[len(past)-1]) {
		s.history[id] = append(past, o)
	}
}

// decide runs one reconcile, on a cache that may lag, go backwards, or know nothing.
func (s *simulation) decide(fresh []engine.ID) engine.Decision {
	in := s.stored
	in.Observed = engine.Observations{}
	s.oracle.current = map[engine.ID]bool{}
	for _, id := range slices.Sorted(maps.Keys(in.Inventory)) {
		o, past := s.cluster.observe(id), s.history[id]
		o.Fresh = slices.Contains(fresh, id)
		switch {
		case !o.Fresh && len(past) > 0 && s.fault(0.3):
			o = past[len(past)-1-s.IntN(min(6, len(past)))]
		case !o.Fresh && s.fault(0.05):
			o = engine.Observation{}
		default:
			s.oracle.current[id] = true
		}
		in.Observed[id] = o
	}

	decide := engine.Decide
	if s.teardown {
		decide = engine.Teardown
	}
	d := decide(in)
	if s.IntN(20) == 0 && !reflect.DeepEqual(d, decide(in)) {
		s.fail("the same input gave another decision")
	}
	s.checkHealth(in, d)
	if d.State.Phase != in.State.Phase {
		s.log("%s %s", d.State.Phase, d.State.Message)
	}
	if err := s.oracle.check(in, d, s.teardown); err != nil {
		s.fail("%v", err)
	}
	s.stored.State = d.State
	s.stored.Inventory = d.Inventory
	return d
}

func (s *simulation) carryOut(steps []engine.Entry) {
	for _, step := range steps {
		if s.crashed() {
			return
		}
		if s.fault(0.1) {
			s.log("%s %s is refused", step.Pending, step.ID)
			s.stored.Inventory[step.ID] = step.Refused(engine.Refusal{Status: engine.Unready, Message: "refused"})
			continue
		}
		s.log("%s %s (%s)", step.Pending, step.ID, step.Digest)
		receipt := s.cluster.write(step)
		s.record(step.ID)
		if s.crashed() {
			return
		}
		s.stored.Inventory[step.ID] = step.Accepted(receipt)
	}
}

// crashed sometimes restarts the controller from what it has stored.
func (s *simulation) crashed() bool {
	if !s.fault(0.1) {
		return false
	}
	s.log("crash")
	data, err := json.Marshal(s.stored)
	s.stored = engine.Input{}
	if err != nil || json.Unmarshal(data, &s.stored) != nil {
		s.fail("cannot store and load %s: %v", data, err)
	}
	return true
}

func (s *simulation) log(format string, args ...any) {
	if *seed != 0 {
		s.t.Helper()
		s.t.Logf("%s %s", s.stored.Now.Format(time.TimeOnly), fmt.Sprintf(format, args...))
	}
}

func (s *simulation) fail(format string, args ...any) {
	s.t.Helper()
	s.t.Fatalf("%s\nto see why: go test ./pkg/internal/engine -run Simulation -seed %d", fmt.Sprintf(format, args...), s.seed)
}

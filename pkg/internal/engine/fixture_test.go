package engine_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

const deadline = 15 * time.Minute

// release is a component of one node, which makes one thing of its own name.
func release(name, version string, after ...engine.ID) engine.Node {
	return engine.Node{
		Kind: nodekind.Object, ID: engine.ID(name), Stage: engine.StageRelease, Component: name, After: after,
		Digest: version, Spec: fmt.Appendf(nil, "[%q]", name),
	}
}

func source(id engine.ID) engine.Node {
	return engine.Node{ID: id, Stage: engine.StageSource, Digest: "1", Spec: json.RawMessage("[]")}
}

func access(id engine.ID, after ...engine.ID) engine.Node {
	return engine.Node{ID: id, Stage: engine.StageAccess, After: after, Digest: "1", Spec: json.RawMessage("[]")}
}

// fixture plays one environment by a script. Observations are fresh, but for those in cached.
type fixture struct {
	*cluster
	t      *testing.T
	in     engine.Input
	last   engine.Decision
	cached engine.Observations
	decide func(engine.Input) engine.Decision
}

// begin starts an environment's first revision.
func begin(t *testing.T, nodes ...engine.Node) *fixture {
	s := &fixture{cluster: newCluster(), t: t, cached: engine.Observations{}, decide: engine.Decide}
	s.in.Now = epoch
	s.revise(nodes...)
	return s
}

// running returns an environment whose first revision is ready.
func running(t *testing.T, nodes ...engine.Node) *fixture {
	t.Helper()
	s := begin(t, nodes...)
	for range len(nodes) + 1 {
		s.pass()
		for id := range s.objects {
			s.ready(id)
		}
	}
	s.wantPhase(v1alpha1.PhaseReady, "")
	return s
}

func (s *fixture) revise(nodes ...engine.Node) {
	s.in.Revision = engine.Revision{Number: s.in.Revision.Number + 1, Plan: engine.Plan{Nodes: nodes}, Deadline: s.in.Now.Add(deadline)}
	s.in.State = engine.State{Phase: v1alpha1.PhaseProgressing}
}

func (s *fixture) wait(d time.Duration) { s.in.Now = s.in.Now.Add(d) }

func (s *fixture) ready(ids ...engine.ID) {
	for _, id := range ids {
		s.end(id, engine.Ready, "")
	}
}

// plan decides and stores, but carries nothing out.
func (s *fixture) plan() {
	s.in.Observed = engine.Observations{}
	for id := range s.in.Inventory {
		o, ok := s.cached[id]
		if !ok {
			o = s.observe(id)
			o.Fresh = true
		}
		s.in.Observed[id] = o
	}
	s.last = s.decide(s.in)
	s.in.State = s.last.State
	s.in.Inventory = s.last.Inventory
}

// pass decides, carries out the steps and lists them.
func (s *fixture) pass() string {
	s.plan()
	var steps []string
	for _, step := range s.last.Writes {
		s.in.Inventory[step.ID] = step.Accepted(s.write(step))
		steps = append(steps, fmt.Sprint(step.Pending, " ", step.ID))
	}
	return strings.Join(steps, ", ")
}

// does runs a reconcile, which must take exactly these steps.
func (s *fixture) does(want string) {
	s.t.Helper()
	if got := s.pass(); got != want {
		s.t.Fatalf("the steps are %s, want %s", cmp.Or(got, "none"), cmp.Or(want, "none"))
	}
}

const nothing = ""

func (s *fixture) wantPhase(phase v1alpha1.Phase, message string) {
	s.t.Helper()
	if got := s.in.State; got.Phase != phase || got.Message != message {
		s.t.Fatalf("the revision is %s %q, want %s %q", got.Phase, got.Message, phase, message)
	}
}

// shows compares the report, as lines of name, phase and message.
func (s *fixture) shows(want ...string) {
	s.t.Helper()
	var got []string
	for _, c := range s.last.Report.Components {
		got = append(got, strings.TrimSpace(fmt.Sprint(c.Name, " ", c.Phase, " ", c.Message)))
	}
	if !slices.Equal(got, want) {
		s.t.Fatalf("the report shows\n%q, want\n%q", got, want)
	}
}

func (s *fixture) wantWake(in time.Duration) {
	s.t.Helper()
	if got := s.last.RequeueAt.Sub(s.in.Now); got != in {
		s.t.Fatalf("the wake-up is in %s, want %s", got, in)
	}
}

func (s *fixture) wantHealth(want v1alpha1.Health) {
	s.t.Helper()
	if got := s.last.Report.Health; got != want {
		s.t.Fatalf("health is %s, want %s", got, want)
	}
}

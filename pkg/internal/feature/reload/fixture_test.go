package reload

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

const wait = 15 * time.Second

// fixture is an environment with one workload for each release, and a controller that keeps nothing but the stored state.
type fixture struct {
	t        *testing.T
	now      time.Time
	stored   []byte
	plan     engine.Plan
	contents map[string]string
	hold     string
	running  []*Workload
	observed engine.Observations
	// pods counts those that were ever made, and looks the times that the namespace was read.
	pods, looks int
	events      []Restart
}

func newFixture(t *testing.T, secrets ...string) *fixture {
	s := &fixture{t: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), stored: []byte("{}"), contents: map[string]string{}}
	for _, name := range secrets {
		s.contents[name] = "first"
	}
	s.pass()
	return s
}

func (s *fixture) add(name string, secrets []string, after ...engine.ID) *Workload {
	w := &Workload{ID: name, Release: engine.ID(name), Secrets: secrets}
	s.plan.Nodes = append(s.plan.Nodes, engine.Node{ID: w.Release, After: after})
	s.running = append(s.running, w)
	s.roll(w)
	return w
}

// roll replaces w's Pod. The API server's clock is an hour behind.
func (s *fixture) roll(w *Workload) {
	s.pods++
	w.Pods = []Pod{{UID: fmt.Sprint(s.pods), CreatedAt: s.now.Add(-time.Hour).Truncate(time.Second)}}
	w.RolledOut = true
}

func (s *fixture) change(secrets ...string) {
	for _, name := range secrets {
		s.contents[name] += "+"
	}
}

func (s *fixture) state() (state State) {
	if err := json.Unmarshal(s.stored, &state); err != nil {
		s.t.Fatal(err)
	}
	return state
}

// decide is a reconcile up to the point at which it has stored its decision.
func (s *fixture) decide() Decision {
	in := Input{State: s.state(), Observed: s.observed, Plan: s.plan, WaitsFor: s.hold, Wait: wait, Now: s.now}
	for _, name := range slices.Sorted(maps.Keys(s.contents)) {
		in.Secrets = append(in.Secrets, SecretVersion{Name: name, Content: s.contents[name]})
	}
	d := Decide(in)
	if d.NeedsWorkloads {
		s.looks++
		in.Namespace = &Namespace{}
		for _, w := range s.running {
			in.Namespace.Workloads = append(in.Namespace.Workloads, *w)
			in.Namespace.Pods = append(in.Namespace.Pods, w.Pods...)
		}
		d = Decide(in)
	}
	s.stored, _ = json.Marshal(d.State)
	s.events = append(s.events, d.Made...)
	return d
}

func (s *fixture) stamp(r Restart) {
	w := s.running[slices.IndexFunc(s.running, func(w *Workload) bool { return w.ID == r.Workload })]
	w.Stamp = r.Stamp()
	w.RolledOut = false
}

func (s *fixture) pass() (restarted []string) {
	for _, r := range s.decide().Due {
		s.stamp(r)
		restarted = append(restarted, r.Workload)
	}
	return restarted
}

// after lets time go by, and makes a reconcile that must restart just the named workloads.
func (s *fixture) after(d time.Duration, want ...string) {
	s.t.Helper()
	s.now = s.now.Add(d)
	if got := s.pass(); !slices.Equal(got, want) {
		s.t.Fatalf("restarted %v, want %v; the status is %q", got, want, s.state().Status())
	}
}

func (s *fixture) shows(want string) {
	s.t.Helper()
	if got := s.state().Status(); got != want {
		s.t.Errorf("the status is %q, want %q", got, want)
	}
}

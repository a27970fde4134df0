package reload

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// simulation checks each restart against what the Pods really hold, not against the stored state.
type simulation struct {
	*fixture
	random *rand.Rand
	// given holds what each workload was last started with, and needs its transitive dependencies.
	given     map[string]map[string]string
	needs     map[string][]*Workload
	changedAt time.Time
	restarts  int
}

var simulated = []string{"a", "b", "c", "d"}

func newSimulation(t *testing.T, seed uint64) *simulation {
	s := &simulation{
		fixture: newFixture(t, simulated...), random: rand.New(rand.NewPCG(seed, 0)),
		given: map[string]map[string]string{}, needs: map[string][]*Workload{},
	}
	for i := range 1 + s.random.IntN(8) {
		name := fmt.Sprint("w", i)
		var after []engine.ID
		for _, w := range s.running {
			if s.oneIn(3) {
				after = append(after, w.Release)
				s.needs[name] = append(append(s.needs[name], w), s.needs[w.ID]...)
			}
		}
		s.add(name, slices.DeleteFunc(slices.Clone(simulated), func(string) bool { return !s.oneIn(3) }), after...)
		s.given[name] = maps.Clone(s.contents)
	}
	return s
}

func (s *simulation) oneIn(n int) bool { return s.random.IntN(n) == 0 }

func (s *simulation) outdated(w *Workload) bool {
	return slices.ContainsFunc(w.Secrets, func(name string) bool { return s.given[w.ID][name] != s.contents[name] })
}

func (s *simulation) disturb() {
	if s.oneIn(12) {
		s.change(simulated[s.random.IntN(len(simulated))])
		s.changedAt = s.now
		// A Pod that came between a change and its sighting would be taken for an old one, which is no fault.
		s.decide()
	}
	if s.oneIn(20) {
		s.hold = []string{"", "", "a verdict"}[s.random.IntN(3)]
	}
}

// step lets workloads roll out slowly, and makes a reconcile that may crash before it stores, or before any restart.
func (s *simulation) step() {
	for _, w := range s.running {
		if !w.RolledOut && s.oneIn(4) {
			s.roll(w)
			s.given[w.ID] = maps.Clone(s.contents)
		}
	}
	if s.oneIn(5) {
		return
	}
	for _, r := range s.decide().Due {
		if s.oneIn(5) {
			return
		}
		s.check(s.running[slices.IndexFunc(s.running, func(w *Workload) bool { return w.ID == r.Workload })], r)
		s.stamp(r)
		s.given[r.Workload] = maps.Clone(s.contents)
		s.restarts++
	}
}

func (s *simulation) check(w *Workload, r Restart) {
	switch {
	case !s.outdated(w):
		s.t.Fatalf("%s is restarted, and has all that it uses", w.ID)
	case w.Stamp == r.Stamp():
		s.t.Fatalf("%s gets the stamp that it has", w.ID)
	case s.hold != "" || s.now.Sub(s.changedAt) < wait:
		s.t.Fatalf("%s is restarted too early", w.ID)
	case slices.ContainsFunc(s.needs[w.ID], func(need *Workload) bool { return s.outdated(need) || !need.RolledOut }):
		s.t.Fatalf("%s is restarted before what it needs", w.ID)
	}
}

func TestSimulatedUsersRestartOnceAndInOrder(t *testing.T) {
	restarts := 0
	for seed := range uint64(100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := newSimulation(t, seed)
			for i := range 300 {
				s.now = s.now.Add(2 * time.Second)
				if i < 150 {
					s.disturb()
				} else {
					s.hold = ""
				}
				s.step()
			}
			s.shows("")
			if slices.ContainsFunc(s.running, s.outdated) {
				t.Error("a change was lost")
			}
			if len(s.events) != s.restarts {
				t.Errorf("%d events tell of %d restarts", len(s.events), s.restarts)
			}
			restarts += s.restarts
		})
	}
	if restarts < 500 {
		t.Errorf("only %d restarts were tried", restarts)
	}
}

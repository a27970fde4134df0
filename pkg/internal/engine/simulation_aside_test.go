package engine_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/gate"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
)

// TestSimulationOfRollbacksAndHolds has teams release good and broken tags, while others freeze, roll back and resume.
func TestSimulationOfRollbacksAndHolds(t *testing.T) {
	counts := map[string]int{}
	for n := range *seeds {
		if *seed == 0 || *seed == n+1 {
			simulateTeams(t, n+1, counts)
		}
	}
	for _, event := range []string{"whole rollback", "rollback in part", "built on a rollback", "a hold outlasted another"} {
		if *seed == 0 && counts[event] == 0 {
			t.Errorf("no seed had the event %q", event)
		}
	}
}

// Each team has one component. Its tag is a parameter, a field of the Stack or a pin.
var teams = []string{"api", "web", "chart", "jobs", "branch"}

type tags map[string]string

func (all tags) documents() aside.Documents {
	return aside.Documents{
		Environment: fmt.Appendf(nil, `{"spec":{"parameters":{"api":%q,"web":%q}}}`, all["api"], all["web"]),
		Stack:       fmt.Appendf(nil, `{"spec":{"components":{"chart":{"tag":%q},"jobs":{"tag":%q}}}}`, all["chart"], all["jobs"]),
		Pins:        []v1alpha1.Pin{{FloatingRef: v1alpha1.FloatingRef{Branch: "main"}, Resolved: all["branch"]}},
	}
}

func tagsOf(d aside.Documents) tags {
	var both struct {
		Spec struct {
			Parameters tags
			Components map[string]struct{ Tag string }
		}
	}
	_ = json.Unmarshal(d.Environment, &both)
	_ = json.Unmarshal(d.Stack, &both)
	all := both.Spec.Parameters
	all["chart"] = both.Spec.Components["chart"].Tag
	all["jobs"] = both.Spec.Components["jobs"].Tag
	all["branch"] = d.Pins[0].Resolved
	return all
}

func broken(tag string) bool { return strings.HasPrefix(tag, "broken") }

// office joins the pure parts as the service and the controller do.
type office struct {
	*rand.Rand
	*fixture
	seed   uint64
	counts map[string]int

	stored tags
	aside  aside.State
	holds  gate.Holds
	// history has each revision at its number. good is the last that was ready, and requested the last that is no whole rollback.
	history         []aside.Documents
	good, requested int
	cause           v1alpha1.Cause

	// The oracle's own record: the tags that were undone, the reasons of the holds, and the revision that brought each tag.
	undone, corrected map[string]bool
	reasons           []string
	brought           map[string]int
}

func simulateTeams(t *testing.T, seed uint64, counts map[string]int) {
	o := &office{
		Rand: rand.New(rand.NewPCG(seed, 1)), fixture: begin(t), seed: seed, counts: counts,
		stored: tags{}, history: make([]aside.Documents, 2), undone: map[string]bool{}, corrected: map[string]bool{},
		brought: map[string]int{},
	}
	for _, team := range teams {
		o.stored[team] = "first-" + team
	}
	o.request(o.stored.documents(), v1alpha1.CauseEnvironment)
	o.settle()
	for step := range 60 {
		o.act(step)
		for range o.IntN(4) {
			o.tick()
		}
	}
	for len(o.holds) > 0 {
		o.resume("alice", "", false)
	}
	o.settle()
	for team, tag := range o.stored {
		if runs := o.objects[engine.ID(team)].Digest; broken(runs) || runs != tag && !o.undone[tag] {
			o.fail("%s runs %s, and has asked for %s", team, runs, tag)
		}
	}
}

func (o *office) act(step int) {
	by, selector := []string{"alice", "bob"}[o.IntN(2)], []string{"", "stage=prod"}[o.IntN(2)]
	switch n := o.IntN(20); {
	case n < 10:
		team := teams[o.IntN(len(teams))]
		o.noteCorrection(o.stored[team])
		o.stored[team] = fmt.Sprint([]string{"good", "good", "broken"}[o.IntN(3)], step)
		o.aside = o.aside.After(o.pinsOnceMoved(team))
		o.propose(v1alpha1.CauseSet)
	case n < 12:
		o.propose(v1alpha1.CauseEnvironment)
	case n < 13:
		o.hold(v1alpha1.Hold{Kind: v1alpha1.HoldFreeze, By: by, Selector: selector, Reason: fmt.Sprint("freeze ", step)})
	case n < 14 && o.good < o.requested && o.last() == o.requested:
		o.rollBack(aside.Outcome{Fields: o.undo().Fields()})
		o.hold(v1alpha1.Hold{Kind: v1alpha1.HoldRollback, By: fmt.Sprint(by, step), Reason: fmt.Sprint("rollback ", step)})
	case n < 19:
		o.resume(by, selector, o.IntN(3) == 0)
	case len(o.holds) == 0:
		o.askBack()
		o.propose(v1alpha1.CauseRetry)
	}
}

func (o *office) last() int { return len(o.history) - 1 }

// noteCorrection lets the rest of a change come back, now that a broken tag of it is edited.
func (o *office) noteCorrection(edited string) {
	for _, tag := range o.stored {
		if broken(edited) && o.undone[edited] && o.brought[tag] == o.brought[edited] {
			o.corrected[tag] = true
		}
	}
}

// pinsOnceMoved gives the pins that the next revision would have.
func (o *office) pinsOnceMoved(team string) []v1alpha1.Pin {
	if team == "branch" {
		return o.stored.documents().Pins
	}
	return o.history[o.last()].Pins
}

func (o *office) hold(h v1alpha1.Hold) {
	o.holds = o.holds.With(h)
	o.reasons = append(o.reasons, h.Reason)
	o.checkHolds()
}

func (o *office) resume(by, selector string, back bool) {
	h, found := o.holds.Meant(by, selector)
	if found && selector != "" && h.Kind == v1alpha1.HoldRollback {
		o.fail("a selector ends %+v", h)
	}
	if !found && selector == "" && len(o.reasons) > 0 {
		o.fail("a resume by name ends none of %v", o.reasons)
	}
	o.holds = o.holds.Without(h.Number)
	o.reasons = slices.DeleteFunc(o.reasons, func(reason string) bool { return reason == h.Reason })
	o.checkHolds()
	if found && len(o.holds) > 0 {
		o.counts["a hold outlasted another"]++
	}
	if back && selector == "" && h.Kind != v1alpha1.HoldFreeze {
		o.askBack()
	}
	o.propose(v1alpha1.CauseResume)
}

func (o *office) checkHolds() {
	var reasons []string
	for _, h := range o.holds {
		reasons = append(reasons, h.Reason)
	}
	if !slices.Equal(reasons, o.reasons) {
		o.fail("the holds are %q, want %q", reasons, o.reasons)
	}
}

func (o *office) askBack() {
	o.aside = o.aside.Keeping(nil)
	clear(o.undone)
}

// propose requests what is stored, without what is set aside, if the gate lets it.
func (o *office) propose(cause v1alpha1.Cause) {
	next := o.stored.documents()
	if len(o.aside.Fields) > 0 {
		running := o.history[o.aside.Revision]
		o.aside = o.aside.Keeping(o.aside.Fields.Unedited(next, running))
		next = next.Without(o.aside.Fields, running)
	}
	open := gate.Check(gate.Candidate{Cause: cause, Holds: o.holds}).Open()
	if open != (len(o.reasons) == 0) {
		o.fail("the gate is open: %t, under the holds %q", open, o.reasons)
	}
	if open && !maps.Equal(tagsOf(next), tagsOf(o.history[o.last()])) {
		o.aside = o.aside.After(next.Pins)
		if len(o.aside.Fields) > 0 {
			o.counts["built on a rollback"]++
		}
		o.request(next, cause)
	}
}

func (o *office) request(d aside.Documents, cause v1alpha1.Cause) {
	d.Revision = len(o.history)
	var nodes []engine.Node
	for _, team := range teams {
		tag := tagsOf(d)[team]
		nodes = append(nodes, release(team, tag))
		if d.Revision > 2 && tag != tagsOf(o.history[o.last()])[team] {
			o.brought[tag] = d.Revision
		}
	}
	o.history = append(o.history, d)
	o.requested = d.Revision
	o.cause = cause
	o.revise(nodes...)
}

func (o *office) undo() aside.Undo {
	return aside.Undo{Earlier: o.aside.Fields, Stored: o.stored.documents(), History: o.history[o.good : o.requested+1]}
}

func (o *office) rollBack(outcome aside.Outcome) {
	if !gate.Check(gate.Candidate{Cause: v1alpha1.CauseRollback, Holds: o.holds}).Open() {
		o.fail("a rollback is held")
	}
	failed, requested := tagsOf(o.history[o.requested]), o.requested
	if len(outcome.Kept) > 0 {
		o.counts["rollback in part"]++
		o.request(outcome.Rest, v1alpha1.CauseRollback)
	} else {
		o.counts["whole rollback"]++
		o.request(o.history[o.good], v1alpha1.CauseRollback)
		o.requested = requested
	}
	o.aside = aside.AfterRollback(o.last(), outcome.Fields)
	for team, tag := range failed {
		o.undone[tag] = o.undone[tag] || tag != tagsOf(o.history[o.last()])[team]
	}
}

// blame rolls back by itself, and checks that a good tag is undone only along with a broken one of the same request.
func (o *office) blame() {
	var culprits []string
	for _, c := range o.fixture.last.Report.Components {
		if c.Phase == v1alpha1.PhaseFailed {
			culprits = append(culprits, c.Name)
		}
	}
	failed, brought := tagsOf(o.history[o.requested]), maps.Clone(o.brought)
	o.rollBack(o.undo().Blame(aside.Failure{
		Guessed: o.cause == v1alpha1.CauseRollback, Evidence: func() string { return "" },
		Failed: func(d aside.Documents) (spec string) {
			for _, team := range culprits {
				spec += tagsOf(d)[team] + " "
			}
			return spec
		},
	}))
	for team, tag := range failed {
		guilty := slices.ContainsFunc(teams, func(other string) bool {
			return broken(failed[other]) && brought[failed[other]] == brought[tag]
		})
		if !guilty && tagsOf(o.history[o.last()])[team] != tag {
			o.fail("%s of %s is undone for the fault of %s", tag, team, culprits)
		}
	}
}

func (o *office) tick() {
	for _, id := range slices.Sorted(maps.Keys(o.objects)) {
		switch object := o.objects[id]; {
		case object.verdict != engine.Working || o.IntN(3) > 0:
		case broken(object.Digest):
			o.end(id, engine.Stalled, "no such image")
		default:
			o.ready(id)
		}
	}
	o.in.Suspended = len(o.holds) > 0
	o.pass()
	for _, step := range o.fixture.last.Writes {
		if step.Pending == engine.Apply && o.undone[step.Digest] && !o.corrected[step.Digest] {
			o.fail("%s is released again at %s, which nobody has asked back", step.ID, step.Digest)
		}
	}
	switch {
	case o.in.State.Phase == v1alpha1.PhaseReady:
		o.good = o.last()
	case o.fixture.last.AtFault:
		o.blame()
	}
}

func (o *office) settle() {
	for ticks := 0; o.in.State.Phase != v1alpha1.PhaseReady; ticks++ {
		o.tick()
		if ticks == 500 {
			o.fail("it stays %s: %s", o.in.State.Phase, o.in.State.Message)
		}
	}
}

func (o *office) fail(format string, args ...any) {
	o.t.Helper()
	o.t.Fatalf("%s\nto repeat it: go test ./pkg/internal/engine -run RollbacksAndHolds -seed %d", fmt.Sprintf(format, args...), o.seed)
}

package reload

import (
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

func TestChangesAreGatheredAndUsersRestartInOrder(t *testing.T) {
	s := newFixture(t, "a", "b", "c", "d")
	db := s.add("db", []string{"a", "b"})
	s.add("between", []string{"d"}, "db")
	app, apart := s.add("app", []string{"b", "c"}, "between"), s.add("apart", []string{"c"})

	for _, name := range []string{"a", "b", "c"} {
		s.change(name)
		s.after(0)
		s.after(wait - time.Second)
	}
	s.shows("a, b, c changed; waiting for further changes")
	if got := s.decide().RequeueAt; !got.Equal(s.now.Add(time.Second)) {
		t.Errorf("asks to be woken at %v, and it is %v", got, s.now)
	}
	s.after(time.Second, "db", "apart")
	s.roll(apart)
	s.after(time.Hour)
	s.shows("a, b, c changed; waiting for db to roll out, before restarting app")
	s.roll(db)
	s.after(0, "app")
	s.roll(app)
	s.after(0)
	s.shows("")

	if len(s.events) != 3 || !slices.Equal(s.events[2].Secrets, []string{"b", "c"}) {
		t.Errorf("the events are %v", s.events)
	}
}

func TestComingAndComingBackAreNoChangeAndCostNoLook(t *testing.T) {
	s := newFixture(t, "a")
	s.add("app", []string{"a", "b"})
	s.contents = map[string]string{"a": "", "b": "first"}
	s.after(0)
	s.contents["a"] = "first"
	s.after(0)
	s.after(wait)
	if s.looks != 0 {
		t.Errorf("the namespace was read %d times", s.looks)
	}
}

func TestAChangeOutlastsWhatHoldsIt(t *testing.T) {
	s := newFixture(t, "a", "b")
	db := s.add("db", []string{"a"})
	s.add("app", []string{"a"}, "db")
	s.change("a")
	s.hold = "a verdict"
	s.contents["b"] = ""
	db.Suspended = true
	s.after(0)
	s.after(wait)
	s.shows("a changed; waiting for a verdict")
	s.hold = ""
	s.after(0)
	s.shows("a changed; waiting for the content of b")
	s.contents["b"] = "first"
	s.after(0)
	s.shows("a changed; waiting for db to be resumed, before restarting app")
	db.Suspended = false
	s.after(0, "db")
}

func TestOnlyPodsFromBeforeTheChangeAreReplaced(t *testing.T) {
	s := newFixture(t, "a")
	revised := s.add("revised", []string{"a"})
	s.add("idle", []string{"a"}).Pods = nil
	s.add("old", []string{"a"}, "revised", "idle")
	s.change("a")
	s.hold = "a verdict"
	s.after(0)
	// All Pods so far are of one second.
	s.roll(revised)
	s.hold = ""
	s.after(wait, "old")
}

func TestAGoodValueFollowsOneThatDidNotComeUp(t *testing.T) {
	s := newFixture(t, "a", "b")
	db := s.add("db", []string{"a"})
	s.add("app", []string{"b"}, "db")
	s.change("a", "b")
	s.after(0)
	s.after(wait, "db")
	first := db.Stamp

	s.change("a")
	// The server that takes over has a clock that is behind.
	s.after(-wait)
	s.after(2*wait, "db")
	if db.Stamp == first {
		t.Error("the second restart has the stamp of the first")
	}
	s.roll(db)
	s.after(0, "app")
}

func TestAStampThatIsTakenAwayIsNotPutBack(t *testing.T) {
	s := newFixture(t, "a")
	app := s.add("app", []string{"a"})
	s.change("a")
	s.after(0)
	s.after(wait, "app")
	s.after(0)
	app.Stamp = ""
	app.RolledOut = true
	s.after(0)
	s.shows("")
}

func TestARestartHasOneGraceWhichEndsWhenItIsSeenWell(t *testing.T) {
	s := newFixture(t, "a")
	app := s.add("app", []string{"a"})
	s.change("a")
	s.after(0)
	s.now = s.now.Add(wait)
	end := s.now.Add(grace)
	if refused := s.decide().Due; len(refused) != 1 {
		t.Fatalf("%v are due", refused)
	}
	s.after(time.Minute, "app")

	s.roll(app)
	s.observed = engine.Observations{"app": {ContentStatus: engine.ContentStatus{Unavailable: "as a cache has it"}}}
	s.after(0)
	s.shows("")
	if got := s.state().Restarting["app"]; !got.Equal(end) {
		t.Errorf("the grace ends at %v, want %v", got, end)
	}
	s.observed = nil
	s.after(0)
	if len(s.state().Restarting) > 0 {
		t.Errorf("%v outlasts the restart", s.state().Restarting)
	}
}

func TestOnlyASettledSecretShowsItsContent(t *testing.T) {
	var plan engine.Plan
	inventory, observed := engine.Inventory{}, engine.Observations{}
	for id, alter := range map[engine.ID]func(*engine.Entry, *engine.Observation){
		"Secret/due":             func(e *engine.Entry, _ *engine.Observation) { e.Pending = engine.Apply },
		"Secret/edited":          func(_ *engine.Entry, o *engine.Observation) { o.Presence = engine.Edited },
		"Secret/lagging":         func(e *engine.Entry, _ *engine.Observation) { e.Receipt = "newer" },
		"Secret/replaced":        func(e *engine.Entry, _ *engine.Observation) { e.Removing = true },
		"Secret/settled":         func(*engine.Entry, *engine.Observation) {},
		"ExternalSecret/syncing": func(_ *engine.Entry, o *engine.Observation) { o.Status = engine.Working },
	} {
		e := engine.Entry{Node: engine.Node{ID: id, Kind: nodekind.Secret}}
		o := engine.Observation{Presence: engine.Intact, Status: engine.Ready, SourceRevision: "hash"}
		alter(&e, &o)
		plan.Nodes = append(plan.Nodes, e.Node)
		inventory[id] = e
		observed[id] = o
	}
	plan.Nodes = append(plan.Nodes, engine.Node{ID: "Secret/unmade", Kind: nodekind.Secret}, engine.Node{ID: "HelmRelease/app"})

	versions := SecretVersions(plan, inventory, observed)
	want := map[string]string{"edited": "old", "lagging": "old", "replaced": "old", "syncing": "old"}
	before := maps.Clone(want)
	before["removed"] = "old"
	want["settled"] = "hash"
	state := State{Contents: before}.notice(versions, time.Now())
	if !reflect.DeepEqual(state.Contents, want) {
		t.Errorf("remembers %v, want %v", state.Contents, want)
	}
	if got, want := state.unsettled(versions), []string{"edited", "lagging", "replaced", "syncing"}; !slices.Equal(got, want) {
		t.Errorf("waits for %v, want %v", got, want)
	}
}

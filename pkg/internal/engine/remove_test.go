package engine_test

import (
	"slices"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// renamed is n under another name, making the same things.
func renamed(n engine.Node, name string) engine.Node {
	n.ID = engine.ID(name)
	n.Component = name
	return n
}

// typed is n as an object of the given kind.
func typed(kind string, n engine.Node) engine.Node {
	n.ID = engine.ID(kind + "/" + n.Component)
	n.Identity = kind
	return n
}

func TestKindsAreOrderedAmongEachOtherUpAndDown(t *testing.T) {
	s := begin(t, access("namespace"), access("account", "namespace"), source("git"),
		typed("Kustomization", release("crds", "1")),
		typed("HelmRelease", release("operator", "1", "Kustomization/crds")),
		typed("Kustomization", release("config", "1", "HelmRelease/operator")))
	order := []engine.ID{"namespace", "account", "git", "Kustomization/crds", "HelmRelease/operator", "Kustomization/config"}
	for _, id := range order {
		s.does("apply " + string(id))
		s.does(nothing)
		s.ready(id)
	}
	s.decide = engine.Teardown
	for _, id := range slices.Backward(order) {
		s.does("remove " + string(id))
		s.does(nothing)
		s.vanish(id)
	}
	s.does(nothing)
	if len(s.in.Inventory) != 0 {
		t.Errorf("the inventory still has %v", s.in.Inventory)
	}
}

func TestTeardownFollowsWhatRunsOverWhatIsOnlyPlanned(t *testing.T) {
	s := running(t, release("a", "1"), release("b", "1", "a"))
	s.revise(release("b", "2"), release("a", "2", "b"))
	s.decide = engine.Teardown
	s.does("remove b")
}

func TestTeardownKeepsUpTheAccessThatUninstallingNeeds(t *testing.T) {
	s := running(t, access("account"), release("db", "1", "account"), release("api", "1", "db"))
	s.decide = engine.Teardown
	s.vanish("account")
	s.vanish("db")
	s.does("apply account, remove api")
	s.shows("api Deleting being removed", "db Waiting to be removed")
}

func TestLeaversGoOnceAllElseIsReadyAndDependantsFirst(t *testing.T) {
	s := running(t, release("db", "1"), release("api", "1", "db"), release("web", "1"))
	s.revise(release("web", "2"))
	s.does("apply web")
	s.shows("web Progressing", "api Waiting to be removed", "db Waiting to be removed")
	s.ready("web")
	s.does("remove api")
	s.vanish("api")
	s.does("remove db")
	s.wantPhase(v1alpha1.PhaseProgressing, "")
	s.vanish("db")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseReady, "")
}

func TestAStuckRemovalTimesOutByName(t *testing.T) {
	s := running(t, release("db", "1"))
	s.revise()
	s.does("remove db")
	s.objects["db"].message = "a finalizer is left"
	s.wait(deadline)
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseTimedOut, "db was not removed in time: a finalizer is left")
}

func TestAQuotaThatLeavesGoesFirst(t *testing.T) {
	quota := access("quota")
	quota.Restricts = true
	s := running(t, quota, release("app", "1"))
	s.revise(release("app", "2"))
	s.does("remove quota")
	s.vanish("quota")
	s.does("apply app")
}

func TestARenamedComponentPutsBackWhatItsOldSelfTook(t *testing.T) {
	old := release("old", "1")
	s := running(t, old, release("other", "1"))
	s.revise(renamed(old, "new"), release("other", "2"))
	s.does("apply new, apply other")
	s.ready("new", "other")
	s.does("remove old")
	s.does(nothing)
	s.vanish("old")
	s.does("redo new")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseProgressing, "")
	s.ready("new")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseReady, "")
}

func TestARenameThatIsTakenBackHalfWayLosesNothing(t *testing.T) {
	old, other := release("old", "1"), release("other", "1")
	s := running(t, old, other)
	s.revise(renamed(old, "new"), other)
	s.does("apply new")
	s.revise(old, other)
	s.does("remove new")
	s.vanish("new")
	s.does("redo old")
}

func TestWhatIsReleasedDuringARemovalIsRedoneAfterIt(t *testing.T) {
	old := release("old", "1")
	s := running(t, old)
	s.revise()
	s.does("remove old")
	s.revise(renamed(old, "new"))
	s.does("apply new")
	s.ready("new")
	s.vanish("old")
	s.does("redo new")
}

func TestARedoOutlastsANewSpec(t *testing.T) {
	old := release("old", "1")
	s := running(t, old)
	s.revise(renamed(old, "new"))
	s.does("apply new")
	s.ready("new")
	s.does("remove old")
	s.vanish("old")
	s.plan()
	s.revise(renamed(release("old", "2"), "new"))
	s.does("apply new")
	s.ready("new")
	s.does("redo new")
}

func TestAReplacedComponentGoesBeforeItsSuccessor(t *testing.T) {
	s := running(t, release("db", "1"), typed("HelmRelease", release("app", "1", "db")))
	s.revise(release("db", "2"), typed("Kustomization", release("app", "1", "db")))
	s.does("apply db")
	s.ready("db")
	s.does("remove HelmRelease/app")
	s.does(nothing)
	s.shows("db Ready", "app Waiting waiting for the old HelmRelease/app to go: being removed")
	s.vanish("HelmRelease/app")
	s.does("apply Kustomization/app")
	s.ready("Kustomization/app")
	s.does(nothing)
	s.wantPhase(v1alpha1.PhaseReady, "")
}

func TestRetainHoldsEvenIfItsRevisionIsNeverReleased(t *testing.T) {
	s := running(t, release("db", "1"))
	db := release("db", "2", "missing")
	db.Retain = true
	s.revise(source("missing"), db)
	s.does("apply missing")

	s.revise(renamed(release("db", "1"), "heir"))
	s.does("apply heir")
	s.ready("heir")
	s.does("remove db")
	if !s.last.Writes[0].Retain {
		t.Error("db is uninstalled")
	}
	s.vanish("db")
	s.does("remove missing")
}

func TestLosses(t *testing.T) {
	helm := func(name, release, chart string) engine.Node {
		return engine.Node{ID: engine.ID("HelmRelease/" + name), Component: name, Exclusive: release, Identity: release + " of " + chart}
	}
	inventory := engine.Inventory{
		"HelmRelease/db":   {Node: helm("db", "db", "postgres")},
		"HelmRelease/gone": {Node: helm("gone", "gone", "web"), Removing: true},
		"chart":            {Node: source("chart")},
	}
	for name, test := range map[string]struct {
		node      engine.Node
		protected bool
		want      []string
	}{
		"no change":           {helm("db", "db", "postgres"), true, nil},
		"a removal":           {helm("web", "web", "web"), false, nil},
		"a protected removal": {helm("web", "web", "web"), true, []string{"db would be removed from a protected environment"}},
		"another chart": {
			helm("db", "db", "mysql"), false, []string{"db (db of postgres) would be uninstalled to make way for db (db of mysql)"},
		},
		"another type": {
			typed("Kustomization", release("db", "1")), true,
			[]string{"db (db of postgres) would be uninstalled to make way for db (Kustomization)"},
		},
		"a release taken over": {
			helm("pg", "db", "postgres"), false, []string{"db (db of postgres) would be uninstalled to make way for pg (db of postgres)"},
		},
	} {
		_, got := (engine.Plan{Nodes: []engine.Node{test.node}}).Losses(inventory, engine.Protection(test.protected)).Split()
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestConsentOutlastsARewordingButCoversNoOtherLoss(t *testing.T) {
	consent, _ := engine.Losses{}.With("Removed", "%s would be removed", "api").Split()
	later := engine.Losses{}.
		With("Removed", "this takes %s away", "api").With("Removed", "%s would be removed", "web").With("Replaced", "%s would go", "api")
	if _, got := later.Except(consent).Split(); !slices.Equal(got, []string{"web would be removed", "api would go"}) {
		t.Errorf("these still need consent: %q", got)
	}
}

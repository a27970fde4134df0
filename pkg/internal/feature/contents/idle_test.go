package contents_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
)

const (
	first  engine.ID = "HelmRelease/first"
	second engine.ID = "HelmRelease/second"
	third  engine.ID = "HelmRelease/third"
	fourth engine.ID = "HelmRelease/fourth"
)

var began = time.Unix(100, 0)

// upgrading is a chain of four releases that all change. Those before the current one are ready, and that one has just begun.
func upgrading(current engine.ID) (*fixture, func(after time.Duration) contents.Decided) {
	chain, inventories := []engine.ID{first, second, third, fourth}, map[engine.ID][]string{}
	for _, id := range chain {
		inventories[id] = []string{"shop_" + id.Name() + "__ConfigMap"}
	}
	w := running(inventories)
	state := engine.State{Phase: v1alpha1.PhaseProgressing, Nodes: map[engine.ID]engine.Progress{}}
	for i, id := range chain {
		n := release(id, `{"values": {}}`)
		n.After = chain[max(i-1, 0):i]
		w.Plan.Nodes = append(w.Plan.Nodes, n)
		if !state.Nodes[current].StartedAt.IsZero() {
			continue
		}
		w.Inventory[id] = engine.Entry{Node: n, Receipt: "1"}
		state.Nodes[id] = engine.Progress{StartedAt: began}
		w.reports(id, engine.Working, inventories[id]...)
		if id != current {
			w.reports(id, engine.Ready, inventories[id]...)
			state.Nodes[id] = engine.Progress{StartedAt: began.Add(-time.Minute), ReadyAt: began}
		}
	}
	return w, func(after time.Duration) contents.Decided {
		decision := engine.Decision{State: state, Inventory: w.Inventory}
		return contents.Decided{LiveState: w.LiveState, Contents: w.Find(w.found), Decision: decision, Now: began.Add(after)}
	}
}

func early(k contents.Keeps, s contents.Decided) (ids []engine.ID) {
	for _, step := range k.Early(s) {
		ids = append(ids, step.ID)
	}
	return ids
}

func TestTheNextReleaseIsKeptWhileItsDependencyStarts(t *testing.T) {
	_, at := upgrading(first)
	none := contents.Keeps{}
	equal(t, "at once", early(none, at(0)), nil)
	wake := none.Wake(at(0)).Sub(began)
	equal(t, "on waking", early(none, at(wake)), []engine.ID{second})
	equal(t, "the next waking", none.Wake(at(wake)), time.Time{})
	equal(t, "what is stored", fmt.Sprint(none.Planning(at(wake))[second].Objects), "[ConfigMap/second]")
	equal(t, "once annotated", early(contents.Keeps{second: {Write: contents.Ahead}}, at(wake)), nil)

	over := at(wake)
	over.Decision.State.Phase = v1alpha1.PhaseFailed
	equal(t, "after a failure", early(none, over), nil)

	_, at = upgrading(third)
	equal(t, "for the last, whose objects nothing can take up", early(none, at(wake)), nil)
}

func TestWhatAReadyReleaseStillHasIsReleasedWhileOthersStart(t *testing.T) {
	w, at := upgrading(second)
	dropped := v1alpha1.Object{Kind: "ConfigMap", Namespace: "shop", Name: "dropped"}
	keeps := contents.Keeps{
		first:  {Objects: append(w.found.Of("first").Objects, dropped)},
		second: {Objects: w.found.Of("second").Objects},
	}
	equal(t, "at once", keeps.Staying(at(0)), nil)
	staying := keeps.Staying(at(time.Minute))
	equal(t, "later", fmt.Sprint(staying), "[ConfigMap/first]")

	keeps[third] = contents.Keep{Objects: w.found.Of("first").Objects}
	equal(t, "while another keeps it", keeps.Staying(at(time.Minute)), nil)
	keeps.Forget(staying[0])
	equal(t, "what is left", keeps[first].Objects, []v1alpha1.Object{dropped})
}

func TestAKeepDeletesNothingOfAKustomizationThatNoLongerPrunes(t *testing.T) {
	w := running(map[engine.ID][]string{db: nil, web: {"shop_settings__ConfigMap"}})
	keeps := contents.Keeps{web: {Objects: w.found.Of("web").Objects, Write: contents.Ahead}}
	w.Inventory[web] = engine.Entry{Node: release(web, `{"prune": false}`), Receipt: "1"}
	w.reports(web, engine.Ready)
	s := keeps.Settle(w.decided(db, web))
	equal(t, "released and dropped", fmt.Sprint(s.Unkept, s.Dropped), "[ConfigMap/settings] []")
}

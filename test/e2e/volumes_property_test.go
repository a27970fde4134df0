package e2e_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

// layout says which components there are, and which of them has each object.
type layout struct {
	// types holds each component's, and holder each object's component.
	types, holder map[string]string
}

// movable are the objects that a layout places.
var movable = map[string]string{
	"one": volumeClaim("one"), "two": volumeClaim("two"), "three": volumeClaim("three"),
	"kept": statefulSet("kept", "Retain"), "owning": statefulSet("owning", "Delete"),
}

// walk makes random changes to one environment, and never consents to a loss.
type walk struct {
	*rand.Rand
	t       *testing.T
	env     *harness.Env
	holders holders
	now     layout
	// ready holds the layout of each revision that became Ready.
	ready map[int]layout
	// outcomes counts how the steps have ended.
	outcomes map[string]int
}

// SANDBOX_SEED takes other walks than the usual ones.
func TestNoChangeWithoutConsentLosesAClaim(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		seed, _ := strconv.ParseUint(os.Getenv("SANDBOX_SEED"), 10, 64)
		w := &walk{
			Rand: rand.New(rand.NewPCG(seed, uint64(len(env.Spec["cluster"])))), t: t, env: env, holders: newHolders(t, env),
			ready: map[int]layout{}, outcomes: map[string]int{},
		}
		w.try("start", layout{
			types:  map[string]string{"a": "chart", "b": "overlay", "c": "manifests"},
			holder: map[string]string{"one": "a", "two": "b", "three": "c", "kept": "a", "owning": "b"},
		}, true)
		steps := []func(){
			w.move, w.move, w.move, w.hurry, w.drop, w.drop, w.rename, w.remove, w.retype, w.rollBack, w.rollBack, w.clone, w.delete,
		}
		w.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
		for _, step := range steps {
			step()
			env.Never("claim/*", harness.Deleted)
		}
		lasted(t, env, "claim/one", "claim/two", "claim/three", "claim/data-kept-0", "claim/data-owning-0")
		t.Log(w.outcomes)
		if w.outcomes["released"] < 4 || w.outcomes["refused"] < 2 {
			t.Errorf("the walk has tried too little: %v", w.outcomes)
		}
	})
}

func (w *walk) pick(from map[string]string) string {
	keys := slices.Sorted(maps.Keys(from))
	return keys[w.IntN(len(keys))]
}

func (w *walk) edited(edit func(layout)) layout {
	next := layout{maps.Clone(w.now.types), maps.Clone(w.now.holder)}
	edit(next)
	return next
}

func (w *walk) shuffled() layout {
	return w.edited(func(l layout) {
		first, second := w.pick(movable), w.pick(movable)
		l.holder[first] = w.pick(l.types)
		l.holder[second] = w.pick(l.types)
	})
}

func (w *walk) move() { w.try("move", w.shuffled(), true) }

// hurry has one revision overtake another.
func (w *walk) hurry() {
	w.try("move without waiting", w.shuffled(), false)
	w.move()
}

func (w *walk) drop() {
	w.try("drop", w.edited(func(l layout) { delete(l.holder, w.pick(movable)) }), true)
}

func (w *walk) rename() {
	w.try("rename", w.edited(func(l layout) {
		old := w.pick(l.types)
		l.types[old+"x"] = l.types[old]
		delete(l.types, old)
		for object, holder := range l.holder {
			if holder == old {
				l.holder[object] = old + "x"
			}
		}
	}), true)
}

func (w *walk) remove() {
	w.try("remove", w.edited(func(l layout) { delete(l.types, w.pick(l.types)) }), true)
}

func (w *walk) retype() {
	w.try("retype", w.edited(func(l layout) {
		name := w.pick(l.types)
		l.types[name] = holderTypes[(slices.Index(holderTypes, l.types[name])+1)%len(holderTypes)]
	}), true)
}

func (w *walk) describe(l layout) {
	w.env.Components = harness.Fields{}
	var before []string
	for _, name := range slices.Sorted(maps.Keys(l.types)) {
		var objects []string
		for _, object := range slices.Sorted(maps.Keys(movable)) {
			if l.holder[object] == name {
				objects = append(objects, movable[object])
			}
		}
		// Only the second waits for another.
		if len(w.env.Components) != 1 {
			before = nil
		}
		w.env.Components[name] = w.holders.of(l.types[name], objects, before...)
		before = []string{name}
	}
}

func (w *walk) try(what string, l layout, wait bool) {
	w.t.Helper()
	w.t.Logf("%s: %v", what, l)
	w.describe(l)
	if w.accepted(w.env.Apply(fmt.Sprint("--wait=", wait))) {
		w.now = l
		if wait {
			w.ready[w.env.Status().ActiveRevision] = l
		}
	}
	w.describe(w.now)
}

// accepted allows no other end than success, or a refusal that names a claim.
func (w *walk) accepted(c *harness.Command) bool {
	w.t.Helper()
	if c.Code() == harness.BadInput {
		w.outcomes["refused"]++
		c.Says("volume claim")
		return false
	}
	w.outcomes["released"]++
	c.Exits(harness.Done)
	return true
}

func (w *walk) rollBack() {
	revisions := slices.Sorted(maps.Keys(w.ready))
	to := revisions[w.IntN(len(revisions))]
	w.t.Logf("roll back to %d", to)
	if w.accepted(w.env.Stackbridge("rollback", w.env.Name, "--to", strconv.Itoa(to), "--wait")) {
		w.now = w.ready[to]
		w.describe(w.now)
		w.env.Apply().Exits(harness.Done)
		w.env.Stackbridge("resume", w.env.Name, "--wait").Exits(harness.Done)
	}
}

// clone makes a disposable environment, whose claims go with it.
func (w *walk) clone() {
	preview := w.env.Sibling()
	w.env.Stackbridge("clone", w.env.Name, preview.Name, "--wait").Exits(harness.Done)
	w.outcomes["claims of the clone"] += strings.Count(preview.Kubectl("get", "pvc", "-o", "name"), "\n")
	preview.Delete().Exits(harness.Done)
	preview.Absent("namespace/" + preview.Name)
}

func (w *walk) delete() {
	if w.accepted(w.env.Delete()) {
		w.t.Fatal("the environment was deleted")
	}
}

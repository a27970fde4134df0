package engine_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// stack is what a simulated user edits. Components follow those that they need.
type stack struct {
	components []component
	role       int
	quota      bool
}

type component struct {
	name, kind, claim, thing string
	chart, source, values    int
	needs                    []string
	retain                   bool
	timeout                  time.Duration
}

func (s stack) plan() engine.Plan {
	shared := func(stage engine.Stage, id engine.ID, after ...engine.ID) engine.Node {
		return engine.Node{ID: id, Stage: stage, After: after, Digest: string(id), Spec: json.RawMessage("[]"), Restricts: id == "Quota"}
	}
	binding := engine.ID(fmt.Sprint("Binding/", s.role))
	nodes := []engine.Node{shared(engine.StageAccess, "Namespace"), shared(engine.StageAccess, binding, "Namespace")}
	if s.quota {
		nodes = append(nodes, shared(engine.StageAccess, "Quota", "Namespace"))
	}
	ids := map[string]engine.ID{}
	for _, c := range s.components {
		source := engine.ID(fmt.Sprint("Source/", c.source))
		if !slices.ContainsFunc(nodes, func(n engine.Node) bool { return n.ID == source }) {
			nodes = append(nodes, shared(engine.StageSource, source, "Namespace"))
		}
		after := []engine.ID{source, binding}
		for _, name := range c.needs {
			if id, ok := ids[name]; ok {
				after = append(after, id)
			}
		}
		ids[c.name] = engine.ID(c.kind + "/" + c.name)
		identity := fmt.Sprint(c.kind, " ", c.claim, " ", c.chart)
		nodes = append(nodes, engine.Node{
			Kind: nodekind.Object, ID: ids[c.name], Stage: engine.StageRelease, Component: c.name, After: after,
			Digest: fmt.Sprint(identity, " ", c.source, " ", c.values), Spec: fmt.Appendf(nil, "[%q]", c.thing),
			Identity: identity, Exclusive: c.claim, Retain: c.retain, Timeout: c.timeout,
		})
	}
	slices.SortStableFunc(nodes, func(a, b engine.Node) int { return cmp.Compare(a.Stage, b.Stage) })
	return engine.Plan{Nodes: nodes}
}

// author writes one stack after another.
type author struct {
	*rand.Rand
	stack
	past   []stack
	serial int
}

// revise makes a few edits, or goes back to an earlier stack.
func (a *author) revise() engine.Plan {
	if len(a.past) > 0 && a.IntN(4) == 0 {
		a.stack = a.past[len(a.past)-1-a.IntN(min(3, len(a.past)))]
	} else {
		a.components = slices.Clone(a.components)
		for len(a.past) == 0 && a.IntN(5) > 0 && len(a.components) < 8 {
			a.add()
		}
		for range a.IntN(4) {
			a.edit()
		}
	}
	a.past = append(a.past, a.stack)
	return a.plan()
}

func (a *author) edit() {
	if len(a.components) == 0 {
		a.add()
		return
	}
	i := a.IntN(len(a.components))
	switch c := &a.components[i]; a.IntN(13) {
	case 0, 1:
		a.add()
	case 2:
		a.components = slices.Delete(a.components, i, i+1)
	case 3:
		c.name = a.fresh("c")
	case 4:
		c.name = a.fresh("c")
		c.claim = a.fresh("r")
	case 5:
		a.serial++
		c.kind = a.kind()
		c.chart = a.serial
		c.thing = a.freeThing()
	case 6:
		// Edges turn round, as far as the new order has it.
		a.Shuffle(len(a.components), func(i, j int) { a.components[i], a.components[j] = a.components[j], a.components[i] })
		for i := range a.components {
			a.components[i].needs = a.someNames()
		}
	case 7:
		c.retain = !c.retain
	case 8:
		a.role = a.IntN(2)
		a.quota = a.IntN(2) == 0
	case 9:
		c.source = a.IntN(4)
	default:
		for i := range a.components {
			a.components[i].values += a.IntN(2)
		}
	}
}

func (a *author) add() {
	a.components = slices.Insert(a.components, a.IntN(len(a.components)+1), component{
		name: a.fresh("c"), kind: a.kind(), claim: a.fresh("r"), thing: a.freeThing(), source: a.IntN(4),
		needs: a.someNames(), timeout: time.Duration(a.IntN(2)) * time.Minute,
	})
}

func (a *author) kind() string { return []string{"Helm", "Kustomize"}[a.IntN(2)] }

func (a *author) fresh(prefix string) string {
	a.serial++
	return fmt.Sprint(prefix, a.serial)
}

// freeThing is the first that no component makes now, so often one that another has just given up.
func (a *author) freeThing() string {
	for i := 0; ; i++ {
		thing := fmt.Sprint("thing", i)
		if !slices.ContainsFunc(a.components, func(c component) bool { return c.thing == thing }) {
			return thing
		}
	}
}

func (a *author) someNames() (names []string) {
	for _, c := range a.components {
		if a.IntN(2) == 0 {
			names = append(names, c.name)
		}
	}
	return names
}

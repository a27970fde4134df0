package model

import (
	"errors"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

const maxRequires = 20

// Use is another environment of the tenant that one cannot do without.
type Use struct {
	Name string
	at   *node
}

// Problem makes a problem at the field that names the environment.
func (u Use) Problem(message string) v1alpha1.Problem { return u.at.problem(errors.New(message)) }

// Uses lists the environments that must exist before e, and outlast it.
func (e *Environment) Uses() (uses []Use) {
	for _, n := range append(slices.Clip(e.spec().get("requires").items()), e.spec().get("borrow", "from")) {
		if n.text() != "" {
			uses = append(uses, Use{n.text(), n})
		}
	}
	return uses
}

func (r *report) requires(list *node) []string {
	if len(list.items()) > maxRequires {
		r.refuse(list, fault.New("names more than %d environments", maxRequires).Fix("leave out those that the others require already"))
	}
	return texts(list)
}

// Cycles finds the cycles that envs close among environments. stored gives, by tenant
// and name, what the others use. It may be nil, and has no cycle of its own.
func Cycles(envs []*Environment, stored map[string]map[string][]string) Problems {
	r := &report{}
	r.cycles(envs, stored)
	return r.list()
}

func (r *report) cycles(envs []*Environment, stored map[string]map[string][]string) {
	type key struct{ tenant, name string }
	given := map[key]*Environment{}
	for _, e := range envs {
		given[key{e.Tenant, e.Name}] = e
	}
	uses := func(k key) (uses []Use) {
		if e := given[k]; e != nil {
			return e.Uses()
		}
		for _, name := range stored[k.tenant][k.name] {
			uses = append(uses, Use{Name: name})
		}
		return uses
	}
	// entered holds the length of the trail by which an environment was reached, until it is done.
	const done = -1
	entered := map[key]int{}
	var visit func(k key, trail []Use)
	visit = func(k key, trail []Use) {
		entered[k] = len(trail)
		for _, use := range uses(k) {
			next := key{k.tenant, use.Name}
			if start, ok := entered[next]; !ok {
				visit(next, append(trail, use))
			} else if start != done && !r.full() {
				r.cycle(append(trail[start:], use))
			}
		}
		entered[k] = done
	}
	for _, e := range envs {
		if k := (key{e.Tenant, e.Name}); entered[k] != done {
			visit(k, nil)
		}
	}
}

// cycle reports one at the first of its edges that the input has.
func (r *report) cycle(edges []Use) {
	first := slices.IndexFunc(edges, func(u Use) bool { return u.at != nil })
	if first < 0 {
		return
	}
	var names []string
	for _, use := range slices.Concat(edges[first:], edges[:first]) {
		names = append(names, use.Name)
	}
	r.refuse(edges[first].at, fault.New("cycle among environments: %s -> %s", names[len(names)-1], strings.Join(names, " -> ")).
		Fix("remove one of these edges"))
}

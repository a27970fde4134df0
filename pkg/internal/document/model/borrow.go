package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

const defaultDomain = "cluster.local"

// Lendable is what an environment can lend. It holds no secret value. Its JSON form is stored.
type Lendable struct {
	Stack   string `json:"stack"`
	Cluster string `json:"cluster"`
	// Components are the enabled ones.
	Components map[string]Lent `json:"components"`
}

// Lent is one component, as its borrowers see it.
type Lent struct {
	// Namespace holds its Services, or its Secret.
	Namespace string          `json:"namespace"`
	Services  []string        `json:"services,omitempty"`
	Secret    string          `json:"secret,omitempty"`
	Outputs   json.RawMessage `json:"outputs"`
}

// Loan is a Lendable without the components that the borrower runs itself. Its JSON form is stored.
type Loan struct {
	From string   `json:"from"`
	Own  []string `json:"own,omitempty"`
	Lendable
}

// Renewed returns the loan with what the lender has now, and whether that differs.
func (l Loan) Renewed(lendable Lendable) (Loan, bool) {
	before, _ := json.Marshal(l)
	l.Lendable = lendable
	l.Components = maps.Clone(lendable.Components)
	maps.DeleteFunc(l.Components, func(name string, _ Lent) bool { return slices.Contains(l.Own, name) })
	after, _ := json.Marshal(l)
	return l, !bytes.Equal(before, after)
}

// Borrowed is a component that runs in another environment.
type Borrowed struct {
	From string
	Lent
	// Domain is the cluster's.
	Domain string
}

// Lender names the environment that e borrows from, if any.
func (e *Environment) Lender() string { return e.spec().get("borrow", "from").text() }

// Loan is what e would borrow of what its lender has.
func (e *Environment) Loan(lendable Lendable) *Loan {
	loan, _ := Loan{From: e.Lender(), Own: texts(e.spec().get("borrow", "except"))}.Renewed(lendable)
	return &loan
}

// Borrowing returns e with its loan, without which a borrower does not resolve.
func (e *Environment) Borrowing(loan *Loan) *Environment {
	borrower := *e
	borrower.loan = loan
	return &borrower
}

// LendersFirst sorts each of envs behind the one that it borrows from.
func LendersFirst(envs []*Environment) []*Environment {
	given, depths := index(envs), map[*Environment]int{}
	var depth func(e *Environment) int
	depth = func(e *Environment) int {
		if _, entered := depths[e]; !entered && e != nil && e.Lender() != "" {
			depths[e] = 0 // This ends a cycle.
			depths[e] = 1 + depth(given[documentKey{e.Kind, e.Tenant, e.Lender()}])
		}
		return depths[e]
	}
	return slices.SortedStableFunc(slices.Values(envs), func(a, b *Environment) int { return depth(a) - depth(b) })
}

func texts(list *node) (all []string) {
	for _, n := range list.items() {
		all = append(all, n.text())
	}
	return sortedSet(all)
}

// borrows gives the lender's component, if the one of this name is not e's own. It has no outputs if the lender lacks it.
func (e *Environment) borrows(name string) (Lent, bool) {
	if e.loan == nil || slices.Contains(e.loan.Own, name) {
		return Lent{}, false
	}
	return e.loan.Components[name], true
}

// checkLoan reports whether e can be resolved further. Whoever could not give it its loan has said why.
func (r *report) checkLoan(e *Environment, l layout) bool {
	borrow := e.spec().get("borrow")
	if borrow == nil {
		return true
	}
	for _, n := range slices.Concat(borrow.get("except").items(), borrow.get("secrets").items()) {
		if l.components.get(n.text()) == nil {
			r.unknown(n, "component", n.text(), l.components)
		}
	}
	switch from := borrow.get("from"); {
	case e.loan == nil:
	case e.loan.Stack != e.Stack:
		r.refuse(from, fault.New("%s runs the stack %s, not %s", e.Lender(), e.loan.Stack, e.Stack).
			Fix("borrow from an environment of the same stack"))
	case e.loan.Cluster != e.Cluster:
		r.refuse(from, fault.New("%s is on the cluster %s, not %s", e.Lender(), e.loan.Cluster, e.Cluster).
			Fix("borrow from an environment on the same cluster"))
	default:
		for _, n := range borrow.get("secrets").items() {
			if lent, borrowed := e.borrows(n.text()); l.components.get(n.text()) != nil && (!borrowed || lent.Secret == "") {
				r.refuse(n, fault.New("is no secret component that is borrowed, and whose Secret %s has", e.Lender()).
					Fix("take it off this list"))
			}
		}
		return true
	}
	return false
}

// borrowed stands in for x.component. A secret becomes a copy, which withholdSecrets may drop again.
func (x *resolver) borrowed(name string, lent Lent) *Component {
	from := x.env.Lender()
	if lent.Outputs == nil {
		x.refuse(x.env.spec().get("borrow", "from"), fault.New("%s does not run the component %s", from, name).
			Fix("add that to borrow.except, or disable it"))
	}
	c := &Component{Name: name, Borrowed: &Borrowed{from, lent, cmp.Or(x.cluster.Spec.ClusterDomain, defaultDomain)}}
	if x.layout.components.get(name, string(TypeSecret)) != nil {
		c.Secret = &Secret{Name: cmp.Or(lent.Secret, name), CopyFrom: &v1alpha1.SecretOrigin{Namespace: lent.Namespace, Name: lent.Secret}}
		x.secrets[c.Secret.Name] = name
	}
	return c
}

// withholdSecrets keeps only the copies that were asked for, and refuses an own component that needs another.
func (x *resolver) withholdSecrets(enabled map[string]*Component, implied map[string][]edge) {
	borrow := x.env.spec().get("borrow")
	withheld := map[string]bool{}
	for name, c := range enabled {
		if c.Borrowed != nil && c.Secret != nil && !slices.Contains(texts(borrow.get("secrets")), name) {
			c.Secret = nil
			withheld[name] = true
		}
	}
	for _, name := range x.layout.order {
		if c := enabled[name]; c == nil || c.Borrowed != nil {
			continue
		}
		for _, e := range append(writtenEdges(x.layout.components.get(name)), implied[name]...) {
			if withheld[e.to] {
				x.refuse(borrow.field("secrets"), fault.New("%s needs the secret %s, which is not lent unasked", name, e.to).
					Fix("list it here for a copy of %s's, or in borrow.except for one of its own", x.env.Lender()))
			}
		}
	}
}

func (x *resolver) lendable(components []Component) Lendable {
	lendable := Lendable{Stack: x.env.Stack, Cluster: x.env.Cluster, Components: map[string]Lent{}}
	for _, c := range components {
		lent := Lent{Namespace: x.namespaceOf(&c), Services: c.Services, Outputs: x.scopes[c.Name].outputsJSON()}
		if c.Borrowed != nil {
			lent = c.Borrowed.Lent
		}
		// Only a Secret that is here can be copied from here.
		lent.Secret = ""
		if c.Secret != nil {
			lent.Namespace = x.env.Namespace
			lent.Secret = c.Secret.Name
		}
		lendable.Components[c.Name] = lent
	}
	return lendable
}

package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// Bundle holds the documents of one input, in the order given.
type Bundle struct {
	Stacks       []*Stack
	Environments []*Environment
	Clusters     []*Cluster

	flawedStacks       []*Stack
	flawedEnvironments []*Environment
	flawedClusters     []*Cluster
	// incomplete says that some document could not even be named, so none is known to be missing.
	incomplete bool
	// reported has the problems that Parse returned.
	reported map[v1alpha1.Problem]bool
}

// Resolve resolves every Environment against the bundle's own Stacks and
// Clusters, whatever its stackVersion. The local cluster is implied. It gives
// those that resolve, and the problems that [Parse] has not given.
func (b *Bundle) Resolve(defaultTimeout time.Duration) ([]*Resolved, Problems) {
	r := &report{seen: maps.Clone(b.reported)}
	local := LocalCluster()
	local.implied = true
	envs := slices.Concat(b.Environments, b.flawedEnvironments)
	stacks, clusters, lenders := index(b.Stacks, b.flawedStacks), index(b.Clusters, b.flawedClusters, []*Cluster{local}), index(envs)
	owners := map[[2]string]*Environment{}

	r.cycles(envs, nil)
	r.stages(envs, nil)

	resolved := map[*Environment]*Resolved{}
	for _, e := range LendersFirst(envs) {
		if e.Tenant == "" || e.spec().get("cluster").broken() {
			continue
		}
		r.subject = nil
		r.check(e.spec().get("ttl"), checkUnit)
		home := [2]string{e.Cluster, e.Namespace}
		first := owners[home]
		if first == nil {
			owners[home] = e
		} else {
			r.refuse(e.namespaceField(), fault.New("the namespace %s of the cluster %s is taken by %s",
				e.Namespace, e.Cluster, first.root.where()).Fix("choose another with spec.targetNamespace"))
		}
		s, hasStack := find(b, r, stacks, e.spec().field("stack"), documentKey{v1alpha1.KindStack, e.Tenant, e.Stack})
		c, hasCluster := find(b, r, clusters, e.spec().field("cluster"), documentKey{v1alpha1.KindCluster, "", e.Cluster})
		if !hasStack || !hasCluster {
			continue
		}
		var loan *Loan
		if e.Lender() != "" {
			lender, _ := find(b, r, lenders, e.spec().get("borrow", "from"), documentKey{v1alpha1.KindEnvironment, e.Tenant, e.Lender()})
			if lending := resolved[lender]; lending != nil && !lender.Lends() {
				r.refuse(e.spec().get("borrow", "from"), lender.notLending())
			} else if lending != nil {
				loan = e.Loan(lending.Lendable)
			}
		}
		if one := r.resolve(s, e.Borrowing(loan), c, defaultTimeout); first == nil {
			resolved[e] = one
		}
	}
	var all []*Resolved
	var unanswerable Problems
	for _, e := range envs {
		if resolved[e] != nil {
			all = append(all, resolved[e])
			unanswerable = append(unanswerable, resolved[e].Unanswerable...)
		}
	}
	return all, append(r.list(), unanswerable...)
}

// Lookup gives the stored Stack and Cluster that e names, each nil if there is none.
type Lookup func(e *Environment) (*Stack, *Cluster)

// CheckAgainst gives the problems that show only with a Stack and a Cluster, beyond
// those that [Parse] has given. The bundle's own documents stand in for stored ones.
func (b *Bundle) CheckAgainst(stored Lookup, defaultTimeout time.Duration) Problems {
	r := &report{seen: maps.Clone(b.reported)}
	stacks, clusters := index(b.Stacks, b.flawedStacks), index(b.Clusters, b.flawedClusters)
	for _, e := range slices.Concat(b.Environments, b.flawedEnvironments) {
		if b.incomplete || e.Tenant == "" || e.spec().get("cluster").broken() {
			continue
		}
		s, c := stored(e)
		if e.StackVersion == 0 || s == nil {
			s = cmp.Or(stacks[documentKey{v1alpha1.KindStack, e.Tenant, e.Stack}], s)
		}
		c = cmp.Or(clusters[documentKey{v1alpha1.KindCluster, "", e.Cluster}], c)
		if s != nil && c != nil {
			r.resolve(s, e, c, defaultTimeout)
		}
	}
	return r.list()
}

// index keeps the first document of each name.
func index[D interface{ key() documentKey }](lists ...[]D) map[documentKey]D {
	documents := map[documentKey]D{}
	for _, d := range slices.Backward(slices.Concat(lists...)) {
		documents[d.key()] = d
	}
	return documents
}

// find gives the document that the field at names.
func find[D any](b *Bundle, r *report, documents map[documentKey]D, at *node, want documentKey) (D, bool) {
	found, ok := documents[want]
	if ok || b.incomplete || r.full() {
		return found, ok
	}
	var known []string
	for key := range documents {
		if key.tenant == want.tenant {
			known = append(known, key.name)
		}
	}
	missing := fmt.Sprintf("%s %q", want.kind, want.name)
	if want.tenant != "" && want.tenant != v1alpha1.DefaultTenant {
		missing += " of the tenant " + want.tenant
	}
	r.refuse(at, fault.New("the input has no %s", missing).Fix("%s", cmp.Or(suggestion(want.name, known), "add the file that has it")))
	return found, false
}

// Documents lists the Clusters, then the Stacks, then the Environments.
func (b *Bundle) Documents() []*Document {
	var documents []*Document
	for _, c := range b.Clusters {
		documents = append(documents, &c.Document)
	}
	for _, s := range b.Stacks {
		documents = append(documents, &s.Document)
	}
	for _, e := range b.Environments {
		documents = append(documents, &e.Document)
	}
	return documents
}

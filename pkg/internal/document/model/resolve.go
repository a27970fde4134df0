package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/expr"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// DefaultTimeout is an environment's timeout where neither it nor the server has one.
const DefaultTimeout = 15 * time.Minute

// Resolve merges, evaluates and checks an environment. defaultTimeout stands in
// where it has none. The documents are only read, so calls may share them.
func Resolve(s *Stack, e *Environment, c *Cluster, defaultTimeout time.Duration) (*Resolved, Problems) {
	return new(Batch).Resolve(s, e, c, defaultTimeout)
}

// Batch holds an input's environments to the limits that they share, for a caller that resolves them one by one.
type Batch struct{ wasted expr.Budget }

// Resolve is the function [Resolve], and counts the cost if there are problems.
func (b *Batch) Resolve(s *Stack, e *Environment, c *Cluster, defaultTimeout time.Duration) (*Resolved, Problems) {
	r := &report{}
	resolved := r.resolve(s, e, c, defaultTimeout)
	b.wasted.Add(r.wasted)
	return resolved, r.list()
}

// ShouldStop reports whether an input with these problems should be looked at no further.
func (b *Batch) ShouldStop(found Problems) bool {
	return len(found) > maxProblems || len(found) > 0 && b.wasted.Exhausted()
}

// resolver holds what the parts of one environment have in common.
type resolver struct {
	*evaluator
	site
	layout  layout
	timeout time.Duration
	// releases maps the Helm releases so far to their components.
	releases map[string]string
	// secrets and accounts do the same for Secrets and ServiceAccounts.
	secrets, accounts map[string]string
	queries           map[v1alpha1.FloatingRef]ConfigQuery
	unanswerable      Problems
}

// resolve gives nil if there is any problem.
func (r *report) resolve(s *Stack, e *Environment, c *Cluster, defaultTimeout time.Duration) *Resolved {
	if r.wasted.Exhausted() {
		return nil
	}
	faults := r.faults
	r.subject = e.root.origin
	if !c.Admits(e.Tenant) {
		r.refuse(e.spec().field("cluster"), fault.New("the cluster %s does not admit the tenant %s", c.Name, e.Tenant).
			Fix("add it to the Cluster's spec.tenants"))
		// Further problems could quote the cluster's parameters, which are not this tenant's to read.
		return nil
	}
	l := r.layout(s.spec(), e.spec())
	if !r.checkLoan(e, l) {
		return nil
	}
	global := map[string]any{
		"params": r.arguments(s, e),
		"env": map[string]any{
			"name": e.Name, "namespace": e.Namespace, "tenant": e.Tenant, "labels": values(e.root.get("metadata", "labels")),
		},
		"stack":   map[string]any{"name": s.Name},
		"cluster": map[string]any{"name": c.Name, "params": values(c.spec().get("parameters"))},
	}
	at := site{e, c}
	x := &resolver{
		evaluator: newEvaluator(r, &at, global, l.components, r.checkReferences(e.spec(), l)), site: at, layout: l,
		timeout: cmp.Or(e.Timeout, defaultTimeout, DefaultTimeout), releases: map[string]string{},
		secrets: map[string]string{}, accounts: map[string]string{},
		queries: map[v1alpha1.FloatingRef]ConfigQuery{},
	}
	resolved := &Resolved{
		Tenant: e.Tenant, Stack: s.Name, Name: e.Name, Access: x.access(),
		Role: c.Spec.NamespaceRole, Shard: x.shard(), Requires: e.Requires, FailAfter: x.failAfter(),
		Namespace: x.namespace(s), Components: x.enabledComponents(), Retained: x.retainedComponents(),
	}
	if slices.ContainsFunc(resolved.Components, Component.Served) {
		resolved.ArtifactURL = c.Spec.ArtifactURL
		resolved.ArtifactCA = c.Spec.ArtifactCA
	}
	if r.faults > faults || s.flawed || e.flawed || c.flawed {
		r.wasted.Add(x.budget)
		return nil
	}
	resolved.Unanswerable = x.unanswerable
	resolved.Lendable = x.lendable(resolved.Components)
	return resolved
}

// failAfter refuses one that could never pass.
func (x *resolver) failAfter() time.Duration {
	n := x.env.spec().get("failAfter")
	if decimal.MatchString(n.text()) {
		x.refuse(n, fault.New("%s needs a unit", clip(n.text())).Fix("write %[1]ss or %[1]sm", clip(n.text())))
	} else if duration(n) > x.timeout && !x.env.spec().get("timeout").broken() {
		x.refuse(n, fault.New("%s is longer than the environment's timeout of %s", duration(n), x.timeout).
			Fix("shorten it, or raise spec.timeout"))
	}
	return duration(n)
}

// values gives the fields of n to a scope.
func values(n *node) any {
	if !n.sound() {
		return unreadable
	}
	fields := map[string]any{}
	for _, key := range n.keys() {
		fields[key] = n.get(key).plain()
	}
	return fields
}

func (x *resolver) access() v1alpha1.Access {
	if !x.env.hasClusterAccess() {
		return v1alpha1.AccessNamespace
	}
	x.needPrivilege(x.env.spec().get("access"), "access: cluster")
	return v1alpha1.AccessCluster
}

func (x *resolver) needPrivilege(n *node, what string) {
	if !x.cluster.privileges(x.env.Tenant) {
		x.refuse(n, fault.New("%s is for privileged tenants", what).
			Fix("remove it, or add %s to spec.privilegedTenants of the cluster %s", x.env.Tenant, x.cluster.Name))
	}
}

func (x *resolver) enabledComponents() []Component {
	enabled, edges := map[string]*Component{}, map[string][]edge{}
	imply := func(from, to, why string) {
		if to != from && enabled[to] != nil {
			edges[from] = append(edges[from], edge{to, x.layout.components.get(from), fmt.Sprintf(why, from, to)})
		}
	}
	awaited := map[string]map[string]bool{}
	for _, name := range x.layout.order {
		on, _ := x.scopes[name].enabled()
		switch lent, borrowed := x.env.borrows(name); {
		case on != true:
		case borrowed:
			enabled[name] = x.borrowed(name, lent)
		default:
			awaited[name] = x.awaiting(func() { enabled[name] = x.component(name, x.layout.components.get(name)) })
		}
	}
	for name, c := range enabled {
		for _, other := range slices.Sorted(maps.Keys(awaited[name])) {
			imply(name, other, "%s reads an output of %s")
		}
		c.Logins = x.logins(c, enabled)
		for _, login := range c.Logins {
			imply(name, login, "the source of %s needs %s")
		}
	}
	x.withholdSecrets(enabled, edges)
	x.orderChecks(enabled, edges)
	components := x.ordered(enabled, edges)
	x.markEarly(components)
	return components
}

// retainedComponents lets one change both disable a component and keep its workloads.
func (x *resolver) retainedComponents() []string {
	var retained []string
	for _, name := range x.layout.order {
		n, own := x.layout.components.get(name), x.scopes[name]
		if on, _ := own.enabled(); on == false && n.get("deletionPolicy") != nil {
			policy := x.final(n.with(mapping{"deletionPolicy": n.get("deletionPolicy")}), componentShape, own.scope)
			if v1alpha1.DeletionPolicy(policy.get("deletionPolicy").text()) == v1alpha1.DeletionPolicyRetain {
				retained = append(retained, name)
			}
		}
	}
	return retained
}

func (x *resolver) component(name string, merged *node) *Component {
	own := x.scopes[name]
	for _, value := range own.values {
		// A value that nothing reads must work too. It reports its own problems.
		_, _ = value()
	}
	rest := maps.Clone(merged.fields())
	for _, done := range []string{"vars", "outputs", "enabled", "dependsOn"} {
		delete(rest, done)
	}
	n := x.final(merged.with(rest), componentShape, own.scope)

	c := &Component{
		Name:            name,
		Timeout:         duration(n.get("timeout")),
		Retain:          v1alpha1.DeletionPolicy(n.get("deletionPolicy").text()) == v1alpha1.DeletionPolicyRetain,
		NoWait:          n.get("wait").plain() == false,
		TargetNamespace: x.targetNamespace(n.get("targetNamespace")),
		Services:        texts(n.get("services")),
	}
	if c.Timeout > x.timeout && !x.env.spec().get("timeout").broken() {
		x.refuse(n.get("timeout"), fault.New("%s is longer than the environment's timeout of %s", c.Timeout, x.timeout).
			Fix("shorten it, or raise the Environment's spec.timeout"))
	}
	types := typesOf(n)
	if len(types) != 1 {
		return c
	}
	t := types[0]
	c.Type = t.name
	t.resolve(x, c, t.body(n))
	if c.TargetNamespace != "" && t.provider {
		x.forbid(n, "targetNamespace", "a component of this type stays in the environment's namespace")
	}
	if c.NoWait && t.provider {
		x.forbid(n, "wait", "a component of this type has no workloads, and is always waited for")
	}
	return c
}

func (x *resolver) targetNamespace(n *node) string {
	if n == nil || n.text() == x.env.Namespace {
		return ""
	}
	switch {
	case x.env.hasClusterAccess(), x.env.spec().get("access").broken():
	case x.env.ClonedFrom() != "":
		x.refuse(n, fault.New("a clone stays in its own namespace").Fix("borrow this component, by naming only the others in clone --only"))
	default:
		x.refuse(n, fault.New("another namespace needs access: cluster").Fix("set that in the Environment, or remove this"))
	}
	return n.text()
}

// site is the environment and the cluster that outputs are worked out for.
type site struct {
	env     *Environment
	cluster *Cluster
}

// namespaceOf gives the namespace that c deploys to.
func (x *resolver) namespaceOf(c *Component) string {
	return cmp.Or(c.TargetNamespace, x.env.Namespace)
}

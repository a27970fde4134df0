package model

import (
	"cmp"
	"slices"
	"strings"
)

func (x *resolver) namespace(s *Stack) Namespace {
	// The two sides are evaluated apart, so that an expression on either still merges with the other.
	tenants := x.evaluate(merge(s.spec().get("namespace"), x.env.spec().get("namespace")), x.global)
	clusters := x.evaluate(x.cluster.spec().get("namespace"), x.global)
	ns := Namespace{Name: x.env.Namespace}
	if n := merge(tenants, clusters); n.fields() != nil {
		x.decode(conformer{report: x.report}.conform(n, namespaceShape), &ns)
	}
	x.podSecurity(&ns, tenants.get("labels"), clusters.get("labels"))
	return ns
}

const podSecurityPrefix = "pod-security.kubernetes.io/"

// LabelEnforce holds the Pod Security level that Kubernetes enforces in a namespace.
const LabelEnforce = podSecurityPrefix + "enforce"

// Level is one of Kubernetes' Pod Security Standards.
type Level string

// The levels, from the loosest on.
const (
	Privileged Level = "privileged"
	Baseline   Level = "baseline"
	Restricted Level = "restricted"
)

var levels = []Level{Privileged, Baseline, Restricted}

// Looser reports whether l allows more than other. What is no level allows most.
func (l Level) Looser(other Level) bool { return slices.Index(levels, l) < slices.Index(levels, other) }

// NeedsPrivilege reports whether a namespace's label loosens Pod Security. given is the Cluster's value for that key, if any.
func NeedsPrivilege(key, value, given string) bool {
	switch mode, ours := strings.CutPrefix(key, podSecurityPrefix); {
	case !ours || value == given:
		return false
	case mode == "enforce", mode == "audit", mode == "warn":
		return Level(value).Looser(cmp.Or(Level(given), Baseline))
	case mode == "enforce-version", mode == "audit-version", mode == "warn-version":
		// An older version of a level lacks the checks that were added since.
		return value != "latest"
	}
	return true
}

// podSecurity checks the tenant's labels against the Cluster's, and settles the level of ns, which has both merged.
func (x *resolver) podSecurity(ns *Namespace, tenants, clusters *node) {
	for _, key := range tenants.keys() {
		if value := as[string](tenants.get(key)); value != "" && NeedsPrivilege(key, value, clusters.get(key).text()) {
			x.needPrivilege(tenants.get(key), "a Pod Security label that allows more than the cluster does")
		}
	}
	asked, given := Level(tenants.get(LabelEnforce).text()), Level(clusters.get(LabelEnforce).text())
	switch {
	case given != "" && given.Looser(asked) && ns.Labels != nil:
		ns.Labels[LabelEnforce] = string(asked)
	case given == "" && !x.cluster.privileges(x.env.Tenant):
		ns.PodSecurity = cmp.Or(asked, Baseline)
		delete(ns.Labels, LabelEnforce)
	}
}

package model

import "strings"

const podSecurityPrefix = "pod-security.kubernetes.io/"

func (x *resolver) namespace(s *Stack) Namespace {
	// The two sides are evaluated apart, so that an expression on either still merges with the other.
	tenants := x.evaluate(merge(s.spec().get("namespace"), x.env.spec().get("namespace")), x.global)
	clusters := x.evaluate(x.cluster.spec().get("namespace"), x.global)
	for _, key := range tenants.get("labels").keys() {
		if strings.HasPrefix(key, podSecurityPrefix) {
			x.needPrivilege(tenants.get("labels", key), "a Pod Security label")
		}
	}
	ns := Namespace{Name: x.env.Namespace}
	n := merge(tenants, clusters)
	if n.fields() == nil {
		return ns
	}
	n = conformer{report: x.report}.conform(n, namespaceShape)
	x.decode(n.get("labels"), &ns.Labels)
	x.decode(n.get("annotations"), &ns.Annotations)
	x.decode(n.get("quota"), &ns.Quota)
	x.decode(n.get("limits"), &ns.Limits)
	return ns
}

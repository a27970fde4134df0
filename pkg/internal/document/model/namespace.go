package model

func (x *resolver) namespace(s *Stack) Namespace {
	// The two sides are evaluated apart, so that an expression on either still merges with the other.
	tenants := x.evaluate(merge(s.spec().get("namespace"), x.env.spec().get("namespace")), x.global)
	clusters := x.evaluate(x.cluster.spec().get("namespace"), x.global)
	ns := Namespace{Name: x.env.Namespace}
	if n := merge(tenants, clusters); n.fields() != nil {
		n = conformer{report: x.report}.conform(n, namespaceShape)
		x.decode(n.get("labels"), &ns.Labels)
		x.decode(n.get("annotations"), &ns.Annotations)
		x.decode(n.get("quota"), &ns.Quota)
		x.decode(n.get("limits"), &ns.Limits)
	}
	x.podSecurity(&ns, tenants.get("labels"), clusters.get("labels"))
	return ns
}

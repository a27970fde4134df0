package hosts

// Named lists the hosts that a route names itself, without those that it takes from a Gateway.
func (r Route) Named() (names []string) {
	for _, rule := range r.rules {
		if rule.host != "" {
			names = append(names, rule.host)
		}
	}
	return names
}

package hosts

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/section"
)

// What an environment stores is bounded, whatever its charts create.
const (
	maxHosts   = 100
	maxPerHost = 10
)

// Address is a host that an environment claims. Its JSON form is stored.
type Address struct {
	Host string `json:"host"`
	// URL is empty for a wildcard, and where no listener takes the host.
	URL       string `json:"url,omitempty"`
	Kind      Kind   `json:"kind"`
	Component string `json:"component,omitempty"`
}

// Addresses are in order, and bounded.
type Addresses []Address

// Status is where an environment was last seen to be reached.
var Status = section.New[Addresses]("addresses")

// Join returns all of the lists as one.
func Join(lists ...Addresses) Addresses {
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b Address) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.URL, b.URL), cmp.Compare(a.Kind, b.Kind),
			cmp.Compare(a.Component, b.Component))
	})
	var joined Addresses
	count := map[string]int{}
	for _, a := range slices.Compact(all) {
		count[a.Host]++
		if len(count) <= maxHosts && count[a.Host] <= maxPerHost {
			joined = append(joined, a)
		}
	}
	return joined
}

// Of returns those that come from one kind of object.
func (list Addresses) Of(kind Kind) Addresses {
	return slices.DeleteFunc(slices.Clone(list), func(a Address) bool { return a.Kind != kind })
}

// Hosts lists each host once, in order.
func (list Addresses) Hosts() []string {
	return list.distinct(func(a Address) string { return a.Host })
}

// URLs lists each URL once, in order.
func (list Addresses) URLs() []string { return list.distinct(func(a Address) string { return a.URL }) }

func (list Addresses) distinct(field func(Address) string) (values []string) {
	for _, a := range list {
		if value := field(a); value != "" {
			values = append(values, value)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// site is a host, and the scheme by which it is served. That is empty if it is not.
type site struct{ host, scheme string }

func (r Route) addresses(kind Kind, component string, gateways map[Key]Route) (list Addresses) {
	for _, rule := range r.rules {
		sites := []site{{rule.host, "http"}}
		if kind == HTTPRoute {
			sites = r.sites(rule.host, gateways)
		} else if rule.tls {
			sites[0].scheme = "https"
		}
		for _, s := range sites {
			name, wild := strings.CutPrefix(s.host, "*.")
			if len(validation.IsDNS1123Subdomain(name)) > 0 {
				continue
			}
			a := Address{Host: s.host, Kind: kind, Component: component}
			if wild || s.scheme == "" {
				list = append(list, a)
				continue
			}
			for _, path := range orRoot(rule.paths) {
				a.URL = s.scheme + "://" + s.host + path
				list = append(list, a)
			}
		}
	}
	return list
}

func orRoot(paths []string) []string {
	if len(paths) == 0 {
		return []string{""}
	}
	return paths
}

// sites says how an HTTPRoute's parents serve one of its hosts. Of two schemes, https wins.
func (r Route) sites(host string, gateways map[Key]Route) (sites []site) {
	if len(r.Parents) == 0 {
		return nil
	}
	schemes := map[string]string{}
	for _, parent := range r.Parents {
		gateway, seen := gateways[parent.Key]
		if !seen {
			schemes[host] = "https"
		}
		for _, l := range gateway.listeners {
			if shared, ok := intersect(l.Hostname, host); ok && parent.takes(l) {
				schemes[shared] = max(schemes[shared], strings.ToLower(l.Protocol))
			}
		}
	}
	if len(schemes) == 0 {
		return []site{{host: host}}
	}
	for host, scheme := range schemes {
		sites = append(sites, site{host, scheme})
	}
	return sites
}

func (p Parent) takes(l listener) bool {
	return (l.Protocol == "HTTP" || l.Protocol == "HTTPS") && cmp.Or(p.section, l.Name) == l.Name && cmp.Or(p.port, l.Port) == l.Port
}

// intersect returns the narrower of two host names, if the other covers it.
// In Gateway API an empty one covers all, and a wildcard any number of labels.
func intersect(a, b string) (string, bool) {
	covers := func(wide, narrow string) bool {
		return wide == "" || wide == narrow || strings.HasPrefix(wide, "*.") && strings.HasSuffix(narrow, wide[1:])
	}
	if covers(a, b) {
		return b, true
	}
	return a, covers(b, a)
}

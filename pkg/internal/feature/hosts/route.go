// Package hosts works out where an environment is reached, from its Ingresses and HTTPRoutes. It is pure.
package hosts

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// Kind is a kind of object that says where requests go.
type Kind string

// The kinds. A Gateway only completes the HTTPRoutes that name it.
const (
	Ingress   Kind = "Ingress"
	HTTPRoute Kind = "HTTPRoute"
	Gateway   Kind = "Gateway"
)

// Group returns the kind's API group.
func (k Kind) Group() string {
	if k == Ingress {
		return networkingv1.GroupName
	}
	return "gateway.networking.k8s.io"
}

// Key names an object of a known kind.
type Key struct{ Namespace, Name string }

// Route is the little that is kept of an Ingress, an HTTPRoute or a Gateway.
type Route struct {
	Key
	// Releases are those that Flux's labels name. Whoever can write the object can forge them.
	Releases []Release
	Parents  []Parent

	rules     []rule
	listeners []listener
}

// Release is a HelmRelease or a Kustomization.
type Release struct {
	Namespace string
	ID        engine.ID
}

// Parent is a Gateway, or the part of one, that an HTTPRoute attaches to. Its Key is zero if it is of another kind.
type Parent struct {
	Key
	section string
	port    int
}

// rule has no host if it takes its listener's.
type rule struct {
	host  string
	paths []string
	tls   bool
}

type listener struct {
	Name     string `json:"name"`
	Hostname string `json:"hostname"`
	Protocol string `json:"protocol"`
	Port     int    `json:"port"`
}

// labelSolver marks what cert-manager puts up for the length of a challenge.
const labelSolver = "acme.cert-manager.io/http01-solver"

// Read reduces an object to its Route. One that cannot be understood has no addresses.
func Read(kind Kind, obj *unstructured.Unstructured) Route {
	r, labels := Route{Key: Key{obj.GetNamespace(), obj.GetName()}}, obj.GetLabels()
	for _, by := range [][2]string{{"HelmRelease/", "helm.toolkit.fluxcd.io/"}, {"Kustomization/", "kustomize.toolkit.fluxcd.io/"}} {
		if name := labels[by[1]+"name"]; name != "" {
			r.Releases = append(r.Releases, Release{labels[by[1]+"namespace"], engine.ID(by[0] + name)})
		}
	}
	switch {
	case labels[labelSolver] == "true":
	case kind == Ingress:
		r.rules = ingressRules(specOf[networkingv1.IngressSpec](obj))
	case kind == HTTPRoute:
		spec := specOf[routeSpec](obj)
		r.Parents = spec.parents(r.Namespace)
		r.rules = spec.rules()
	case kind == Gateway:
		r.listeners = specOf[struct {
			Listeners []listener `json:"listeners"`
		}](obj).Listeners
	}
	return r
}

func specOf[T any](obj *unstructured.Unstructured) (none T) {
	var spec T
	content, _ := obj.Object["spec"].(map[string]any)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(content, &spec) != nil {
		return none
	}
	return spec
}

func ingressRules(spec networkingv1.IngressSpec) (rules []rule) {
	for _, given := range spec.Rules {
		r := rule{host: given.Host, tls: slices.ContainsFunc(spec.TLS, func(tls networkingv1.IngressTLS) bool {
			// An entry that names no host is for all of them.
			return len(tls.Hosts) == 0 || slices.ContainsFunc(tls.Hosts, func(name string) bool { return certifies(name, given.Host) })
		})}
		if given.HTTP != nil {
			for _, p := range given.HTTP.Paths {
				if p.PathType != nil && *p.PathType == networkingv1.PathTypeExact {
					p.Path = ""
				}
				r.paths = append(r.paths, prefix(p.Path))
			}
		}
		rules = append(rules, r)
	}
	return rules
}

// certifies reports whether a certificate's name is good for host. Its wildcard stands for one label.
func certifies(name, host string) bool {
	_, domain, _ := strings.Cut(host, ".")
	return name == host || name == "*."+domain
}

var plainPath = regexp.MustCompile(`^(/[\w~-][\w.~-]*)*/?$`)

// prefix returns the path for a URL. It is empty for the root, and for all that is no plain prefix.
func prefix(path string) string {
	const longest = 200
	if len(path) > longest || !plainPath.MatchString(path) {
		return ""
	}
	return strings.TrimSuffix(path, "/")
}

// routeSpec is what is read of an HTTPRoute.
type routeSpec struct {
	Hostnames  []string `json:"hostnames"`
	ParentRefs []struct {
		Kind        string `json:"kind"`
		Namespace   string `json:"namespace"`
		Name        string `json:"name"`
		SectionName string `json:"sectionName"`
		Port        int    `json:"port"`
	} `json:"parentRefs"`
	Rules []struct {
		Matches []struct {
			Path struct {
				Type  string `json:"type"`
				Value string `json:"value"`
			} `json:"path"`
		} `json:"matches"`
	} `json:"rules"`
}

func (s routeSpec) parents(namespace string) (parents []Parent) {
	for _, ref := range s.ParentRefs {
		switch ref.Kind {
		case "", string(Gateway):
			parents = append(parents, Parent{Key{cmp.Or(ref.Namespace, namespace), ref.Name}, ref.SectionName, ref.Port})
		case "Service":
			// A mesh's route is not reached from outside.
		default:
			parents = append(parents, Parent{})
		}
	}
	return parents
}

func (s routeSpec) rules() (rules []rule) {
	var paths []string
	for _, r := range s.Rules {
		if len(r.Matches) == 0 {
			paths = append(paths, "")
		}
		for _, m := range r.Matches {
			if m.Path.Type != "" && m.Path.Type != "PathPrefix" {
				m.Path.Value = ""
			}
			paths = append(paths, prefix(m.Path.Value))
		}
	}
	for _, host := range s.Hostnames {
		rules = append(rules, rule{host: host, paths: paths})
	}
	if rules == nil {
		return []rule{{paths: paths}}
	}
	return rules
}

// Named lists the hosts that a route names itself, without those that it takes from a Gateway.
func (r Route) Named() (names []string) {
	for _, rule := range r.rules {
		if rule.host != "" {
			names = append(names, rule.host)
		}
	}
	return names
}

package preview

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
)

var (
	// hostName finds the words of a text that could be hosts. With the @, a mail address is none.
	hostName = regexp.MustCompile(`[a-z0-9*@-]+(\.[a-z0-9@-]+)*`)
	// hostKey matches the path of a setting that is named for a host, or for a part of one.
	hostKey = regexp.MustCompile(`(?i)(\.(ingress_?)?(host|hostname|fqdn)s?|domains?|\.(host|dns)_?prefix)(\.\d+)?$`)
	// routeKey matches the paths of a chart's values for its Ingress or HTTPRoute, and routeSwitch the one that turns that on.
	routeKey    = regexp.MustCompile(`(?i)\.values\.(.*\.)?(ingress|(http)?route)\.`)
	routeSwitch = regexp.MustCompile(`(?i)^Helm\.Release\.values\.(ingress|(http)?route)\.?enabled$`)
)

// HostClashes says which of the original's hosts the clone would take, other than the allowed ones.
func (o Original) HostClashes(clone *model.Resolved, allowed []string) (clashes []string) {
	claimed := o.claimed()
	for _, c := range deployed(clone) {
		change := change{settingsOf(o.Resolved, c.Name), settingsOf(clone, c.Name), declared(c)}
		for _, a := range claimed {
			if slices.Contains(allowed, a.Host) {
				continue
			}
			if why := o.clash(a, c.Name, change); why != "" {
				clashes = append(clashes, fmt.Sprintf("component %s would take the host %s from %s, because %s; "+
					"build the host from env.name, or give it another with --set, or leave the component out of --only. "+
					"To go on all the same, pass --allow-host %[2]s", c.Name, a.Host, o.Name, why))
			}
		}
	}
	slices.Sort(clashes)
	return slices.Compact(clashes)
}

// change is how a component differs in the clone.
type change struct {
	was, is settings
	// declares are the hosts that its manifests have in the clone.
	declares []string
}

// clash says why a component would claim an address, if it would.
func (o Original) clash(a hosts.Address, component string, c change) string {
	switch {
	case slices.Contains(c.declares, a.Host):
		return "its manifests name that host"
	case c.is.some(func(path, value string) bool { return value == a.Host && c.was[path] != value }):
		return "it is given that host"
	case cmp.Or(a.Component, component) != component, o.declares(a), c.turnsRoutesOff():
		return ""
	case c.is.mention(a.Host):
		return "it is still given that host"
	case a.Component == "", c.was.mention(a.Host), c.replacesPartOf(a.Host):
		return ""
	}
	return "its chart or overlay makes that host, and no value that the host is known to come from differs in the clone"
}

// claimed adds to the addresses that were seen those that the documents name.
func (o Original) claimed() hosts.Addresses {
	var inDocuments hosts.Addresses
	for _, c := range deployed(o.Resolved) {
		names := declared(c)
		if !o.Ready {
			names = append(names, settingsOf(o.Resolved, c.Name).routeHosts()...)
		}
		for _, host := range names {
			inDocuments = append(inDocuments, hosts.Address{Host: host, Component: c.Name})
		}
	}
	return slices.Concat(o.Addresses, inDocuments)
}

// declares reports whether an address is written in the original's manifests, where nothing has to be guessed.
func (o Original) declares(a hosts.Address) bool {
	return slices.ContainsFunc(o.Components, func(c model.Component) bool {
		return c.Name == a.Component && slices.Contains(declared(c), a.Host)
	})
}

// declared lists the hosts of the Ingresses and HTTPRoutes among a component's manifests.
func declared(c model.Component) (names []string) {
	if c.Manifests == nil {
		return nil
	}
	for _, kind := range []hosts.Kind{hosts.Ingress, hosts.HTTPRoute} {
		for key, data := range c.Manifests.Objects {
			var obj unstructured.Unstructured
			if strings.HasPrefix(key, string(kind)+"."+kind.Group()+"/") && obj.UnmarshalJSON(data) == nil {
				names = append(names, hosts.Read(kind, &obj).Named()...)
			}
		}
	}
	return names
}

// routeHosts guesses the hosts of a chart from its values.
func (s settings) routeHosts() (names []string) {
	if s.some(func(path, value string) bool { return value == "false" && routeSwitch.MatchString(path) }) {
		return nil
	}
	for path, value := range s {
		if routeKey.MatchString(path) && hostKey.MatchString(path) && strings.Contains(value, ".") {
			names = append(names, value)
		}
	}
	return names
}

func (s settings) mention(host string) bool {
	return s.some(func(_, value string) bool { return slices.Contains(hostName.FindAllString(value, -1), host) })
}

func (c change) turnsRoutesOff() bool {
	return c.is.some(func(path, value string) bool {
		return value == "false" && c.was[path] != value && routeSwitch.MatchString(path)
	})
}

// replacesPartOf reports whether a setting differs from which the host seems to be put together. A single word
// counts only under a key for hosts: that an environment is called shop does not explain shop.example.com.
func (c change) replacesPartOf(host string) bool {
	words := strings.NewReplacer("-", ".")
	return c.is.some(func(path, value string) bool {
		was := strings.Trim(c.was[path], ".-")
		isPart := strings.Contains(words.Replace("."+host+"."), words.Replace("."+was+"."))
		switch {
		case value == "" || value == c.was[path]:
			return false
		case hostKey.MatchString(path):
			return isPart || was == ""
		}
		return isPart && strings.Contains(was, ".")
	})
}

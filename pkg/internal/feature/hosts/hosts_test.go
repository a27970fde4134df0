package hosts_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
)

// cluster is a Source that counts its reads.
type cluster struct {
	routes map[hosts.Kind][]hosts.Route
	err    error
	reads  int
}

func clusterOf(t *testing.T, objects ...string) *cluster {
	c := &cluster{routes: map[hosts.Kind][]hosts.Route{}}
	for _, text := range objects {
		var obj unstructured.Unstructured
		if err := yaml.Unmarshal([]byte(text), &obj.Object); err != nil {
			t.Fatal(err)
		}
		kind := hosts.Kind(obj.GetKind())
		c.routes[kind] = append(c.routes[kind], hosts.Read(kind, &obj))
	}
	return c
}

func (c *cluster) List(_ context.Context, kind hosts.Kind, namespace string) (routes []hosts.Route, _ error) {
	c.reads++
	for _, r := range c.routes[kind] {
		if r.Namespace == namespace {
			routes = append(routes, r)
		}
	}
	return routes, c.err
}

func (c *cluster) Get(_ context.Context, kind hosts.Kind, key hosts.Key) (hosts.Route, bool, error) {
	c.reads++
	for _, r := range c.routes[kind] {
		if r.Key == key {
			return r, true, c.err
		}
	}
	return hosts.Route{}, false, c.err
}

func ingress(spec string) string {
	return "{kind: Ingress, metadata: {namespace: dev, name: web}, spec: {" + spec + "}}"
}

func route(spec string) string {
	return "{kind: HTTPRoute, metadata: {namespace: dev, name: web}, spec: {" + spec + "}}"
}

const gateway = `{kind: Gateway, metadata: {namespace: edge, name: public}, spec: {listeners: [
  {name: plain, protocol: HTTP, port: 80},
  {name: secure, protocol: HTTPS, port: 443, hostname: "*.safe.test"},
  {name: own, protocol: HTTPS, port: 443, hostname: own.test},
  {name: raw, protocol: TCP, port: 5432}]}}`

var dev = hosts.Scope{Namespace: "dev"}

func TestAddresses(t *testing.T) {
	const parent = "parentRefs: [{namespace: edge, name: public"
	for _, c := range []struct{ name, object, urls, hosts string }{
		{"TLS by host", ingress("tls: [{hosts: [b.test]}], rules: [{host: b.test}, {host: a.test}, {host: a.test}]"),
			"http://a.test https://b.test", "a.test b.test"},
		{"a certificate's wildcard is one label", ingress(`tls: [{hosts: ["*.test"]}], rules: [{host: a.test}, {host: b.a.test}]`),
			"http://b.a.test https://a.test", "a.test b.a.test"},
		{"TLS for all", ingress("tls: [{secretName: any}], rules: [{host: a.test}]"), "https://a.test", "a.test"},
		{"a wildcard has no URL", ingress(`rules: [{host: "*.a.test"}]`), "", "*.a.test"},
		{"no valid host", ingress(`rules: [{}, {host: "a.test/x"}, {host: "u@a.test"}, {host: "a\e[0m"}]`), "", ""},
		{"plain prefixes", ingress(`rules: [{host: a.test, http: {paths: [{path: /api/, pathType: Prefix},
			{path: /v1.2, pathType: ImplementationSpecific}]}}]`), "http://a.test/api http://a.test/v1.2", "a.test"},
		{"other paths", ingress(`rules: [{host: a.test, http: {paths: [{path: /x, pathType: Exact},
			{path: "/a(/|$)(.*)"}, {path: /../x}, {path: //x}]}}]`), "http://a.test", "a.test"},
		{"a challenge", `{kind: Ingress, metadata: {namespace: dev, labels: {acme.cert-manager.io/http01-solver: "true"}},
			spec: {rules: [{host: a.test}]}}`, "", ""},
		{"not understood", route("hostnames: 7"), "", ""},

		{"https wins", route(parent + "}], hostnames: [a.b.safe.test, a.test]"), "http://a.test https://a.b.safe.test",
			"a.b.safe.test a.test"},
		{"one section", route(parent + ", sectionName: plain}], hostnames: [a.safe.test]"), "http://a.safe.test", "a.safe.test"},
		{"one port", route(parent + ", port: 80}], hostnames: [a.safe.test]"), "http://a.safe.test", "a.safe.test"},
		{"no listener", route(parent + ", sectionName: raw}], hostnames: [a.test]"), "", "a.test"},
		{"the listener's host", route(parent + ", sectionName: own}]"), "https://own.test", "own.test"},
		{"an unseen Gateway", route("parentRefs: [{name: public}], hostnames: [a.test]"), "https://a.test", "a.test"},
		{"a mesh", route("parentRefs: [{kind: Service, name: api}], hostnames: [a.test]"), "", ""},
		{"matches", route(parent + "}], hostnames: [a.test], rules: [{matches: [{path: {type: PathPrefix, value: /api}}, " +
			"{path: {type: RegularExpression, value: /x}}]}]"), "http://a.test http://a.test/api", "a.test"},
	} {
		t.Run(c.name, func(t *testing.T) {
			source := clusterOf(t, c.object, gateway)
			got := dev.Update(t.Context(), nil, source, source)
			if urls, names := strings.Join(got.URLs(), " "), strings.Join(got.Hosts(), " "); urls != c.urls || names != c.hosts {
				t.Errorf("got %q and %q, want %q and %q", urls, names, c.urls, c.hosts)
			}
		})
	}
}

func TestARouteElsewhereTakesBothLabelsAndInventory(t *testing.T) {
	elsewhere := func(name, owner string) string {
		return fmt.Sprintf(`{kind: Ingress, spec: {rules: [{host: %[1]s.test}]}, metadata: {namespace: other, name: %[1]s,
		  labels: {helm.toolkit.fluxcd.io/name: web, helm.toolkit.fluxcd.io/namespace: %s}}}`, name, owner)
	}
	source := clusterOf(t, elsewhere("ours", "dev"), elsewhere("forged", "dev"), elsewhere("theirs", "other"))
	scope := hosts.Scope{
		Namespace: "dev",
		Inventory: engine.Inventory{"HelmRelease/web": {Node: engine.Node{Component: "web"}}},
		Observed: engine.Observations{"HelmRelease/web": {Objects: []string{
			"other_ours_networking.k8s.io_Ingress", "other_theirs_networking.k8s.io_Ingress", "other_forged__Service",
		}}},
	}
	want := hosts.Addresses{{Host: "ours.test", URL: "http://ours.test", Kind: hosts.Ingress, Component: "web"}}
	if diff := cmp.Diff(want, scope.Update(t.Context(), nil, source, source)); diff != "" {
		t.Error(diff)
	}
}

func TestTheCacheIsBelievedOnlyIfItHasNoNews(t *testing.T) {
	empty, live, blind := clusterOf(t), clusterOf(t, ingress("rules: [{host: a.test}]")), &cluster{err: errors.New("forbidden")}
	fresh := dev
	fresh.Fresh = true
	stored := fresh.Update(t.Context(), nil, empty, live)
	for what, c := range map[string]struct {
		got  hosts.Addresses
		want int
	}{
		"at the verdict":       {stored, 1},
		"while the cache lags": {dev.Update(t.Context(), stored, empty, live), 1},
		"with nothing seen":    {fresh.Update(t.Context(), stored, blind, blind), 1},
		"with only the cache":  {dev.Update(t.Context(), nil, live, blind), 1},
		"once it is gone":      {dev.Update(t.Context(), stored, empty, empty), 0},
	} {
		if len(c.got) != c.want {
			t.Errorf("%s: got %v", what, c.got)
		}
	}
	unasked := clusterOf(t)
	dev.Update(t.Context(), stored, live, unasked)
	if unasked.reads != 0 {
		t.Errorf("%d live reads with no news", unasked.reads)
	}
}

func TestManyPathsCrowdOutNoHost(t *testing.T) {
	var many hosts.Addresses
	for i := range 150 * 20 {
		host := fmt.Sprintf("h%d.test", i%150)
		many = append(many, hosts.Address{Host: host, URL: fmt.Sprintf("http://%s/%d", host, i)})
	}
	if got := hosts.Join(many); len(got.Hosts()) != 100 || len(got.URLs()) != 1000 {
		t.Errorf("got %d hosts and %d URLs", len(got.Hosts()), len(got.URLs()))
	}
}

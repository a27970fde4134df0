package preview_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/preview"
)

const documents = `
{apiVersion: stackbridge.dev/v1alpha1, kind: Cluster, metadata: {name: local}, spec: {tenants: [default],
  secrets: [{tenants: [default], namespaces: [shop, shared]}],
  aws: {accountId: "123456789012", region: eu-west-1, tenants: [default]}}}
---
{apiVersion: stackbridge.dev/v1alpha1, kind: Stack, metadata: {name: app}, spec: {
  parameters: {p: {}}, sources: {git: {git: {url: "https://git.example.com/app", ref: {tag: v1}}}}, components: {%s}}}
---
{apiVersion: stackbridge.dev/v1alpha1, kind: Environment, metadata: {name: shop}, spec: {stack: app, parameters: {p: %s}}}
---
{apiVersion: stackbridge.dev/v1alpha1, kind: Environment, metadata: {name: pr}, spec: {stack: app, parameters: {p: %s}}}
`

// pair resolves the original shop and its clone pr. In components, <P> is their parameter, and <ENV> their name.
func pair(t *testing.T, components, was, is string) (preview.Original, *model.Resolved) {
	t.Helper()
	components = strings.NewReplacer("<P>", "${{ params.p }}", "<ENV>", "${{ env.name }}").Replace(components)
	bundle, problems := model.Parse("", model.File{Data: fmt.Appendf(nil, documents, components, was, is)})
	resolved, more := bundle.Resolve(0)
	problems = append(problems, more...)
	if problems != nil {
		t.Fatal(problems)
	}
	return preview.Original{Resolved: resolved[0], Ready: true, SecretFolder: "/stackbridge/default/shop"}, resolved[1]
}

func chart(name, values string) string {
	return name + ": {helm: {source: git, chart: app, values: {" + values + "}}}"
}

func TestACloneTakesNoHostUnlessItsSourceDiffers(t *testing.T) {
	const host = "shop.example.com"
	overlay := func(fields string) string { return "web: {kustomize: {source: git, " + fields + "}}" }
	ingress := `web: {manifests: {objects: {link: {apiVersion: v1, kind: ConfigMap, data: {home: shop.example.com}},
	  web: {apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {rules: [{host: "<P>"}]}}}}}`
	for name, test := range map[string]struct {
		components, was, is string
		takes               bool
	}{
		"a fixed value":          {chart("web", "host: "+host+`, tag: "<P>"`), "a", "b", true},
		"a parameter":            {chart("web", `hosts: ["<P>"]`), host, host, true},
		"a parameter, set":       {chart("web", `hosts: ["<P>"]`), host, "pr." + host, false},
		"one place of two":       {chart("web", `tls: "<P>", host: `+host), host, "pr.example.com", true},
		"the environment's name": {chart("web", `host: "<ENV>.example.com", mail: admin@`+host), "a", "a", false},
		"a chart's default":      {chart("web", `name: "<ENV>", dbHost: "db.<ENV>.svc", tag: "<P>"`), "a", "b", true},
		"a default, replaced":    {chart("web", `ingress: {host: "<P>"}`), `""`, "pr.example.com", false},
		"fixed parts":            {chart("web", `subdomain: shop, domain: "<P>"`), "example.com", "example.com", true},
		"another domain":         {chart("web", `zone: "<P>"`), "example.com", "example.org", false},
		"another subdomain":      {chart("web", `subdomain: "<ENV>", domain: example.com`), "a", "a", false},
		"no Ingress":             {chart("web", `ingress: {enabled: "<P>", host: `+host+"}"), "true", "false", false},
		"no TLS":                 {chart("web", `ingress: {tls: {enabled: "<P>"}, host: `+host+"}"), "true", "false", true},
		"an overlay":             {overlay(`path: "./<P>"`), "prod", "preview", true},
		"a variable":             {overlay(`substitute: {HOST: "<ENV>.example.com"}`), "a", "a", false},
		"manifests":              {ingress, host, host, true},
		"manifests, set":         {ingress, host, "pr.example.com", false},
		"disabled":               {`web: {enabled: "<P>", kustomize: {source: git}}`, "true", "false", false},
		"a link from another":    {chart("web", `host: "<ENV>.example.com"`) + ", " + chart("api", "home: "+host), "a", "a", false},
		"given to another": {
			chart("web", `host: "<ENV>.example.com"`) + ", " + chart("api", `host: "<P>"`), "api.example.com", host, true,
		},
	} {
		original, clone := pair(t, test.components, test.was, test.is)
		original.Addresses = hosts.Addresses{{Host: host, Component: "web"}}
		if clashes := original.HostClashes(clone, nil); len(clashes) > 0 != test.takes {
			t.Errorf("%s: %q", name, clashes)
		}
		if clashes := original.HostClashes(clone, []string{host}); clashes != nil {
			t.Errorf("%s, allowed: %q", name, clashes)
		}
	}
}

func TestValuesStandInForHostsThatWereNotSeenYet(t *testing.T) {
	original, clone := pair(t, chart("web", "db: {host: db.example.com}, ingress: {hosts: [{host: shop.example.com}]}"), "a", "a")
	if clashes := original.HostClashes(clone, nil); clashes != nil {
		t.Errorf("it is Ready without an Ingress: %q", clashes)
	}
	original.Ready = false
	if clashes := original.HostClashes(clone, nil); len(clashes) != 1 || !strings.Contains(clashes[0], "the host shop.example.com") {
		t.Errorf("got %q", clashes)
	}
}

func TestTiesAreTheOriginalsFixedNames(t *testing.T) {
	const files = "files: {aws: {buckets: {b: {}}}}, "
	original, _ := pair(t, files, "a", "a")
	bucket := original.Components[0].AWS.Bucket("b")
	for components, want := range map[string]string{
		chart("api", `db: "postgres://db.shop.svc.cluster.local"`):                                "a Service in the namespace shop",
		chart("api", "bucket: "+bucket.Name):                                                      "the AWS resource " + bucket.Name,
		"api: {secret: {copyFrom: {namespace: shop, name: db}}}":                                  "the Secret shop/db",
		"api: {secret: {external: {store: ssm, data: {a: {key: /stackbridge/default/shop/db}}}}}": "a stored secret",

		chart("api", `db: "db.<ENV>.svc", bucket: "${{ components.files.outputs.buckets.b.name }}"`): "",
		"api: {secret: {name: fixed, copyFrom: {namespace: shared, name: db}}}":                      "",
		"api: {secret: {external: {data: {db: {}}}}}":                                                "",
	} {
		original, clone := pair(t, files+components, "a", "a")
		if ties := original.UnborrowedUses(clone); len(ties) != min(1, len(want)) || !strings.Contains(fmt.Sprint(ties), want) {
			t.Errorf("%s: %q", components, ties)
		}
	}
}

func TestObjectsOutsideTheNamespaceMustBeBorrowed(t *testing.T) {
	original, _ := pair(t, chart("api", "")+", "+chart("agent", "")+", "+chart("rights", ""), "a", "a")
	original.Access = v1alpha1.AccessCluster
	original.Contents.Nodes = map[engine.ID]contents.Node{}
	for name, namespace := range map[string]string{"api": "shop", "agent": "monitoring", "rights": ""} {
		objects := []v1alpha1.Object{{Kind: "Thing", Namespace: namespace, Name: name}}
		original.Contents.Nodes[engine.ID("HelmRelease/"+name)] = contents.Node{
			Component: name, Contents: v1alpha1.Contents{Objects: objects},
		}
	}
	const want = "a clone stays in its own namespace, but in shop component agent runs Thing/agent in the namespace monitoring, " +
		"and component rights runs the cluster-wide Thing/rights; borrow instead, with --only api"
	if got := original.OutsideNamespace(nil); got != want {
		t.Errorf("a full copy: %q", got)
	}
	if got := original.OutsideNamespace([]string{"api"}); got != "" {
		t.Errorf("api alone: %q", got)
	}
}

func TestAKnownServiceIsATieWithoutSvcToo(t *testing.T) {
	const db = "db: {helm: {source: git, chart: db}, services: [listed]}, "
	for value, want := range map[string]string{
		"postgres.shop":                          "postgres.shop",
		"postgres://app@postgres.shop:5432/shop": "postgres.shop",
		"a.example.com,Postgres.Shop.":           "postgres.shop",
		"--host=postgres-0.postgres.shop":        "postgres.shop",
		"listed.shop:6379":                       "listed.shop",

		"postgres": "", "postgres.pr": "", "postgres.shop.example.com": "", "postgres.shop-2": "",
		"my-postgres.shop": "", "a.b.postgres.shop": "", "settings.shop": "", "example.shop": "",
	} {
		original, clone := pair(t, db+chart("api", `db: "`+value+`"`), "a", "a")
		objects := []v1alpha1.Object{
			{Kind: "Service", Namespace: "shop", Name: "postgres"}, {Kind: "ConfigMap", Namespace: "shop", Name: "settings"},
		}
		original.Contents.Nodes = map[engine.ID]contents.Node{
			"HelmRelease/db": {Component: "db", Contents: v1alpha1.Contents{Objects: objects}},
		}
		if ties := original.UnborrowedUses(clone); len(ties) != min(1, len(want)) || !strings.Contains(fmt.Sprint(ties), want) {
			t.Errorf("%s: %q", value, ties)
		}
	}
}

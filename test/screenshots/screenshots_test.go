// Package screenshots_test photographs every page, with a stack of 20 components on a sandbox. "make screenshots" runs it.
package screenshots_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/browser"
	"github.com/stackbridge/stackbridge/test/harness"
)

// after gives each component the ones that it depends on.
var after = map[string]string{
	"postgres": "", "redis": "", "kafka": "", "search-index": "",
	"migrate": "postgres", "sessions": "redis", "events": "kafka", "search": "search-index",
	"accounts": "migrate, sessions", "catalogue": "migrate, search", "inventory": "migrate, events", "payments": "migrate",
	"cart": "accounts, catalogue", "orders": "inventory, payments", "shipping": "inventory", "recommendations": "catalogue",
	"storefront": "cart, recommendations", "checkout": "cart, orders", "backoffice": "orders, shipping", "notifications": "orders, events",
}

const sibling = `---
apiVersion: stackbridge.dev/v1alpha1
kind: Environment
metadata: {name: %s, labels: {stage: %s}}
spec: {stack: shop, %s}
`

func deploy(t *testing.T, rig *harness.Rig) *harness.Env {
	env := rig.NamedEnv(t, harness.Direct, "shop")
	env.Parameters = harness.Fields{
		"domain":      "{type: string, description: The environment's name goes before it.}",
		"release":     `{type: string, default: "2.4.0", x-promote: true}`,
		"paymentsTag": `{type: string, default: "1.8.2", x-promote: true}`,
		"size":        "{type: string, enum: [small, large], default: small}",
	}
	for name, before := range after {
		tag := "${{ params.release }}"
		if name == "payments" {
			tag = "${{ params.paymentsTag }}"
		} else if before == "" {
			tag = fmt.Sprint(len(name), ".1")
		}
		env.Components[name] = fmt.Sprintf(`{extends: chart, dependsOn: [%s], `+
			`helm: {values: {tag: "%s"}, release: {waitStrategy: {name: legacy}}}}`, before, tag)
	}
	env.Components["storefront"] = `{dependsOn: [cart, recommendations], ` +
		`manifests: {objects: {ingress: {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: shop}, ` +
		`spec: {rules: [{host: "${{ env.name }}.${{ params.domain }}"}]}}}}}`
	stack, _, _ := strings.Cut(env.Text(), "---\n")
	limited := strings.Replace(stack, "spec:\n", "spec:\n  namespace: {quota: {requests.cpu: 4, requests.memory: 8Gi}, "+
		"limits: [{type: Container, default: {cpu: 100m, memory: 128Mi}}]}\n", 1)
	env.ApplyText(limited).Exits(harness.Done)

	const domain = "parameters: {domain: example.com"
	for _, e := range [][3]string{
		{"prod", "prod", "stackVersion: 1, " + domain + ", release: 2.3.1}"},
		{"preprod", "test", "stackVersion: 1, " + domain + "}"},
		{"dev", "dev", domain + "}"},
		{"prod-eu", "prod", "stackVersion: 1, " + domain + ", release: 2.3.1}"},
		{"pr-1042", "preview", "ttl: 3d, borrow: {from: prod, except: [checkout]}, " + domain + "}"},
	} {
		env.ApplyText(fmt.Sprintf(sibling, e[0], e[1], e[2]), "--wait").Exits(harness.Done)
	}
	return env
}

func TestEveryPage(t *testing.T) {
	dir := os.Getenv("SCREENSHOTS")
	if dir == "" {
		t.Skip("SCREENSHOTS names no folder; run make screenshots")
	}
	rig, err := harness.Start(t.Context())
	harness.Check(t, err)
	t.Cleanup(func() { harness.Check(t, rig.Stop()) })
	tab := browser.Open(t)
	take := func(name string) {
		t.Helper()
		tab.Resize(390, 800)
		if tab.Eval("document.documentElement.scrollWidth > innerWidth") != "false" {
			t.Errorf("%s is wider than a phone", name)
		}
		tab.Photograph(filepath.Join(dir, name+"-phone.png"), "light", browser.WholePage)
		tab.Resize(1280, 500)
		for _, theme := range []string{"light", "dark"} {
			tab.Photograph(filepath.Join(dir, name+"-"+theme+".png"), theme, browser.WholePage)
		}
	}
	root := rig.Server.URL + "/ui/"
	tab.Visit(root)
	take("sign-in")
	tab.SignIn(root, rig.Server.Token)
	take("empty")

	env := deploy(t, rig)
	env.Stackbridge("rollout", "start", "-l", "stage=prod", "--from", "preprod",
		"--waves", "1,100%", "--soak", "1h", "--name", "spring-release").Exits(harness.Done)
	env.Stackbridge("set", "dev", "release=2.5.0", "paymentsTag=broken").Exits(harness.Done)
	const dev = "tenants/default/environments/dev"
	tab.Visit(root + dev)
	tab.Sees(".why", "broken")
	tab.Sees("#node-recommendations", "Ready")
	tab.Sees("#node-cart", "Ready")
	take("environment")
	tab.Resize(1280, 1290)
	tab.Photograph(filepath.Join(dir, "readme.png"), "light", browser.Window)

	for name, path := range map[string]string{
		"fleet": "", "stacks": "stacks", "stack": "tenants/default/stacks/shop", "ready": "tenants/default/environments/prod",
		"component": dev + "/components/payments", "history": dev + "/history", "events": dev + "/events",
		"rollback": dev + "/rollback", "promote": dev + "/promote", "retry": dev + "/retry", "delete": dev + "/delete",
		"extend": "tenants/default/environments/pr-1042/extend", "rollouts": "rollouts", "pause": "tenants/default/rollouts/1/pause",
		"clusters": "clusters", "cluster": "clusters/local", "missing": "tenants/default/environments/prd",
	} {
		tab.Visit(root + path)
		take(name)
	}
	tab.Visit(root + "tenants/default/stacks/shop/new")
	tab.Type("name", "demo")
	tab.Press("Show the changes")
	take("create-fault")
	tab.Type("p.domain", "example.com")
	tab.Press("Show the changes")
	take("create")

	deployer := strings.TrimSpace(env.Stackbridge("token", "create", "pipeline", "--role", "deployer").Exits(harness.Done).Stdout())
	gate := fmt.Sprintf("approval: {count: 2}, windows: {timeZone: Europe/Berlin, deny: [{from: 2020-01-01, until: %s, reason: audit}]}",
		time.Now().AddDate(0, 0, 3).Format(time.DateOnly))
	env.ApplyText(fmt.Sprintf(sibling, "preprod", "test", "stackVersion: 1, parameters: {domain: example.com, paymentsTag: 1.9.0}, "+gate),
		"--token", deployer).Exits(harness.Done)
	const preprod = "tenants/default/environments/preprod"
	for name, path := range map[string]string{
		"gate": preprod, "gate-fleet": "", "approve": preprod + "/approve", "hotfix": preprod + "/hotfix", "suspend": preprod + "/suspend",
	} {
		tab.Visit(root + path)
		take(name)
	}
	tab.Visit(root + preprod + "/approve")
	tab.Sees(".rendered", "Deployment")
	tab.Type("reason", "change 4711")
	tab.Press("Approve")
	tab.Sees("#verdict", "1 more approval")
	tab.Visit(root + preprod + "/history")
	take("gate-history")
}

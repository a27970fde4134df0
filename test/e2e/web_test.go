package e2e_test

import (
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/browser"
	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

func TestAPersonCreatesBreaksAndRollsBackInTheBrowser(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)>`
	env := parallelEnv(t)
	tab := browser.Open(t)
	env.UseOwnServer(sandbox.ServerOptions{})
	env.Parameters = harness.Fields{
		"tag":      "{type: string, default: v1}",
		"replicas": "{type: integer, minimum: 1}",
		"note":     "{type: string, default: ''}",
	}
	env.Components = harness.Fields{
		"db":  overlay("state: unready"),
		"api": chart(`tag: "${{ params.tag }}", replicas: "${{ params.replicas }}", note: "${{ params.note }}"`, "db"),
	}
	stack, _, _ := strings.Cut(env.Text(), "---\n")
	env.ApplyText(stack).Exits(harness.Done)
	token := env.Stackbridge("token", "create", "person", "--role", "deployer").Exits(harness.Done).Stdout()

	tab.SignIn(env.Server.URL, strings.TrimSpace(token))
	tab.Sees("main", "No environment yet")
	tab.Press("Stacks")
	tab.Press(env.Name)
	tab.Press("New environment")
	tab.Type("name", env.Name)
	tab.Type("p.replicas", "0")
	tab.Type("p.note", markup)
	tab.Press("Show the changes")
	tab.Sees(".faulty", "replicas")
	equal(t, "the focus, and what was typed",
		tab.Eval(`[document.activeElement.name, document.getElementById("field-p.note").value]`), "p.replicas,"+markup)
	tab.Type("p.replicas", "1")
	tab.Press("Show the changes")
	tab.Sees("#effect", "api")
	tab.Press("Create")

	// From here on the page is not loaded again, not even for a restart of the server.
	tab.Sees("#node-db", "Progressing")
	tab.Sees("#node-api", "Waiting")
	tab.Eval("window.unloaded = false")
	tab.Focus("History")
	env.LetStart("db")
	tab.Sees("#verdict", "Revision 1 is out")
	tab.Sees("#timeline", "db → api")
	equal(t, "the focus", tab.Eval("document.activeElement.textContent"), "History")

	env.Server.Stop()
	tab.Sees("#offline", "out of date")
	harness.Check(t, env.Server.Start(t.Context()))
	setting := env.Stackbridge("set", env.Name, "tag=broken", "--wait")
	tab.Sees(".why", "example.com/app:broken")
	equal(t, "the page was loaded again, and is marked as stale",
		tab.Eval(`[window.unloaded, !document.getElementById("offline").hidden]`), "false,false")

	tab.Press("Roll back")
	tab.Sees("#effect del", "broken")
	tab.Press("Show what it renders")
	tab.Sees("#effect", "example.com/app:v1")
	tab.Press("Roll back")
	tab.Sees("#verdict", "Rollback to revision 1: Ready")
	equal(t, "the chart's tag", env.Values("api")["tag"], any("v1"))
	setting.Exits(harness.Failed).Says(env.Server.URL + "/ui/tenants/default/environments/" + env.Name)

	tab.Press("History")
	tab.Press("Show what it renders")
	tab.Sees("#rendered", "example.com/app:broken")
	tab.Press("Overview")
	tab.Press("api")
	tab.Sees("#values", markup)
	tab.Resize(390, 800)
	equal(t, "it is wider than a phone", tab.Eval("document.documentElement.scrollWidth > innerWidth"), "false")
	env.Stackbridge("token", "revoke", "person").Exits(harness.Done)
	tab.Sees("h1", "Sign in")

	for _, request := range tab.Requests() {
		contains(t, "a request", request, " "+env.Server.URL+"/")
	}
}

package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandThatChangesSomethingTakesAReason(t *testing.T) {
	// A new command that talks to a server is in one list or the other.
	reading := []string{
		"blame", "check", "diff", "events", "export", "get", "history", "login", "logout", "logs", "restore show", "rollout list",
		"rollout status", "secret list", "status", "token list", "usage", "versions", "wait", "whoami", "why",
	}
	found := 0
	var walk func(*cobra.Command)
	walk = func(cmd *cobra.Command) {
		path := strings.TrimPrefix(cmd.CommandPath(), "stackbridge ")
		changes := cmd.Flags().Lookup("server") != nil && !slices.Contains(reading, path)
		if has := cmd.Flags().Lookup("reason") != nil; has != changes {
			t.Errorf("%s: has --reason is %t, and changes something is %t", path, has, changes)
		}
		if changes {
			found++
		}
		for _, child := range cmd.Commands() {
			walk(child)
		}
	}
	walk(newShell(t).console(nil, nil).root())
	if found != len(changing) {
		t.Errorf("%d commands change something, and %d are listed", found, len(changing))
	}
}

const tagged = `apiVersion: stackbridge.dev/v1alpha1
kind: Stack
metadata: {name: shop}
spec:
  parameters: {tag: {type: string, default: v1}}
  sources: {charts: {oci: {url: "oci://registry.example.com/charts"}}}
  components: {api: {helm: {source: charts, chart: api, version: 1.0.0, values: {tag: "${{ params.tag }}"}}}}
---
apiVersion: stackbridge.dev/v1alpha1
kind: Environment
metadata: {name: prod}
spec: {stack: shop}
`

func TestEventsAndBlameShowTheValueThatWasSet(t *testing.T) {
	sh := connected(t)
	sh.run(0, "apply -f - --reason launch", tagged)
	sh.run(0, "set prod tag=v2 --reason größer")
	sh.run(2, "set prod tag=v3 --reason "+strings.Repeat("x", 501)).complains("--reason takes at most 500 bytes")
	sh.run(0, "suspend prod --reason incident")

	sh.run(0, "events --since 5m").mentions(`parameters.tag: "v1" -> "v2"; reason: größer; via api`, "  incident; via api")
	sh.run(0, "history prod").mentions("REASON", "größer", "launch")
	sh.run(0, "events --until 5m").hides("prod")
	sh.run(0, "events environment prod -o json").mentions(`"from": "v1"`, `"to": "v2"`, `"reason": "incident"`)

	sh.run(0, "blame prod tag").mentions(`parameters.tag  "v2"   set      admin`, "api    größer").
		mentions(`- hides         "v1"   stack:1  admin`, "launch").hides("components")
	sh.run(0, "blame prod components.api -o json").mentions(`"source": "stack"`, `"stackVersion": 1`).hides("größer")
	sh.run(0, "blame prod spec.parameters.tag").mentions(`parameters.tag  "v2"`).hides("components")
	sh.run(2, "blame prod tga").complains(`has no value for "tga"`)
}

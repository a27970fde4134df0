package cli

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

const develop = `apiVersion: stackbridge.dev/v1alpha1
kind: Stack
metadata: {name: shop}
spec:
  parameters: {apiTag: {type: string, default: "1"}}
  sources:
    charts: {oci: {url: "oci://registry.example.com/charts"}}
  components:
    db:
      helm: {source: charts, chart: db, version: 1.0.0}
    api:
      helm: {source: charts, chart: api, version: 1.0.0, values: {tag: "${{ params.apiTag }}"}}
---
apiVersion: stackbridge.dev/v1alpha1
kind: Environment
metadata: {name: develop}
spec: {stack: shop}
`

func TestAPreviewIsOpenedUpdatedAndClosed(t *testing.T) {
	sh := connected(t)
	sh.run(0, "apply -f -", develop)
	const line = "clone develop pr --name-from feature/X --ttl 2h --set apiTag="
	var summary cloneSummary
	printed := sh.run(0, line+"1.10 -o json").complains("created").stdout
	if err := json.Unmarshal([]byte(printed), &summary); err != nil || summary.Revision != 1 {
		t.Fatalf("got %+v, %v", summary, err)
	}
	name := summary.Name
	sh.run(0, line+"1.10").mentions(name + ": still at revision 1")
	sh.run(0, line+"2 --dry-run").mentions(name+" would be updated", "nothing was stored")
	sh.run(0, line+"2").mentions(name + ": revision 2 requested")

	sh.run(0, "delete environment --name-from develop --ignore-not-found").mentions("develop-", "was not found")
	sh.run(2, "delete environment --name-from develop").complains("there is no environment")
	sh.run(0, "delete environment pr --name-from feature/X --ignore-not-found").mentions(name + " is being deleted")
	sh.run(2, line+"2 -o markdown").mentions("not released", name+" is being deleted")

	for line, want := range map[string]string{
		"clone develop":                "clone needs FROM NAME",
		"clone develop --name-from=":   "the branch is empty",
		"clone develop feature/X":      "--name-from makes a name",
		"clone develop a --only=":      "cannot be empty",
		"clone develop a --ttl=":       "cannot be empty",
		"clone develop a --ttl soon":   "spec.ttl",
		"clone develop a --set apiTag": "--set number 1 is not PARAMETER=VALUE",
		"delete stack --name-from x":   "names only environments",
	} {
		sh.run(2, line).prints().complains(want)
	}
}

func TestCloneWaitsForADeletionAndThenForItsVerdict(t *testing.T) {
	var requests atomic.Int32
	expiry := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	replies := []any{
		http.StatusConflict,
		v1alpha1.EnvironmentStatus{Phase: v1alpha1.PhaseDeleting, Deadline: expiry, ObservedAt: expiry.Add(-time.Hour)},
		http.StatusNotFound,
		v1alpha1.ApplyResult{
			Documents: []v1alpha1.AppliedDocument{{}}, Revisions: []v1alpha1.RevisionRef{{Environment: "pr", Revision: 1}},
		},
		v1alpha1.EnvironmentStatus{Phase: v1alpha1.PhaseReady, URLs: []string{"https://pr.example.com"}, ExpiresAt: expiry},
	}
	sh := serving(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		reply := replies[int(requests.Add(1)-1)%len(replies)]
		if code, ok := reply.(int); ok {
			w.WriteHeader(code)
		} else if err := json.NewEncoder(w).Encode(reply); err != nil {
			t.Error(err)
		}
	}))
	sh.run(0, "clone develop pr --wait -o markdown").complains("still being deleted").prints(
		"### Preview `pr`: Ready", "", "- <https://pr.example.com>", "",
		"It expires at 2030-01-02T03:04:05Z, unless it is updated or extended.")
	sh.run(0, "clone develop pr --wait").mentions("https://pr.example.com", "pr: expires at 2030-01-02T03:04:05Z")
}

func TestAClustersTextStaysTextInAComment(t *testing.T) {
	status := v1alpha1.EnvironmentStatus{Phase: v1alpha1.PhaseFailed, URLs: []string{"https://a.example.com/>[x](y)"}}
	got := summarise("", "pr", status, errors.New("failed\n```\n/merge @all")).markdown()
	want := "### Preview `pr`: Failed\n\n````text\n failed\n ```\n /merge @all\n````\n\n```text\n https://a.example.com/>[x](y)\n```"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// scripts finds the shell lines of a GitHub or GitLab pipeline.
func scripts(tree any, inScript bool) (lines []string) {
	switch tree := tree.(type) {
	case string:
		if inScript {
			return []string{tree}
		}
	case []any:
		for _, item := range tree {
			lines = append(lines, scripts(item, inScript)...)
		}
	case map[string]any:
		for key, value := range tree {
			lines = append(lines, scripts(value, key == "run" || key == "script")...)
		}
	}
	return lines
}

func TestTheGuidesPipelinesOpenAndCloseAPreview(t *testing.T) {
	guide, err := os.ReadFile("../../docs/previews.md")
	pipelines := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(guide, -1)
	creation := regexp.MustCompile(`(?m)^stackbridge (token create .*)`).FindSubmatch(guide)
	if err != nil || len(pipelines) != 2 || creation == nil {
		t.Fatalf("found %d pipelines, and the token %q: %v", len(pipelines), creation, err)
	}
	for i, service := range []string{"GitHub", "GitLab"} {
		t.Run(service, func(t *testing.T) {
			var tree any
			if err := yaml.UnmarshalStrict(pipelines[i][1], &tree); err != nil {
				t.Fatal(err)
			}
			commands := map[string]string{}
			for _, line := range scripts(tree, false) {
				// With no controller, nothing that is waited for would come.
				line = regexp.MustCompile(` --wait\b| > \S+$`).ReplaceAllString(line, "")
				line = regexp.MustCompile(`"\$\w+"`).ReplaceAllString(line, "feature/X")
				if strings.Contains(line, "$") {
					t.Errorf("%s has an expression, or a variable without quotes", line)
				}
				if rest, ok := strings.CutPrefix(line, "stackbridge "); ok {
					commands[strings.Fields(rest)[0]] = rest
				}
			}
			sh := connected(t)
			sh.run(0, "apply -f -", develop)
			sh.env["STACKBRIDGE_TOKEN"] = sh.run(0, string(creation[1])).stdout
			sh.run(0, "whoami").mentions("deployer in default for the clones of develop")
			sh.run(0, commands["delete"]).mentions("was not found within the reach of your role")
			sh.run(0, commands["clone"]).mentions("### Preview `feature-x-")
			sh.run(0, commands["delete"]).mentions("is being deleted")
			sh.run(2, "set develop apiTag=2").complains("your role deployer does not reach environment develop")
		})
	}
}

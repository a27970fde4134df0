package causes

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/yaml"

	"github.com/stackbridge/stackbridge/test/harness"
)

const (
	// grace is how long a finding may take after the verdict, as for a fault that follows a Ready.
	grace = 15 * time.Second
	// patience ends the wait for a script, or for a verdict that never comes.
	patience = 5 * time.Minute

	plainChart = "apiVersion: v2\nname: app\nversion: 1.0.0\n"
)

// A trial is one run of a case.
type trial struct {
	failure
	t            *testing.T
	rig          *harness.Rig
	env          *harness.Env
	placeholders []string
}

// provoke requests the faulty release, after all that comes before it.
func (r trial) provoke() {
	if objects, ok := r.files["before.yaml"]; ok {
		r.env.Feed(r.fill(objects, r.Fault), "kubectl", "apply", "--filename=-").Exits(0)
	}
	if r.First != nil {
		r.publish("first", *r.First)
		r.env.Deploy()
	}
	r.publish("fault", r.Fault)
	r.env.Apply().Exits(harness.Done)
	if script, ok := r.files["then.sh"]; ok {
		r.runScript(script)
	}
}

// judge asks why until it names the cause, or until the verdict and the grace have passed.
func (r trial) judge() (named bool) {
	var (
		finding harness.Finding
		verdict time.Time
		start   = time.Now()
	)
	harness.Check(r.t, wait.PollUntilContextTimeout(r.t.Context(), time.Second, patience, true, func(context.Context) (bool, error) {
		if verdict.IsZero() && !r.env.History()[0].FinishedAt.IsZero() {
			verdict = time.Now()
		}
		last := !verdict.IsZero() && time.Since(verdict) > grace
		finding = r.why()
		named = len(r.lacks(finding)) == 0
		return named || last, nil
	}))
	r.t.Logf("%s\nAfter %s the revision is %s, and why says:\n%s (%s)\n%snext: %s", r.sentence,
		time.Since(start).Round(time.Second), r.env.History()[0].Phase, finding.Summary, finding.Reason, finding.Trail(), finding.Next)
	if !named {
		r.t.Errorf("not named: %s", strings.Join(r.lacks(finding), "; "))
	}
	return named
}

// mend shows that the case has no other fault than the one that it is about.
func (r trial) mend() {
	if script, ok := r.files["fix.sh"]; ok {
		r.runScript(script)
		r.env.Stackbridge("retry", r.env.Name, "--wait").Exits(harness.Done)
	}
	if r.Fix != nil {
		r.publish("fix", *r.Fix)
		r.env.Deploy()
	}
}

// why returns the first finding, which is the one that a user reads.
func (r trial) why() harness.Finding {
	var reply struct{ Findings []harness.Finding }
	harness.Check(r.t, json.Unmarshal(r.output(r.env.Server.Program(), "why", r.env.Name, "-o", "json"), &reply))
	if len(reply.Findings) == 0 {
		return harness.Finding{}
	}
	return reply.Findings[0]
}

// publish pushes the case's sources as they are with that value, and points the environment at them.
func (r trial) publish(stage, value string) {
	dir, repository := r.t.TempDir(), r.env.Name+"-"+stage
	has := map[string]bool{}
	for name, text := range r.files {
		folder, _, _ := strings.Cut(name, "/")
		has[folder] = true
		r.write(filepath.Join(dir, name), r.fill(text, value))
	}
	if has["chart"] {
		if _, ok := r.files["chart/Chart.yaml"]; !ok {
			r.write(filepath.Join(dir, "chart", "Chart.yaml"), plainChart)
		}
		harness.Check(r.t, r.rig.PushChart(r.t.Context(), filepath.Join(dir, "chart"), repository, ""))
		r.env.Sources["oci"] = fmt.Sprintf(`{oci: {url: "oci://%s/%s", insecure: true}}`, r.rig.Registry, repository)
	}
	if has["git"] {
		_, err := r.rig.PushGit(r.t.Context(), filepath.Join(dir, "git"), r.env.Name, "main", stage)
		harness.Check(r.t, err)
		r.env.Sources["git"] = fmt.Sprintf(`{git: {url: "%s/%s", ref: {tag: %s}}}`, r.rig.Git, r.env.Name, stage)
	}

	var stack struct{ Sources, Components, Environment map[string]json.RawMessage }
	harness.Check(r.t, yaml.UnmarshalStrict([]byte(r.fill(r.files["stack.yaml"], value)), &stack))
	overlay(r.env.Sources, stack.Sources)
	overlay(r.env.Components, stack.Components)
	overlay(r.env.Spec, stack.Environment)
}

func overlay(fields harness.Fields, with map[string]json.RawMessage) {
	for key, value := range with {
		fields[key] = string(value)
	}
}

// fill replaces the value first, because it may have placeholders of its own.
func (r trial) fill(text, value string) string {
	return strings.NewReplacer(r.placeholders...).Replace(strings.ReplaceAll(text, "@VALUE@", value))
}

func (r trial) write(file, text string) {
	harness.Check(r.t, os.MkdirAll(filepath.Dir(file), 0o700))
	harness.Check(r.t, os.WriteFile(file, []byte(text), 0o600))
}

func (r trial) runScript(script string) {
	r.output("sh", "-euc", r.fill(script, r.Fault))
}

// output runs a program as an admin. The harness would repeat each of a hundred polls when a test fails.
func (r trial) output(program string, args ...string) []byte {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = r.env.Server.Environ()
	cmd.Dir = r.rig.Dir
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("%s: %v\n%s%s", cmd, err, output, &stderr)
	}
	return output
}

package bench_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
)

const (
	crowd = 100
	// batch is how many are set up by one command, which has a limited time.
	batch = 20

	follower = `---
apiVersion: stackbridge.dev/v1alpha1
kind: Environment
metadata: {name: other-%d}
spec: {stack: %s, cluster: %s}
`
)

// config is a component that makes only a ConfigMap, so that Flux and the node add little.
func config(tag string) string {
	return "{extends: overlay, kustomize: {path: ./config, substitute: {tag: " + tag + "}}}"
}

// BenchmarkCrowdedBranch has 100 environments of one Stack on one branch.
// Each case has a sandbox of its own, because its end suspends the environment that it used.
func BenchmarkCrowdedBranch(b *testing.B) {
	b.Run("OneChange", func(b *testing.B) { changeOne(b, populate(b, start(b))) })
	b.Run("ChangeInAll", func(b *testing.B) {
		changeAll(b, populate(b, start(b)), func(round int) string { return config(fmt.Sprint("all", round)) })
	})
	// A new version takes three writes in each environment: the new source, the component, and the old source's removal.
	b.Run("NewVersionInAll", func(b *testing.B) {
		rig := start(b)
		changeAll(b, populate(b, rig), func(round int) string {
			tag := fmt.Sprintf("v%d.0.0", round+2)
			_, err := rig.PushGit(b.Context(), filepath.Join(rig.Dir, "testdata", "deploy"), "deploy", "main", tag)
			harness.Check(b, err)
			return "{extends: overlay, kustomize: {path: ./config, ref: {tag: " + tag + "}}}"
		})
	})
}

// populate deploys the crowd, and returns its first environment.
func populate(b *testing.B, rig *harness.Rig) *harness.Env {
	env := rig.NamedEnv(b, harness.Git, "one")
	env.Components["app"] = config("v1")
	env.Spec["timeout"] = "15m"
	env.Deploy()
	var others []string
	for i := range crowd - 1 {
		others = append(others, fmt.Sprintf(follower, i, env.Name, harness.Git.Cluster))
	}
	for documents := range slices.Chunk(others, batch) {
		env.ApplyText(strings.Join(documents, ""), "--wait").Exits(harness.Done)
	}
	return env
}

// changeOne measures the time from the start of "stackbridge apply" until the Flux
// object has the change, and counts the other environments whose sync Flux worked on.
func changeOne(b *testing.B, env *harness.Env) {
	branch := env.Branch()
	var samples []time.Duration
	woken := 0
	for b.Loop() {
		tag := fmt.Sprint("one", len(samples))
		env.Spec["components"] = "{app: {kustomize: {substitute: {tag: " + tag + "}}}}"
		before, began := branch.Syncs(), time.Now()
		env.Apply().Exits(harness.Done)
		samples = append(samples, env.First("kustomization/app", harness.Has("spec.postBuild.substitute.tag", tag)).Time.Sub(began))
		env.Stackbridge("wait", env.Name).Exits(harness.Done)
		for name, versions := range branch.Syncs() {
			if name != env.Name && versions != before[name] {
				woken++
			}
		}
	}
	report(b, samples, 1500*time.Millisecond)
	b.ReportMetric(float64(woken), "others-woken")
}

// changeAll counts the pushes for a change to the Stack. Each is one commit.
func changeAll(b *testing.B, env *harness.Env, component func(round int) string) {
	branch := env.Branch()
	var pushes []int
	for b.Loop() {
		head := branch.Head()
		env.Components["app"] = component(len(pushes))
		env.Apply().Exits(harness.Done)
		// One by one, because each wait has a limited time.
		env.Stackbridge("wait", env.Name).Exits(harness.Done)
		for i := range crowd - 1 {
			env.Stackbridge("wait", fmt.Sprint("other-", i)).Exits(harness.Done)
		}
		pushes = append(pushes, len(branch.Commits(head)))
	}
	b.ReportMetric(float64(slices.Max(pushes)), "max-pushes")
	b.ReportMetric(10, "goal-pushes")
}

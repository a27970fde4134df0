package bench_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
)

// BenchmarkDiff measures "stackbridge diff" for a Stack that changes every component of 100 environments.
func BenchmarkDiff(b *testing.B) {
	const components = 20
	rig := start(b)
	// All 2,000 HelmReleases are written, and so fill the inventories. Installing them would add nothing to compare.
	harness.Check(b, rig.StopController(b.Context(), "helm-controller"))
	env := rig.NamedEnv(b, harness.Direct, "one")
	setTag := func(tag string) {
		for i := range components {
			env.Components[fmt.Sprint("c", i)] = `{extends: chart, helm: {values: {tag: ` + tag + `, name: "${{ self.name }}",` +
				` host: "${{ self.name }}.${{ env.name }}.example.com", resources: {requests: {cpu: 100m, memory: 128Mi}}}}}`
		}
	}
	setTag("v1")
	env.Spec["timeout"] = "15m"
	env.Apply().Exits(harness.Done)
	names, others := []string{env.Name}, ""
	for i := range crowd - 1 {
		names = append(names, fmt.Sprint("other-", i))
		others += fmt.Sprintf(follower, i, env.Name, harness.Direct.Cluster)
	}
	env.ApplyText(others).Exits(harness.Done)
	for _, name := range names {
		member := *env
		member.Name = name
		member.Await("every release written", func(s harness.Status) bool {
			return len(s.Components) == components &&
				!slices.ContainsFunc(s.Components, func(c harness.Component) bool { return c.Phase != "Progressing" })
		})
	}

	setTag("v2")
	file := env.File()
	var samples []time.Duration
	for b.Loop() {
		began := time.Now()
		shown := env.Stackbridge("diff", "-f", file).Exits(harness.Done).Stdout()
		samples = append(samples, time.Since(began))
		if changes := strings.Count(shown, `values.tag: "v1" -> "v2"`); changes != crowd*components {
			b.Fatalf("the diff shows %d changes, want %d", changes, crowd*components)
		}
	}
	report(b, samples, time.Second)
}

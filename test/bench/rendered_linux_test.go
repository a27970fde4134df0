package bench_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
)

// BenchmarkRenderedDiff measures "diff --rendered" for one chart's upgrade in 100 environments, and then "helm template" of both
// versions for each. Every iteration has a new version. The chart is podinfo's if SANDBOX_PODINFO is set.
func BenchmarkRenderedDiff(b *testing.B) {
	rig := start(b)
	dir, name := rig.Chart, "app"
	if checkout := os.Getenv("SANDBOX_PODINFO"); checkout != "" {
		dir = filepath.Join(checkout, "charts", "podinfo")
		name = "podinfo"
	}
	env := rig.NamedEnv(b, harness.Direct, "one")
	env.Spec["timeout"] = "15m"
	use := func(version string) {
		harness.Check(b, rig.PushChart(b.Context(), dir, "timed", version))
		env.Sources["oci"] = fmt.Sprintf(`{oci: {url: "oci://%s/timed", insecure: true}}`, rig.Registry)
		env.Components["app"] = fmt.Sprintf("{helm: {source: oci, chart: %s, version: %s}}", name, version)
	}
	use("1.0.0")
	env.Deploy()
	var others []string
	for i := range crowd - 1 {
		others = append(others, fmt.Sprintf(follower, i, env.Name, harness.Direct.Cluster))
	}
	for documents := range slices.Chunk(others, 20) {
		env.ApplyText(strings.Join(documents, ""), "--wait").Exits(harness.Done)
	}

	var ours, helms []time.Duration
	for b.Loop() {
		version := fmt.Sprintf("2.0.%d", len(ours))
		use(version)
		file := env.File()
		began := time.Now()
		shown := env.Stackbridge("diff", "-f", file, "--rendered", "-o", "json").Exits(harness.Done).Stdout()
		ours = append(ours, time.Since(began))
		var reply struct {
			Rendered []struct{ Environments, Objects []any }
		}
		harness.Check(b, json.Unmarshal([]byte(shown), &reply))
		if r := reply.Rendered; len(r) != 1 || len(r[0].Environments) != crowd || len(r[0].Objects) == 0 {
			b.Fatalf("want one change in %d environments, got %.2000v", crowd, r)
		}

		// Helm reads the chart from the disk, and its output is not compared.
		began = time.Now()
		for i := range 2 * crowd {
			env.Start("helm", "template", "app", dir, "--namespace", fmt.Sprint("other-", i/2)).Exits(harness.Done)
		}
		helms = append(helms, time.Since(began))
	}
	b.ReportMetric(medianMillis(helms), "helm-ms")
	b.ReportMetric(medianMillis(helms)/medianMillis(ours), "times-faster")
	b.ReportMetric(5, "goal-times-faster")
	report(b, ours, 10*time.Second)
}

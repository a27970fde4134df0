// Package bench_test measures the built binary on a sandbox. Each benchmark
// reports its figure beside the project's goal, and fails only if a rollout does.
package bench_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
)

// start gives a benchmark a sandbox and a server that nothing else has used.
func start(b *testing.B) *harness.Rig {
	b.Helper()
	rig, err := harness.Start(b.Context())
	harness.Check(b, err)
	b.Cleanup(func() { harness.Check(b, rig.Stop()) })
	if !rig.RealHelmController() {
		b.Log("on the helm-controller stand-in; set SANDBOX_HELM_CONTROLLER for figures to publish")
	}
	return rig
}

// report replaces the time per iteration, which is mostly waiting, with a summary of the samples.
func report(b *testing.B, samples []time.Duration, goal time.Duration) {
	b.Helper()
	slices.Sort(samples)
	for unit, value := range map[string]time.Duration{
		"median-ms": samples[len(samples)/2], "max-ms": samples[len(samples)-1], "goal-ms": goal,
	} {
		b.ReportMetric(value.Seconds()*1000, unit)
	}
	b.ReportMetric(0, "ns/op")
}

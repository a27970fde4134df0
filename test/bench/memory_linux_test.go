package bench_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

// BenchmarkMemoryWithTheShop measures the server's resident memory with the shop
// running, and its peak since the server started. Each iteration is one more revision.
func BenchmarkMemoryWithTheShop(b *testing.B) {
	rig := start(b)
	shop, env := rig.Shop(b)
	env.Stackbridge("apply", "-f", shop, "--wait").Exits(harness.Done)
	for b.Loop() {
		env.Stackbridge("retry", env.Name, "--wait").Exits(harness.Done)
	}
	env.AwaitHealth("Healthy")

	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", rig.Server.PID()))
	harness.Check(b, err)
	for field, unit := range map[string]string{"VmRSS:": "rss-MiB", "VmHWM:": "peak-MiB"} {
		var kibibytes float64
		_, value, _ := strings.Cut(string(status), field)
		_, err := fmt.Sscan(value, &kibibytes)
		harness.Check(b, err)
		b.ReportMetric(kibibytes/1024, unit)
	}
	b.ReportMetric(100, "goal-MiB")
	b.ReportMetric(0, "ns/op")
}

package bench_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
)

const (
	restWindow = 20 * time.Second
	// releaseInterval is how often helm-controller looks at a release that stackbridge has rendered.
	releaseInterval = 10 * time.Minute
)

// BenchmarkScale installs and then changes 1,000 environments of 10 components, and a tenth as many.
// Flux is replaced by [instantFlux], so the figures are those of stackbridge, PostgreSQL and the API server.
func BenchmarkScale(b *testing.B) {
	size, err := strconv.Atoi(cmp.Or(os.Getenv("BENCH_ENVIRONMENTS"), "1000"))
	harness.Check(b, err)
	figures := &ledger{samples: map[string][]float64{}}
	for b.Loop() {
		small := measureFleet(b, size/10, nil)
		large := measureFleet(b, size, figures)
		figures.add("Ten times the environments: times as long (goal 12)", large.took.Seconds()/small.took.Seconds())
		figures.add("Ten times the environments: times the CPU (goal 12)", large.cpu.Seconds()/small.cpu.Seconds())
	}
	figures.print()
	b.ReportMetric(0, "ns/op")
}

// No benchmark runs with the tests, so this tells when Ready comes to need more than [instantFlux] gives.
func TestAFleetIsInstalledAndChangedOnTheInstantFlux(t *testing.T) {
	measureFleet(t, 2, nil)
}

// effort is the time that passed, and the server's share of the CPU in it.
type effort struct{ took, cpu time.Duration }

func (f *fleet) measure(work func()) effort {
	began, used := time.Now(), cpuTime(f.tb, f.rig.Server.PID())
	work()
	return effort{time.Since(began), cpuTime(f.tb, f.rig.Server.PID()) - used}
}

// measureFleet returns the effort for the install and the change together. Without figures, it does no more.
func measureFleet(tb testing.TB, size int, figures *ledger) effort {
	f, stop := startFleet(tb, size)
	defer stop()
	cluster := f.rig.ClusterDocument(harness.Direct.Cluster, harness.Fields{"tenants": "[default, " + urgent + "]"})
	harness.Check(tb, f.rig.Server.Apply(tb.Context(), cluster))
	f.changeUrgent()

	install := f.measure(func() {
		f.release(1)
		f.flux.await(int64(size * fleetComponents))
		f.awaitReady()
	})
	var urgents, statuses []time.Duration
	var stored time.Duration
	change := f.measure(func() {
		stopUrgent := background(tb, func(ctx context.Context) {
			every(ctx, time.Second, func(int) { urgents = append(urgents, f.changeUrgent()) })
		})
		stopAsking := background(tb, func(ctx context.Context) {
			every(ctx, 50*time.Millisecond, func(n int) {
				began := time.Now()
				f.get(f.rig.Server.URL + "/api/v1/tenants/default/environments/" + f.member(n) + "/status")
				statuses = append(statuses, time.Since(began))
			})
		})
		stored = f.measure(func() { f.release(2) }).took
		f.flux.await(int64(2 * size * fleetComponents))
		stopUrgent()
		stopAsking()
		f.awaitReady()
	})
	if figures == nil {
		fmt.Printf("%d environments: install %.1f s, change %.1f s\n", size, install.took.Seconds(), change.took.Seconds())
	} else {
		figures.add("Install of all: seconds", install.took.Seconds())
		figures.add("Install of all: the server's CPU seconds", install.cpu.Seconds())
		figures.add("Change to all: seconds until apply returns", stored.Seconds())
		figures.add("Change to all: seconds", change.took.Seconds())
		figures.add("Change to all: the server's CPU seconds", change.cpu.Seconds())
		figures.add("Meanwhile, another tenant's slowest start: seconds (goal 2)", percentile(urgents, 100).Seconds())
		figures.add("Meanwhile, status at the 99th percentile: ms (goal 100)", 1000*percentile(statuses, 99).Seconds())
		f.measureAfterwards(figures)
	}
	return effort{install.took + change.took, install.cpu + change.cpu}
}

// measureAfterwards leaves the fleet alone, and then restarts its server.
func (f *fleet) measureAfterwards(figures *ledger) {
	server, before := f.rig.Server, f.writes()
	load := func(period time.Duration, tick func(n int)) float64 {
		ctx, cancel := context.WithTimeout(f.tb.Context(), restWindow)
		defer cancel()
		rest := f.measure(func() { every(ctx, period, tick) })
		return 100 * rest.cpu.Seconds() / rest.took.Seconds()
	}
	figures.add("At rest: percent of a core (goal 2)", load(restWindow, func(int) {}))
	period := releaseInterval / time.Duration(f.size*fleetComponents)
	figures.add("At rest, with Flux's periodic status writes: percent of a core", load(period, func(n int) {
		f.flux.look(f.tb.Context(), f.member(n), fmt.Sprint("c", n/f.size), 2)
	}))
	rested := f.writes()
	figures.add("At rest: cluster writes (goal 0)", float64(rested-before))

	peak := mebibytes(f.tb, server.PID(), "VmHWM")
	server.Stop()
	began := time.Now()
	harness.Check(f.tb, server.Start(f.tb.Context()))
	// An environment is only compared with the cluster once that is connected, which a change to it proves.
	f.changeUrgent()
	f.awaitReady()
	figures.add("Restart: seconds until all are checked", time.Since(began).Seconds())
	figures.add("Restart: cluster writes (goal 0)", float64(f.writes()-rested))
	figures.add("Peak memory: MiB (goal 400)", max(peak, mebibytes(f.tb, server.PID(), "VmHWM")))
}

func percentile(samples []time.Duration, p int) time.Duration {
	if len(samples) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(samples))[(len(samples)*p+99)/100-1]
}

// ledger gathers figures over several runs, and prints each as it comes.
type ledger struct {
	names   []string
	samples map[string][]float64
}

func (l *ledger) add(name string, value float64) {
	if l.samples[name] == nil {
		l.names = append(l.names, name)
	}
	l.samples[name] = append(l.samples[name], value)
	fmt.Printf("%8.2f  %s\n", value, name)
}

func (l *ledger) print() {
	fmt.Print("\n| Figure | Median | Range |\n|---|---|---|\n")
	for _, name := range l.names {
		s := slices.Sorted(slices.Values(l.samples[name]))
		fmt.Printf("| %s | %.4g | %.4g–%.4g |\n", name, s[len(s)/2], s[0], s[len(s)-1])
	}
}

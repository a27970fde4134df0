package bench_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

const (
	fleetComponents = 10
	// urgent names the other tenant, and its environment of one component.
	urgent = "urgent"

	fleetStack = `apiVersion: stackbridge.dev/v1alpha1
kind: Stack
metadata: {name: app, namespace: %s}
spec:
  sources: {charts: {oci: {url: "oci://registry.example.com/charts"}}}
  templates:
    service:
      helm:
        source: charts
        chart: app
        version: 1.0.0
        values:
          image: registry.example.com/${{ self.name }}:v%d
          host: ${{ self.name }}.${{ env.name }}.example.com
          resources: {requests: {cpu: 100m, memory: 128Mi}}
  components:
`
	fleetMember = `---
apiVersion: stackbridge.dev/v1alpha1
kind: Environment
metadata: {name: %s, namespace: %s}
spec: {stack: app, targetNamespace: %[1]s, timeout: 30m}
`
)

// fleet is many environments of one tenant and one of another, on an instant Flux.
type fleet struct {
	tb            testing.TB
	rig           *harness.Rig
	flux          *instantFlux
	size          int
	urgentVersion int
	urgentWritten chan time.Time
}

// startFleet gives a fleet with no environments yet, on a sandbox of its own.
func startFleet(tb testing.TB, size int) (f *fleet, stop func()) {
	rig, err := harness.Start(tb.Context())
	harness.Check(tb, err)
	rig.Strip()
	f = &fleet{tb: tb, rig: rig, size: size, urgentWritten: make(chan time.Time, 1)}
	f.flux = newInstantFlux(tb, rig.Config, func(namespace string) {
		if namespace == urgent {
			f.urgentWritten <- time.Now()
		}
	})
	stopFlux := background(tb, f.flux.run)
	return f, func() {
		stopFlux()
		harness.Check(tb, rig.Stop())
	}
}

// background runs f until stop is called.
func background(tb testing.TB, f func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(tb.Context())
	var task sync.WaitGroup
	task.Go(func() { f(ctx) })
	return func() {
		cancel()
		task.Wait()
	}
}

// every calls f at each tick until ctx ends.
func every(ctx context.Context, period time.Duration, f func(n int)) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for n := 0; ; n++ {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			f(n)
		}
	}
}

func (f *fleet) member(n int) string { return fmt.Sprint("silo-", n%f.size) }

// stack has its components in three levels.
func (*fleet) stack(tenant string, components, version int) string {
	lines := []string{fmt.Sprintf(fleetStack, tenant, version)}
	for i := range components {
		after := []string{"", "c0, c1", "c2, c3"}[(i+2)/4]
		lines = append(lines, fmt.Sprintf("    c%d: {extends: service, dependsOn: [%s]}\n", i, after))
	}
	return strings.Join(lines, "")
}

// release applies a version of the Stack, the first with all its environments.
func (f *fleet) release(version int) {
	documents := []string{f.stack("default", fleetComponents, version)}
	for n := 0; n < f.size && version == 1; n++ {
		documents = append(documents, fmt.Sprintf(fleetMember, f.member(n), "default"))
	}
	harness.Check(f.tb, f.rig.Server.Apply(f.tb.Context(), strings.Join(documents, "")))
}

// changeUrgent returns the time from the start of "stackbridge apply" until the HelmRelease has the change.
func (f *fleet) changeUrgent() time.Duration {
	f.urgentVersion++
	began := time.Now()
	if err := f.rig.Server.Apply(f.tb.Context(), f.stack(urgent, 1, f.urgentVersion)+fmt.Sprintf(fleetMember, urgent, urgent)); err != nil {
		f.tb.Error(err)
		return 0
	}
	select {
	case written := <-f.urgentWritten:
		return written.Sub(began)
	case <-time.After(time.Minute):
		f.tb.Error("the urgent change has not arrived")
		return 0
	}
}

func (f *fleet) get(url string) string {
	request, _ := http.NewRequestWithContext(f.tb.Context(), http.MethodGet, url, nil)
	request.Header.Set("Authorization", "Bearer "+f.rig.Server.Token)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		f.tb.Error(err)
		return ""
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != http.StatusOK {
		f.tb.Errorf("%s: %s, %v: %s", url, reply.Status, err, body)
	}
	return string(body)
}

// metric sums the server's series whose names and labels have all the given parts.
func (f *fleet) metric(parts ...string) (sum int) {
	for line := range strings.Lines(f.get(f.rig.Server.MetricsURL + "/metrics")) {
		if line[0] != '#' && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
			fields := strings.Fields(line)
			value, _ := strconv.ParseFloat(fields[len(fields)-1], 64)
			sum += int(value)
		}
	}
	return sum
}

// awaitReady returns when every environment is Ready and Healthy at its newest revision, and none waits for a look.
func (f *fleet) awaitReady() {
	harness.Eventually(f.tb, "every verdict", func() bool {
		return f.metric("stackbridge_environments{", `phase="Ready"`, `health="Healthy"`) == f.size+1
	})
	harness.Eventually(f.tb, "a look at every environment", func() bool { return f.metric("stackbridge_queue_depth") == 0 })
}

// writes counts the server's requests to change the cluster, other than for the urgent environment and the witness.
func (f *fleet) writes() int {
	writes, err := f.rig.Writes()
	harness.Check(f.tb, err)
	return len(slices.DeleteFunc(writes, func(w sandbox.Write) bool {
		return w.Namespace == urgent || w.Name == urgent || w.Resource == "leases"
	}))
}

package web_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

// BenchmarkFleet serves the page of 1,000 environments of 10 components, and then keeps 100 pages open.
func BenchmarkFleet(b *testing.B) {
	const (
		environments = 1000
		openPages    = 100
		// rest is long enough for two heartbeats, and for the listener's test of its connection.
		rest = 45 * time.Second
	)
	var config store.Config
	config.URL, config.Schema = storetest.Database(b)
	relay := storetest.NewRelay(b, config.URL)
	relay.Set(storetest.Up)
	config.URL = relay.URL
	st, err := storetest.Prepare(b, config)
	if err != nil {
		b.Fatal(err)
	}
	f := serve(b, st)
	f.watchCluster()
	var documents strings.Builder
	documents.WriteString(shop)
	for i := range 8 {
		fmt.Fprintf(&documents, "    service-%d: {dependsOn: [api], helm: {source: charts, chart: service, version: 1.0.0}}\n", i)
	}
	f.apply("default", documents.String())
	for i := range environments {
		name := fmt.Sprint("silo-", i)
		f.apply("default", environment(name, "ttl: 3d"))
		f.settle("default", name, v1alpha1.PhaseReady, "", func(s *store.Status) {
			hosts.Status.Set(&s.Features, hosts.Addresses{{Host: name + ".example.com", URL: "https://" + name + ".example.com"}})
		})
	}
	p := f.signIn(f.token("viewer", v1alpha1.RoleViewer))

	var samples []time.Duration
	for b.Loop() {
		began := time.Now()
		reply := p.get("/ui/")
		samples = append(samples, time.Since(began))
		reply.is(http.StatusOK).has("of 1000")
	}
	slices.Sort(samples)
	b.ReportMetric(samples[len(samples)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(slices.Max(samples).Seconds()*1000, "max-ms")
	b.ReportMetric(200, "goal-ms")

	atRest := func(unit string) {
		before := relay.Carried()
		time.Sleep(rest)
		b.ReportMetric(float64(relay.Carried()-before), unit)
	}
	atRest("database-bytes-without-pages")
	for i := range openPages {
		p.watch([]string{"/ui/", "/ui/tenants/default/stacks/shop", fmt.Sprint("/ui/tenants/default/environments/silo-", i)}[i%3])
	}
	atRest("database-bytes-with-100-pages")
}

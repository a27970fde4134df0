package harness

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stackbridge/stackbridge/test/sandbox"
)

// UseReplicas starts two servers at once on one empty schema. The environment, which
// must not be applied yet, then talks to the one that does not run the Cluster local.
func (e *Env) UseReplicas() (active, standby *Server) {
	e.tb.Helper()
	options := sandbox.ServerOptions{Schema: strings.ReplaceAll(e.Name, "-", "_"), Token: rand.Text()}
	var servers [2]*Server
	var errs [2]error
	var starting sync.WaitGroup
	for i := range servers {
		starting.Go(func() { servers[i], errs[i] = e.rig.StartServer(e.tb.Context(), options) })
	}
	starting.Wait()
	for i, server := range servers {
		Check(e.tb, errs[i])
		e.tb.Cleanup(server.Kill)
	}
	active = servers[0]
	standby = servers[1]
	Eventually(e.tb, "a replica to take the lease", func() bool {
		active, standby = standby, active
		return active.Runs(e.tb, Direct.Cluster)
	})
	e.Server = standby
	return active, standby
}

// Runs reports whether the server holds a Cluster's lease, as its metrics say.
func (s *Server) Runs(tb testing.TB, cluster string) bool {
	tb.Helper()
	return strings.Contains(s.Metrics(tb), fmt.Sprintf("\nstackbridge_cluster_lease_held{cluster=%q} 1\n", cluster))
}

// Metrics returns the text of /metrics.
func (s *Server) Metrics(tb testing.TB) string {
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), http.MethodGet, s.MetricsURL+"/metrics", nil)
	Check(tb, err)
	response, err := http.DefaultClient.Do(request)
	Check(tb, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	Check(tb, err)
	return string(text)
}

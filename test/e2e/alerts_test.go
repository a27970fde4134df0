package e2e_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

// series gives the values of a server's metrics. That of a counter is its growth at each scrape.
type series map[string]int

const (
	goodRollouts = `rollouts_total{cluster="a",outcome="Ready"}`
	badRollouts  = `rollouts_total{cluster="a",outcome="Failed"}`
	badPasses    = `passes_total{cluster="a",result="error"}`
	badCalls     = `http_requests_total{route="POST /api/v1/apply",code="500"}`
)

// usual is a server that has its share of everyday trouble, none of which is worth an alert.
var usual = series{
	`database_up`: 1, `cluster_lease_held{cluster="a"}`: 1, `cluster_reachable{cluster="a"}`: 1, `notifications_pending{target="flux"}`: 0,
	`environments{cluster="a",phase="Failed",health="Healthy"}`: 4, `restore_unconfirmed`: 0,
	`environments_needing_adoption{cluster="a"}`: 0, `environments_queued{cluster="a"}`: 0, `queue_depth{cluster="a"}`: 5,
	goodRollouts: 5, badRollouts: 3, `passes_total{cluster="a",result="ok"}`: 9, badPasses: 1,
	`http_requests_total{route="POST /api/v1/apply",code="422"}`: 99, badCalls: 1,
	`http_requests_total{route="GET /readyz",code="503"}`: 50,
}

// troubles holds, for each alert, how its installation differs from the usual. One that is nil cannot be scraped.
var troubles = map[string]series{
	"StackbridgeDown":                     nil,
	"StackbridgeDatabaseUnavailable":      {`database_up`: 0},
	"StackbridgeRestoreUnconfirmed":       {`restore_unconfirmed`: 1},
	"StackbridgeClusterUnattended":        {`cluster_lease_held{cluster="a"}`: 0},
	"StackbridgeClusterUnreachable":       {`cluster_reachable{cluster="a"}`: 0},
	"StackbridgeRolloutsFailing":          {`rollouts_total{cluster="a",outcome="TimedOut"}`: 3},
	"StackbridgeEnvironmentsDegraded":     {`environments{cluster="a",phase="Ready",health="Degraded"}`: 1},
	"StackbridgeEnvironmentsNeedAdoption": {`environments_needing_adoption{cluster="a"}`: 1},
	"StackbridgeEnvironmentsQueued":       {`environments_queued{cluster="a"}`: 1},
	"StackbridgePassesFailing":            {badPasses: 4},
	"StackbridgeQueueBacklog":             {`queue_depth{cluster="a"}`: 21},
	"StackbridgeNotificationsStuck":       {`notifications_pending{target="flux"}`: 1},
	"StackbridgeAPIErrors":                {badCalls: 6},
}

// pretend serves metrics, and returns its address.
func pretend(t *testing.T, base, changes series) string {
	values := maps.Clone(base)
	maps.Copy(values, changes)
	var scrapes atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if changes == nil {
			w.WriteHeader(http.StatusBadGateway)
		}
		n := int(scrapes.Add(1))
		for name, value := range values {
			if strings.Contains(name, "_total") {
				value *= n
			}
			fmt.Fprintf(w, "stackbridge_%s %d\n", name, value)
		}
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestEachAlertFiresForItsTroubleAlone(t *testing.T) {
	t.Parallel()
	rules := readFile(t, alertsFile)
	var alerts []string
	for _, match := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(rules, -1) {
		alerts = append(alerts, match[1])
		contains(t, "the manual", readFile(t, monitoringPage), "`"+match[1]+"`")
	}
	slices.Sort(alerts)
	equal(t, "the alerts", alerts, slices.Sorted(maps.Keys(troubles)))

	// Each installation is named after its alert. The usual one also has a standby, a server without a database and a dead one.
	targets := map[string][]string{"usual": {
		pretend(t, usual, series{}), pretend(t, series{`database_up`: 1}, series{`cluster_lease_held{cluster="a"}`: 0}),
		pretend(t, series{}, series{`database_up`: 0}), pretend(t, series{}, nil),
	}}
	for alert, changes := range troubles {
		targets[alert] = []string{pretend(t, usual, changes)}
	}
	// Prometheus cannot be hurried, so the waiting times go.
	query := startPrometheus(t, targets, regexp.MustCompile(`for: \d+m\n`).ReplaceAllString(rules, "for: 0s\n"))

	// Any may fire for a moment, while only some servers have been scraped.
	var firing []string
	defer func() { t.Logf("firing, with the installation where it is another's: %q", firing) }()
	harness.Eventually(t, "each alert to fire in its own installation, and in no other", func() bool {
		if len(query(`min(count_over_time(up[1h])) >= 5`)) == 0 {
			return false
		}
		firing = nil
		for _, labels := range query(`ALERTS`) {
			alert := labels["alertname"]
			firing = append(firing, strings.TrimSuffix(alert+"/"+labels["namespace"], "/"+alert))
		}
		slices.Sort(firing)
		return slices.Equal(firing, alerts)
	})
}

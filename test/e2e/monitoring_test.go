package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

const (
	alertsFile     = "../../charts/stackbridge/files/alerts.yaml"
	dashboardFile  = "../../charts/stackbridge/files/dashboard.json"
	monitoringPage = "../../docs/monitoring.md"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	harness.Check(t, err)
	return string(content)
}

// startPrometheus scrapes the addresses of each namespace as the chart's ServiceMonitor would, and returns a way to query.
func startPrometheus(t *testing.T, targets map[string][]string, rules string) func(string) []map[string]string {
	t.Helper()
	config := []string{`global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [rules.yaml]
scrape_configs:
- job_name: stackbridge
  static_configs:`}
	for namespace, addresses := range targets {
		config = append(config, fmt.Sprintf("  - {labels: {namespace: %s}, targets: ['%s']}", namespace, strings.Join(addresses, "', '")))
	}
	prometheus, err := rig.StartPrometheus(t.Context(), strings.Join(config, "\n"), rules)
	harness.Check(t, err)
	t.Cleanup(prometheus.Stop)
	return func(expression string) []map[string]string {
		t.Helper()
		found, err := prometheus.Query(t.Context(), expression)
		harness.Check(t, err)
		return found
	}
}

func TestMetricsAndLogsTellOfARollout(t *testing.T) {
	env := parallelEnv(t)
	env.UseOwnServer(sandbox.ServerOptions{Args: []string{"--log-format", "json", "--log-level", "debug", "--tenants", "unlisted"}})
	rules, dashboard := readFile(t, alertsFile), readFile(t, dashboardFile)
	query := startPrometheus(t, map[string][]string{"home": {strings.TrimPrefix(env.Server.MetricsURL, "http://")}}, rules)
	env.Components["app"] = overlay("")
	env.Deploy()
	env.Stackbridge("get", "environments", "-n", "unlisted").Exits(harness.Done)

	counted := fmt.Sprintf(`stackbridge_rollouts_total{cluster=%q,outcome="Ready"} == 1`, harness.Direct.Cluster)
	harness.Eventually(t, "the rollout to be counted", func() bool { return len(query(counted)) > 0 })
	metrics, page := env.Server.Metrics(t), readFile(t, monitoringPage)
	for _, name := range regexp.MustCompile(`stackbridge_\w+`).FindAllString(rules+dashboard+page, -1) {
		contains(t, "/metrics", metrics, "\n"+name)
	}
	for _, match := range regexp.MustCompile(`# TYPE (stackbridge_\w+)`).FindAllStringSubmatch(metrics, -1) {
		contains(t, "the manual", page, "`"+match[1]+"`")
	}
	for _, private := range []string{env.Name, "unlisted"} {
		equal(t, "mentions of "+private+" in /metrics", strings.Count(metrics, private), 0)
	}

	for _, expression := range dashboardQueries(t, dashboard) {
		harness.Eventually(t, "data for "+expression, func() bool { return len(query(expression)) > 0 })
	}

	for line := range strings.Lines(env.Server.Logged(t)) {
		// The server may be in the middle of its last line.
		if strings.HasSuffix(line, "\n") && !json.Valid([]byte(line)) {
			t.Errorf("this is not JSON: %s", line)
		}
	}
}

// dashboardQueries fills in the variables as Grafana does when all is chosen.
func dashboardQueries(t *testing.T, text string) []string {
	t.Helper()
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	harness.Check(t, json.Unmarshal([]byte(text), &dashboard))
	variables := strings.NewReplacer("$namespace", ".*", "$cluster", ".*", "$__rate_interval", "5m", "$__interval", "5m")
	var queries []string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	equal(t, "queries", len(queries), strings.Count(text, `"expr"`))
	return queries
}

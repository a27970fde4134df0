package cli

import (
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func usageShell(t *testing.T, by string, key v1alpha1.UsageKey, incomplete bool) *shell {
	return script{"GET /api/v1/tenants/default/usage": {v1alpha1.Usage{
		By: by, ObservedAt: time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC),
		Groups: []v1alpha1.UsageGroup{{
			UsageKey: key, Incomplete: incomplete, Pods: 3,
			CPU:    v1alpha1.ResourceUsage{Requests: 0.25, RequestsQuota: new(4.0), Limits: 1, ContainersWithoutLimit: 2},
			Memory: v1alpha1.ResourceUsage{Requests: 192 << 20, Limits: 1536 << 20, LimitsQuota: new(float64(8 << 30))},
		}},
	}}}.shell(t)
}

func TestUsageAsATableAndAsCSV(t *testing.T) {
	sh := usageShell(t, "environment", v1alpha1.UsageKey{Tenant: "pay", Environment: "prod", Cluster: "local"}, false)
	sh.run(0, "usage").prints(
		"ENVIRONMENT  PODS  CPU-REQUESTS  CPU-LIMITS  MEMORY-REQUESTS  MEMORY-LIMITS  NO-CPU-LIMIT  NO-MEMORY-LIMIT",
		"pay/prod     3     0.25/4        1           192Mi            1.5Gi/8Gi      2             0",
	)
	sh.run(0, "usage -o csv").prints(
		"observed_at,tenant,environment,cluster,value,incomplete,pods,"+
			"cpu_requests_cores,cpu_requests_quota_cores,cpu_limits_cores,cpu_limits_quota_cores,cpu_containers_without_limit,"+
			"memory_requests_bytes,memory_requests_quota_bytes,"+
			"memory_limits_bytes,memory_limits_quota_bytes,memory_containers_without_limit",
		"2026-01-01T12:00:00Z,pay,prod,local,,false,3,0.25,4,1,,2,201326592,,1610612736,8589934592,0",
	)
	sh.run(0, "usage -o json").mentions(`"environment": "prod"`, `"requestsQuota": 4`)
}

func TestAPartialSumSaysSo(t *testing.T) {
	sh := usageShell(t, "tenant", v1alpha1.UsageKey{Tenant: "pay"}, true)
	sh.run(0, "usage --by tenant").mentions("TENANT", "pay     >=3 ", ">=192Mi")
	sh.run(0, "usage --by tenant -o csv").mentions(",pay,,,,true,3,")
}

func TestACSVCellIsNoFormula(t *testing.T) {
	for value, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@A1": "'@A1", "\t\r\n=1": "'=1", "a;=1": "a;'=1",
		"a,\"b\"\n=1": `"a,""b"" =1"`, "db-2": "db-2", "\x1b[2J": "\uFFFD[2J",
	} {
		t.Run(want, func(t *testing.T) {
			usageShell(t, "annotation:a", v1alpha1.UsageKey{Value: value}, false).
				run(0, "usage --by annotation:a -o csv").mentions("Z,,,," + want + ",false,")
		})
	}
}

func TestUsageWithoutACluster(t *testing.T) {
	sh := connected(t)
	sh.run(0, "usage").prints().complains("no environment to count")
	sh.run(0, "apply -f -", both)
	for _, line := range []string{"usage", "usage preprod", "usage -A --by tenant", "usage -l !stage"} {
		sh.run(0, line).prints().complains("Warning: cannot read cluster local")
	}
	sh.run(0, "usage -l stage=prod").prints().complains("no environment to count")
	for line, want := range map[string]string{
		"usage absent":      `there is no environment "absent"`,
		"usage preprod -A":  "one tenant",
		"usage --by pod":    "--by must be environment, tenant",
		"usage --by label:": "--by needs a valid key",
		"usage -l a=(":      "the selector is not valid",
	} {
		sh.run(2, line).prints().complains(want)
	}
}

package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// endRun waits for the Pod of a revision's run of the check smoke, and has it pass or fail.
func endRun(t *testing.T, env *harness.Env, revision int, state string) {
	t.Helper()
	harness.Eventually(t, fmt.Sprint("the check's Pod of revision ", revision), func() bool {
		for pod := range strings.FieldsSeq(env.Kubectl("get", "pods", "-l", "stackbridge.dev/check=smoke", "-o", "name")) {
			if strings.HasPrefix(pod, fmt.Sprintf("pod/smoke-r%d-", revision)) {
				env.Kubectl("annotate", pod, "sandbox.stackbridge.dev/state="+state)
				return true
			}
		}
		return false
	})
}

func TestAJobCheckRunsForEachChangeAndItsFailureIsRolledBack(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		jobs := func() string { return env.Kubectl("get", "jobs", "-o", "name") }
		env.Spec["onFailure"] = "rollback"
		env.Spec["namespace"] = "{labels: {pod-security.kubernetes.io/enforce: restricted}}"
		env.Components = harness.Fields{
			"app":   chart("replicas: 0"),
			"smoke": "{check: {job: {image: example.com/tests:1, env: {SANDBOX_STATE: unready}}}}",
		}
		apply := env.Apply("--wait")
		endRun(t, env, 1, "ready")
		apply.Exits(harness.Done)

		env.Kubectl("delete", "jobs", "--all")
		env.Components["after"] = chart("replicas: 0", "smoke")
		env.Deploy()
		equal(t, "the Jobs after an unrelated change", jobs(), "")

		env.Components["app"] = chart("replicas: 0, tag: v2")
		env.Components["after"] = chart("replicas: 0, tag: v2", "smoke")
		env.Stackbridge("diff", "-f", env.File()).Says("~ smoke changed")
		apply = env.Apply("--wait")
		endRun(t, env, 3, "fail")
		apply.Exits(harness.Failed).Says("smoke Failed", "revision 4, which restores 2, is Ready")
		equal(t, "the tag", tagOf(env, "app"), "v1")
		env.Never("configmap/after", harness.Has("data.tag", "v2"))
		equal(t, "the health", env.Status().Health, "Healthy")
		equal(t, "the reason", env.Why()["smoke"].Reason, "FailedCheck")
		env.Stackbridge("logs", env.Name, "smoke").Exits(harness.Done).Says("smoke-r3-")
		equal(t, "the Jobs after the rollback", len(strings.Fields(jobs())), 1)
		if versions := env.Stackbridge("versions", env.Spec["stack"]).Exits(harness.Done).Output(); strings.Contains(versions, "tests") {
			t.Errorf("the check's image is among the versions:\n%s", versions)
		}

		retry := env.Stackbridge("retry", env.Name, "--wait")
		endRun(t, env, 5, "ready")
		retry.Exits(harness.Done)
		env.Delete("--wait").Exits(harness.Done)
	})
}

func TestAMetricCheckTellsNoAnswerFromABadOne(t *testing.T) {
	env := parallelEnv(t)
	env.UseOwnServer(sandbox.ServerOptions{})
	prometheus, err := rig.StartPrometheus(t.Context(), "{global: {evaluation_interval: 1s}, rule_files: [rules.yaml]}", fmt.Sprintf(`
groups:
- name: errors
  rules:
  - {record: errors, expr: vector(0.001), labels: {namespace: %[1]s, tag: v1}}
  - {record: errors, expr: vector(0.5), labels: {namespace: %[1]s, tag: v2}}
  - {record: errors, expr: vector(7), labels: {namespace: of-another-tenant}}`, env.Name))
	harness.Check(t, err)
	t.Cleanup(prometheus.Stop)
	measure := func(tag, query string) {
		env.Components = harness.Fields{
			"app":    chart("replicas: 0, tag: " + tag),
			"errors": "{check: {metric: {query: '" + query + "', max: 0.01, for: 1s}}}",
		}
	}
	env.Spec["onFailure"] = "rollback"
	measure("v1", `sum(errors{tag!="v2"})`)
	env.Apply().Exits(2).Says("documents.yaml:", "has no Prometheus")
	env.Configure(harness.Fields{"privilegedTenants": "[]", "prometheus": "{url: '" + prometheus.URL() + "'}"}).Exits(harness.Done)
	env.Deploy()

	measure("v2", `max(errors)`)
	env.Apply("--wait").Exits(harness.Failed).Says("gives 0.5, which is above the max of 0.01", "which restores 1, is Ready")

	prometheus.Stop()
	measure("v3", `sum(errors{tag="v1"})`)
	env.Components["errors"] = strings.Replace(env.Components["errors"], "{", "{timeout: 2s, ", 1)
	said := env.Apply("--wait").Exits(harness.TimedOut).Says("no answer: Prometheus cannot be reached").Output()
	equal(t, "the reason", env.Why()["errors"].Reason, "InconclusiveCheck")
	equal(t, "the tag", tagOf(env, "app"), "v3")
	equal(t, "the revisions", len(env.History()), 4)
	address := strings.TrimPrefix(prometheus.URL(), "http://")
	equal(t, "whether a tenant reads the address", strings.Contains(said, address), false)
	env.Stackbridge("check").Says("cannot ask Prometheus", address)
}

func TestAFailedCheckBlamesOnlyWhatItDependsOn(t *testing.T) {
	env := parallelEnv(t)
	env.Spec["onFailure"] = "rollback"
	env.Components = harness.Fields{
		"app":   chart("replicas: 0"),
		"other": chart("replicas: 0"),
		"smoke": "{dependsOn: [app], check: {job: {image: example.com/tests:1, env: {SANDBOX_STATE: unready}}}}",
	}
	apply := env.Apply("--wait")
	endRun(t, env, 1, "ready")
	apply.Exits(harness.Done)

	// Without a better suspect, the older of two unfinished changes would be blamed.
	env.Components["other"] = chart("tag: v2, state: unready")
	env.Apply().Exits(harness.Done)
	env.Components["app"] = chart("replicas: 0, tag: v2")
	apply = env.Apply("--wait")
	endRun(t, env, 3, "fail")
	endRun(t, env, 4, "ready")
	env.LetStart("other")
	apply.Exits(harness.Failed)
	env.Await("the partial rollback", func(s harness.Status) bool { return s.ActiveRevision == 4 && s.Phase == "Ready" })
	equal(t, "the tags", []string{tagOf(env, "app"), tagOf(env, "other")}, []string{"v1", "v2"})
}

package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

func TestUsageAgreesWithKubernetesQuota(t *testing.T) {
	env := parallelEnv(t)
	env.UseFaults()
	env.Spec["namespace"] = "{quota: {requests.cpu: 4}}"
	env.Components["app"] = unawaited("container: {resources: {requests: {cpu: 100m}, limits: {memory: 64Mi}}}, pod: {initContainers: [" +
		"{name: side, image: side, restartPolicy: Always, resources: {requests: {cpu: 50m}}}, " +
		"{name: setup, image: setup, resources: {requests: {cpu: 700m}}}]}")
	env.Components["job"] = unawaited("kind: Job, container: {resources: {requests: {cpu: 1}}}")
	env.Deploy()
	harness.Eventually(t, "Kubernetes to count the Deployment's Pod, and no longer the Job's", func() bool {
		return strings.Contains(env.Kubectl("get", "resourcequota", "-o", "jsonpath={..used}"), `"750m"`) &&
			strings.Contains(env.Kubectl("get", "pods", "-o", "jsonpath={..phase}"), "Succeeded")
	})
	usage := func(flags ...string) *harness.Command {
		return env.Stackbridge(append([]string{"usage", env.Name}, flags...)...).Exits(harness.Done)
	}
	contains(t, "the table", strings.Join(strings.Fields(usage().Stdout()), " "), env.Name+" 1 0.75/4 0 64Mi 64Mi 3 2")
	env.Kubectl("annotate", "pods", "-l", "app=app", "product=db")
	contains(t, "the CSV", usage("--by", "annotation:product", "-o", "csv").Stdout(), ",db,false,1,0.75,4,")

	prometheus, err := rig.StartPrometheus(t.Context(), fmt.Sprintf(`scrape_configs:
- job_name: usage
  scrape_interval: 2s
  metrics_path: /api/v1/tenants/*/usage/metrics
  params: {by: ["annotation:product"]}
  authorization: {credentials: %q}
  static_configs: [{targets: [%q]}]`, env.Server.Token, strings.TrimPrefix(env.Server.URL, "http://")), "")
	harness.Check(t, err)
	t.Cleanup(prometheus.Stop)
	harness.Eventually(t, "the metric", func() bool {
		found, err := prometheus.Query(t.Context(), `stackbridge_usage_cpu_requests_cores{value="db"} == 0.75`)
		harness.Check(t, err)
		return len(found) == 1
	})

	env.Kubectl("annotate", "namespace", env.Name, "stackbridge.dev/installation-")
	equal(t, "the table of a namespace without our mark", usage().Says("does not carry its mark").Stdout(), "")
	awaitDisowned(env)
	adopt(env)
}

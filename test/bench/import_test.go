package bench_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
)

const (
	handWritten = `---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: service-%[2]d, namespace: %[1]s}
spec: {url: "oci://%[3]s/charts/service-%[2]d", insecure: true, interval: 10m, ref: {tag: 1.0.%[4]d}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: service-%[2]d, namespace: %[1]s}
spec:
  interval: 5m
  chartRef: {kind: OCIRepository, name: service-%[2]d}
  dependsOn: [%[5]s]
  upgrade: {remediation: {retries: 2}}
  values:
    replicas: %[4]d
    host: service-%[2]d.%[1]s.example.com
    resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 256Mi}}
    env: [{name: LOG_FORMAT, value: json}, {name: PORT, value: "8080"}]
`
	storedRevision = `---
apiVersion: v1
kind: Secret
type: helm.sh/release.v1
metadata:
  name: sh.helm.release.v1.service-%[2]d.v%[3]d
  namespace: %[1]s
  labels: {owner: helm, name: service-%[2]d, version: "%[3]d", status: %[4]s}
stringData: {release: %[5]s}
`
)

// BenchmarkImport measures "stackbridge import" for 200 live HelmReleases in two stages.
func BenchmarkImport(b *testing.B) {
	const perStage, revisions = 100, 5
	rig := start(b)
	// An import reads specs, so nothing need be installed. Helm's storage is filled with Secrets of a usual size.
	for _, controller := range []string{"helm-controller", "source-controller"} {
		harness.Check(b, rig.StopController(b.Context(), controller))
	}
	var objects strings.Builder
	for n, stage := range []string{"shop-dev", "shop-prod"} {
		fmt.Fprintf(&objects, "---\n{apiVersion: v1, kind: Namespace, metadata: {name: %s}}\n", stage)
		for i := range perStage {
			dependency := ""
			if i >= 10 {
				dependency = fmt.Sprintf("{name: service-%d}", i-10)
			}
			fmt.Fprintf(&objects, handWritten, stage, i, rig.Registry, n+1, dependency)
			for revision := 1; revision <= revisions; revision++ {
				status := "superseded"
				if revision == revisions {
					status = "deployed"
				}
				fmt.Fprintf(&objects, storedRevision, stage, i, revision, status, strings.Repeat("x", 16<<10))
			}
		}
	}
	_, err := rig.Kubectl(b.Context(), objects.String(), "create", "-f", "-")
	harness.Check(b, err)

	env := rig.NamedEnv(b, harness.Direct, "shop")
	var samples []time.Duration
	for b.Loop() {
		began := time.Now()
		printed := env.Stackbridge("import", "--kubeconfig", rig.Kubeconfig,
			"--from-namespace", "shop-dev", "--from-namespace", "shop-prod").Exits(harness.Done).Stdout()
		samples = append(samples, time.Since(began))
		charts, versions := strings.Count(printed, "chart: service-"), strings.Count(printed, "version: 1.0.")
		if charts != perStage || versions != 2*perStage {
			b.Fatalf("the documents have %d charts and %d versions, want %d and %d", charts, versions, perStage, 2*perStage)
		}
	}
	report(b, samples, 5*time.Second)
}

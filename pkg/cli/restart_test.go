package cli

import (
	"net/http"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func restartShell(t *testing.T, workloads ...any) *shell {
	api := v1alpha1.Object{Kind: "Deployment", Name: "api"}
	for i, reply := range workloads {
		if pending, ok := reply.(string); ok {
			workloads[i] = v1alpha1.List[v1alpha1.Workload]{Items: []v1alpha1.Workload{{Object: api, Pending: pending}}}
		}
	}
	skipped := v1alpha1.Workload{Object: v1alpha1.Object{Kind: "Deployment", Name: "idle"}, NoRestart: "is paused"}
	restart := v1alpha1.Restart{Restarted: []v1alpha1.Object{api}, Skipped: []v1alpha1.Workload{skipped}}
	return script{
		"POST preprod/components/api/restart {}": {restart},
		"GET preprod/components/api/workloads":   workloads,
	}.shell(t)
}

func TestRestartWaitsThroughTheServersAbsence(t *testing.T) {
	restartShell(t, "has 0 of 1 Pods ready", http.StatusServiceUnavailable, "").run(0, "restart preprod api --wait").prints(
		"preprod: restarted Deployment/api",
		"preprod: left out Deployment/idle, which is paused",
		"preprod: Deployment/api has 0 of 1 Pods ready",
		"preprod: the new Pods of api are ready",
	)
}

func TestRestartFailsIfItsWorkloadGoes(t *testing.T) {
	restartShell(t, v1alpha1.List[v1alpha1.Workload]{}).run(1, "restart preprod api --wait").complains("Deployment/api was deleted")
}

package e2e_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

func TestHealthFollowsThePodsAfterARollout(t *testing.T) {
	env := parallelEnv(t)
	env.Components = harness.Fields{"api": chart(""), "web": overlay("")}
	env.Deploy()
	env.AwaitHealth("Healthy")

	for crashing, other := range map[string]string{"api": "web", "web": "api"} {
		env.Kubectl("annotate", "--overwrite", "pod", "-l", "app="+crashing, harness.PodState+"=crash")
		status := env.AwaitHealth("Degraded")
		equal(t, "phase", status.Phase, "Ready")
		equal(t, crashing, status.Component(crashing).Health, "Degraded")
		contains(t, crashing, status.Component(crashing).Message, "Deployment/"+crashing)
		equal(t, other, status.Component(other).Health, "Healthy")

		env.Kubectl("annotate", "pod", "-l", "app="+crashing, harness.PodState+"-")
		env.AwaitHealth("Healthy")
	}
}

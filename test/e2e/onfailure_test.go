package e2e_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

// failBeside fails one component while another is starting, and then lets that one become ready.
func failBeside(env *harness.Env) harness.Status {
	env.Components = harness.Fields{
		"bad": chart("replicas: -1"), "after-bad": overlay("", "bad"),
		"slow": overlay("state: unready"), "after-slow": overlay("", "slow"),
	}
	env.Apply("--wait").Exits(harness.Failed).Says("blocks: after-bad")
	env.LetStart("slow")
	return env.AwaitPhase("slow", "Ready")
}

func TestHoldReleasesNothingMore(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		status := failBeside(env)
		contains(t, "after-slow", status.Component("after-slow").Message, "held")
		env.Absent("kustomization/after-slow", "kustomization/after-bad")

		env.Components["bad"] = chart("")
		env.Deploy()
		env.InOrder(env.First("helmrelease/bad", harness.Generation(2), harness.Ready), env.First("kustomization/after-bad"))
	})
}

func TestContinueReleasesWhatItCan(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Spec["onFailure"] = "continue"
		failBeside(env)
		status := env.AwaitPhase("after-slow", "Ready")
		equal(t, "phase", status.Phase, "Failed")
		equal(t, "after-bad", status.Component("after-bad").Phase, "Blocked")
		env.Absent("kustomization/after-bad")
	})
}

func TestContinueRecordsLateSuccess(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Spec["onFailure"] = "continue"
		env.Spec["timeout"] = "5s"
		env.Components = harness.Fields{"slow": overlay("state: unready"), "web": overlay("", "slow")}
		env.Apply("--wait").Exits(harness.TimedOut)

		env.LetStart("slow")
		status := env.Await("late success", func(s harness.Status) bool { return !s.ReadyAt.IsZero() })
		equal(t, "phase", status.Phase, "TimedOut")
		equal(t, "web", status.Component("web").Phase, "Ready")
	})
}

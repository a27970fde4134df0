package e2e_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

func TestReplacementNeedsConsent(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Components["app"] = chart("")
		env.Deploy()

		env.Components["app"] = overlay("")
		env.Apply("--wait").Exits(harness.BadInput).Says("app", "--allow-replace")
		equal(t, "revisions", len(env.History()), 1)
		env.Untouched("helmrelease/app")

		env.Apply("--wait", "--allow-replace").Exits(harness.Done)
		env.InOrder(env.First("helmrelease/app", harness.Gone), env.First("kustomization/app"))
		env.Live("deployment/app")
	})
}

func TestProtectedEnvironmentLosesNothingUnasked(t *testing.T) {
	env := parallelEnv(t)
	env.Components = harness.Fields{"db": overlay(""), "web": overlay("")}
	env.Spec["protected"] = "true"
	env.Apply().Exits(harness.BadInput).Says("stackVersion")
	env.Spec["stackVersion"] = "1"
	env.Deploy()

	env.Delete().Exits(harness.BadInput).Says("protected")
	env.Spec["components"] = "{db: {enabled: false}}"
	env.Apply("--wait").Exits(harness.BadInput).Says("db", "--allow-replace")
	equal(t, "phase", env.Status().Phase, "Ready")
	env.Untouched("kustomization/db", "kustomization/web")

	env.Apply("--wait", "--allow-replace").Exits(harness.Done)
	env.Absent("kustomization/db")
}

package e2e_test

import (
	"fmt"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

func TestMissingChartVersionFailsEarlyAndTouchesNothing(t *testing.T) {
	t.Parallel()
	for _, source := range []string{"http", "oci"} {
		t.Run(source, func(t *testing.T) {
			anyDelivery(t, func(t *testing.T, env *harness.Env) {
				const component = "{extends: chart, helm: {source: %s, version: %s}}"
				env.Components = harness.Fields{"api": fmt.Sprintf(component, source, "1.0.0"), "other": overlay("")}
				env.Deploy()

				env.Components = harness.Fields{"api": fmt.Sprintf(component, source, "9.9.9"), "other": overlay("tag: v2")}
				env.Apply("--wait").Exits(harness.Failed).Says("app 9.9.9")
				checkEndedEarly(t, env, "Failed")
				env.Untouched("helmrelease/api", "kustomization/other")
			})
		})
	}
}

func TestMissingFolderFailsEarly(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Components["app"] = "{extends: overlay, kustomize: {path: ./no-such-folder}}"
		env.Apply("--wait").Exits(harness.Failed).Says("no-such-folder")
		checkEndedEarly(t, env, "Failed")
	})
}

func TestObjectThatTheAPIServerRejectsDoesNotBlockItsFix(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		const limits = "{limits: [{type: Container, min: {memory: %s}, max: {memory: 1Gi}}]}"
		env.Components["app"] = overlay("")
		env.Deploy()

		env.Components["app"] = overlay("tag: v2")
		env.Spec["namespace"] = fmt.Sprintf(limits, "2Gi")
		env.Apply("--wait").Exits(harness.Failed).Says("greater than max")
		checkEndedEarly(t, env, "Failed")
		env.Untouched("kustomization/app")

		env.Spec["namespace"] = fmt.Sprintf(limits, "1Mi")
		env.Deploy()
		equal(t, "minimum", env.Kubectl("get", "limitrange", "-o", "jsonpath={..min.memory}"), "1Mi")
	})
}

func TestDigestInAVersionLabelIsExplained(t *testing.T) {
	anyDelivery(t, func(_ *testing.T, env *harness.Env) {
		env.Components["app"] = chart("versionLabel: true")
		apply := env.Apply("--wait").Exits(harness.Failed)
		digest := env.Live("helmrelease/app").Field("status.lastAttemptedRevisionDigest")
		apply.Says("digest +"+digest[len("sha256:"):][:12], "helmRepository", "oci://")

		env.Components["app"] = "{extends: chart, helm: {source: helm-oci, values: {versionLabel: true}}}"
		env.Deploy()
	})
}

func TestOldValuesRecoverAFailedRelease(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Components["app"] = chart("")
		env.Deploy()

		env.Components["app"] = chart("replicas: -1")
		env.Apply("--wait").Exits(harness.Failed).Says("spec.replicas")
		checkEndedEarly(t, env, "Failed")

		env.Components["app"] = chart("")
		env.Deploy()
		env.First("helmrelease/app", harness.Generation(3), harness.Ready)
	})
}

func TestRetryRepeatsAFailedRelease(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Components["app"] = chart("")
		env.Deploy()
		env.Kubectl("create", "quota", "no-services", "--hard=services=0")
		env.Kubectl("wait", "resourcequota/no-services", "--for=jsonpath={.status.used.services}=0", "--timeout=2m")

		env.Components = harness.Fields{"app": chart("service: true"), "web": overlay("", "app")}
		env.Apply("--wait").Exits(harness.Failed).Says("exceeded quota", "blocks: web")
		env.Kubectl("delete", "resourcequota/no-services")

		// The same files are no retry.
		env.Apply("--wait").Exits(harness.Failed)
		equal(t, "revisions", len(env.History()), 2)

		env.Stackbridge("retry", env.Name, "--wait").Exits(harness.Done)
		env.Kubectl("get", "service/app", "deployment/web")
		history := env.History()
		equal(t, "cause", history[0].Cause, "retry")
		equal(t, "the failed revision", history[1].Phase, "Failed")
	})
}

func TestRetryFindsAChartThatWasPublishedLate(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		harness.Check(t, rig.PublishChart(t.Context(), rig.Chart, env.Name, "1.0.0"))
		env.Sources["own"] = fmt.Sprintf(`{helmRepository: {url: "%s/%s"}}`, rig.Charts, env.Name)
		env.Components["app"] = "{extends: chart, helm: {source: own, version: 3.0.0}}"
		env.Apply("--wait").Exits(harness.Failed)

		harness.Check(t, rig.PublishChart(t.Context(), rig.Chart, env.Name, "3.0.0"))
		env.Stackbridge("retry", env.Name, "--wait").Exits(harness.Done)
		equal(t, "version", env.Live("configmap/app").Field("data.version"), "3.0.0")
	})
}

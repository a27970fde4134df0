package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

// hookJob is a hook for a chart's objects. Helm leaves one that has failed.
func hookJob(name, event, state string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job,
		metadata: {name: %s, annotations: {helm.sh/hook: %s, helm.sh/hook-delete-policy: hook-succeeded}},
		spec: {backoffLimit: 0, template: {metadata: {annotations: {%s: %s}},
			spec: {restartPolicy: Never, containers: [{name: main, image: example.com/job:1}]}}}}`,
		name, event, harness.PodState, state)
}

const mistake = "{apiVersion: v1, kind: ConfigMap, metadata: {name: mistake}}"

func withObjects(values string, objects ...string) string {
	return strings.Join(strings.Fields(chart(values+", objects: ["+strings.Join(objects, ", ")+"]")), " ")
}

func retriedByFlux(component string) string {
	return strings.Replace(component, "helm: {", "helm: {release: {install: {strategy: {name: RetryOnFailure, retryInterval: 1s}}}, ", 1)
}

func TestAFailedFirstInstallIsTriedAgainAsAnInstall(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Components["app"] = withObjects("volume: true", hookJob("schema", "post-install", "fail"), mistake)
		env.Apply("--wait").Exits(harness.Failed)
		first := env.First("pod/schema-*")

		env.Stackbridge("retry", env.Name, "--wait").Exits(harness.Failed)
		env.First("pod/schema-*", func(e harness.Event) bool { return e.GetUID() != first.GetUID() })

		env.Components["app"] = withObjects("volume: true", hookJob("schema", "post-install", "ready"))
		env.Deploy()
		env.First("pod/schema-*", harness.Has("status.phase", "Succeeded"))
		equal(t, "Helm's records", helmRecords(env), "1:deployed ")
		env.Absent("configmap/mistake")
		for _, object := range []string{"claim/app", "deployment/app"} {
			equal(t, object, env.Live(object).GetUID(), env.First(object).GetUID())
		}
	})
}

func TestAFailedInstallThatFluxUpgradesIsNotReadyWithoutItsHook(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		app := func(state string) string {
			return retriedByFlux(withObjects("replicas: 0", hookJob("schema", "post-install", state)))
		}
		env.Components["app"] = app("fail")
		env.Apply("--wait").Exits(harness.Failed).Says("Job/schema was not seen to succeed")
		env.First("helmrelease/app", harness.Ready)
		env.Stackbridge("why", env.Name).Says("FailedHook", "stackbridge retry")

		env.Components["app"] = "{extends: chart, helm: {release: {install: {remediation: {retries: 1}}}}}"
		env.Apply("--wait").Exits(harness.Failed).Says("take out release.install.remediation")

		env.Components["app"] = app("ready")
		env.Deploy()
		env.First("pod/schema-*", harness.Has("status.phase", "Succeeded"))
		equal(t, "Helm's records", helmRecords(env), "1:deployed ")
	})
}

// Flux also does this if it runs between the deletion of Helm's records and the write of a fix.
func TestAFailedInstallThatFluxUpgradesToOtherValuesIsInstalledAgain(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		const release = "helm: {release: {valuesFrom: [{kind: ConfigMap, name: settings, valuesKey: v}], " +
			"install: {strategy: {name: RetryOnFailure, retryInterval: 1h}}}, "
		settings := func(values string) {
			object := fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {v: %q}}", values)
			env.Feed(object, "kubectl", "apply", "--namespace", env.Name, "-f", "-").Exits(0)
			env.Kubectl("annotate", "--overwrite", "helmrelease/app", "reconcile.fluxcd.io/requestedAt="+values)
		}
		env.Components["app"] = strings.Replace(withObjects("tag: v1", hookJob("schema", "post-install", "ready")), "helm: {", release, 1)
		apply := env.Apply("--wait")
		env.First("helmrelease/app")
		settings("replicas: -1")
		env.First("helmrelease/app", harness.Has("status.installFailures", "1"))

		settings("replicas: 0")
		apply.Exits(harness.Done)
		env.First("pod/schema-*", harness.Has("status.phase", "Succeeded"))
		equal(t, "Helm's records", helmRecords(env), "1:deployed ")
	})
}

func TestACanceledInstallThatFluxUpgradesIsInstalledAgain(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Components["app"] = retriedByFlux(withObjects("state: unready", hookJob("schema", "post-install", "ready")))
		apply := env.Apply("--wait")
		env.HeldPod("app")
		env.Kubectl("annotate", "--overwrite", "helmrelease/app", "reconcile.fluxcd.io/requestedAt=now")
		env.First("helmrelease/app", harness.Has("status.installFailures", "1"))

		env.LetStart("app")
		apply.Exits(harness.Done)
		env.First("pod/schema-*", harness.Has("status.phase", "Succeeded"))
		equal(t, "Helm's records", helmRecords(env), "1:deployed ")
	})
}

func TestAFirstInstallThatIsCutShortStillRunsItsHook(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		hooks := []string{hookJob("prepare", "pre-install", "ready"), hookJob("schema", "post-install", "ready")}
		env.Components["app"] = withObjects("tag: broken", append(hooks, mistake)...)
		env.Apply().Exits(harness.Done)
		env.First("pod/app-*")

		env.Components["app"] = withObjects("tag: v2", hooks...)
		env.Deploy()
		env.First("pod/schema-*", harness.Has("status.phase", "Succeeded"))
		equal(t, "Helm's records", helmRecords(env), "1:deployed ")
		env.Absent("configmap/mistake")
	})
}

func TestAFixGoesOutBehindAHookThatNeverEnds(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Components["app"] = chart("replicas: 0")
		env.Deploy()
		env.Components["app"] = withObjects("replicas: 0", hookJob("migrate", "pre-upgrade", "unready"))
		env.Spec["timeout"] = "40s"
		env.Apply().Exits(harness.Done)
		env.First("pod/migrate-*")

		// The hook has the time of its own revision, which is more than the fix has.
		env.Components["app"] = chart("replicas: 0, tag: v2")
		env.Spec["timeout"] = "20s"
		apply := env.Apply("--wait")
		env.Await("the wait to be named", func(s harness.Status) bool {
			return strings.Contains(s.Component("app").Message, "the attempt before this one")
		})
		apply.Exits(harness.Done)
		equal(t, "tag", env.Values("app")["tag"], "v2")
		if status := env.Status(); status.ReadyAt.After(status.Deadline) {
			t.Errorf("ready at %v, after the deadline %v", status.ReadyAt, status.Deadline)
		}
	})
}

func TestRemovingAComponentThatNeverInstalledLeavesNothing(t *testing.T) {
	env := parallelEnv(t)
	env.Components = harness.Fields{"app": chart("replicas: -1"), "other": chart("replicas: 0")}
	env.Apply("--wait").Exits(harness.Failed)
	env.Live("configmap/app")

	// This one fails before Helm records it.
	env.Components["app"] = chart(`name: "a: b: c"`)
	env.Apply().Exits(harness.Done)
	env.Await("the template's error", func(s harness.Status) bool { return strings.Contains(s.Component("app").Message, "mapping values") })

	delete(env.Components, "app")
	env.Deploy()
	env.Absent("configmap/app")
}

func TestASecretThatMendsAFirstInstallHasItInstalled(t *testing.T) {
	env := parallelEnv(t)
	env.Components = harness.Fields{
		"settings": "{secret: {external: {data: {values.yaml: {key: VALUES}}}}}",
		"app":      "{extends: chart, helm: {release: {valuesFrom: [{kind: Secret, name: settings}]}}}",
	}
	apply := env.Apply("--wait")
	env.First("namespace/" + env.Name)
	env.SetSecret("VALUES", "replicas: -1")
	apply.Exits(harness.Failed)

	// Flux follows the Secret by itself. If it reads that before its watch tells of it, it cancels its own attempt, and gives up.
	env.SetSecret("VALUES", "replicas: 0")
	env.First("helmrelease/app", func(e harness.Event) bool {
		status := fmt.Sprint(e.Object["status"])
		return harness.Ready(e) || strings.Contains(status, "triggered by Secret") && strings.Contains(status, "RetriesExceeded")
	})
	env.Stackbridge("retry", env.Name, "--wait").Exits(harness.Done)
	equal(t, "Helm's records", helmRecords(env), "1:deployed ")
}

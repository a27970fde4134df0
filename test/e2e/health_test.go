package e2e_test

import (
	"strings"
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

func TestAShortfallIsNoFaultUntilPodsFail(t *testing.T) {
	env := parallelEnv(t)
	env.UseFaults()
	env.Components["app"] = unawaited("state: unready")
	apply := env.Apply("--wait")
	env.LetStart("app")
	apply.Exits(harness.Done)

	env.Kubectl("scale", "deployment/app", "--replicas=3")
	equal(t, "health", awaitMessage(env, "app", "1 of 3 Pods ready").Health, "Healthy")
	env.LetStart("app")
	equal(t, "health", awaitMessage(env, "app", "2 of 3 Pods ready").Health, "Healthy")
	if events := env.Stackbridge("events", "environment", env.Name).Exits(harness.Done).Stdout(); strings.Contains(events, "Degraded") {
		t.Errorf("a scale-up was announced as a fault:\n%s", events)
	}

	env.Kubectl("annotate", "--overwrite", env.HeldPod("app").Ref, harness.PodState+"=crash")
	env.AwaitHealth("Degraded")
	equal(t, "the cause", env.Why()["app"].Reason, "CrashLoop")
}

func TestRetryRepairsWhatWasDoneByHand(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Components = harness.Fields{"api": chart("service: true"), "db": chart(""), "web": overlay(""), "other": chart("")}
		env.Deploy()
		untouched := env.Live("helmrelease/other").Field("status.history")

		for _, step := range []struct {
			component, says, reason string
			command                 []string
		}{
			{"api", "Service/api is missing", "MissingObject", []string{"delete", "service/api"}},
			{"api", "ConfigMap/api is missing", "MissingObject", []string{"delete", "configmap/api"}},
			{"web", "changed by hand to run example.com/app:mine", "ChangedByHand",
				[]string{"set", "image", "deployment/web", "*=example.com/app:mine"}},
			{"db", "scaled to 0 by hand", "ChangedByHand", []string{"scale", "deployment/db", "--replicas=0"}},
			{"db", "changed by hand", "ChangedByHand", []string{"set", "image", "deployment/db", "*=example.com/app:mine"}},
			{"api", "Deployment/api is missing", "MissingObject", []string{"delete", "deployment/api"}},
		} {
			env.Kubectl(step.command...)
			equal(t, step.says, awaitMessage(env, step.component, step.says).Health, "Degraded")
			equal(t, step.says, env.Why()[step.component].Reason, step.reason)
		}

		env.Stackbridge("retry", env.Name, "--wait").Exits(harness.Done)
		equal(t, "health", env.Status().Health, "Healthy")
		env.Kubectl("get", "service/api", "configmap/api", "deployment/api")
		for _, name := range []string{"db", "web"} {
			runs := env.Kubectl("get", "deployment", name,
				"-o", "jsonpath={.status.readyReplicas} {.spec.template.spec.containers[0].image}")
			equal(t, name, runs, "1 example.com/app:v1")
		}
		equal(t, "the sound release", env.Live("helmrelease/other").Field("status.history"), untouched)

		env.Kubectl("set", "image", "deployment/db", "*=example.com/app:mine")
		env.AwaitHealth("Degraded")
		env.Kubectl("set", "image", "deployment/db", "*=example.com/app:v1")
		env.AwaitHealth("Healthy")
	})
}

func TestHealthFollowsACronJobsLastRun(t *testing.T) {
	env := parallelEnv(t)
	cronJob := func(state string) string {
		return plain(`backup: {apiVersion: batch/v1, kind: CronJob, ` +
			`spec: {schedule: "0 3 * * *", jobTemplate: {spec: ` + jobSpec(state, "") + "}}}")
	}
	env.Components["backup"] = cronJob("fail")
	env.Deploy()
	env.Kubectl("create", "job", "--from=cronjob/backup", "run1")
	equal(t, "health", awaitMessage(env, "backup", "failed in its last run, Job/run1").Health, "Degraded")
	equal(t, "the cause", env.Why()["backup"].Reason, "FailedJob")

	env.Components["backup"] = cronJob("ready")
	env.Apply().Exits(harness.Done)
	env.First("kustomization/backup", harness.Generation(2), harness.Ready)
	env.Kubectl("create", "job", "--from=cronjob/backup", "run2")
	env.AwaitHealth("Healthy")
}

func TestHealthFollowsACustomResource(t *testing.T) {
	env := parallelEnv(t)
	h, group := newHolders(t, env), env.Name+".example.com"
	env.Spec["access"] = "cluster"
	definition := strings.Replace(databaseDefinition(group),
		"{type: object}", "{type: object, x-kubernetes-preserve-unknown-fields: true}", 1)
	env.Components["operator"] = h.of("manifests", []string{definition})
	env.Components["db"] = h.of("manifests", []string{databaseResource(group)}, "operator")
	env.Deploy()
	report := func(status string) {
		env.Kubectl("patch", "databases."+group, "orders", "--type=merge", "-p",
			`{"status": {"conditions": [{"type": "Ready", "status": "`+status+`", "reason": "DiskFull"}]}}`)
	}

	report("False")
	equal(t, "health", awaitMessage(env, "db", "Database/orders is not ready: DiskFull").Health, "Degraded")
	equal(t, "the cause", env.Why()["db"].Reason, "NotReady")
	report("True")
	env.AwaitHealth("Healthy")
}

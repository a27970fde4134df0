package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

// jobSpec is that of a Job whose Pod ends in the given state.
func jobSpec(state, fields string) string {
	return fmt.Sprintf(`{backoffLimit: 0, %s template: {metadata: {annotations: {%s: %s}},
		spec: {restartPolicy: Never, containers: [{name: main, image: "example.com/job:1"}]}}}`, fields, harness.PodState, state)
}

// plain is a component of the given objects, by their names.
func plain(objects string) string {
	return strings.Join(strings.Fields("{manifests: {objects: {"+objects+"}}}"), " ")
}

// fleeting is a Job that removes itself as it ends.
func fleeting(state, metadata string) string {
	job := "{apiVersion: batch/v1, kind: Job, metadata: {" + metadata + "}, spec: " + jobSpec(state, "ttlSecondsAfterFinished: 0,") + "}"
	return strings.Join(strings.Fields(job), " ")
}

func awaitMessage(env *harness.Env, component, words string) harness.Status {
	return env.Await(component+" to say "+words, func(s harness.Status) bool {
		return strings.Contains(s.Component(component).Message, words)
	})
}

func TestReadyWaitsForPodsThatFluxDoesNotWaitFor(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.UseFaults()
		env.Components = harness.Fields{
			"chart":   unawaited("state: unready"),
			"overlay": "{extends: overlay, kustomize: {substitute: {tag: broken}, kustomization: {wait: false}}}",
			"after":   overlay("", "chart"),
		}
		env.Apply().Exits(harness.Done)
		env.First("helmrelease/chart", harness.Ready)
		env.First("kustomization/overlay", harness.Ready)
		for _, name := range []string{"chart", "overlay"} {
			equal(t, name, awaitMessage(env, name, "Deployment/"+name+" has 0 of 1 Pods ready").Component(name).Phase, "Progressing")
		}
		equal(t, "the cause", env.Why()["overlay"].Reason, "ImagePull")
		env.Absent("kustomization/after")

		env.LetStart("chart")
		env.AwaitPhase("after", "Ready")
		equal(t, "phase", env.Status().Phase, "Progressing")
		env.Components["overlay"] = strings.Replace(env.Components["overlay"], "{", "{wait: false, ", 1)
		env.Apply().Exits(harness.Done)
		env.AwaitPhase("overlay", "Ready")
	})
}

func TestReadyWaitsForAPausedDeployment(t *testing.T) {
	env := parallelEnv(t)
	env.Components["app"] = chart("")
	env.Deploy()
	env.Kubectl("rollout", "pause", "deployment/app")

	env.Components["app"] = chart("tag: v2")
	apply := env.Apply("--wait")
	equal(t, "phase", awaitMessage(env, "app", "Deployment/app is paused").Phase, "Progressing")
	equal(t, "the cause", env.Why()["app"].Reason, "Paused")
	env.Kubectl("rollout", "resume", "deployment/app")
	apply.Exits(harness.Done)

	// Flux itself waits for one that has never had a Pod.
	env.Components["new"] = plain(`new: {apiVersion: apps/v1, kind: Deployment, spec: {paused: true, selector: {matchLabels: {app: new}},
		template: {metadata: {labels: {app: new}}, spec: {containers: [{name: main, image: "example.com/app:v1"}]}}}}`)
	apply = env.Apply("--wait")
	awaitMessage(env, "new", "Deployment/new")
	harness.Eventually(t, "the cause", func() bool { return env.Why()["new"].Reason == "Paused" })
	env.Kubectl("rollout", "resume", "deployment/new")
	apply.Exits(harness.Done)
}

func TestAJobThatRemovesItselfStillCounts(t *testing.T) {
	for name, component := range map[string]func(state string) string{
		"plain": func(state string) string { return plain("migrate: " + fleeting(state, "")) },
		"chart": func(state string) string { return unawaited("objects: [" + fleeting(state, "name: migrate") + "]") },
		"hook": func(state string) string {
			return faulty("objects: [" + fleeting(state, `name: migrate, annotations: {helm.sh/hook: "post-install,post-upgrade"}`) + "]")
		},
	} {
		t.Run(name, func(t *testing.T) {
			env := parallelEnv(t)
			env.UseFaults()
			env.Components = harness.Fields{"db": component("fail"), "after": overlay("", "db")}
			env.Apply("--wait").Exits(harness.Failed).Says("migrate")
			env.Stackbridge("retry", env.Name, "--wait").Exits(harness.Failed)
			env.Absent("kustomization/after")

			env.Components["db"] = component("ready")
			env.Deploy()
			env.Kubectl("wait", "--for=delete", "job/migrate")
			env.Stackbridge("retry", env.Name, "--wait").Exits(harness.Done)
			equal(t, "health", env.Status().Health, "Healthy")
		})
	}
}

func TestCiphertextIsNotReady(t *testing.T) {
	env := parallelEnv(t)
	folder := t.TempDir()
	harness.Check(t, os.WriteFile(filepath.Join(folder, "login.yaml"), []byte(`{apiVersion: v1, kind: Secret, metadata: {name: login},
  stringData: {word: "ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]"}, sops: {version: 3.9.0}}`), 0o600))
	_, err := rig.PushGit(t.Context(), folder, env.Name, "main", "")
	harness.Check(t, err)
	env.UseUpstream("1h")
	env.Components["app"] = "{kustomize: {source: git}}"
	env.Apply("--wait").Exits(harness.Failed).Says("Secret/login holds SOPS ciphertext in key word", "NotDecrypted")
}

func TestWhatAFailedUpgradeAddedGoesWithTheFix(t *testing.T) {
	env := parallelEnv(t)
	env.UseFaults()
	env.Components["app"] = faulty("")
	env.Deploy()
	job := "{apiVersion: batch/v1, kind: Job, metadata: {name: added}, spec: " +
		strings.Join(strings.Fields(jobSpec("fail", "")), " ") + "}"
	env.Components["app"] = faulty("objects: [" + job + "]")
	env.Apply("--wait").Exits(harness.Failed)

	env.Components["app"] = faulty("")
	env.Deploy()
	env.Kubectl("wait", "--for=delete", "job/added")
}

package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/browser"
	"github.com/stackbridge/stackbridge/test/harness"
)

// awaitCause waits until the status has a root cause with the given reason, and returns that status.
func awaitCause(env *harness.Env, reason string) harness.Status {
	return env.Await("the cause "+reason, func(s harness.Status) bool { return len(s.RootCauses) > 0 && s.RootCauses[0].Reason == reason })
}

func TestTheCauseIsShownBeforeTheVerdict(t *testing.T) {
	const cause = "app: image example.com/app:broken cannot be pulled"
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.UseFaults()
		env.Components = harness.Fields{"app": faulty("tag: broken")}
		apply := env.Apply("--wait")
		equal(t, "the phase", awaitCause(env, "ImagePull").Phase, "Progressing")
		env.Stackbridge("get", "environments").Exits(harness.Done).Says(cause)
		env.Stackbridge("status", env.Name).Says(cause, "check that the image and its tag exist")
		harness.Eventually(t, "the cause in the wait", func() bool { return strings.Contains(apply.Printed(), "cause: "+cause) })

		env.Components["app"] = faulty("")
		env.Deploy()
		equal(t, "the causes once it is mended", len(env.Status().RootCauses), 0)
	})
}

func TestFailAfterTurnsALastingCauseIntoAVerdict(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.UseFaults()
		env.Spec["failAfter"] = "2s"
		env.Spec["onFailure"] = "rollback"
		// This one is only slow, for longer than failAfter and several searches.
		env.Components = harness.Fields{"app": faulty("kind: Job, hook: pre-install, state: unready")}
		first := env.Apply("--wait")
		hook := env.HeldPod("app")

		other := env.Sibling()
		other.UseFaults()
		other.Spec["failAfter"] = "2s"
		other.Spec["onFailure"] = "rollback"
		other.Components = harness.Fields{"app": faulty("")}
		other.Deploy()
		other.Components["app"] = faulty("state: crash")
		other.Apply("--wait").Exits(harness.Failed).Says("failAfter (2s) has passed",
			"exits with code 1 (CrashLoop)", "if the rollback has removed that Pod")
		checkRemembered(t, other, map[string]fault{"app": {"", "CrashLoop", "exit code 1"}})

		env.Kubectl("annotate", hook.Ref, harness.PodState+"-")
		first.Exits(harness.Done)
	})
}

func TestOpenPagesFollowTheCause(t *testing.T) {
	env := parallelEnv(t)
	tab := browser.Open(t)
	env.UseFaults()
	env.Components = harness.Fields{"app": unawaited("kind: StatefulSet")}
	env.Deploy()
	token := env.Stackbridge("token", "create", env.Name, "--role", "viewer").Exits(harness.Done).Stdout()
	tab.SignIn(env.Server.URL, strings.TrimSpace(token))

	tab.Visit(env.Server.URL + "/ui/?q=" + env.Name)
	env.Kubectl("annotate", "--overwrite", "pod/app-0", harness.PodState+"=oom")
	tab.Sees(".note", "runs out of memory")

	// The workload's status stays as it is from here on, so no watch tells of a change.
	tab.Press(env.Name)
	tab.Sees(".why", "runs out of memory")
	env.Kubectl("annotate", "--overwrite", "pod/app-0", harness.PodState+"=crash")
	tab.Sees(".why", "exits with code 1")
	tab.Sees("#verdict", "exits with code 1")
}

func TestWhyFollowsWhatAnOperatorOrACronJobHasMade(t *testing.T) {
	env := parallelEnv(t)
	env.UseFaults()
	const pod = "metadata: {annotations: {" + harness.PodState + ": fail}}, " +
		"spec: {restartPolicy: Never, containers: [{name: main, image: app}]}"
	env.Components = harness.Fields{
		"report": unawaited("objects: [{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly}, " +
			`spec: {schedule: "0 0 30 2 *", jobTemplate: {spec: {backoffLimit: 0, template: {` + pod + "}}}}}]"),
	}
	env.Deploy()
	env.Kubectl("create", "job", "nightly-1", "--from=cronjob/nightly")
	awaitFindings(t, env, map[string]fault{"report": {"", "FailedJob", "Pod/nightly-1-"}})

	// The first install of a chart has no inventory yet, and the test plays the operator.
	group := env.Name + ".example.com"
	define := fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: caches.%s}, spec: {
  group: %[1]s, scope: Namespaced, names: {kind: Cache, plural: caches}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: caches, namespace: %s},
  rules: [{apiGroups: [%[1]s], resources: [caches], verbs: ["*"]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: caches, namespace: %[2]s},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: caches}, subjects: [{kind: ServiceAccount, name: stackbridge}]}`,
		group, env.Name)
	env.Feed("---\n"+define, "kubectl", "apply", "-f", "-").Exits(harness.Done)
	env.Kubectl("wait", "--for=condition=Established", "crd/caches."+group)
	env.Components["cache"] = faulty("objects: [{apiVersion: " + group + "/v1, kind: Cache, metadata: {name: main}, " +
		`status: {conditions: [{type: Ready, status: "False", message: no member is up}]}}]`)
	env.Apply().Exits(harness.Done)
	awaitFindings(t, env, map[string]fault{"cache": {"", "NotReady", "Cache/main: is not ready: no member is up"}})

	uid := env.Kubectl("get", "caches."+group, "main", "-o", "jsonpath={.metadata.uid}")
	member := fmt.Sprintf(`{apiVersion: v1, kind: Pod, spec: {containers: [{name: main, image: "app:broken"}]}, metadata: {name: main-0,
  namespace: %s, ownerReferences: [{apiVersion: %s/v1, kind: Cache, name: main, uid: %s}]}}`, env.Name, group, uid)
	env.Feed("---\n"+member, "kubectl", "apply", "-f", "-").Exits(harness.Done)
	awaitFindings(t, env, map[string]fault{"cache": {"", "ImagePull", "Pod/main-0"}})

	delete(env.Components, "report")
	env.Components["cache"] = unawaited("")
	env.Deploy()
}

func TestWhyNamesAHookThatKeepsAReleaseFromGoing(t *testing.T) {
	failing := faulty("kind: Job, hook: pre-delete, state: fail")
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.UseFaults()
		env.Components = harness.Fields{"first": failing, "second": failing}
		env.Deploy()
		env.Stackbridge("skip-hooks", env.Name, "first").Exits(harness.BadInput).Says("is being removed; for one that stays")

		delete(env.Components, "first")
		removal := env.Apply("--wait")
		awaitFindings(t, env, map[string]fault{"first": {"", "FailedHook", "first"}})
		env.Follow(env.Why()["first"].Next, "stackbridge skip-hooks")
		removal.Exits(harness.Done)

		deletion := env.Delete("--wait")
		env.Follow(awaitCause(env, "FailedHook").RootCauses[0].Next, "stackbridge skip-hooks")
		deletion.Exits(harness.Done)
	})
}

func TestWhyNamesTheFinalizerThatKeepsANamespace(t *testing.T) {
	env := parallelEnv(t)
	env.Components = harness.Fields{"app": overlay("")}
	env.Deploy()
	env.Kubectl("create", "configmap", "kept")
	env.Kubectl("patch", "configmap", "kept", "-p", `{"metadata": {"finalizers": ["example.com/keep"]}}`)

	deletion := env.Delete("--wait")
	awaitCause(env, "Finalizer")
	found := env.Why()[""]
	equal(t, "the summary", found.Summary, "finalizer example.com/keep keeps the namespace from going")
	env.Follow(found.Next, "kubectl -n "+env.Name+" get")
	deletion.Exits(harness.Done)
}

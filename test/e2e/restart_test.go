package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/test/browser"
	"github.com/stackbridge/stackbridge/test/harness"
)

func restartedAt(workload harness.Event) string {
	stamp, _, _ := unstructured.NestedString(workload.Object, "spec", "template", "metadata", "annotations", "stackbridge.dev/restarted-at")
	return stamp
}

func rollouts(deployment harness.Event) string {
	return deployment.GetAnnotations()["deployment.kubernetes.io/revision"]
}

func TestFluxDoesNotUndoARestart(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		release := "{}"
		if os.Getenv("SANDBOX_HELM_CONTROLLER") != "" {
			// The stand-in lacks it.
			release = "{driftDetection: {mode: enabled}}"
		}
		deploy := func(tag string) {
			env.Components = harness.Fields{
				"db":  "{extends: chart, helm: {values: {tag: " + tag + "}, release: " + release + "}}",
				"api": overlay("tag: " + tag),
			}
			env.Deploy()
		}
		deploy("v1")
		stamps := map[string]string{}
		for _, name := range []string{"db", "api"} {
			old := env.First("pod/" + name + "-*")
			env.Stackbridge("restart", env.Name, name, "--reason", "stuck", "--wait").Exits(harness.Done).
				Says("restarted Deployment/"+name, "the new Pods of "+name+" are ready")
			equal(t, "updated Pods", env.Live("deployment/"+name).Field("status.updatedReplicas"), "1")
			env.First(old.Ref, harness.Deleted)
			stamps[name] = restartedAt(env.Live("deployment/" + name))
			contains(t, "the stamp", stamps[name], "Z")
		}

		env.Flux("reconcile", "kustomization", "api")
		env.Flux("reconcile", "helmrelease", "db")
		env.AwaitHealth("Healthy")
		equal(t, "revisions", len(env.History()), 1)
		env.Untouched("helmrelease/db", "kustomization/api")
		// It would repair what it took for a change by hand.
		env.Stackbridge("retry", env.Name, "--wait").Exits(harness.Done)
		for name := range stamps {
			equal(t, name+"'s rollouts", rollouts(env.Live("deployment/"+name)), "2")
		}

		deploy("v2")
		for name, stamp := range stamps {
			equal(t, name+"'s stamp after an upgrade", restartedAt(env.Live("deployment/"+name)), stamp)
			equal(t, name+"'s rollouts after an upgrade", rollouts(env.Live("deployment/"+name)), "3")
		}
		events := env.Stackbridge("events", "environment", env.Name).Exits(harness.Done).
			Says("db: Deployment/db: stuck", "api: Deployment/api: stuck").Stdout()
		if strings.Contains(events, "Degraded") {
			t.Errorf("a restart has raised an alarm:\n%s", events)
		}
	})
}

func TestARestartThatDoesNotComeUpTimesOutAndRaisesNoAlarm(t *testing.T) {
	env := parallelEnv(t)
	env.Components["api"] = overlay("state: unready")
	env.Apply().Exits(harness.Done)
	env.LetStart("api")
	env.Stackbridge("wait", env.Name).Exits(harness.Done)

	env.Stackbridge("restart", env.Name, "api", "--wait", "--timeout", "2s").Exits(harness.TimedOut).
		Says("the new Pods of api are not ready after 2s", "stackbridge why "+env.Name)
	// Outside a restart, a Pod that crashes is a fault at once.
	held := env.HeldPod("api")
	env.Kubectl("annotate", "--overwrite", held.Ref, harness.PodState+"=crash")
	crashed := env.First(held.Ref, func(pod harness.Event) bool { return strings.Contains(fmt.Sprint(pod.Object["status"]), "exitCode:1") })
	env.AwaitHealth("Unknown")
	// The verdict of a later request shows that the server has looked since.
	env.Components["other"] = overlay("")
	env.Apply().Exits(harness.Done)
	env.InOrder(crashed, env.First("kustomization/other"))
	equal(t, "api's health", env.AwaitPhase("other", "Ready").Component("api").Health, "Unknown")

	env.Kubectl("annotate", held.Ref, harness.PodState+"-")
	env.AwaitHealth("Healthy")
}

func TestARestartReplacesAHungPodOfAStatefulSetAndHidesNoLaterCrash(t *testing.T) {
	env := parallelEnv(t)
	env.UseFaults()
	env.Components = harness.Fields{"db": "{helm: {source: faults, chart: faults, version: 1.0.0, values: {kind: StatefulSet}}}"}
	env.Deploy()
	hung := env.Live("pod/db-0")
	env.Kubectl("annotate", "--overwrite", "pod/db-0", harness.PodState+"=crash")
	env.AwaitHealth("Degraded")

	env.Stackbridge("restart", env.Name, "db", "--wait", "--timeout", "1m").Exits(harness.Done).Says("restarted StatefulSet/db")
	if env.Live("pod/db-0").GetUID() == hung.GetUID() {
		t.Fatal("the hung Pod has stayed")
	}
	env.AwaitHealth("Healthy")
	// The verdict of a later request shows that the server has finished the reconcile in which it saw that.
	env.Components["other"] = overlay("")
	env.Deploy()

	env.Kubectl("annotate", "--overwrite", "pod/db-0", harness.PodState+"=crash")
	env.AwaitHealth("Degraded")
}

func TestRestartAndLogsWorkAmongManyObjects(t *testing.T) {
	env := parallelEnv(t)
	env.Components["api"] = overlay("")
	env.Deploy()
	// They come before the component's own in a list.
	const idle = `{"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": {"name": "a-%[1]d"}, "spec": {"replicas": 0,
		"selector": {"matchLabels": {"n": "%[1]d"}},
		"template": {"metadata": {"labels": {"n": "%[1]d"}}, "spec": {"containers": [{"name": "main", "image": "example.com/app:v1"}]}}}}`
	var history []byte
	for i := range 1001 {
		history = fmt.Appendf(history, idle, i)
	}
	file := filepath.Join(t.TempDir(), "history.json")
	harness.Check(t, os.WriteFile(file, history, 0o600))
	env.Kubectl("create", "--validate=false", "-f", file)

	env.Stackbridge("logs", env.Name, "api").Exits(harness.Done).Says("Note: api-")
	env.Stackbridge("restart", env.Name, "api").Exits(harness.Done).Says("restarted Deployment/api")
}

func TestRestartAndLogsSayWhatTheyLeaveOut(t *testing.T) {
	env := parallelEnv(t)
	env.UseFaults()
	env.Components = harness.Fields{
		"job": "{helm: {source: faults, chart: faults, version: 1.0.0, values: {kind: Job}}}",
		"db":  "{helm: {source: faults, chart: faults, version: 1.0.0, values: {kind: StatefulSet}}}",
		"api": overlay(""),
		"key": "{secret: {generate: {KEY: {}}}}",
	}
	env.Deploy()
	restart := func(component string) *harness.Command {
		return env.Stackbridge("restart", env.Name, component, "--wait")
	}
	old := env.First("pod/db-0")
	restart("db").Exits(harness.Done).Says("restarted StatefulSet/db")
	if env.Live("pod/db-0").GetUID() == old.GetUID() {
		t.Error("the wait has ended before the Pod was replaced")
	}

	env.Kubectl("patch", "statefulset/db", "-p", `{"spec": {"updateStrategy": {"type": "OnDelete", "rollingUpdate": null}}}`)
	env.Kubectl("rollout", "pause", "deployment/api")
	for component, why := range map[string]string{
		"job": "a Job cannot be restarted", "db": "StatefulSet/db has the update strategy OnDelete", "api": "Deployment/api is paused",
		"key": "runs no Pods", "apj": "it has api, db, job, key",
	} {
		restart(component).Exits(harness.BadInput).Says(why)
	}
	env.Stackbridge("logs", env.Name, "job").Exits(harness.Done).Says("Note: job-", "as on a simulated node")
	env.Stackbridge("logs", env.Name, "db", "-c", "mian").Exits(harness.BadInput).Says("it has db-0/")
}

func TestRestartAndLogsHaveOnlyTheEnvironmentsRights(t *testing.T) {
	env := parallelEnv(t)
	env.Components["api"] = overlay("")
	env.Deploy()
	// The server may be the first to see it or not: it must refuse either way.
	env.Kubectl("annotate", "--overwrite", "namespace", env.Name, "stackbridge.dev/environment-uid=11111111-1111-4111-8111-111111111111")
	for _, command := range []string{"logs", "restart"} {
		if c := env.Stackbridge(command, env.Name, "api").Says("is marked for another environment"); c.Code() == harness.Done {
			t.Errorf("%s has succeeded", command)
		}
	}
	awaitDisowned(env)
	adopt(env)

	// A suspended environment's binding is not put back.
	env.Stackbridge("suspend", env.Name).Exits(harness.Done)
	env.Kubectl("delete", "rolebinding", "--all", "--wait=false")
	account := "system:serviceaccount:" + env.Name + ":stackbridge"
	harness.Eventually(t, "the loss of the account's rights", func() bool {
		return env.Start("kubectl", "auth", "can-i", "patch", "deployments", "--as", account, "-n", env.Name).Code() != 0
	})
	env.Stackbridge("restart", env.Name, "api").Exits(harness.Failed).Says(account, "cannot patch")
	env.Stackbridge("events", "environment", env.Name).Says("api: failed for Deployment/api")
	env.Untouched("deployment/api")
}

func TestAPersonRestartsAComponentInTheBrowser(t *testing.T) {
	env := parallelEnv(t)
	tab := browser.Open(t)
	env.Components["api"] = overlay("")
	env.Deploy()
	token := env.Stackbridge("token", "create", env.Name, "--role", "deployer").Exits(harness.Done).Stdout()
	tab.SignIn(env.Server.URL, strings.TrimSpace(token))
	tab.Visit(env.Server.URL + "/ui/tenants/default/environments/" + env.Name + "/components/api")
	tab.Press("Restart")
	tab.Sees("#effect", "Deployment/api gets new Pods")
	tab.Press("Restart")
	env.First("deployment/api", harness.Generation(2))
	tab.Press("Logs")
	tab.Sees(".notice", "api-")
}

package e2e_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

// A fault is a component that goes wrong, the reason that why must give, and words from its evidence.
type fault struct{ component, reason, evidence string }

// faulty is a component of the faults chart.
func faulty(values string) string {
	return "{helm: {source: faults, chart: faults, version: 1.0.0, values: {" + values + "}}}"
}

// unawaited is faulty for a release that Flux does not wait for, and that so holds none of its workers.
func unawaited(values string) string {
	return strings.Replace(faulty(values), "values:", "release: {install: {disableWait: true}, upgrade: {disableWait: true}}, values:", 1)
}

func (f fault) shownBy(finding harness.Finding) bool {
	return finding.Reason == f.reason && strings.Contains(finding.Trail(), f.evidence) && finding.Next != ""
}

// awaitFindings waits until a live look shows every fault.
func awaitFindings(t *testing.T, env *harness.Env, faults map[string]fault) {
	t.Helper()
	harness.Eventually(t, "the findings", func() bool {
		found := env.Why()
		for name, f := range faults {
			if !f.shownBy(found[name]) || found[name].Stored {
				return false
			}
		}
		return true
	})
}

// provoke starts to release the faults in place of the components of their names.
func provoke(env *harness.Env, faults map[string]fault) *harness.Command {
	for name, f := range faults {
		env.Components[name] = f.component
	}
	return env.Apply("--wait")
}

// checkRemembered waits for the automatic rollback, and checks that why still names each fault.
func checkRemembered(t *testing.T, env *harness.Env, faults map[string]fault) {
	t.Helper()
	harness.Eventually(t, "the rollback", func() bool {
		newest := env.History()[0]
		return newest.Cause == "rollback" && newest.Phase == "Ready"
	})
	found := env.Why()
	for name, f := range faults {
		if got := found[name]; !f.shownBy(got) || !got.Stored {
			t.Errorf("%s: got %+v, want the stored %s with %q", name, got, f.reason, f.evidence)
		}
	}
}

func TestWhyNamesWhatStopsAPod(t *testing.T) {
	const claim = "objects: [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, " +
		"spec: {storageClassName: broken, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"
	pods := map[string]fault{
		"pull":   {overlay("tag: broken"), "ImagePull", `Event Failed: Failed to pull image "example.com/app:broken"`},
		"crash":  {unawaited("state: crash"), "CrashLoop", "exit code 1"},
		"memory": {unawaited("state: oom"), "OutOfMemory", "OOMKilled"},
		"probe":  {unawaited("state: unready, container: {readinessProbe: {httpGet: {port: 80}}}"), "FailingProbe", "Event Unhealthy"},
		"secret": {unawaited("container: {envFrom: [{secretRef: {name: login}}]}"), "MissingSecret", `secret "login" not found`},
		"config": {unawaited("pod: {volumes: [{name: v, configMap: {name: settings}}]}"), "MissingConfigMap", "Event FailedMount"},
		"large":  {unawaited("container: {resources: {requests: {cpu: 100}}}"), "Unschedulable", "Insufficient cpu"},
		"volume": {unawaited("pod: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]}, " + claim),
			"UnboundVolume", "Event ProvisioningFailed"},
		"quota":   {faulty("container: {resources: {requests: {ephemeral-storage: 2Gi}}}"), "Quota", "exceeded quota"},
		"account": {faulty("pod: {serviceAccountName: absent}"), "MissingServiceAccount", "Event FailedCreate"},
	}
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.UseFaults()
		env.Spec["onFailure"] = "rollback"
		env.Spec["namespace"] = "{quota: {requests.ephemeral-storage: 1Gi}}"
		for name := range pods {
			env.Components[name] = unawaited("")
		}
		env.Components["pull"] = overlay("")
		env.Components["hook"] = unawaited("")
		// Kubernetes keeps a Pod's account where the field is only removed, and no rollback could mend that.
		env.Components["account"] = unawaited("pod: {serviceAccountName: default}")
		env.Deploy()

		// The hook holds the verdict back until the rest has gone wrong.
		faults := maps.Clone(pods)
		faults["hook"] = fault{faulty("kind: Job, hook: pre-upgrade, state: unready"), "FailedHook", "Job/hook: BackoffLimitExceeded"}
		apply := provoke(env, faults)
		hook := env.HeldPod("hook")
		awaitFindings(t, env, pods)
		env.Kubectl("annotate", "--overwrite", hook.Ref, harness.PodState+"=fail")

		apply.Exits(harness.Failed).Says("hook hook fails", "Event FailedCreate", `serviceaccount "absent" not found`)
		// Beside a failure, a Pod whose probe has not passed yet may only be starting.
		delete(faults, "probe")
		checkRemembered(t, env, faults)
	})
}

func TestWhyNamesWhatStopsARelease(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.UseFaults()
		env.Spec["onFailure"] = "rollback"
		env.Components = harness.Fields{"app": unawaited(""), "own": unawaited("")}
		env.Deploy()

		faults := map[string]fault{
			"app": {faulty("error: no domain given"), "TemplateError", "no domain given"},
			"own": {faulty("objects: [{apiVersion: v1, kind: LimitRange, metadata: {name: own}}]"), "Forbidden", "limitranges"},
		}
		provoke(env, faults).Exits(harness.Failed).Says("(TemplateError)", "(Forbidden)")
		checkRemembered(t, env, faults)

		env.Components["own"] = unawaited("")
		faults = map[string]fault{"app": {faulty("kind: Job, state: fail"), "FailedJob", "exit code 1"}}
		provoke(env, faults).Exits(harness.Failed)
		checkRemembered(t, env, faults)

		equal(t, "the first failure", env.Why("--revision", "2")["app"].Reason, "TemplateError")
		env.Stackbridge("why", env.Name, "--revision", "99").Says("has no revision 99")
	})
}

func TestWhyNamesWhatStopsASource(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Spec["onFailure"] = "rollback"
		env.Components = harness.Fields{"app": overlay(""), "ref": overlay("")}
		env.Deploy()

		door, err := rig.BasicDoor()
		harness.Check(t, err)
		harness.Check(t, rig.PutSecret(t.Context(), env.Name, "login",
			map[string]string{"username": "git", "password": "outdated", "ca.crt": door.Secret["ca.crt"]}))
		env.Sources["guarded"] = fmt.Sprintf(`{git: {url: "%s/deploy", ref: {tag: v1.0.0}, secretRef: {name: login}}}`, door.URL)
		faults := map[string]fault{
			"app":   {"{extends: overlay, kustomize: {source: guarded}}", "BadCredentials", "GitRepository/track-guarded"},
			"ref":   {"{extends: overlay, kustomize: {ref: {tag: v9.9.9}}}", "MissingSource", "v9.9.9"},
			"chart": {"{extends: chart, helm: {version: 9.9.9}}", "MissingSource", "app 9.9.9"},
		}
		provoke(env, faults).Exits(harness.Failed)
		checkRemembered(t, env, faults)
	})
}

func TestWhyExplainsWhatRunsNow(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.UseFaults()
		env.Components = harness.Fields{"db": unawaited("kind: StatefulSet"), "web": overlay("")}
		env.Deploy()
		env.Kubectl("rollout", "status", "statefulset/db")
		env.AwaitHealth("Healthy")
		harness.Eventually(t, "no findings", func() bool { return len(env.Why()) == 0 })
		env.Stackbridge("why", env.Name).Exits(harness.Done).Says("Nothing is wrong")

		env.Kubectl("annotate", "--overwrite", "pod/db-0", harness.PodState+"=oom")
		env.Flux("suspend", "kustomization", "web")
		awaitFindings(t, env, map[string]fault{"db": {"", "OutOfMemory", "Pod/db-0"}, "web": {"", "Suspended", "Kustomization/web"}})
		env.Stackbridge("why", env.Name).Exits(harness.Done).Says("is Ready", "Degraded", "next: run: flux resume kustomization web")
		env.Flux("resume", "kustomization", "web")

		env.Stackbridge("suspend", env.Name, "--reason", "stocktaking").Exits(harness.Done)
		awaitFindings(t, env, map[string]fault{"": {"", "Suspended", "stocktaking"}})
		env.Stackbridge("resume", env.Name).Exits(harness.Done)

		// A Job's Pod that cannot start never fails, so nothing but a deadline would end this wait.
		env.Components["job"] = faulty("kind: Job, tag: broken")
		env.Apply().Exits(harness.Done)
		awaitFindings(t, env, map[string]fault{"job": {"", "ImagePull", "Job/job: has not finished"}})
		env.Components["job"] = unawaited("")
		env.Deploy()
	})
}

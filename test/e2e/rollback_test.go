package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

func tagOf(env *harness.Env, component string) string {
	return env.Live("configmap/" + component).Field("data.tag")
}

func TestAFailureRestoresEveryComponent(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Spec["onFailure"] = "rollback"
		env.Components = harness.Fields{"first": chart("replicas: 0"), "second": chart("replicas: 0", "first")}
		env.Deploy()

		env.Components = harness.Fields{
			"first":  chart("replicas: 0, tag: v2"),
			"added":  `{extends: overlay, kustomize: {path: ./config}}`,
			"second": chart("replicas: -1, tag: v2", "first", "added"),
		}
		env.Apply("--wait").Exits(harness.Failed).
			Says("spec.replicas", "revision 3, which restores 1, is Ready", "neither removes nor replaces added")
		env.First("configmap/first", harness.Has("data.tag", "v2"))
		equal(t, "the tags", []string{tagOf(env, "first"), tagOf(env, "second")}, []string{"v1", "v1"})
		env.Live("kustomization/added")
		status := env.Status()
		equal(t, "the status", fmt.Sprint(status.RequestedRevision, status.Phase, status.ActiveRevision, status.Health), "2Failed3Healthy")

		env.Apply("--wait").Exits(harness.Failed).Says("still at revision 2")
		equal(t, "the revisions", len(env.History()), 3)
		equal(t, "first's generation", env.Live("helmrelease/first").GetGeneration(), 3)

		delete(env.Components, "added")
		env.Components["second"] = chart("replicas: 0", "first")
		env.Deploy()
		env.Absent("kustomization/added")
	})
}

func TestSetsAllLandAndARollbackByHandHolds(t *testing.T) {
	const pipelines = 20
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		var reads []string
		for i := range pipelines {
			env.Parameters[fmt.Sprint("p", i)] = `{type: string, default: "0"}`
			reads = append(reads, fmt.Sprintf(`p%d: "${{ params.p%[1]d }}"`, i))
		}
		env.Components["app"] = chart("replicas: 0, " + strings.Join(reads, ", "))
		env.Deploy()

		var sets []*harness.Command
		for i := range pipelines {
			sets = append(sets, env.Stackbridge("set", env.Name, fmt.Sprintf("p%d=1.%[1]d0", i), "--wait"))
		}
		for _, set := range sets {
			set.Exits(harness.Done)
		}
		env.Spec["timeout"] = "151s"
		env.Deploy()
		values := env.Values("app")
		for i := range pipelines {
			equal[any](t, "a value", values[fmt.Sprint("p", i)], fmt.Sprintf("1.%d0", i))
		}

		pair := func() string { values := env.Values("app"); return fmt.Sprint(values["p0"], " ", values["p1"]) }
		env.Stackbridge("set", env.Name, "p0=bad", "--wait").Exits(harness.Done)
		env.Stackbridge("rollback", env.Name, "--wait").Exits(harness.Done).Says(`"bad" -> "1.00"`, "is suspended")
		env.Apply("--wait").Exits(harness.Failed).Says("was rolled back")
		revisions := len(env.History())
		env.Stackbridge("set", env.Name, "p1=next", "--wait").Exits(harness.Failed).Says("stackbridge resume")
		equal(t, "the revisions", len(env.History()), revisions)
		equal(t, "the values while suspended", pair(), "1.00 1.10")

		env.Stackbridge("resume", env.Name, "--dry-run").Exits(harness.Done).Says(`p0: "1.00" -> "bad"`, `p1: "1.10" -> "next"`)
		env.Stackbridge("set", env.Name, "p0=fixed").Exits(harness.Done)
		env.Stackbridge("resume", env.Name, "--wait").Exits(harness.Done)
		equal(t, "the values after resuming", pair(), "fixed next")
	})
}

func TestASuspendedEnvironmentIsNotRepaired(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Components["app"] = chart("replicas: 0")
		env.Deploy()
		env.Stackbridge("suspend", env.Name, "--reason", "incident").Exits(harness.Done)
		if env.Spec["cluster"] == harness.Git.Cluster {
			harness.Eventually(t, "Flux to stop applying the branch", func() bool {
				return env.Start("kubectl", "get", "kustomizations", "--all-namespaces",
					"--selector", "stackbridge.dev/environment="+env.Name, "-o", "jsonpath={..spec.suspend}").
					Exits(harness.Done).Stdout() == "true"
			})
		}
		env.Kubectl("patch", "helmrelease/app", "--type=merge", "-p", `{"spec": {"values": {"tag": "by-hand"}}}`)
		env.Await("the edit", func(s harness.Status) bool {
			return strings.Contains(s.Component("app").Message, "changed by someone else")
		})
		edited := env.First("configmap/app", harness.Has("data.tag", "by-hand"))
		equal(t, "the generation", env.Live("helmrelease/app").GetGeneration(), 2)

		env.Stackbridge("resume", env.Name).Exits(harness.Done).Says("still at revision 1")
		env.First("configmap/app", harness.After(edited), harness.Has("data.tag", "v1"))
	})
}

func TestAStoredPolicyOfRetainHoldsWhateverRuns(t *testing.T) {
	const (
		config   = "{extends: overlay, kustomize: {path: ./config}}"
		retained = "{extends: overlay, kustomize: {path: ./config}, deletionPolicy: retain}"
	)
	env := parallelEnv(t)
	env.Components = harness.Fields{"rolled-back": config, "suspended": config, "neither": config}
	env.Deploy()
	env.Components["rolled-back"] = retained
	env.Deploy()
	env.Stackbridge("rollback", env.Name, "--wait").Exits(harness.Done)
	env.Components["suspended"] = retained
	env.Apply().Exits(harness.Done).Says("stored and waits")

	env.Delete().Exits(harness.Done)
	env.Live("configmap/rolled-back")
	env.Live("configmap/suspended")
	env.Absent("configmap/neither")
}

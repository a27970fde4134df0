package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// twoTeams gives api and web a parameter each, which is their tag.
func twoTeams(env *harness.Env) {
	for _, team := range []string{"api", "web"} {
		env.Parameters[team] = "{type: string, default: v1}"
		env.Components[team] = chart(fmt.Sprintf(`tag: "${{ params.%s }}"`, team))
	}
}

func tagsOfTeams(env *harness.Env) string { return tagOf(env, "api") + " " + tagOf(env, "web") }

func TestOneTeamsBrokenTagFailsNoOtherTeam(t *testing.T) {
	env := parallelEnv(t)
	twoTeams(env)
	env.Spec["onFailure"] = "rollback"
	// The broken tag gets its turn, and fails, only once gate has started.
	env.Components["gate"] = overlay(`state: "${{ params.api == 'broken' ? 'unready' : 'ready' }}"`)
	env.Components["api"] = chart(`tag: "${{ params.api }}", replicas: "${{ params.api == 'broken' ? -1 : 1 }}"`, "gate")
	env.Deploy()

	broken := env.Stackbridge("set", env.Name, "api=broken", "--wait")
	env.HeldPod("gate")
	good := env.Stackbridge("set", env.Name, "web=v2", "--wait")
	env.First("configmap/web", harness.Has("data.tag", "v2"))
	env.LetStart("gate")
	good.Exits(harness.Done)
	broken.Exits(harness.Failed).Says("set aside")
	equal(t, "the tags", tagsOfTeams(env), "v1 v2")

	generation := env.Live("helmrelease/api").GetGeneration()
	env.Stackbridge("set", env.Name, "web=v3", "--wait").Exits(harness.Done).Says("set aside since a rollback: spec.parameters.api")
	env.Deploy()
	equal(t, "the tags after a later change", tagsOfTeams(env), "v1 v3")
	equal(t, "api's generation", env.Live("helmrelease/api").GetGeneration(), generation)
	env.Stackbridge("status", env.Name).Exits(harness.Done).Says("SET-ASIDE", "spec.parameters.api")

	env.Stackbridge("set", env.Name, "api=v2", "--wait").Exits(harness.Done)
	equal(t, "the tags after the fix", tagsOfTeams(env), "v2 v3")
}

func TestAStacksUndoneChangeStaysAsideInAResource(t *testing.T) {
	env := parallelEnv(t)
	resources := env.UseResources()
	apply := func() { resources.Apply(resources.Documents()) }
	environment := "environment.stackbridge.dev/" + env.Name
	env.Spec["onFailure"] = "rollback"
	env.Components = harness.Fields{"api": chart("replicas: 0"), "web": chart("replicas: 0")}
	apply()
	env.Await("the first revision", readyAt(1))

	env.Components["added"] = `{extends: overlay, kustomize: {path: ./config}}`
	env.Components["api"] = chart("replicas: -1", "added")
	apply()
	env.Await("the rollback", func(s harness.Status) bool { return s.Rollback.Phase == "Ready" })

	env.Components["web"] = chart("replicas: 0, tag: v2")
	apply()
	status := env.Await("web's change", readyAt(4))
	equal(t, "the tags", tagsOfTeams(env), "v1 v2")
	contains(t, "the component that is left", status.Component("added").Message, "left running")
	harness.Eventually(t, "the resource to name what is set aside", func() bool {
		return strings.Contains(resources.Kubectl("get", environment, "-o", "jsonpath={.status.setAside}"), "api.helm.values.replicas")
	})

	env.Components["api"] = chart("replicas: 0, tag: v2", "added")
	apply()
	env.Await("the fix", readyAt(5))
	equal(t, "the tags after the fix", tagsOfTeams(env), "v2 v2")
}

func TestFilesThatWereRolledBackDifferFromWhatRuns(t *testing.T) {
	env := parallelEnv(t)
	for _, tag := range []string{"v1", "v2"} {
		env.Components["api"] = chart("replicas: 0, tag: " + tag)
		env.Deploy()
	}
	env.Stackbridge("diff", "-f", env.File(), "--exit-code").Exits(0).Says("Nothing would change")

	env.Stackbridge("rollback", env.Name, "--wait").Exits(harness.Done)
	for _, format := range [][]string{nil, {"-o", "markdown"}} {
		env.Stackbridge(append([]string{"diff", "-f", env.File(), "--exit-code"}, format...)...).Exits(1).
			Says("what a rollback has set aside", "the Stack's spec.components.api.helm.values.tag")
	}
}

func TestARollbackByHandKeepsItsCauseAndStacksWithAFreeze(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		twoTeams(env)
		selector := "test=" + env.Name
		labelled := strings.Replace(env.Text(),
			"kind: Environment\nmetadata: {", "kind: Environment\nmetadata: {labels: {test: "+env.Name+"}, ", 1)
		env.ApplyText(labelled, "--wait").Exits(harness.Done)

		broken := env.Stackbridge("set", env.Name, "api=broken", "--wait")
		awaitFindings(t, env, map[string]fault{"api": {"", "ImagePull", "Pod/api"}})
		env.Stackbridge("suspend", env.Name, "--reason", "incident").Exits(harness.Done)
		env.Stackbridge("rollback", env.Name, "--reason", "no image", "--wait").Exits(harness.Done)
		broken.Exits(harness.Failed).Says("was rolled back")

		status, history := env.Status(), env.History()
		equal(t, "the phases", []string{status.Phase, history[1].Phase}, []string{"RolledBack", "RolledBack"})
		equal(t, "the commit", status.Commit, history[0].Commit)
		env.Stackbridge("why", env.Name).Exits(harness.Done).
			Says("(ImagePull)", "at the verdict on revision 2", "next: correct what was rolled back first")

		env.Stackbridge("suspend", "-l", selector, "--reason", "holidays").Exits(harness.Done)
		env.Stackbridge("resume", "-l", selector, "--wait").Exits(harness.Done).Says("still suspended", "(incident)", "(no image)")
		env.Stackbridge("set", env.Name, "api=v2").Exits(harness.Done)
		env.Stackbridge("resume", env.Name, "--wait").Exits(harness.Failed).Says("(incident)")
		equal(t, "the revisions during the freeze", len(env.History()), 3)
		equal(t, "the tags during the freeze", tagsOfTeams(env), "v1 v1")

		env.Stackbridge("resume", env.Name, "--wait").Exits(harness.Done)
		equal(t, "the tags after it", tagsOfTeams(env), "v2 v1")
	})
}

func TestAResumeRightAfterARollbackDoesNotPause(t *testing.T) {
	env := parallelEnv(t)
	branch := env.UseOwnBranch(sandbox.Root{Interval: time.Hour})
	env.Parameters["tag"] = "{type: string, default: v1}"
	env.Components["app"] = chart(`replicas: 0, tag: "${{ params.tag }}"`)
	env.Deploy()
	env.Stackbridge("set", env.Name, "tag=v2", "--wait").Exits(harness.Done)
	env.Stackbridge("rollback", env.Name, "--wait").Exits(harness.Done)
	env.Stackbridge("resume", env.Name, "--wait").Exits(harness.Done)

	// At worst the suspension has arrived, and the root misses the commit that ends it.
	env.Stackbridge("rollback", env.Name, "--wait").Exits(harness.Done)
	harness.Eventually(t, "the suspension to arrive", func() bool {
		return branch.Kubectl("get", "kustomizations", "-l", "stackbridge.dev/environment="+env.Name,
			"-o", "jsonpath={..spec.suspend}") == "true"
	})
	branch.Kubectl("patch", "gitrepository/flux-system", "--type=merge", "-p", `{"spec": {"suspend": true}}`)
	env.Stackbridge("resume", env.Name, "--wait").Exits(harness.Done)
	equal(t, "the tag", tagOf(env, "app"), "v2")
}

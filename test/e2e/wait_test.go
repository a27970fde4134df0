package e2e_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

// changeAPI deploys api and web, and starts waiting for a change to api that cannot finish yet.
func changeAPI(env *harness.Env) *harness.Command {
	env.Components = harness.Fields{"api": overlay(""), "web": overlay("")}
	env.Deploy()
	env.Components["api"] = overlay("tag: v2, state: unready")
	apply := env.Apply("--wait")
	env.HeldPod("api")
	return apply
}

func TestWaitingFollowsARevisionThatKeepsItsChange(t *testing.T) {
	env := parallelEnv(t)
	first := changeAPI(env)

	env.Components["web"] = overlay("tag: v2")
	env.Apply().Exits(harness.Done)
	env.First("kustomization/web", harness.Generation(2))
	env.LetStart("api")

	first.Exits(harness.Done)
	history := env.History()
	equal(t, "the later revision", history[0].Phase, "Ready")
	equal(t, "the awaited revision", history[1].Phase, "Superseded")
}

func TestWaitingFailsWhenItsChangeIsUndone(t *testing.T) {
	env := parallelEnv(t)
	first := changeAPI(env)

	env.Components["api"] = overlay("tag: v3")
	env.Deploy()
	first.Exits(harness.Failed).Says("Superseded")
	env.Stackbridge("wait", env.Name).Exits(harness.Done)
}

func TestWaitingFailsOnWhatIsDegradedNow(t *testing.T) {
	env := parallelEnv(t)
	env.Components = harness.Fields{"api": chart(""), "web": overlay("")}
	env.Deploy()
	env.Kubectl("annotate", "--overwrite", "pod", "-l", "app=api", harness.PodState+"=crash")
	env.AwaitHealth("Degraded")

	env.Stackbridge("wait", env.Name).Exits(harness.Failed).Says("was Ready, but is Degraded now", "Deployment/api")
	env.Apply("--wait").Exits(harness.Failed).Says("is Degraded now")
	env.Components["web"] = overlay("tag: v2")
	env.Deploy()

	env.Kubectl("annotate", "pod", "-l", "app=api", harness.PodState+"-")
	env.AwaitHealth("Healthy")
	env.Stackbridge("wait", env.Name).Exits(harness.Done)
}

func TestTwoSetsThatFeedOneValueBothSucceed(t *testing.T) {
	env := parallelEnv(t)
	env.Parameters = harness.Fields{"a": "{type: string, default: a1}", "b": "{type: string, default: b1}"}
	env.Components = harness.Fields{
		"gate": overlay(`state: "${{ params.a == 'a1' ? 'ready' : 'unready' }}"`),
		"app":  chart(`tag: "${{ params.a }}-${{ params.b }}", both: ["${{ params.a }}", "${{ params.b }}"]`, "gate"),
	}
	env.Deploy()

	first := env.Stackbridge("set", env.Name, "a=a2", "--wait")
	env.HeldPod("gate")
	second := env.Stackbridge("set", env.Name, "b=b2", "--wait")
	env.Await("the second change", func(s harness.Status) bool { return s.ActiveRevision == 3 })
	env.LetStart("gate")

	first.Exits(harness.Done)
	second.Exits(harness.Done)
	equal(t, "the first revision", env.History()[1].Phase, "Superseded")
	equal(t, "the image", imageOf(env, "app"), "example.com/app:a2-b2")
}

func TestWaitingDoesNotTakeANamesakeForItsEnvironment(t *testing.T) {
	env := parallelEnv(t)
	env.Components = harness.Fields{"db": overlay("state: unready"), "app": overlay("state: unready", "db")}
	waiting := env.Apply("--wait")
	env.HeldPod("db")
	thaw := waiting.Freeze()
	// The request that it has open is answered while the revision is still Progressing.
	env.LetStart("db")
	env.LetStart("app")
	env.Delete().Exits(harness.Done)
	env.Components = harness.Fields{"other": overlay("")}
	env.Deploy()

	thaw()
	waiting.Exits(harness.Failed).Says("was deleted before it had a verdict")
}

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

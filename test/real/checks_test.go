package real_test

import (
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

func TestTheLogOfAFailedCheckOutlastsTheRollback(t *testing.T) {
	t.Parallel()
	env := rig.NewEnv(t, harness.Direct)
	env.Spec["onFailure"] = "rollback"
	run := func(commands string) *harness.Command {
		env.Components["smoke"] = "{check: {job: {image: 'example.com/app:v1', " + script(commands) + "}}}"
		return env.Apply("--wait")
	}
	run("true").Exits(harness.Done)

	run("echo the cart is empty; exit 7").Exits(harness.Failed).Says("exits with code 7", "which restores 1, is Ready")
	env.Stackbridge("why", env.Name).Says("the cart is empty")
	env.Stackbridge("logs", env.Name, "smoke").Exits(harness.Done).Says("the cart is empty")

	hanging := run("trap exit TERM; echo waiting for the cart; sleep 1000 & wait")
	awaitLogs(t, env, "waiting for the cart", "logs", "smoke")
	env.Stackbridge("rollback", env.Name, "--to", "1", "--wait").Exits(harness.Done)
	hanging.Code()
	harness.Eventually(t, "the run that hangs to be stopped, and the one before to go", func() bool {
		return strings.TrimSpace(env.Kubectl("get", "pods", "-o", "jsonpath={.items[*].status.phase}")) == "Failed"
	})
	env.Stackbridge("logs", env.Name, "smoke").Exits(harness.Done).Says("waiting for the cart")
}

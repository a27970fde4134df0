package e2e_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
)

// asDeployer runs a command with a new token, so that the server's own may approve what it changes.
func asDeployer(env *harness.Env, run func() *harness.Command) *harness.Command {
	created := env.Stackbridge("token", "create", env.Name, "--role", "deployer").Exits(harness.Done)
	env.Variables = []string{"STACKBRIDGE_TOKEN=" + strings.TrimSpace(created.Stdout())}
	defer func() { env.Variables = nil }()
	return run()
}

func TestWhatWasReviewedGoesOutAfterAPushAndTheLossOfAReplica(t *testing.T) {
	env := parallelEnv(t)
	active, _ := env.UseReplicas()
	upstream := env.UseUpstream("1h")
	commit, digest := upstream.Publish("1.0.0")
	env.Components = floating()
	env.Spec["updates"] = "manual"
	env.Spec["approval"] = "{count: 1}"
	apply := asDeployer(env, func() *harness.Command { return env.Apply("--wait") })
	env.Await("its pins", func(s harness.Status) bool {
		return s.Phase == "AwaitingApproval" && len(s.Pins) == len(env.Components)
	})

	upstream.Publish("1.1.0")
	active.Kill()
	env.Stackbridge("wait", env.Name, "--timeout", "1s").Says("waits for 1 approval")
	env.Stackbridge("approve", env.Name, "--reason", "read it").Exits(harness.Done).Says(commit, digest, "approved")
	apply.Exits(harness.Done).Says("waits for 1 approval")
	runs(t, env, "1.0.0")
}

func TestAHotfixPassesASuspensionThatThenEndsByItself(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Parameters = harness.Fields{"a": "{type: string, default: v1}", "b": "{type: string, default: v1}"}
		for _, name := range []string{"a", "b"} {
			env.Components[name] = `{extends: overlay, kustomize: {path: ./config, substitute: {tag: "${{ params.` + name + ` }}"}}}`
		}
		tags := func() string {
			return env.Live("configmap/a").Field("data.tag") + " " + env.Live("configmap/b").Field("data.tag")
		}
		env.Deploy()
		env.Stackbridge("suspend", env.Name, "--reason", "the sale").Exits(harness.Done)
		env.Stackbridge("set", env.Name, "b=v2").Exits(harness.Done)
		env.Stackbridge("hotfix", env.Name, "a=v3", "--reason", "an outage", "--wait").Exits(harness.Done)
		equal(t, "the tags after the hotfix", tags(), "v3 v1")
		equal(t, "the phase", env.Status().Phase, "Suspended")

		harness.Eventually(t, "a suspension that ends soon", func() bool {
			until := time.Now().Add(3 * time.Second).Format(time.RFC3339)
			return env.Stackbridge("suspend", env.Name, "--reason", "a moment", "--until", until).Code() == harness.Done
		})
		env.Stackbridge("resume", env.Name, "--hold", "1").Exits(harness.Done)
		env.Await("the other change", func(s harness.Status) bool { return s.Phase == "Ready" })
		equal(t, "the tags at the end", tags(), "v3 v2")
	})
}

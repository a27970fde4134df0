package e2e_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

func TestPruningTheRevisionInTheMarkIsNoRestoredBackup(t *testing.T) {
	env := parallelEnv(t)
	env.UseOwnServer(sandbox.ServerOptions{Args: []string{"--keep-revisions", "1", "--keep-revision-days", "0"}})
	mark := func() string {
		return env.Kubectl("get", "namespace", env.Name, "-o", `jsonpath={.metadata.annotations.stackbridge\.dev/revision-id}`)
	}
	env.Components["app"] = overlay("")
	env.Deploy()
	first := mark()
	// These revisions write nothing, and so leave the first one's mark.
	for _, timeout := range []string{"151s", "152s", "153s"} {
		env.Spec["timeout"] = timeout
		env.Deploy()
	}
	equal(t, "mark", mark(), first)

	// A server prunes when it starts.
	env.Server.Stop()
	harness.Check(t, env.Server.Start(t.Context()))
	harness.Eventually(t, "two revisions to be left", func() bool { return len(env.History()) == 2 })
	env.Stackbridge("wait", env.Name, "--revision", "1").Exits(harness.BadInput).Says("pruned")
	env.Stackbridge("rollback", env.Name, "--to", "1").Exits(harness.BadInput).Says("pruned")
	equal(t, "revisions", len(env.History()), 2)

	env.Components["app"] = overlay("tag: v2")
	env.Deploy()
	if mark() == first {
		t.Errorf("the mark is still %q", first)
	}
}

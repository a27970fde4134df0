package e2e_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

func TestAShardThatDoesNotRunGetsNoReleaseAndBlocksNoDeletion(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		env.UseOwnServer(sandbox.ServerOptions{})
		env.Configure(harness.Fields{"shards": "[{tenants: [default], names: [a, " + sandbox.UnservedShard + "]}]"}).Exits(harness.Done)
		env.Components["app"] = overlay("")
		env.Deploy()
		shard := func() string { return env.Live("kustomization/app").GetLabels()[sandbox.ShardLabel] }
		equal(t, "the default shard", shard(), "a")

		env.Spec["shard"] = sandbox.UnservedShard
		env.Spec["timeout"] = "5s"
		env.Apply("--wait").Exits(harness.TimedOut)
		equal(t, "the shard after the attempt", shard(), "a")
		env.Stackbridge("check").Says("no source-controller that runs serves shard " + sandbox.UnservedShard)

		env.Spec["timeout"] = harness.Unhurried
		env.Apply().Exits(harness.Done)
		env.Delete().Exits(harness.Done)
		env.Absent("kustomization/app")
	})
}

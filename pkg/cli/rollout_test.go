package cli

import (
	"strings"
	"testing"
)

func TestRolloutFromDryRunToAbort(t *testing.T) {
	sh := connected(t)
	labelled := strings.Replace(preprod, "{name: preprod}", "{name: preprod, labels: {tier: silo}}", 1)
	sh.run(0, "apply -f -", shop, "---\n", labelled, "---\n",
		strings.NewReplacer("preprod", "prod", "shop", "shop, stackVersion: 1").Replace(labelled))
	sh.run(2, "promote preprod prod").complains("revision 1 of preprod is Progressing")
	sh.run(2, "promote preprod prod -o yaml --wait").complains("drop --wait")
	sh.run(2, "rollout begin").complains("needs one of start")
	sh.run(2, "rollout start --version 1").complains("pick the targets with -l")

	sh.run(0, "rollout start -l tier=silo --version 1 --dry-run").prints(
		"Stack shop, version 1: 2 targets in 2 waves, 5 at once, soak 1m, failure budget 0",
		"",
		"WAVE  ENVIRONMENT  CLUSTER  PHASE    REVISION  MESSAGE",
		"1     preprod      local    Pending  -",
		"2     prod         local    Pending  -",
		"",
		"This was a dry run: nothing was stored.",
	).complains("follow the newest version of shop anyway, until their turn holds them to version 1: preprod\n")
	sh.run(2, "rollout status").complains("has no rollouts")

	sh.run(0, "rollout start -l tier=silo --version 1 --name spring -o json").mentions(`"number": 1`)
	sh.run(0, "rollout pause spring").mentions("rollout 1 is Paused in wave 1 of 2, with 0 of 2 done: by admin")
	sh.run(0, "rollout resume 1 --max-failures 1").mentions("failure budget 1", "preprod      local    Releasing  2")
	sh.run(0, "rollout undo --dry-run").mentions("the undo of rollout 1: 1 target in 1 wave")
	sh.run(0, "rollout abort")
	sh.run(1, "rollout status --wait").complains("rollout 1 is Aborted", "stackbridge rollout undo 1")
	sh.run(0, "rollout list").mentions("1       spring  shop   Aborted  1/2   0/2")
	sh.run(0, "events rollout 1").mentions("abort", "version 1 of shop to environments preprod, prod")
}

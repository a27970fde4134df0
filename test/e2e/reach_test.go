package e2e_test

import (
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

func TestATokenForClonesIsEnoughForAPreview(t *testing.T) {
	lender := parallelEnv(t)
	lend(lender)
	lender.Deploy()
	preview := lender.Sibling()
	created := lender.Stackbridge("token", "create", lender.Name, "--role", "deployer", "--clones-of", lender.Name)
	lender.Variables = []string{"STACKBRIDGE_TOKEN=" + strings.TrimSpace(created.Exits(harness.Done).Stdout())}
	defer func() { lender.Variables = nil }()
	run := func(line string) *harness.Command {
		return lender.Stackbridge(strings.Fields(strings.NewReplacer("LENDER", lender.Name, "PREVIEW", preview.Name).Replace(line))...)
	}

	for _, line := range []string{
		"clone LENDER PREVIEW --only db,key --ttl 2h --wait", "status PREVIEW", "why PREVIEW", "logs PREVIEW db",
		"set PREVIEW port=6432 --wait", "wait PREVIEW", "extend PREVIEW",
	} {
		run(line).Exits(harness.Done)
	}
	for _, line := range []string{"set LENDER port=6432", "logs LENDER db", "delete environment LENDER"} {
		run(line).Exits(harness.BadInput).Says("does not reach")
	}
	run("delete environment PREVIEW --wait").Exits(harness.Done)
	run("delete environment PREVIEW --ignore-not-found --wait").Exits(harness.Done).Says("was not found")
	equal(t, "the lender's revisions", len(lender.History()), 1)
}

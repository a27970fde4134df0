package e2e_test

import (
	"crypto/rand"
	"strings"
	"sync"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

func TestTwoServersShareOneDatabase(t *testing.T) {
	env := parallelEnv(t)
	// They start at once, on an empty schema.
	options := sandbox.ServerOptions{Schema: strings.ReplaceAll(env.Name, "-", "_"), Token: rand.Text()}
	var servers [2]*harness.Server
	var errs [2]error
	var starting sync.WaitGroup
	for i := range servers {
		starting.Go(func() { servers[i], errs[i] = rig.StartServer(t.Context(), options) })
	}
	starting.Wait()
	for i, server := range servers {
		harness.Check(t, errs[i])
		t.Cleanup(server.Stop)
	}

	env.Server = servers[0]
	env.Components["db"] = overlay("")
	env.Deploy()
	leader, standby := servers[0], servers[1]
	if leader.Leases(t) == 0 {
		leader, standby = standby, leader
	}
	equal(t, "the standby's leases", standby.Leases(t), 0)

	// The standby takes requests, and finishes what the leader began.
	env.Server = standby
	env.Components = harness.Fields{"db": overlay("state: unready"), "app": overlay("", "db")}
	apply := env.Apply("--wait")
	env.HeldPod("db")
	leader.Kill()
	env.LetStart("db")
	apply.Exits(harness.Done)

	equal(t, "the standby's leases", standby.Leases(t), 1)
	env.InOrder(env.First("kustomization/db", harness.Generation(2), harness.Ready), env.First("kustomization/app"))
	equal(t, "revisions", len(env.History()), 2)
}

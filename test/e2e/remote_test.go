package e2e_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// changeUnder applies a change to app that a fault keeps off the branch, and returns once the status shows that fault.
func changeUnder(env *harness.Env, fault string) *harness.Command {
	revision := env.Status().RequestedRevision + 1
	env.Components["app"] = overlay(fmt.Sprint("tag: v", revision))
	apply := env.Apply("--wait")
	env.Await(fault, func(s harness.Status) bool {
		return s.RequestedRevision == revision && s.Phase == "Progressing" && strings.Contains(s.Warning, fault)
	})
	env.Stackbridge("status", env.Name).Exits(harness.Done).Says(fault)
	return apply
}

func TestRemoteChecksCredentialsAndMayBeDown(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		open func() (*sandbox.Door, error)
		// faults maps a key of the Secret to what Git says when it is wrong.
		faults map[string]string
	}{
		"ssh":    {rig.SSHDoor, map[string]string{"identity": "unable to authenticate", "known_hosts": "key mismatch"}},
		"basic":  {rig.BasicDoor, map[string]string{"password": "invalid credentials", "ca.crt": "unknown authority"}},
		"bearer": {rig.BearerDoor, map[string]string{"bearerToken": "invalid credentials"}},
	} {
		t.Run(name, func(t *testing.T) {
			env := parallelEnv(t)
			door, err := c.open()
			harness.Check(t, err)
			stranger, err := c.open()
			harness.Check(t, err)
			branch := env.UseOwnBranch(sandbox.Root{Door: door})
			use := func(secret map[string]string) {
				harness.Check(t, rig.PutSecret(t.Context(), harness.ServerNamespace, branch.Repository, secret))
			}
			env.Components["app"] = overlay("")
			env.Deploy()

			for key, fault := range c.faults {
				wrong := maps.Clone(door.Secret)
				wrong[key] = stranger.Secret[key]
				if key == "known_hosts" {
					wrong[key] = strings.Replace(wrong[key], strings.Fields(wrong[key])[0], strings.Fields(door.Secret[key])[0], 1)
				}
				use(wrong)
				change := changeUnder(env, fault)
				use(door.Secret)
				change.Exits(harness.Done)
			}

			door.Shut()
			change := changeUnder(env, "connection refused")
			harness.Check(t, door.Open())
			change.Exits(harness.Done)

			env.Await("no warning", func(s harness.Status) bool { return s.Warning == "" })
			env.First("kustomization/app", harness.Generation(int64(len(c.faults))+2), harness.Ready)
			env.Never("deployment/app", harness.Deleted)
			for key := range c.faults {
				equal(t, key+" is in the log", strings.Contains(env.Server.Logged(t), door.Secret[key]), false)
			}
		})
	}
}

func TestProtectedBranchDelaysAChangeAndADeletion(t *testing.T) {
	env := parallelEnv(t)
	branch := env.UseOwnBranch(sandbox.Root{})
	env.Components["app"] = overlay("")
	leaving := env.Sibling()
	apply := leaving.Apply("--wait")
	env.Deploy()
	apply.Exits(harness.Done)

	const reason = "changes need a pull request"
	unprotect := branch.Hook("pre-receive", "echo "+reason+"; exit 1")
	change, deletion := changeUnder(env, reason), leaving.Delete()
	leaving.AwaitWarning(reason)
	env.Untouched("kustomization/app")
	leaving.Untouched("kustomization/app")

	unprotect()
	change.Exits(harness.Done)
	deletion.Exits(harness.Done)
	env.First("kustomization/app", harness.Generation(2), harness.Ready)
	equal(t, "the deleted environment's files", branch.Files(leaving), nil)
}

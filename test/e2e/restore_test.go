package e2e_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

func deployAll(envs ...*harness.Env) {
	var applies []*harness.Command
	for _, env := range envs {
		applies = append(applies, env.Apply("--wait"))
	}
	for _, apply := range applies {
		apply.Exits(harness.Done)
	}
}

func TestAdoptingAfterARestoreRevertsNoConfiguration(t *testing.T) {
	anyDelivery(t, func(t *testing.T, prd *harness.Env) {
		config, _ := springExample(t, prd)
		dump := filepath.Join(t.TempDir(), "dump")
		harness.Check(t, prd.Server.Dump(t.Context(), dump))
		config.Replace("alpha-prd.yml", "1.2.0", "1.3.0")
		prd.Await("the new version", readyAt(2))

		prd.Server.Stop()
		harness.Check(t, prd.Server.Restore(t.Context(), dump))
		harness.Check(t, prd.Server.Start(t.Context()))
		prd.Stackbridge("adopt", prd.Name, "--yes", "--wait").Exits(harness.Done).
			Says("changes no object", "apps does not run the answer that is stored")
		equal(t, "versions", springVersions(prd), "1.3.0 2.0.0 0.9.0")
		equal(t, "alpha's generation", prd.Live("deployment/alpha").GetGeneration(), 2)
		prd.Untouched("deployment/beta", "deployment/gamma")
	})
}

func TestRestoredBackupRevertsAndDeletesNothing(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		env.UseOwnServer(sandbox.ServerOptions{})
		env.Components["app"] = overlay("")
		unchanged, deleted, younger := env.Sibling(), env.Sibling(), env.Sibling()
		deployAll(env, unchanged, deleted)
		dump := filepath.Join(t.TempDir(), "dump")
		harness.Check(t, env.Server.Dump(t.Context(), dump))

		env.Components = harness.Fields{"app": overlay("tag: v2"), "added": overlay("")}
		deleted.Components["app"] = overlay("tag: v2")
		deployAll(env, deleted, younger)

		env.Server.Stop()
		harness.Check(t, env.Server.Restore(t.Context(), dump))
		since := time.Now()
		harness.Check(t, env.Server.Start(t.Context()))
		deleted.Stackbridge("delete", "environment", deleted.Name).Exits(harness.Done)
		deleted.AwaitWarning("restored backup")

		// Revision numbers reach and pass the one that runs, and the younger environment comes and goes.
		latest := env.Components
		for i := range 3 {
			env.Components = harness.Fields{"app": overlay(fmt.Sprint("tag: old", i))}
			env.Apply("--wait").Exits(harness.Failed).Says("stackbridge adopt")
			env.Stackbridge("retry", env.Name, "--wait").Exits(harness.Failed).Says("stackbridge adopt")
		}
		younger.Apply("--wait").Exits(harness.Failed).Says("stackbridge adopt")
		younger.Delete().Exits(harness.Done)
		// What the backup is right about goes on as usual. Under Git, that commits to the same branch.
		unchanged.Components["app"] = overlay("tag: v3")
		unchanged.Deploy()

		for _, e := range []*harness.Env{env, deleted, younger} {
			equal(t, "writes", fmt.Sprint(e.Writes(since)), "[]")
			if env.Spec["cluster"] == harness.Git.Cluster && len(e.Branch().Files(e)) == 0 {
				t.Errorf("the files of %s have left the branch", e.Name)
			}
		}
		younger.Untouched("kustomization/app")
		equal(t, "generation", deleted.Live("kustomization/app").GetGeneration(), 2)

		env.Components = latest
		env.Apply().Exits(harness.Done)
		adopt(env)
		env.Untouched("kustomization/added")
		equal(t, "app's generation", env.Live("kustomization/app").GetGeneration(), 2)
	})
}

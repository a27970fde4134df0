package e2e_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

func createToken(env *harness.Env, name string) string {
	return strings.TrimSpace(env.Stackbridge("token", "create", name).Exits(harness.Done).Stdout())
}

func TestADumpBringsNothingBackUnderARunningServer(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.UseOwnServer(sandbox.ServerOptions{})
		env.Components["app"] = overlay("")
		deleted, wanted, leaving := env.Sibling(), env.Sibling(), env.Sibling()
		deployAll(env, deleted, wanted, leaving)
		revoked, kept := createToken(env, "revoked"), createToken(env, "kept")
		// A finalizer keeps this deletion under way until after the backup.
		finalizers := func(list string) {
			leaving.Kubectl("patch", "kustomization/app", "--type=merge", "-p", `{"metadata": {"finalizers": `+list+`}}`)
		}
		finalizers(`["finalizers.fluxcd.io", "example.com/hold"]`)
		leaving.Stackbridge("delete", "environment", leaving.Name).Exits(harness.Done)
		leaving.First("deployment/app", harness.Gone)
		dump := filepath.Join(t.TempDir(), "dump")
		harness.Check(t, env.Server.Dump(t.Context(), dump))

		env.Stackbridge("token", "revoke", "revoked").Exits(harness.Done)
		deleted.Delete().Exits(harness.Done)
		wanted.Delete().Exits(harness.Done)
		since := time.Now()
		harness.Check(t, env.Server.RestoreOver(t.Context(), dump))

		env.Stackbridge("whoami", "--token", revoked).Exits(harness.BadInput).Says("restored backup")
		env.AwaitWarning("stackbridge restore confirm")
		deleted.AwaitWarning("may have been deleted")
		wanted.AwaitWarning("may have been deleted")
		leaving.AwaitWarning("may no longer be wanted")
		env.Stackbridge("check").Exits(harness.Failed).Says("stackbridge restore confirm")
		harness.Eventually(t, "the metric", func() bool {
			return strings.Contains(env.Server.Metrics(t), "\nstackbridge_restore_unconfirmed 1")
		})
		env.Stackbridge("restore", "confirm").Exits(harness.BadInput).Says("default/revoked", "default/"+deleted.Name, "--yes")
		env.Stackbridge("restore", "confirm", "--yes", "--keep-token", "default/kept", "--redeploy", "default/"+wanted.Name).
			Exits(harness.Done).Says("revoked 1 token")

		env.Stackbridge("whoami", "--token", revoked).Exits(harness.BadInput).Says("revoked")
		env.Stackbridge("whoami", "--token", kept).Exits(harness.Done)
		for _, e := range []*harness.Env{env, wanted} {
			e.Await("it to go on", func(s harness.Status) bool { return s.Health == "Healthy" && s.Warning == "" })
		}
		wanted.Live("deployment/app")
		// Not even a new revision, as from a change of its Stack, brings it back.
		deleted.Components["app"] = overlay("tag: v2")
		deleted.Apply("--wait").Exits(harness.Failed).Says("stackbridge adopt")
		equal(t, "writes", fmt.Sprint(deleted.Writes(since)), "[]")
		deleted.Stackbridge("adopt", deleted.Name, "--yes", "--wait").Exits(harness.Done)
		deleted.Live("deployment/app")

		leaving.AwaitWarning("may no longer be wanted")
		finalizers("[]")
		leaving.Delete().Exits(harness.Done)
	})
}

func TestASnapshotThatLacksOnlyARevocationIsNoticed(t *testing.T) {
	env := parallelEnv(t)
	database, err := rig.StartOwnDatabase(t.Context())
	harness.Check(t, err)
	t.Cleanup(database.Stop)
	env.UseOwnServer(sandbox.ServerOptions{Env: []string{"STACKBRIDGE_DATABASE_URL=" + database.URL}})
	show := func() (shown *harness.Command) {
		harness.Eventually(t, "the database", func() bool {
			shown = env.Stackbridge("restore", "show")
			return shown.Code() == harness.Done
		})
		return shown
	}
	secret := createToken(env, "leaked")
	harness.Check(t, database.Snapshot(t.Context()))
	env.Server.Stop()
	harness.Check(t, env.Server.Start(t.Context()))
	show().Says("noticed no restore")
	harness.Check(t, database.Snapshot(t.Context()))
	show().Says("noticed no restore")
	env.Stackbridge("token", "revoke", "leaked").Exits(harness.Done)

	env.Server.Kill()
	harness.Check(t, database.Rewind(t.Context()))
	harness.Check(t, env.Server.Start(t.Context()))
	for range 2 {
		env.Stackbridge("whoami", "--token", secret).Exits(harness.BadInput).Says("restored backup")
		env.Stackbridge("restore", "confirm", "--yes").Exits(harness.Done).Says("it lacks changes")
		env.Stackbridge("whoami", "--token", secret).Exits(harness.BadInput).Says("revoked")
		// The second time, the server keeps running.
		harness.Check(t, database.Rewind(t.Context()))
		show().Says("not confirmed")
	}
}

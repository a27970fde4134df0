package e2e_test

import (
	"context"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// These tests take away what all share, so none of them is parallel.

// interrupt starts a rollout, and returns while its first component waits to start.
func interrupt(env *harness.Env) *harness.Command {
	env.Components = harness.Fields{"db": overlay("state: unready"), "app": overlay("", "db")}
	apply := env.Apply("--wait")
	env.HeldPod("db")
	return apply
}

// outage returns a function that ends an outage, and calls it itself if the test fails first.
func outage(t *testing.T, end func(context.Context) error) func() {
	restore := func() { harness.Check(t, end(context.WithoutCancel(t.Context()))) }
	t.Cleanup(restore)
	return restore
}

func TestDatabaseOutageLosesNothing(t *testing.T) {
	env := rig.NewEnv(t, harness.Direct)
	apply := interrupt(env)

	rig.StopDatabase()
	end := outage(t, rig.StartDatabase)
	env.Stackbridge("status", env.Name).Exits(harness.Failed)
	env.LetStart("db")
	env.First("kustomization/db", harness.Ready)
	// Nothing is written before the inventory has it.
	env.Absent("kustomization/app")

	end()
	apply.Exits(harness.Done)
	env.Untouched("kustomization/db", "kustomization/app")
	equal(t, "revisions", len(env.History()), 1)
}

func TestClusterOutageIsShownAndLosesNothing(t *testing.T) {
	env := rig.NewEnv(t, harness.Direct)
	apply := interrupt(env)

	rig.Halt()
	end := outage(t, rig.Resume)
	status := env.Await("a warning", func(s harness.Status) bool { return s.Warning != "" })
	equal(t, "phase", status.Phase, "Progressing")
	env.Stackbridge("why", env.Name).Exits(harness.Done).Says("cannot be seen")

	end()
	env.LetStart("db")
	apply.Exits(harness.Done)
	env.Await("no warning", func(s harness.Status) bool { return s.Warning == "" })
	env.Untouched("kustomization/db", "kustomization/app")
}

func TestReleaseThatFluxNeverPickedUpSaysSo(t *testing.T) {
	env := rig.NewEnv(t, harness.Direct)
	env.Components["app"] = chart("")
	env.Deploy()

	harness.Check(t, rig.StopController(t.Context(), sandbox.HelmController))
	end := outage(t, func(ctx context.Context) error { return rig.StartController(ctx, sandbox.HelmController) })
	// The old Ready condition stays on the HelmRelease throughout.
	env.Components["app"] = chart("tag: v2")
	env.Spec["timeout"] = "5s"
	env.Spec["onFailure"] = "rollback"
	env.Apply("--wait").Exits(harness.TimedOut).Says("helm-controller has not picked this up", "(ControllerDown)", "is scaled to zero")
	equal(t, "reason", env.Why()["app"].Reason, "ControllerDown")
	equal(t, "the revisions, of which none is a rollback", len(env.History()), 2)

	end()
	env.Spec["timeout"] = harness.Unhurried
	env.Deploy()
	equal(t, "tag", env.Values("app")["tag"], "v2")
}

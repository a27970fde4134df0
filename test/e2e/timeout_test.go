package e2e_test

import (
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// breakAPI deploys api and its dependant web, and then edits both so that api never starts.
func breakAPI(env *harness.Env, timeout string) {
	env.Components = harness.Fields{"api": chart(""), "web": overlay("", "api")}
	env.Deploy()
	env.Components = harness.Fields{"api": chart("tag: broken"), "web": overlay("tag: v2", "api")}
	env.Spec["timeout"] = timeout
}

// checkTimedOut checks what follows breakAPI, and that a fix is all it takes to recover.
func checkTimedOut(t *testing.T, env *harness.Env) {
	t.Helper()
	status := env.Status()
	equal(t, "phase", status.Phase, "TimedOut")
	equal(t, "api", status.Component("api").Phase, "TimedOut")
	equal(t, "web", status.Component("web").Phase, "Blocked")
	equal(t, "web's blockers", status.Component("web").BlockedBy, []string{"api"})
	if revision := env.History()[0]; revision.FinishedAt.Before(revision.Deadline) {
		t.Errorf("timed out at %v, before the deadline %v", revision.FinishedAt, revision.Deadline)
	}
	env.Untouched("kustomization/web")

	env.Components["api"] = chart("tag: v2")
	env.Spec["timeout"] = harness.Unhurried
	env.Deploy()
	env.First("kustomization/web", harness.Generation(2), harness.Ready)
}

func TestReleaseThatNeverStartsTimesOut(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		breakAPI(env, "15s")
		began := time.Now()
		env.Apply("--wait").Exits(harness.TimedOut).Says("api TimedOut", "blocks: web")
		if took := time.Since(began); took < 15*time.Second {
			t.Errorf("gave up after %v", took)
		}
		checkTimedOut(t, env)
	})
}

func TestDeadlineOutlivesAKilledServer(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.UseOwnServer(sandbox.ServerOptions{})
		breakAPI(env, "25s")
		apply := env.Apply("--wait")
		env.First("helmrelease/api", harness.Generation(2))
		deadline := env.Status().Deadline

		env.Server.Kill()
		harness.Check(t, env.Server.Start(t.Context()))
		apply.Exits(harness.TimedOut)
		equal(t, "deadline", env.Status().Deadline, deadline)
		checkTimedOut(t, env)
	})
}

func TestDeadlinePassesWhileNoServerRuns(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.UseOwnServer(sandbox.ServerOptions{})
		breakAPI(env, "15s")
		env.Apply().Exits(harness.Done)
		env.First("helmrelease/api", harness.Generation(2))
		deadline := env.Status().Deadline

		env.Server.Kill()
		<-time.After(time.Until(deadline))
		harness.Check(t, env.Server.Start(t.Context()))
		env.Stackbridge("wait", env.Name).Exits(harness.TimedOut)
		equal(t, "deadline", env.Status().Deadline, deadline)
		checkTimedOut(t, env)
	})
}

func TestComponentHasATimeoutOfItsOwn(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Components["app"] = "{extends: chart, timeout: 5s, helm: {values: {tag: broken}}}"
		env.Apply("--wait").Exits(harness.TimedOut).Says("app TimedOut")
		checkEndedEarly(t, env, "TimedOut")
	})
}

// checkEndedEarly checks that the newest revision got its verdict without the help of its deadline.
func checkEndedEarly(t *testing.T, env *harness.Env, phase string) {
	t.Helper()
	if revision := env.History()[0]; revision.Phase != phase || !revision.FinishedAt.Before(revision.Deadline) {
		t.Errorf("got %+v, want %s before the deadline", revision, phase)
	}
}

func TestDefaultTimeoutIsTheServers(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		options sandbox.ServerOptions
		want    time.Duration
	}{
		"unset":    {sandbox.ServerOptions{}, 15 * time.Minute},
		"flag":     {sandbox.ServerOptions{Args: []string{"--timeout", "40m"}}, 40 * time.Minute},
		"variable": {sandbox.ServerOptions{Env: []string{"OPERATOR_ADAPTERS_K8S_FLUX_DEPLOYMENTTIMEOUTMINUTES=7"}}, 7 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			env := rig.NewEnv(t, harness.Direct)
			env.UseOwnServer(c.options)
			env.Components["app"] = overlay("")
			delete(env.Spec, "timeout")
			env.Apply().Exits(harness.Done)
			status := env.Status()
			equal(t, "timeout", status.Deadline.Sub(status.RequestedAt).Round(time.Second), c.want)
		})
	}
}

package bench_test

import (
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
)

const verdictGoal = 2 * time.Second

// doomed applies an environment that never becomes ready, and returns its deadline once Flux is at work.
func doomed(b *testing.B, rig *harness.Rig) (*harness.Env, time.Time) {
	b.Helper()
	env := rig.NewEnv(b, harness.Direct)
	env.Components["app"] = "{extends: chart, helm: {values: {tag: broken}}}"
	env.Spec["timeout"] = "8s"
	env.Apply().Exits(harness.Done)
	env.First("pod/app-*")
	return env, env.Status().Deadline
}

// discard frees the Flux worker that a doomed environment holds.
func discard(env *harness.Env) {
	env.Stackbridge("delete", "environment", env.Name).Exits(harness.Done)
	env.First("namespace/*", harness.Gone)
}

// BenchmarkTimedOutAfterDeadline measures the time from the deadline to the exit of "stackbridge wait".
func BenchmarkTimedOutAfterDeadline(b *testing.B) {
	rig := start(b)
	var samples []time.Duration
	for b.Loop() {
		env, deadline := doomed(b, rig)
		env.Stackbridge("wait", env.Name).Exits(harness.TimedOut)
		samples = append(samples, time.Since(deadline))
		discard(env)
	}
	report(b, samples, verdictGoal)
}

// BenchmarkTimedOutAfterLease kills the server until the deadline has passed, and
// measures the time from its regaining the lease to the exit of "stackbridge wait".
func BenchmarkTimedOutAfterLease(b *testing.B) {
	rig := start(b)
	var samples []time.Duration
	for b.Loop() {
		env, deadline := doomed(b, rig)
		rig.Server.Kill()
		leases := rig.Server.Leases(b)
		<-time.After(time.Until(deadline))

		// The lease may come before the server answers, so its start is not waited for.
		started := make(chan error, 1)
		go func() { started <- rig.Server.Start(b.Context()) }()
		acquired := rig.Server.AwaitLeases(b, leases+1)
		harness.Check(b, <-started)
		env.Stackbridge("wait", env.Name).Exits(harness.TimedOut)
		samples = append(samples, time.Since(acquired))
		discard(env)
	}
	report(b, samples, verdictGoal)
}

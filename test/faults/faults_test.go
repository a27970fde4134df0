package faults_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/faults"
	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

func TestFaults(t *testing.T) {
	if os.Getenv("FAULTS_KILLS") == "" {
		t.Skip(`this takes minutes; run "make faults"`)
	}
	options := faults.Options{
		Seed: setting(t, "FAULTS_SEED", rand.Uint64N(1e6)), Kills: int(setting(t, "FAULTS_KILLS", 0)),
		Environments: 3, Lull: 12 * time.Second, Alone: true,
	}
	rig, err := harness.Start(t.Context())
	harness.Check(t, err)
	t.Cleanup(func() { harness.Check(t, rig.Stop()) })

	t.Run("storm", func(t *testing.T) { faults.Run(t, rig, options) })
	// These come last, because they end with every worker of a controller taken.
	for name, component := range map[string]string{
		sandbox.HelmController:      "{extends: chart, helm: {values: {state: %s, tag: %s}}}",
		sandbox.KustomizeController: "{extends: overlay, kustomize: {substitute: {state: %s, tag: %s}}}",
	} {
		t.Run("tenants share "+name, func(t *testing.T) {
			t.Parallel()
			shareController(t, rig, func(state, tag string) string { return fmt.Sprintf(component, state, tag) })
		})
	}
}

func setting(t *testing.T, name string, fallback uint64) uint64 {
	t.Helper()
	text := os.Getenv(name)
	if text == "" {
		return fallback
	}
	value, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		t.Fatalf("%s is %q; give a whole number from 0 to 2147483647", name, text)
	}
	return value
}

// shareController gives one tenant more hanging releases than the controller has workers.
func shareController(t *testing.T, rig *harness.Rig, component func(state, tag string) string) {
	const workers, limit = 10, 4
	stuck := rig.NewEnv(t, harness.Direct)
	stuck.UseOwnServer(sandbox.ServerOptions{})
	setCap := func(n int) {
		stuck.Configure(harness.Fields{"tenants": "[default, other]", "maxInFlightPerTenant": strconv.Itoa(n)}).Exits(harness.Done)
	}
	awaitHanging := func(n int) {
		harness.Eventually(t, fmt.Sprint(n, " releases to hang"), func() bool {
			return strings.Count(stuck.Kubectl("get", "pods", "-o", "name"), "\n") >= n
		})
	}
	other := stuck.Sibling()
	other.Spec["targetNamespace"] = other.Name
	release := func(tag, timeout string) *harness.Command {
		other.Components["app"] = component("ready", tag)
		other.Spec["timeout"] = timeout
		return other.Apply("--wait", "-n", "other")
	}

	setCap(limit)
	stuck.Spec["timeout"] = "15m"
	for i := range workers + 2 {
		stuck.Components[fmt.Sprint("c", i)] = component("unready", "v1")
	}
	stuck.Apply().Exits(harness.Done)
	awaitHanging(limit)
	// A hanging release holds its worker for five minutes.
	release("v1", "1m").Exits(harness.Done)

	// Without the cap the same does time out, so it is the cap that has helped.
	setCap(0)
	awaitHanging(workers)
	release("v2", "15s").Exits(harness.TimedOut)
	if other.Live("deployment/app").GetGeneration() != 1 {
		t.Error("the controller had a worker left, and changed the Deployment")
	}
}

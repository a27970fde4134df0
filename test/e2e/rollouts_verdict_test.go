package e2e_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// deploySilos gives each name version 1 of the silo's stack, and then stores version 2.
func deploySilos(env *harness.Env, names ...string) {
	documents := []string{siloStack("./config", "v1", harness.Unhurried)}
	for _, name := range names {
		documents = append(documents, fmt.Sprintf("{apiVersion: stackbridge.dev/v1alpha1, kind: Environment, "+
			"metadata: {name: %s, labels: {tier: silo}}, spec: {stack: silo, stackVersion: 1, cluster: %s}}\n", name, env.Spec["cluster"]))
	}
	env.ApplyText(strings.Join(documents, "---\n"), "--wait").Exits(harness.Done)
	env.ApplyText(siloStack("./config", "v2", harness.Unhurried)).Exits(harness.Done)
}

func TestRolloutThatSkipsATargetFails(t *testing.T) {
	env := parallelEnv(t)
	env.UseOwnServer(sandbox.ServerOptions{})
	deploySilos(env, env.Name, env.Name+"-other")
	start := func() *harness.Command {
		return env.Stackbridge("rollout", "start", "-l", "tier=silo", "--version", "2", "--soak", "0", "--wait")
	}

	env.Stackbridge("suspend", env.Name).Exits(harness.Done)
	start().Exits(harness.Failed).Says("with 1 of 2 done", env.Name+" was skipped: suspended")
	env.Stackbridge("resume", env.Name, "--wait").Exits(harness.Done)
	equal(t, "the skipped target", env.Live("configmap/config").Field("data.tag"), "v1")

	start().Exits(harness.Done)
	equal(t, "the target in the end", env.Live("configmap/config").Field("data.tag"), "v2")
}

// behindRelay puts the environment on a Cluster that its server reaches through a relay.
func behindRelay(t *testing.T, env *harness.Env) *sandbox.Relay {
	config, err := clientcmd.LoadFromFile(rig.ServerKubeconfig)
	harness.Check(t, err)
	cluster := config.Clusters[config.Contexts[config.CurrentContext].Cluster]
	address, err := url.Parse(cluster.Server)
	harness.Check(t, err)
	relay, err := sandbox.NewRelay(address.Host)
	harness.Check(t, err)
	t.Cleanup(relay.Close)
	cluster.Server = "https://" + relay.Address
	file := filepath.Join(t.TempDir(), "kubeconfig")
	harness.Check(t, clientcmd.WriteToFile(*config, file))
	harness.Check(t, rig.PutKubeconfig(t.Context(), env.Name, file))
	moveFar(env, rig.ControlPlane)
	return relay
}

func TestSoakCountsOnlyTimeSeenHealthy(t *testing.T) {
	const soak = 8 * time.Second
	env := parallelEnv(t)
	env.UseOwnServer(sandbox.ServerOptions{})
	relay := behindRelay(t, env)
	deploySilos(env, env.Name)
	var rollout struct {
		Phase      string
		FinishedAt time.Time
		Targets    []struct{ HealthySince time.Time }
	}
	soakingSince := func(after time.Time) time.Time {
		harness.Eventually(t, "the soak", func() bool {
			rollout.Targets = nil
			printed := env.Stackbridge("rollout", "status", "-o", "json").Exits(harness.Done).Stdout()
			harness.Check(t, json.Unmarshal([]byte(printed), &rollout))
			return rollout.Phase != "Running" || rollout.Targets[0].HealthySince.After(after)
		})
		if rollout.Phase != "Running" {
			t.Fatalf("the rollout is %s, without a soak since %s", rollout.Phase, after)
		}
		return rollout.Targets[0].HealthySince
	}
	env.Stackbridge("rollout", "start", "-l", "tier=silo", "--version", "2", "--soak", soak.String()).Exits(harness.Done)

	// A cut closes nothing, so the server takes longer than the soak to give the cluster up.
	since := soakingSince(time.Time{})
	relay.Set(sandbox.Trouble{Cut: true})
	<-time.After(time.Until(since.Add(soak + time.Second)))
	mended := time.Now()
	relay.Set(sandbox.Trouble{})
	soakingSince(mended)

	// A server that is killed leaves its lease, and its last word on the cluster, behind.
	env.Server.Kill()
	killed := time.Now()
	harness.Check(t, env.Server.Start(t.Context()))
	since = soakingSince(killed)
	printed := env.Stackbridge("rollout", "status", "--wait", "-o", "json").Exits(harness.Done).Stdout()
	harness.Check(t, json.Unmarshal([]byte(printed), &rollout))
	if took := rollout.FinishedAt.Sub(since); took < soak {
		t.Errorf("the soak took %s", took)
	}
}

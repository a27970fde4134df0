package e2e_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// siloStack is one ConfigMap. With a path that does not exist it fails at its timeout.
func siloStack(path, tag, timeout string) string {
	return fmt.Sprintf(`apiVersion: stackbridge.dev/v1alpha1
kind: Stack
metadata: {name: silo}
spec:
  sources: {git: {git: {url: "%s/deploy", ref: {tag: v1.0.0}}}}
  components: {config: {timeout: %s, kustomize: {source: git, path: %s, substitute: {name: config, tag: %s}}}}
`, rig.Git, timeout, path, tag)
}

func TestRolloutOverTwentySilos(t *testing.T) {
	t.Parallel()
	const limit = 4
	env := rig.NewEnv(t, harness.Git)
	env.UseOwnServer(sandbox.ServerOptions{})
	documents, silos := siloStack("./config", "v1", harness.Unhurried), make([]string, 20)
	for i := range silos {
		// Every fifth goes through Git, the first among them.
		cluster := map[bool]string{true: harness.Git.Cluster, false: harness.Direct.Cluster}[i%5 == 0]
		silos[i] = fmt.Sprintf("%s-%02d", env.Name, i)
		documents += fmt.Sprintf("---\n{apiVersion: stackbridge.dev/v1alpha1, kind: Environment, "+
			"metadata: {name: %s, labels: {tier: silo}}, spec: {stack: silo, stackVersion: 1, cluster: %s}}\n", silos[i], cluster)
	}
	env.ApplyText(documents, "--wait").Exits(harness.Done)
	start := func(version string, flags ...string) *harness.Command {
		return env.Stackbridge(append([]string{"rollout", "start", "-l", "tier=silo", "--version", version,
			"--waves", "1,10%,100%", "--concurrency", fmt.Sprint(limit), "--soak", "1s"}, flags...)...)
	}
	released := func(version int) (revisions []siloRevision) {
		for _, silo := range silos {
			var history struct{ Items []siloRevision }
			harness.Check(t, json.Unmarshal([]byte(env.Stackbridge("history", silo, "-o", "json").Exits(harness.Done).Stdout()), &history))
			ofVersion := slices.DeleteFunc(history.Items, func(r siloRevision) bool { return r.StackVersion != version })
			revisions = append(revisions, ofVersion...)
		}
		return revisions
	}

	env.ApplyText(siloStack("./absent", "v2", "3s")).Exits(harness.Done)
	start("2", "--wait").Exits(harness.Failed).Says("rollout 1 is Halted in wave 1 of 3", silos[0]+": revision 2 is")
	env.Stackbridge("rollout", "undo", "--wait").Exits(harness.Done)

	env.ApplyText(siloStack("./config", "v3", harness.Unhurried)).Exits(harness.Done)
	waiting := start("3", "--wait")
	harness.Eventually(t, "the last wave", func() bool {
		return strings.Contains(env.Stackbridge("rollout", "status").Exits(harness.Done).Stdout(), "in wave 3 of 3")
	})
	env.Server.Stop()
	stopped := time.Now()
	harness.Check(t, env.Server.Start(t.Context()))
	waiting.Exits(harness.Done).Says("rollout 3 is Done in wave 3 of 3, with 20 of 20 done")

	equal(t, "the silos that got the broken version", len(released(2)), 1)
	good := released(3)
	equal(t, "the revisions of the good version", len(good), len(silos))
	equal(t, "the most at once", mostAtOnce(good), limit)
	if !slices.ContainsFunc(good, func(r siloRevision) bool { return r.RequestedAt.After(stopped) }) {
		t.Error("the restarted server had nothing left to release")
	}
	tags := env.Start("kubectl", "get", "configmaps", "-A", "--field-selector=metadata.name=config",
		"-o", `jsonpath={range .items[*]}{.metadata.namespace}={.data.tag} {end}`).Exits(0).Stdout()
	for _, silo := range silos {
		contains(t, "the tags in the cluster", tags, silo+"=v3 ")
	}
}

type siloRevision struct {
	StackVersion            int
	RequestedAt, FinishedAt time.Time
}

func mostAtOnce(revisions []siloRevision) (most int) {
	for _, r := range revisions {
		open := 0
		for _, other := range revisions {
			if !other.RequestedAt.After(r.RequestedAt) && other.FinishedAt.After(r.RequestedAt) {
				open++
			}
		}
		most = max(most, open)
	}
	return most
}

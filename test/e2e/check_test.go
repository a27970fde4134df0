package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

type finding struct{ Cluster, Check, Result, Message, Remedy, Patch string }

// awaitFinding checks a cluster until the named check has the result, and a message with the phrase.
func awaitFinding(t *testing.T, env *harness.Env, cluster, check, result, phrase string) (found finding) {
	t.Helper()
	var last string
	err := wait.PollUntilContextTimeout(t.Context(), 500*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		var report struct{ Findings []finding }
		last = env.Stackbridge("check", cluster, "-o", "json").Stdout()
		err := json.Unmarshal([]byte(last), &report)
		for _, found = range report.Findings {
			if found.Check == check && found.Result == result && strings.Contains(found.Message, phrase) {
				return true, nil
			}
		}
		return false, err
	})
	if err != nil {
		t.Fatalf("waiting for %s to be %s with %q: %v\n%s", check, result, phrase, err, last)
	}
	return found
}

func TestCheckPassesOnTheSandbox(t *testing.T) {
	t.Parallel()
	env := rig.NewEnv(t, harness.Direct)
	env.Spec["cluster"] = harness.Git.Cluster
	env.UseOwnServer(sandbox.ServerOptions{})
	awaitFinding(t, env, harness.Direct.Cluster, "server", "Passed", "")
	awaitFinding(t, env, harness.Git.Cluster, "git-path", "Passed", "")

	output := env.Stackbridge("check").Exits(harness.Done).Says("Flux v2.", "workers: 10", "reads branch cluster-preprod").Stdout()
	equal(t, "checks that passed", strings.Count(output, " Passed "), 2+11+14)
	equal(t, "advice", strings.Contains(output, "What to do"), false)
}

func TestCheckSaysWhyFluxDoesNotReadTheBranch(t *testing.T) {
	env := parallelEnv(t)
	env.UseOwnServer(sandbox.ServerOptions{})
	root := sandbox.Root{Repository: env.Name, Namespace: env.Name, Branch: "main", Bootstrap: "one", Interval: 2 * time.Second}
	harness.Check(t, rig.CreateRoot(t.Context(), root))
	point := func(branch, path string) {
		git := fmt.Sprintf("{url: %q, branch: %s, path: %s, sourceRef: {namespace: %s}}", rig.URL(root), branch, path, root.Namespace)
		harness.Check(t, env.Server.Apply(t.Context(), rig.ClusterDocument("one", harness.Fields{"git": git})))
	}

	point("other", "clusters/one/ours")
	awaitFinding(t, env, "one", "git-source", "Failed", "reads branch main, but the server writes to branch other")
	env.Stackbridge("check").Exits(harness.Failed).Says("correct the Cluster's git.branch")

	point("main", "elsewhere")
	awaitFinding(t, env, "one", "git-path", "Failed", "./elsewhere is outside what Flux applies")

	// This folder has a kustomization.yaml, which lists Flux's own files alone.
	point("main", "clusters/one/flux-system/ours")
	found := awaitFinding(t, env, "one", "git-path", "Failed", "./clusters/one/flux-system/kustomization.yaml")
	contains(t, "remedy", found.Remedy, "list ours under resources")

	point("main", "clusters/one/ours")
	awaitFinding(t, env, "one", "git-path", "Passed", "./clusters/one/ours")
}

// TestCheckLeadsFromAStockClusterToARelease has a control plane of its own, which it then breaks.
func TestCheckLeadsFromAStockClusterToARelease(t *testing.T) {
	env := parallelEnv(t)
	env.UseOwnServer(sandbox.ServerOptions{})
	plane, err := rig.StartControlPlane(t.Context(), sandbox.ControlPlaneOptions{StockFlux: true})
	harness.Check(t, err)
	t.Cleanup(plane.Halt)
	kubectl := func(stdin string, args ...string) string {
		output, err := plane.Kubectl(t.Context(), stdin, args...)
		harness.Check(t, err)
		return strings.TrimSpace(output)
	}
	await := func(check, result, phrase string) finding {
		return awaitFinding(t, env, "stock", check, result, phrase)
	}

	cluster := rig.ClusterDocument("stock", harness.Fields{"kubeconfigSecretRef": "{name: " + env.Name + "}"})
	harness.Check(t, env.Server.Apply(t.Context(), cluster))
	await("kubeconfig", "Failed", "there is no Secret "+env.Name)

	kubectl("", "create", "serviceaccount", "weak", "--namespace=default")
	token := kubectl("", "create", "token", "weak", "--namespace=default")
	harness.Check(t, rig.PutSecret(t.Context(), harness.ServerNamespace, env.Name,
		map[string]string{"value": withToken(t, plane.ServerKubeconfig, token)}))
	lacking := await("permissions", "Failed", "helmreleases")
	equal(t, "the token is shown", strings.Contains(env.Stackbridge("check").Exits(harness.Failed).Stdout(), token), false)

	// Whether the deployer role must be created shows only once roles can be read, so there are two rounds.
	grant := func(name, rules string) {
		kubectl("apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: "+name+"}\n"+rules, "create", "-f", "-")
		kubectl("", "create", "clusterrolebinding", name, "--clusterrole="+name, "--serviceaccount=default:weak")
	}
	grant("first", lacking.Patch)
	grant("second", await("permissions", "Failed", "permissions on clusterroles").Patch)
	await("server", "Passed", "")

	// The rules that were asked for are enough.
	env.Spec["cluster"] = "stock"
	env.Spec["access"] = "cluster"
	env.Components = harness.Fields{"db": chart(""), "app": overlay("", "db")}
	env.Deploy()
	env.Delete().Exits(harness.Done)

	env.Stackbridge("check", "stock").Exits(harness.Done).Says("workers: 4; feature gates: none", "flux-system/kustomization.yaml")
	tuned := buildFlux(t, env, await("tuning", "Warning", "").Patch)
	equal(t, "controllers with more workers", strings.Count(tuned, "- --concurrent=10\n"), 3)
	equal(t, "controllers with the gate", strings.Count(tuned, "- --feature-gates=CancelHealthCheckOnNewRevision=true\n"), 2)

	harness.Check(t, plane.StopController(t.Context(), sandbox.HelmController))
	env.Stackbridge("check", "stock").Exits(harness.Failed).Says("scale deployment helm-controller --replicas=1")

	kubectl("", "label", "--overwrite", "crd", "helmreleases.helm.toolkit.fluxcd.io", "app.kubernetes.io/version=v2.7.5")
	equal(t, "remedy", await("flux", "Failed", "v2.7.5").Remedy, "upgrade to 2.8 or later")

	plane.Halt()
	await("connection", "Failed", "does not answer")
	env.Stackbridge("check", harness.Direct.Cluster).Exits(harness.Done)
}

// withToken returns the kubeconfig at path, with another way to sign in.
func withToken(t *testing.T, path, token string) string {
	config, err := clientcmd.LoadFromFile(path)
	harness.Check(t, err)
	for name := range config.AuthInfos {
		config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: token}
	}
	text, err := clientcmd.Write(*config)
	harness.Check(t, err)
	return string(text)
}

// buildFlux builds Flux's own manifests with the patch, as a bootstrapped cluster would.
func buildFlux(t *testing.T, env *harness.Env, patch string) string {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"gotk-components.yaml": env.Start("flux", "install", "--export").Exits(0).Stdout(),
		"kustomization.yaml":   "resources: [gotk-components.yaml]\n" + patch,
	} {
		harness.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return env.Start("kustomize", "build", dir).Exits(0).Stdout()
}

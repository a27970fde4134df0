package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

func TestUnmodifiedPodinfoBecomesReady(t *testing.T) {
	checkout := os.Getenv("SANDBOX_PODINFO")
	if checkout == "" {
		t.Skip("SANDBOX_PODINFO does not name a checkout of github.com/stefanprodan/podinfo")
	}
	ctx, dir := t.Context(), filepath.Join(checkout, "charts", "podinfo")
	harness.Check(t, rig.PushChart(ctx, dir, "charts", ""))
	harness.Check(t, rig.PublishChart(ctx, dir, "stable", ""))
	_, err := rig.PushGit(ctx, checkout, "podinfo", "main", "v1.0.0")
	harness.Check(t, err)
	eachDelivery(t, deployPodinfo)
}

func deployPodinfo(t *testing.T, env *harness.Env) {
	env.Sources["podinfo"] = fmt.Sprintf(`{git: {url: "%s/podinfo", ref: {tag: v1.0.0}}}`, rig.Git)
	env.Components = harness.Fields{
		"from-oci":  `{helm: {source: oci, chart: podinfo, version: ">=6.0.0"}}`,
		"from-http": `{helm: {source: http, chart: podinfo, version: ">=6.0.0"}}`,
		"from-git":  `{helm: {source: podinfo, chart: ./charts/podinfo}}`,
		"folder":    `{kustomize: {source: podinfo, path: ./kustomize}}`,
	}
	env.Deploy()

	for _, name := range []string{"from-oci-podinfo", "from-http-podinfo", "from-git-podinfo", "podinfo"} {
		env.Kubectl("rollout", "status", "deployment/"+name, "--timeout=1m")
	}
	equal(t, "objects that flux lists", fluxReady(t, env), 4+8) // with three repositories, two charts and three trackers
}

// podinfoStage is a stage as people write it: one release beside its workload, and one that lives in flux-system.
const podinfoStage = `apiVersion: v1
kind: Namespace
metadata:
  name: STAGE
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: podinfo
  namespace: STAGE
spec:
  url: $CHARTS/$HUB
  interval: 1h
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: frontend
  namespace: STAGE
spec:
  interval: 30m
  dependsOn:
    - {name: backend-SUFFIX, namespace: $HUB}
  install:
    remediation: {retries: 3}
  chart:
    spec:
      chart: podinfo
      version: ">=6.0.0"
      sourceRef: {kind: HelmRepository, name: podinfo}
  values:
    replicaCount: REPLICAS
    backend: http://STAGE-backend-SUFFIX-podinfo:9898/echo
    ui: {message: Hello from SUFFIX}
  postRenderers:
    - kustomize:
        patches:
          - target: {kind: Deployment}
            patch: '[{"op": "add", "path": "/spec/template/metadata/labels/tier", "value": "front"}]'
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: backend-SUFFIX
  namespace: $HUB
spec:
  interval: 30m
  targetNamespace: STAGE
  install:
    remediation: {retries: 3}
  chart:
    spec:
      chart: podinfo
      version: 6.x
      sourceRef: {kind: HelmRepository, name: podinfo}
  values:
    redis: {enabled: true}
`

const podinfoRepository = `apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: podinfo, namespace: $HUB}
spec: {url: $CHARTS/$HUB, interval: 1h}
`

func TestPodinfoMovesInFromHandWrittenFiles(t *testing.T) {
	checkout := os.Getenv("SANDBOX_PODINFO")
	if checkout == "" || !rig.RealHelmController() {
		t.Skip("needs SANDBOX_PODINFO, and SANDBOX_HELM_CONTROLLER for spec.chart, dependsOn and post-renderers")
	}
	dev := parallelEnv(t)
	stages := map[string]*harness.Env{"dev": dev, "prod": dev.Sibling()}
	old := dev.NewOldRepo()
	harness.Check(t, rig.PublishChart(t.Context(), filepath.Join(checkout, "charts", "podinfo"), old.Hub.Name, ""))
	old.Files["repository.yaml"] = podinfoRepository
	for suffix, env := range stages {
		old.Files[suffix+".yaml"] = strings.NewReplacer(
			"STAGE", env.Name, "SUFFIX", suffix, "REPLICAS", strconv.Itoa(len(suffix)-2),
		).Replace(podinfoStage)
	}
	old.Push()
	before := map[string]string{}
	for suffix, env := range stages {
		env.First("helmrelease/frontend", harness.Ready)
		before[suffix] = identities(env)
	}

	documents := dev.Stackbridge("import", "--from-namespace", dev.Name, "--from-namespace", stages["prod"].Name, "--stack", dev.Name).
		Exits(harness.Done).Stdout()
	t.Log(documents)
	equal(t, "Stacks", strings.Count(documents, "kind: Stack\n"), 1)
	dev.ApplyText(documents, "--wait").Exits(harness.Failed).Says("stackbridge adopt")
	for _, env := range stages {
		t.Log(env.Stackbridge("adopt", env.Name, "--yes").Exits(harness.Done).Says("can now leave Git").Output())
	}
	old.Files = map[string]string{}
	old.Push()
	for suffix, env := range stages {
		awaitHandedOver(env)
		equal(t, suffix+"'s Pods", identities(env), before[suffix])
		old.Hub.First("helmrelease/backend-"+suffix, harness.Gone)
	}
	harness.Eventually(t, "the old HelmCharts to go", func() bool { return old.Hub.Kubectl("get", "helmcharts", "-o", "name") == "" })

	dev.ApplyText(strings.ReplaceAll(documents, "Hello from", "Welcome to"), "--wait").Exits(harness.Done)
	contains(t, "the upgraded Deployment", dev.Kubectl("get", "deployment/frontend-podinfo", "-o", "yaml"), "Welcome to dev")
}

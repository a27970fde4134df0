package e2e_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

func TestPromoteShipsWhatWasTestedAfterTheRefsHaveMoved(t *testing.T) {
	anyDelivery(t, func(t *testing.T, tested *harness.Env) {
		publish := func(version string) {
			dir := t.TempDir()
			harness.Check(t, os.WriteFile(filepath.Join(dir, "config.yaml"),
				fmt.Appendf(nil, "{apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: {release: %q}}", version), 0o600))
			_, err := rig.PushGit(t.Context(), dir, tested.Name, "main", "")
			harness.Check(t, err)
			harness.Check(t, rig.PushChart(t.Context(), rig.Chart, tested.Name, version))
		}
		runs := func(env *harness.Env, version string) {
			t.Helper()
			equal(t, "the branch's content", env.Live("configmap/config").Field("data.release"), version)
			contains(t, "the chart", env.Live("helmrelease/api").Field("status.lastAttemptedRevision"), version)
		}
		publish("1.0.0")
		tested.Sources["git"] = fmt.Sprintf(`{git: {url: "%s/%s", ref: {branch: main}}}`, rig.Git, tested.Name)
		tested.Sources["oci"] = fmt.Sprintf(`{oci: {url: "oci://%s/%s", insecure: true}}`, rig.Registry, tested.Name)
		tested.Components = harness.Fields{"api": `{extends: chart, helm: {version: 1.x}}`, "config": `{kustomize: {source: git}}`}
		tested.Spec["updates"] = "manual"
		tested.Deploy()

		publish("1.1.0")
		prod := tested.Sibling()
		prod.Sources = maps.Clone(tested.Sources)
		prod.Spec["stack"] = tested.Name
		prod.Deploy()
		runs(prod, "1.1.0")

		tested.AwaitHealth("Healthy")
		prod.Stackbridge("promote", tested.Name, prod.Name, "--wait").Exits(harness.Done).Says("~ api changed", "~ config changed")
		runs(prod, "1.0.0")

		// Under updates: auto too, nothing is left that could move.
		prod.Stackbridge("refresh", prod.Name).Exits(harness.Done)
		document := prod.Stackbridge("promote", tested.Name, prod.Name, "-o", "yaml").Exits(harness.Done).Stdout()
		prod.ApplyText(document, "--wait").Exits(harness.Done)
		runs(prod, "1.0.0")
		equal(t, "the chart's upgrades", prod.Live("helmrelease/api").GetGeneration(), 2)
	})
}

func imageOf(env *harness.Env, deployment string) string {
	return env.Kubectl("get", "deployment/"+deployment, "-o", "jsonpath={.spec.template.spec.containers[0].image}")
}

func TestPromoteSucceedsOnlyWithTheTestedImages(t *testing.T) {
	tested := parallelEnv(t)
	tested.Parameters = harness.Fields{
		"tag": "{type: string}", "build": "{type: integer}", "memory": "{type: string, x-promote: true}",
	}
	tested.Components = harness.Fields{
		"api": overlay(`tag: "${{ params.tag }}"`),
		// Nothing shows beforehand that its image stays behind.
		"web": chart(`tag: "b${{ params.build }}", memory: "${{ params.memory }}"`),
	}
	tested.Spec["parameters"] = `{tag: "2.0", build: 2, memory: 32Mi}`
	prod := tested.Sibling()
	prod.Parameters = tested.Parameters
	prod.Spec["stack"] = tested.Name
	prod.Spec["parameters"] = `{tag: "1.0", build: 1, memory: 16Mi}`
	tested.Apply().Exits(harness.Done)
	prod.Deploy()
	promote := func(flags ...string) *harness.Command {
		tested.AwaitHealth("Healthy")
		return prod.Stackbridge(append([]string{"promote", tested.Name, prod.Name, "--wait"}, flags...)...)
	}

	promote().Exits(harness.BadInput).
		Says("api runs example.com/app:1.0 in place of example.com/app:2.0", "parameter tag is not marked x-promote")
	equal(t, "revisions after the refusal", len(prod.History()), 1)

	promote("--allow-difference", "api").Exits(harness.Failed).Says("web runs example.com/app:b1 in place of example.com/app:b2")
	prod.Stackbridge("wait", prod.Name).Exits(harness.Failed).Says("does not run what was tested")
	promote("--allow-difference", "api,web").Exits(harness.Done)

	tested.Parameters["tag"] = "{type: string, x-promote: true}"
	tested.Parameters["build"] = "{type: integer, x-promote: true}"
	tested.Deploy()
	promote().Exits(harness.Done)
	equal(t, "the images", imageOf(prod, "api")+" "+imageOf(prod, "web"), "example.com/app:2.0 example.com/app:b2")
}

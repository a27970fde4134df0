package e2e_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

// None of the readers here names its values' maker in dependsOn.
const (
	readsSettings       = "{extends: chart, helm: {release: {valuesFrom: [{kind: ConfigMap, name: settings}]}}}"
	substitutesSettings = "{extends: overlay, " +
		"kustomize: {kustomization: {postBuild: {substituteFrom: [{kind: ConfigMap, name: variables}]}}}}"
)

func TestAChangeToWhatAReleaseReadsIsReleasedInOrderAndUndone(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		// The documents show one ConfigMap. That the other comes from a folder shows only in the cluster.
		variables := func(tag string) string {
			return "{kustomize: {source: git, path: ./config, substitute: {name: variables, tag: " + tag + "}}}"
		}
		env.Components = harness.Fields{
			"settings": configMaps(`values.yaml: "tag: v1"`, "settings"), "app": readsSettings, "last": overlay("", "app"),
			"variables": variables("v1"), "web": substitutesSettings,
		}
		env.Deploy()
		env.InOrder(env.First("kustomization/settings", harness.Ready), env.First("helmrelease/app"))

		env.Components["settings"] = configMaps(`values.yaml: "{tag: v2, state: unready}"`, "settings")
		env.Components["variables"] = variables("v2")
		env.Components["last"] = overlay("tag: v2", "app")
		apply := env.Apply("--wait")
		env.HeldPod("app")
		equal(t, "phase", env.Status().Phase, "Progressing")
		env.Untouched("kustomization/last")
		env.LetStart("app")
		apply.Exits(harness.Done)
		equal(t, "app's tag", env.Values("app")["tag"], "v2")
		contains(t, "web's image", env.Kubectl("get", "deployment/web", "-o", "jsonpath={..image}"), ":v2")

		env.Stackbridge("rollback", env.Name, "--wait").Exits(harness.Done)
		equal(t, "app's tag after the rollback", env.Values("app")["tag"], "v1")
		contains(t, "web's image after the rollback", env.Kubectl("get", "deployment/web", "-o", "jsonpath={..image}"), ":v1")
		env.Untouched("helmrelease/app", "kustomization/web")
	})
}

func TestANewValueInASecretIsAwaitedAndUpgradesOnce(t *testing.T) {
	env := parallelEnv(t)
	env.Components = harness.Fields{
		"key": "{secret: {generate: {tag: {version: 1}}}}",
		"app": "{extends: chart, helm: {release: {valuesFrom: [{kind: Secret, name: key, valuesKey: tag, targetPath: tag}]}}}",
	}
	env.Deploy()

	env.Components["key"] = "{secret: {generate: {tag: {version: 2}}}}"
	env.Deploy()
	tag, _ := env.Values("app")["tag"].(string)
	equal(t, "tag", encoded(tag), env.Live("secret/key").Field("data.tag"))
	equal(t, "ready", harness.Ready(env.Live("helmrelease/app")), true)
	equal(t, "Helm's records", helmRecords(env), "1:superseded 2:deployed ")
}

// helmRecords lists those of the namespace's one release.
func helmRecords(env *harness.Env) string {
	const each = "jsonpath={range .items[*]}{.metadata.labels.version}:{.metadata.labels.status} {end}"
	return env.Kubectl("get", "secrets", "-l", "owner=helm", "-o", each)
}

package e2e_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

func storeChart(version, values string) string {
	return "{helm: {source: oci, chart: store, version: " + version + ", values: {" + values + "}}}"
}

func reasons(change renderedChange) (all []string) {
	for _, note := range change.Notes {
		all = append(all, note.Reason)
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// asViewer gives the same environment with a viewer's token.
func asViewer(t *testing.T, env *harness.Env) *harness.Env {
	t.Helper()
	var token struct{ Secret string }
	created := env.Stackbridge("token", "create", env.Name, "--role", "viewer", "-o", "json").Exits(harness.Done).Stdout()
	harness.Check(t, json.Unmarshal([]byte(created), &token))
	viewer := *env
	viewer.Variables = []string{"STACKBRIDGE_TOKEN=" + token.Secret}
	return &viewer
}

func TestARenderedDiffPointsOutWhatMatters(t *testing.T) {
	env := parallelEnv(t)
	publishRendered(t, env, "1.0.0", "2.0.0")
	const dice = `extra: "{apiVersion: v1, kind: ConfigMap, metadata: {name: dice}, data: {roll: {{ randAlpha 20 }} } }"`
	env.Components["app"] = storeChart("1.0.0", dice)
	env.Deploy()

	env.Components["app"] = storeChart("2.0.0", "tag: v2, claim: false, track: canary, port: 70000, "+dice)
	change := renderedBy(t, renderedDiff(env, "-o", "json").Exits(harness.Failed))["app"]
	equal(t, "notes", reasons(change), []string{"ClaimDropped", "HookRuns", "ImageChanged", "ImmutableField", "PodsRestart", "Refused"})
	i := slices.IndexFunc(change.Objects, func(o renderedObject) bool { return o.Name == "dice" })
	equal(t, "the random field is marked", i >= 0 && change.Objects[i].Fields[0].Volatile, true)
	renderedDiff(env).Exits(harness.Failed).Says("store:v1", "store:v2", "containers[app].image", "70000")
	renderedDiff(env, "-o", "markdown").Exits(harness.Failed).Says("<details>", "store:v2")
	equal(t, "revisions", len(env.History()), 1)
	equal(t, "the sources that are left", strings.Count(env.Kubectl("get", "ocirepositories", "-o", "name"), "\n"),
		strings.Count(env.Kubectl("get", "ocirepositories", "-o", "name", "-l", "app.kubernetes.io/managed-by=stackbridge"), "\n"))
}

func TestEveryDryRunAndComparisonCanBeRendered(t *testing.T) {
	env := parallelEnv(t)
	publishRendered(t, env, "1.0.0")
	env.Parameters["tag"] = "{type: string, default: v1, x-promote: true}"
	env.Components["app"] = storeChart("1.0.0", `tag: "${{ params.tag }}", claim: false`)
	env.Deploy()
	fleet := []string{env.Name + "-a", env.Name + "-b", env.Name + "-c"}
	var documents strings.Builder
	for i, name := range fleet {
		fmt.Fprintf(&documents, "---\n{apiVersion: stackbridge.dev/v1alpha1, kind: Environment, metadata: {name: %s, labels: {of: %s}}, "+
			"spec: {stack: %[2]s, cluster: %s, parameters: {tag: v%d}}}\n", name, env.Name, env.Spec["cluster"], 1-i/2)
	}
	env.ApplyText(documents.String(), "--wait").Exits(harness.Done)
	shows := func(args ...string) {
		t.Helper()
		env.Stackbridge(append(args, "--rendered")...).Exits(harness.Done).Says("containers[app].image", "store:v1", "store:v2")
	}

	shows("set", env.Name, "tag=v2", "--dry-run")
	env.Spec["parameters"] = "{tag: v2}"
	shows("apply", "-f", env.File(), "--dry-run")
	env.Stackbridge("set", env.Name, "tag=v2", "--rendered").Exits(harness.BadInput).Says("add --dry-run")
	env.Stackbridge("set", env.Name, "tag=v2", "--wait").Exits(harness.Done)
	shows("diff", env.Name, "--revisions", "1..2")
	shows("diff", fleet[0], env.Name)
	shows("rollback", env.Name, "--dry-run")
	shows("promote", env.Name, fleet[0], "--dry-run")
	shows("rollout", "start", "-l", "of="+env.Name, "--from", env.Name, "--dry-run")
	env.Stackbridge("diff", fleet[0], fleet[1], "--rendered", "--exit-code").Exits(harness.Done)

	var rollout struct{ Rendered []renderedChange }
	reply := env.Stackbridge("rollout", "start", "-l", "of="+env.Name, "--from", env.Name, "--dry-run", "--rendered", "-o", "json")
	harness.Check(t, json.Unmarshal([]byte(reply.Exits(harness.Done).Stdout()), &rollout))
	var groups []string
	for _, change := range rollout.Rendered {
		groups = append(groups, fmt.Sprint(change.Environments, " ready in ", change.Record.Ready))
	}
	equal(t, "the common change and the exception", groups,
		[]string{fmt.Sprintf("[{%s} {%s}] ready in 1", fleet[0], fleet[1]), fmt.Sprintf("[{%s}] ready in 1", fleet[2])})
}

func TestASecretThatAChartCopiesIsInNoDiff(t *testing.T) {
	const marker = "quixoticzephyrjumbo"
	env := parallelEnv(t)
	publishRendered(t, env)
	env.Components["first"] = configMaps("a: b", "first")
	env.Deploy()
	env.Kubectl("create", "secret", "generic", "planted", "--from-literal=word="+marker, "--from-literal=values.yaml=word: "+marker)
	leaky := func(values string) string {
		return "{helm: {source: git, chart: ./leaky, values: {" + values + "}, release: {valuesFrom: [{kind: Secret, name: planted}]}}}"
	}
	hides := func(command *harness.Command) {
		t.Helper()
		shown := strings.ToLower(strings.ReplaceAll(command.Output(), " ", ""))
		// A part is enough to tell. In base64 it follows the round's digit.
		for _, form := range []string{marker[4:14], strings.ToLower(encoded("2" + marker)[4:16])} {
			if strings.Contains(shown, form) {
				t.Errorf("the diff shows %q:\n%s", form, command.Output())
			}
		}
	}
	env.Components["app"] = leaky("round: 1")
	hides(renderedDiff(env, "-o", "json").Exits(harness.Done).Says(mask))
	env.Deploy()
	contains(t, "the ConfigMap", env.Kubectl("get", "configmap", "app", "-o", "json"), marker)

	env.Kubectl("create", "configmap", "flagged", "--from-literal=password="+marker)

	viewer := asViewer(t, env)
	// It has no Secret to read, and spells out a ConfigMap that has a copy.
	copier := func(name, key string) string {
		return `{helm: {source: git, chart: ./chart, values: {extra: '{apiVersion: v1, kind: ConfigMap, metadata: {name: copy}, ` +
			`data: {copy: {{ (lookup "v1" "ConfigMap" .Release.Namespace "` + name + `").data.` + key + ` | upper | quote }} } }'}}}`
	}
	for _, c := range []struct {
		component, says string
		code            int
	}{
		{leaky("round: 2"), mask, harness.Done},
		{leaky("round: 2, invalid: true"), "Invalid value", harness.Failed},
		{leaky("round: 2, fail: true"), "configmap.yaml:2", harness.Failed},
		{copier("app", "found"), "copy", harness.Done},
		{copier("flagged", "password"), "copy", harness.Done},
	} {
		env.Components["app"] = c.component
		for _, who := range []*harness.Env{env, viewer} {
			hides(renderedDiff(who, "-o", "json").Exits(c.code).Says(c.says))
			hides(renderedDiff(who).Exits(c.code))
		}
	}
	env.Components["app"] = leaky("round: 2")
	env.Deploy()
	hides(viewer.Stackbridge("diff", env.Name, "--revisions", "2..3", "--rendered", "-o", "markdown").Exits(harness.Done).Says("round"))

	// Both sides of these fail with decoys.
	env.Components["app"] = leaky("round: 300, picky: true")
	env.Deploy()
	env.Components["app"] = leaky("round: 400, picky: true")
	hides(renderedDiff(env).Exits(harness.Done).Says(`data.round: "300" -> "400"`, "only words of its files and values"))
	env.Deploy()
	hides(viewer.Stackbridge("diff", env.Name, "--revisions", "4..5", "--rendered", "-o", "json").Exits(harness.Done).Says("round"))
	env.Components["app"] = leaky("round: 500")
	hides(renderedDiff(env).Exits(harness.Done).Says("only words of its files and values"))
	equal(t, "the server's log has it", strings.Contains(env.Server.Logged(t), marker), false)
}

func TestABadChartFailsOnlyItsOwnDiff(t *testing.T) {
	env := parallelEnv(t)
	publishRendered(t, env, "1.0.0")
	env.Components["good"] = storeChart("1.0.0", "claim: false")
	env.Deploy()

	extra := func(template string) string { return storeChart("1.0.0", "extra: '"+template+"'") }
	maps.Copy(env.Components, harness.Fields{
		"good":     storeChart("1.0.0", "claim: false, tag: v2"),
		"version":  storeChart("9.9.9", ""),
		"template": extra("{{ .Values.no.such }}"),
		"explodes": extra(`{{ $s := "x" }}{{ range until 99 }}{{ $s = print $s $s }}{{ end }}`),
		"foreign":  extra(`{{ lookup "v1" "Secret" "kube-system" "" }}`),
	})
	changes := renderedBy(t, renderedDiff(env, "-o", "json").Exits(harness.Failed))
	for component, cause := range map[string]string{
		"version": "9.9.9", "template": "nil pointer", "explodes": "memory", "foreign": "forbidden",
	} {
		contains(t, component+"'s problem", changes[component].Problem, cause)
	}
	equal(t, "the good one's notes", reasons(changes["good"]), []string{"HookRuns", "ImageChanged", "PodsRestart"})

	// Flux would send the environment's logins to whatever host a source names.
	env.Sources["elsewhere"] = fmt.Sprintf(`{oci: {url: "oci://%s/charts", insecure: true}}`, rig.Registry)
	env.Components = harness.Fields{
		"good": storeChart("1.0.0", "claim: false, tag: v2"), "new": "{helm: {source: elsewhere, chart: app, version: 1.0.0}}",
	}
	changes = renderedBy(t, renderedDiff(asViewer(t, env), "-o", "json").Exits(harness.Failed))
	contains(t, "a viewer's new repository", changes["new"].Problem, "only a deployer")
	equal(t, "a viewer's notes", reasons(changes["good"]), []string{"HookRuns", "ImageChanged", "PodsRestart"})
}

func TestADiffUsesNothingOfANamespaceThatIsAnothers(t *testing.T) {
	owner := parallelEnv(t)
	owner.Components["palette"] = configMaps("colour: teal", "palette")
	owner.Deploy()
	owner.Delete("--orphan").Exits(harness.Done)

	env := rig.NamedEnv(t, harness.Direct, owner.Name)
	publishRendered(t, env, "1.0.0")
	env.Components = harness.Fields{"app": storeChart("1.0.0", "")}
	change := renderedBy(t, renderedDiff(env, "-o", "json").Exits(harness.Done))["app"]
	data, _ := created(change)["ConfigMap/app"]["data"].(map[string]any)
	equal(t, "what lookup has found", data["found"], "nothing")
}

func TestARenderedDiffFollowsWhatFluxWouldDo(t *testing.T) {
	env := parallelEnv(t)
	publishRendered(t, env, "1.0.0")
	const reader = "helm: {source: oci, chart: store, version: 1.0.0, values: {claim: false}, " +
		"release: {valuesFrom: [{kind: ConfigMap, name: settings, optional: true}]}}"
	env.Components = harness.Fields{"settings": configMaps(`values.yaml: "tag: v2"`, "settings", "other"), "app": "{" + reader + "}"}
	env.Deploy()

	// The chart writes out its Helm revision, and a timeout makes none.
	env.Components["app"] = "{timeout: 2m, " + reader + "}"
	equal(t, "what a timeout changes", renderedBy(t, renderedDiff(env, "-o", "json").Exits(harness.Done))["app"].Objects, nil)

	env.Components = harness.Fields{"settings": configMaps(`values.yaml: "tag: v2"`, "other"), "app": "{" + reader + "}"}
	renderedDiff(env).Exits(harness.Done).Says("store:v2 -> store:v1")

	env.Components["custom"] = "{manifests: {objects: {one: {apiVersion: example.com/v1, kind: Widget}}}}"
	env.Components["fresh"] = configMaps("a: b", "fresh")
	env.Components["old"] = "{manifests: {objects: {one: {apiVersion: policy/v1beta1, kind: PodDisruptionBudget}}}}"
	changes := renderedBy(t, renderedDiff(env, "-o", "json").Exits(harness.Failed))
	equal(t, "an object that is new", reasons(changes["fresh"]), nil)
	equal(t, "a kind that another component may bring", reasons(changes["custom"]), []string{"Incomplete"})
	equal(t, "a version that Kubernetes has removed", reasons(changes["old"]), []string{"Refused"})
}

func TestARenderedDiffOfAFailedInstallIsOfAnInstall(t *testing.T) {
	env := parallelEnv(t)
	publishRendered(t, env, "1.0.0")
	const hook = ", extra: '{apiVersion: v1, kind: ConfigMap, metadata: {name: first, annotations: {helm.sh/hook: pre-install}}}'"
	env.Spec["failAfter"] = "1s"
	env.Components["app"] = storeChart("1.0.0", "claim: false, tag: broken"+hook)
	env.Apply("--wait").Exits(harness.Failed)

	env.Components["app"] = storeChart("1.0.0", "claim: false, tag: v2"+hook)
	shown := renderedDiff(env).Exits(harness.Done).Says("store:broken -> store:v2", "runs as a pre-install hook").Output()
	equal(t, "an upgrade's hook is foretold", strings.Contains(shown, "pre-upgrade"), false)
	env.Deploy()
	equal(t, "the upgrade's hook", env.Kubectl("get", "configmap", "app-before-upgrade", "--ignore-not-found"), "")
}

func TestARenderedDiffStartsFromWhatAFailedReleaseHasLeft(t *testing.T) {
	env := parallelEnv(t)
	publishRendered(t, env, "1.0.0")
	env.Spec["failAfter"] = "1s"
	env.Components["app"] = storeChart("1.0.0", "")
	env.Deploy()
	env.Components["app"] = storeChart("1.0.0", "claim: false")
	env.Deploy()
	shows := func(values string, says ...string) {
		t.Helper()
		env.Components["app"] = storeChart("1.0.0", values)
		renderedDiff(env).Exits(harness.Done).Says(says...)
	}
	shows("", "PersistentVolumeClaim/app: exists already", "storage: 1Gi")

	// The hook is refused, so Helm applies nothing.
	const hook = "extra: '{apiVersion: v1, kind: ConfigMap, metadata: {name: Capital, annotations: {helm.sh/hook: pre-upgrade}}}'"
	env.Components["app"] = storeChart("1.0.0", "claim: false, tag: v2, "+hook)
	renderedDiff(env).Exits(harness.Failed).Says("ConfigMap/Capital: the API server refuses it")
	env.Apply("--wait").Exits(harness.Failed)
	shows("claim: false, tag: v2", "store:v1 -> store:v2", "has not been Ready")
	shows("claim: false", "runs as a pre-upgrade hook")

	// Here it applies all, and the Pods do not start.
	env.Components["app"] = storeChart("1.0.0", "claim: false, tag: broken")
	env.Apply("--wait").Exits(harness.Failed)
	shows("claim: false, tag: v2", "store:broken -> store:v2")
	env.Deploy()

	env.Kubectl("set", "image", "deployment/app", "app=store:by-hand")
	harness.Eventually(t, "the image to be seen", func() bool {
		return strings.Contains(env.Stackbridge("versions", env.Name).Stdout(), "by-hand")
	})
	shows("claim: false, tag: v2, greeting: hello", "set by hand is put back")

	// Helm has no record of a chart that it cannot render, so the way back is no upgrade.
	env.Components["app"] = storeChart("1.0.0", `claim: false, tag: v2, extra: '{{ fail "no" }}'`)
	env.Apply("--wait").Exits(harness.Failed)
	shows("claim: false, tag: v2", "app in "+env.Name+": unchanged", "set by hand stays")
	env.Apply("--wait").Exits(harness.Failed).Says("changed by hand")
	env.Stackbridge("retry", env.Name, "--wait").Exits(harness.Done)
}

package e2e_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

// versionsOf gives a line for each component of the environment, and a time at which the last one held.
// That is its start: a reply cannot show a change that is just being saved, which then dates from before the reply.
func versionsOf(t *testing.T, env *harness.Env, flags ...string) (lines, at string) {
	t.Helper()
	var v struct {
		At           string
		Environments []struct {
			Components []struct {
				Name, Version, Phase, Since string
				Images                      []struct{ Image, Use string }
			}
		}
	}
	printed := env.Stackbridge(append([]string{"versions", env.Name, "-o", "json"}, flags...)...).Exits(harness.Done).Stdout()
	harness.Check(t, json.Unmarshal([]byte(printed), &v))
	at = v.At
	for _, e := range v.Environments {
		for _, c := range e.Components {
			at = c.Since
			lines += fmt.Sprint(c.Name, " ", c.Version, " ", c.Phase)
			for _, r := range c.Images {
				lines += fmt.Sprint(" ", strings.TrimPrefix(r.Image, "example.com/"), "=", r.Use)
			}
			lines += "\n"
		}
	}
	return lines, at
}

// deploymentOf is a Deployment with a container for each image.
func deploymentOf(name string, images ...string) string {
	var containers []string
	for i, image := range images {
		containers = append(containers, fmt.Sprintf(`{name: c%d, image: "example.com/%s"}`, i, image))
	}
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}, spec: {selector: {matchLabels: {app: %[1]s}},
        template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [%s]}}}}`, name, strings.Join(containers, ", "))
}

func TestVersionsAreTheImagesThatRun(t *testing.T) {
	env := parallelEnv(t)
	// The search below covers all stacks, so no other may have this image.
	cart := "cart-" + env.Name
	env.Components = harness.Fields{
		"chart":  chart("image: {tag: unused}, tag: v2, objects: [" + deploymentOf("cart", cart+":v7") + "]"),
		"folder": `{extends: overlay, kustomize: {substitute: {tag: v3}, images: {absent: {newTag: unused}, other: {newTag: v9}}}}`,
		"plain":  "{manifests: {objects: {plain: " + deploymentOf("plain", "proxy:1", "web:2") + "}}}",
	}
	env.Deploy()
	want := "chart 1.0.0 Ready app:v2=Current " + cart + ":v7=Current\nfolder v1.0.0 Ready app:v3=Current\n" +
		"plain  Ready proxy:1=Current web:2=Current\n"
	harness.Eventually(t, want, func() bool { got, _ := versionsOf(t, env); return got == want })
	env.Stackbridge("versions", env.Name).Exits(harness.Done).Says("example.com/"+cart, "v7")
	found := env.Stackbridge("versions", "--image", cart+":v7").Exits(harness.Done).Says("example.com/" + cart + ":v7").Stdout()
	equal(t, "the lines of a search in all stacks", strings.Count(found, "\n"), 2)
	contains(t, "the search's environment", strings.ReplaceAll(found, cart, ""), env.Name)
	env.Stackbridge("versions", env.Name, "--image", cart+":v8").Exits(harness.Done).Says("No environment was seen to run " + cart + ":v8")
	contains(t, "too old", env.Stackbridge("versions", env.Name, "--at", "30d").Output(), "the oldest time that is kept is")
	contains(t, "too new", env.Stackbridge("versions", env.Name, "--at", "2999-01-01").Output(), "is in the future")
}

func TestWhatRanIsKnownAfterTheEnvironmentIsGone(t *testing.T) {
	env, past := parallelEnv(t), map[string]string{}
	await := func(want string) {
		t.Helper()
		harness.Eventually(t, want, func() bool {
			got, at := versionsOf(t, env)
			past[got] = at
			return strings.TrimSpace(got) == want
		})
	}
	env.Spec["onFailure"] = "continue"
	env.Components["api"] = overlay("")
	env.Deploy()
	await("api v1.0.0 Ready app:v1=Current")

	env.Components["api"] = overlay("tag: v2, state: unready")
	apply := env.Apply("--wait")
	await("api v1.0.0 Progressing app:v1=Outgoing app:v2=Current")
	env.LetStart("api")
	apply.Exits(harness.Done)
	await("api v1.0.0 Ready app:v2=Current")

	env.Components["api"] = "{extends: overlay, timeout: 5s, kustomize: {substitute: {tag: broken}}}"
	env.Apply()
	await("api v1.0.0 Failed app:v2=Outgoing app:broken=Current")
	env.Stackbridge("rollback", env.Name, "--wait").Exits(harness.Done)
	await("api v1.0.0 Ready app:v2=Current")

	env.Kubectl("set", "image", "deployment/api", "*=example.com/app:mine")
	await("api v1.0.0 Ready app:v2=Outgoing app:mine=Current")
	env.Stackbridge("versions", env.Name).Exits(harness.Done).Says("changed by hand")
	env.LetStart("api")
	await("api v1.0.0 Ready app:mine=Current")
	env.Delete().Exits(harness.Done)
	await("")

	for want, at := range past {
		got, _ := versionsOf(t, env, "--at", at)
		equal(t, at, got, want)
	}
}

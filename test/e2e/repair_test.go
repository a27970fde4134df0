package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

func TestEditedFluxObjectIsPutBack(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Components["app"] = chart("tag: v1")
		env.Deploy()

		env.Kubectl("patch", "helmrelease/app", "--type=merge", "-p", `{"spec": {"values": {"tag": "edited", "memory": "9Gi"}}}`)
		repaired := env.First("helmrelease/app", harness.After(env.First("helmrelease/app", harness.Generation(2))),
			harness.Has("spec.values.tag", "v1"), harness.Ready)
		equal(t, "the added value", repaired.Field("spec.values.memory"), "")
		equal(t, "revisions", len(env.History()), 1)
	})
}

func TestDeletedFluxObjectIsPutBack(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Components = harness.Fields{"api": chart(""), "web": overlay("")}
		env.Deploy()

		env.Kubectl("delete", "helmrelease/api", "kustomization/web", "--wait=false")
		for _, object := range []string{"helmrelease/api", "kustomization/web"} {
			env.First(object, harness.After(env.First(object, harness.Gone)), harness.Ready)
		}
		env.Live("deployment/api")
		env.Live("deployment/web")
		equal(t, "revision", env.AwaitHealth("Healthy").RequestedRevision, 1)
	})
}

func TestAFluxObjectThatCannotGoHoldsUpNoOther(t *testing.T) {
	eachDelivery(t, func(_ *testing.T, env *harness.Env) {
		env.Components = harness.Fields{"stuck": overlay(""), "web": overlay("")}
		env.Deploy()
		env.Never("kustomization/*", harness.Unguarded)

		env.Kubectl("patch", "kustomization/stuck", "--type=json",
			"-p", `[{"op": "add", "path": "/metadata/finalizers/-", "value": "example.com/stuck"}]`)
		env.Kubectl("delete", "kustomization/stuck", "--wait=false")
		env.First("kustomization/stuck", harness.Unguarded)
		env.Components["web"] = overlay("tag: v2")
		apply := env.Apply("--wait")
		env.First("kustomization/web", harness.Generation(2), harness.Ready)

		env.Kubectl("patch", "kustomization/stuck", "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
		apply.Exits(harness.Done)
		env.Live("deployment/stuck")
	})
}

func TestDeletedNamespaceIsShownAndRestored(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		const finalizer = "example.com/stuck"
		env.Components["app"] = chart("")
		env.Deploy()
		env.Kubectl("create", "configmap", "stuck")
		env.Kubectl("patch", "configmap/stuck", "-p", fmt.Sprintf(`{"metadata": {"finalizers": [%q]}}`, finalizer))

		env.Kubectl("delete", "namespace", env.Name, "--wait=false")
		status := env.Await("the finalizer's name", func(s harness.Status) bool { return strings.Contains(s.Message+s.Warning, finalizer) })
		equal(t, "health", status.Health, "Degraded")

		env.Kubectl("patch", "configmap/stuck", "-p", `{"metadata": {"finalizers": null}}`)
		env.First("helmrelease/app", harness.After(env.First("namespace/*", harness.Gone)), harness.Ready)
		env.AwaitHealth("Healthy")
		env.Live("deployment/app")
	})
}

func TestSuspensionIsShownAndRespected(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		suspendedAt := func(revision int) func(harness.Status) bool {
			return func(s harness.Status) bool {
				return s.ActiveRevision == revision && strings.Contains(s.Component("app").Message, "flux resume")
			}
		}
		env.Components["app"] = chart("")
		env.Deploy()
		env.Flux("suspend", "helmrelease", "app")
		env.Await("the suspension", suspendedAt(1))

		env.Components["app"] = chart("tag: v2")
		apply := env.Apply("--wait")
		equal(t, "phase", env.Await("the suspended change", suspendedAt(2)).Phase, "Progressing")
		equal(t, "spec.suspend", env.Kubectl("get", "helmrelease/app", "-o", "jsonpath={.spec.suspend}"), "true")
		equal(t, "tag while suspended", env.Values("app")["tag"], "v1")

		env.Flux("resume", "helmrelease", "app", "--wait=false")
		apply.Exits(harness.Done)
		equal(t, "tag", env.Values("app")["tag"], "v2")
	})
}

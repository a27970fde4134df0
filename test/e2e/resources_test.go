package e2e_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
)

func TestKustomizationWaitsForTheEnvironment(t *testing.T) {
	env := parallelEnv(t)
	res, parent := env.UseResources(), "kustomization/"+env.Name
	release := func(generation int64) {
		t.Helper()
		done := res.Commit(res.Documents())
		env.LetStart("app")
		env.InOrder(env.First("helmrelease/app", harness.Generation(generation), harness.Ready), res.First(parent, done))
	}
	env.Components["app"] = chart("state: unready, memory: 128Mi")
	release(1)
	equal(t, "memory", env.Values("app")["memory"], "128Mi")

	// Only the Stack changes.
	env.Components["app"] = chart("state: unready, tag: v2, memory: null")
	release(2)
	equal(t, "memory", env.Values("app")["memory"], nil)
	res.Never(res.Environment, harness.Generation(2))

	// Both change, and make one revision. The Environment's null unsets what the Stack gives.
	env.Components["app"] = "{extends: chart, enabled: false, helm: {values: {state: unready, tag: v3}}}"
	env.Spec["components"] = "{app: {enabled: null}}"
	release(3)
	equal(t, "revisions", len(env.History()), 3)
	res.Never("*/"+env.Name, harness.Is("Stalled"))
}

func TestResourcesArriveInAnyOrder(t *testing.T) {
	env := parallelEnv(t)
	res := env.UseResources()
	env.Components["app"] = chart("memory: null")
	env.Spec["cluster"] = env.Name
	stack, environment := res.Documents()
	cluster := "cluster/" + env.Name

	res.Apply(environment)
	res.First(res.Environment, harness.Is("Reconciling", "waiting for Stack/"+env.Name))
	res.Apply(stack)
	res.First(res.Environment, harness.Is("Reconciling", "waiting for Cluster/"+env.Name))
	res.Apply(rig.ClusterDocument(env.Name, nil))
	res.First(cluster, harness.Ready)
	res.First(res.Environment, harness.Ready)
	equal(t, "memory after a client-side apply", env.Values("app")["memory"], nil)

	// A new required parameter, and its value, are valid only together.
	res.Apply(stack + "  parameters: {size: {type: integer}}\n")
	res.First(res.Stack, harness.Is("Reconciling", "size"))
	res.Apply(environment + "  parameters: {size: 1}\n")
	res.First(res.Stack, harness.Generation(2), harness.Ready)
	equal(t, "revisions", len(env.History()), 2)
	res.Never("*/"+env.Name, harness.Is("Stalled"))

	res.Kubectl("delete", "--wait=false", cluster, res.Stack)
	res.First(cluster, harness.Is("Reconciling", "InUse", "environment "+env.Name))
	res.First(res.Stack, harness.Is("Reconciling", "InUse", "environment "+env.Name))
	res.Kubectl("delete", res.Environment)
	res.First(res.Stack, harness.Gone)
	res.First(cluster, harness.Gone)
	equal(t, "the stack is listed", listed(env, "stacks"), false)
	equal(t, "the cluster is listed", listed(env, "clusters"), false)
}

func TestDeletedResourceGoesAfterItsWorkloads(t *testing.T) {
	env := parallelEnv(t)
	res := env.UseResources()
	env.Components = harness.Fields{"db": overlay(""), "app": overlay("", "db")}
	env.Spec["stackVersion"] = "1"
	res.Apply(res.Documents())
	res.First(res.Environment, harness.Ready)

	// The protection counts although there is no time to store it.
	res.Kubectl("patch", res.Environment, "--type=merge", "-p", `{"spec": {"protected": true}}`)
	res.Kubectl("delete", "--wait=false", res.Environment)
	res.First(res.Environment, harness.Is("Stalled", "Protected", "set spec.protected to false"))
	env.Live("kustomization/app")

	res.Kubectl("patch", res.Environment, "--type=merge", "-p", `{"spec": {"protected": null}}`)
	res.First(res.Environment, harness.Is("Stalled", "Invalid", "protected: false"))
	env.Live("kustomization/app")

	res.Kubectl("patch", res.Environment, "--type=merge", "-p", `{"spec": {"protected": false}}`)
	env.InOrder(
		env.First("deployment/app", harness.Gone), env.First("kustomization/db", harness.Deleted),
		env.First("namespace/"+env.Name, harness.Gone), res.First(res.Environment, harness.Gone))
	equal(t, "still listed", listed(env, "environments"), false)
}

func TestInvalidResourceLeavesTheLastRevisionRunning(t *testing.T) {
	env := parallelEnv(t)
	res := env.UseResources()
	env.Components["app"] = chart("")
	stack, environment := res.Documents()
	res.Apply(stack, environment)
	res.First(res.Environment, harness.Ready)

	// The Stack's change is sound, and waits for its other half.
	env.Components["app"] = chart("tag: v2")
	newStack, _ := res.Documents()
	res.Apply(newStack, environment+"  components: {app: {helm: {versionn: 2.0.0}}}\n")
	res.First(res.Environment, harness.Is("Stalled", "Invalid", "spec.components.app.helm.versionn", `did you mean "version"`))
	res.First(res.Stack, harness.Is("Stalled", "Invalid", "Environment/"+env.Name))
	env.Untouched("helmrelease/app")

	res.Apply(stack, environment)
	res.First(res.Environment, harness.Generation(3), harness.Ready)
	res.First(res.Stack, harness.Generation(3), harness.Ready)
	equal(t, "revisions", len(env.History()), 1)
	var reasons string
	harness.Eventually(t, "the last Event", func() bool {
		reasons = res.Kubectl("get", "events", "--sort-by=.metadata.resourceVersion", "-o", "jsonpath={.items[*].reason}",
			"--field-selector=involvedObject.kind=Environment,involvedObject.name="+env.Name)
		return strings.HasSuffix(reasons, "Invalid Ready")
	})
	equal(t, "Events", strings.TrimPrefix(reasons, "DependencyMissing "), "Progressing Ready Invalid Ready")
}

func TestConsentToReplaceHoldsOnce(t *testing.T) {
	env := parallelEnv(t)
	res := env.UseResources()
	env.Components["app"] = overlay("")
	res.Apply(res.Documents())
	res.First(res.Environment, harness.Ready)

	refused := harness.Is("Stalled", "would be uninstalled", "stackbridge.dev/allow-replace on Stack/"+env.Name)
	env.Components["app"] = chart("")
	res.Apply(res.Documents())
	res.First(res.Stack, refused)
	res.Kubectl("annotate", res.Stack, "stackbridge.dev/allow-replace=to-helm")
	res.First(res.Stack, harness.Generation(2), harness.Ready)

	env.Components["app"] = overlay("")
	res.Apply(res.Documents())
	res.First(res.Stack, harness.Generation(3), refused)
	env.Untouched("helmrelease/app")
}

func TestEachDocumentHasOneManager(t *testing.T) {
	env := parallelEnv(t)
	res := env.UseResources()
	env.Components["app"] = overlay("")
	env.Deploy()

	managed := harness.Is("Stalled", "ManagedByAPI", "stackbridge.dev/take-over")
	res.Apply(res.Documents())
	res.First(res.Environment, managed)
	res.Kubectl("annotate", res.Stack, res.Environment, "stackbridge.dev/take-over=true")
	res.First(res.Stack, harness.Ready)
	taken := res.First(res.Environment, harness.Ready)
	env.Stackbridge("get", "environments").Says("kubernetes")
	env.Apply().Exits(harness.BadInput).Says("--take-over")

	// The annotations are still there, and take nothing back.
	env.Apply("--take-over").Exits(harness.Done)
	res.First(res.Environment, harness.After(taken), managed)
	res.Kubectl("delete", res.Environment, res.Stack)
	equal(t, "phase", env.Status().Phase, "Ready")
	equal(t, "revisions", len(env.History()), 1)
}

func TestMetadataChangesNothing(t *testing.T) {
	env := parallelEnv(t)
	res := env.UseResources()
	env.Components["app"] = overlay("")
	res.Apply(res.Documents())
	res.First(res.Environment, harness.Ready, harness.Has("status.health", "Healthy"))
	res.First(res.Stack, harness.Ready)

	// A further Stack is stored only after the server has dealt with what came before.
	catchUp := func(name string) {
		res.Apply(emptyStack(name))
		res.First("stack/"+name, harness.Ready)
	}
	catchUp(env.Name + "-a")
	since := time.Now()
	res.Kubectl("label", res.Stack, res.Environment, "kustomize.toolkit.fluxcd.io/name=apps", "helm.sh/chart=apps-2")
	res.Kubectl("annotate", res.Stack, res.Environment, "reconcile.fluxcd.io/requestedAt=now")
	catchUp(env.Name + "-b")
	res.Kubectl("label", res.Environment, harness.Installation+"-")
	catchUp(env.Name + "-c")
	equal(t, "writes", len(res.Writes(since)), 0)
	equal(t, "phase outside the selector", env.Status().Phase, "Ready")
	equal(t, "revisions", len(env.History()), 1)
	res.Kubectl("label", res.Environment, harness.Installation+"="+env.Name)
}

// It takes away what all share, so it is not parallel.
func TestLosingTheDatabaseOrTheCRDsDeletesNothing(t *testing.T) {
	env := rig.NewEnv(t, harness.Direct)
	res := env.UseResources()
	env.Components["app"] = overlay("")
	res.Apply(res.Documents())
	first := res.First(res.Environment, harness.Ready)

	rig.StopDatabase()
	end := outage(t, rig.StartDatabase)
	env.Spec["onFailure"] = "continue"
	res.Apply(res.Documents())
	harness.Eventually(t, "the server to notice", func() bool {
		log := env.Server.Logged(t)
		return strings.Contains(log, "a pass over custom resources failed") || strings.Contains(log, "lease lost")
	})
	end()
	res.First(res.Environment, harness.Generation(2), harness.Ready)
	res.Never("*/"+env.Name, harness.Is("Stalled"))

	res.Kubectl("delete", "crd", "clusters.stackbridge.dev", "stacks.stackbridge.dev", "environments.stackbridge.dev")
	equal(t, "phase without the CRDs", env.Status().Phase, "Ready")

	harness.Check(t, rig.InstallCRDs(t.Context()))
	res.Apply(res.Documents())
	res.First(res.Environment, harness.Ready, func(e harness.Event) bool { return e.GetUID() != first.GetUID() })
	equal(t, "revisions", len(env.History()), 2)
	env.Untouched("kustomization/app")
}

func emptyStack(name string) string {
	return "apiVersion: stackbridge.dev/v1alpha1\nkind: Stack\nmetadata: {name: " + name + "}\nspec: {}\n"
}

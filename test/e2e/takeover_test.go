package e2e_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
)

const (
	oldNamespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: $NS, labels: {team: shop}}\n"
	oldValues    = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: api-values, namespace: $NS}\ndata: {values.yaml: 'memory: 256Mi'}\n"
	// central is the layout of a release that lives, and is stored, away from its workload.
	central = "targetNamespace: $NS, releaseName: db, values: {volume: true}"
)

func oldSources(namespace string) string {
	return fmt.Sprintf(`apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: app, namespace: %[1]s}
spec:
  url: oci://$REGISTRY/charts/app
  ref: {tag: 1.0.0}
  insecure: true
  interval: 1h
  layerSelector: {mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip, operation: copy}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: deploy, namespace: %[1]s}
spec: {url: "$GIT/deploy", ref: {tag: v1.0.0}, interval: 1h}
`, namespace)
}

// oldRelease is tried again if the arrival of its source cuts the first attempt short.
func oldRelease(namespace, name, spec string) string {
	return fmt.Sprintf(`apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: %s, namespace: %s}
spec: {chartRef: {kind: OCIRepository, name: app}, interval: 1h, waitStrategy: {name: legacy}, `+
		`install: {strategy: {name: RetryOnFailure, retryInterval: 1s}}, %s}
`, name, namespace, spec)
}

func oldKustomization(namespace, name string) string {
	return fmt.Sprintf(`apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %[1]s, namespace: %[2]s}
spec: {sourceRef: {kind: GitRepository, name: deploy}, path: ./app, targetNamespace: $NS, `+
		`prune: true, wait: true, interval: 1h, postBuild: {substitute: {name: %[1]s}}}
`, name, namespace)
}

// oldApplication starts a repository with the namespace and the sources.
func oldApplication(env *harness.Env) *harness.OldRepo {
	old := env.NewOldRepo()
	old.Files = map[string]string{"namespace.yaml": oldNamespace, "sources.yaml": oldSources("$NS") + "---\n" + oldSources("$HUB")}
	return old
}

// identities stands for the Pods and volume claims, and changes if one is replaced or asked to go.
func identities(env *harness.Env) string {
	return env.Kubectl("get", "pods,persistentvolumeclaims",
		"-o", `jsonpath={range .items[*]}{.kind}/{.metadata.name} {.metadata.uid} {.metadata.deletionTimestamp}{"\n"}{end}`)
}

// moveIn imports the environment's namespace, and applies and returns the documents.
func moveIn(env *harness.Env, flags ...string) string {
	args := append([]string{"import", "--from-namespace", env.Name, "--stack", env.Name, "--cluster", env.Spec["cluster"]}, flags...)
	documents := env.Stackbridge(args...).Exits(harness.Done).Stdout()
	env.ApplyText(documents, "--wait").Exits(harness.Failed).Says("stackbridge adopt")
	return documents
}

func awaitHandedOver(env *harness.Env) {
	env.Await("the end of the takeover", func(s harness.Status) bool { return s.Phase == "Ready" && len(s.Handovers) == 0 })
}

func dbRevisions(env *harness.Env) string {
	return env.Kubectl("get", "secrets", "-l", "owner=helm,name=db", "-o", "jsonpath={.items[*].metadata.labels.version}")
}

func suspended(e harness.Event) bool { return e.Object["spec"].(map[string]any)["suspend"] == true }

func active(e harness.Event) bool { return !suspended(e) }

func TestMovingInAndOutRestartsNothing(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		old := oldApplication(env)
		maps.Copy(old.Files, map[string]string{
			"values.yaml": oldValues,
			"api.yaml": oldRelease("$NS", "api",
				"values: {volume: true, leaves: later}, valuesFrom: [{kind: ConfigMap, name: api-values}]"),
			"db.yaml":     oldRelease("$HUB", "db", central),
			"web.yaml":    oldKustomization("$HUB", "web"),
			"worker.yaml": oldKustomization("$NS", "worker"),
		})
		old.Push()
		old.Apply(oldRelease("$NS", "mail", "values: {memory: 1Gi}"))
		env.Start("helm", "install", "cache", "app", "--repo", rig.Charts+"/stable", "--version=1.0.0",
			"--set=volume=true", "--wait=legacy", "-n", env.Name).Exits(0)
		env.Kubectl("create", "secret", "generic", "cache-values", "--from-literal=values.yaml=volume: true")
		for _, release := range []string{"helmrelease/api", "helmrelease/mail", "kustomization/worker"} {
			env.First(release, harness.Ready)
		}
		old.Hub.First("helmrelease/db", harness.Ready)
		old.Hub.First("kustomization/web", harness.Ready)
		before, history := identities(env), dbRevisions(old.Hub)
		equal(t, "Pods and claims", strings.Count(before, "\n"), 6+3)

		documents := moveIn(env, "--chart-repository", rig.Charts+"/stable")
		env.Stackbridge("adopt", env.Name).Exits(harness.BadInput).
			Says("HelmRelease "+old.Hub.Name+"/db", "Helm release "+env.Name+"/cache", "--yes")
		equal(t, "writes", fmt.Sprint(env.Writes(time.Time{}), old.Hub.Writes(time.Time{})), "[] []")
		output := env.Stackbridge("adopt", env.Name, "--yes").Exits(harness.Done).Stdout()
		_, files, _ := strings.Cut(output, "can now leave Git")
		leave, stay, _ := strings.Cut(files, "must stay")
		for _, object := range []string{
			"HelmRelease $NS/api", "HelmRelease $HUB/db", "Kustomization $HUB/web",
			"Namespace $NS", "OCIRepository $HUB/app", "clusters/old",
		} {
			contains(t, "what can leave", leave, old.Expand(object))
		}
		contains(t, "what must stay", stay, "ConfigMap "+env.Name+"/api-values")
		if strings.Contains(output, "Warning") {
			t.Errorf("what was imported differs from what runs:\n%s", output)
		}
		equal(t, "once taken over", identities(env), before)
		contains(t, "the history that moved", dbRevisions(env), history)
		equal(t, "the history that stayed", dbRevisions(old.Hub), "")

		// The old files are still applied, and must undo neither the takeover nor a change.
		env.ApplyText(strings.Replace(documents, "leaves: later", "leaves: last", 1), "--wait").Exits(harness.Done)
		generation := env.Live("helmrelease/api").GetGeneration()
		old.Reapply()
		equal(t, "api's generation", env.Live("helmrelease/api").GetGeneration(), generation)
		equal(t, "api's value", env.Values("api")["leaves"], any("last"))
		equal(t, "the old db is suspended", suspended(old.Hub.Live("helmrelease/db")), true)
		env.Stackbridge("delete", "environment", env.Name, "--orphan").Exits(harness.BadInput).Says("api has changed since", "out of Git")

		old.Files = map[string]string{"values.yaml": oldValues}
		old.Push()
		awaitHandedOver(env)
		old.Hub.First("helmrelease/db", harness.Gone)
		old.Hub.First("kustomization/web", harness.Gone)
		equal(t, "without the old files", identities(env), before)
		equal(t, "the namespace's label", env.Live("namespace/" + env.Name).GetLabels()["team"], "shop")

		env.ApplyText(strings.ReplaceAll(documents, "version: 1.0.0", "version: 2.0.0"), "--wait").Exits(harness.Done)
		for _, release := range []string{"api", "db", "mail", "cache"} {
			equal(t, release+"'s version", env.Live("configmap/"+release).Field("data.version"), "2.0.0")
		}
		equal(t, "api's memory", env.Values("api")["memory"], any("256Mi"))

		export := env.Stackbridge("export", env.Name, "--flux").Exits(harness.Done).Stdout()
		env.Stackbridge("delete", "environment", env.Name, "--orphan", "--wait").Exits(harness.Done).Says("still running")
		equal(t, "what is still marked", env.Kubectl("get", "helmreleases,kustomizations,ocirepositories,serviceaccounts",
			"-l", "stackbridge.dev/environment", "-o", "name"), "")
		equal(t, "once let go", identities(env), before)

		// The roles are shared with other tests. From here on the files alone decide, even on what is taken away.
		objects := slices.DeleteFunc(strings.Split(export, "---\n"), func(text string) bool {
			return strings.Contains(text, "\nkind: ClusterRole\n")
		})
		old.Files["export.yaml"] = strings.Replace(strings.Join(objects, "---\n"), "    leaves: later\n", "", 1)
		old.Push()
		env.First("helmrelease/api", harness.Has("spec.values.leaves", ""), harness.Ready)
		equal(t, "api's value", env.Values("api")["leaves"], nil)
		equal(t, "under plain Flux", identities(env), before)
		// These two began with stackbridge, so nobody else had put a finalizer on them.
		env.Never("helmrelease/db", harness.Unguarded)
		env.Never("kustomization/web", harness.Unguarded)
		env.Never("deployment/*", harness.Deleted)
	})
}

func TestATakeoverSurvivesACrashAtEachStep(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		crashes := env.UseCrashingServer(`/(helmreleases|secrets)(/|$)|/namespaces/` + env.Name + `$`)
		old := oldApplication(env)
		old.Files["api.yaml"] = oldRelease("$NS", "api", "values: {memory: 1Gi}")
		old.Files["db.yaml"] = oldRelease("$HUB", "db", central)
		old.Push()
		env.First("helmrelease/api", harness.Ready)
		old.Hub.First("helmrelease/db", harness.Ready)
		before := identities(env)

		moveIn(env)
		adopting := env.Stackbridge("adopt", env.Name, "--yes")
		env.Await("Ready", func(s harness.Status) bool { return s.Phase == "Ready" })
		adopting.Code() // The reply to its request may have been lost with the server.
		old.Files = map[string]string{}
		old.Push()
		awaitHandedOver(env)

		writes := strings.Join(crashes.Writes(), "\n")
		for _, step := range []string{"PATCH */namespaces/$NS", "PATCH */$NS/helmreleases/api", "PATCH */$HUB/helmreleases/db",
			"POST */$NS/secrets", "PUT */$HUB/secrets/sh.helm", "DELETE */$HUB/secrets/sh.helm", "DELETE */$HUB/helmreleases/db"} {
			method, path, _ := strings.Cut(old.Expand(step), "*")
			matches := func(w string) bool { return strings.HasPrefix(w, method) && strings.Contains(w, path) }
			if !slices.ContainsFunc(crashes.Writes(), matches) {
				t.Errorf("no crash at %s, only at:\n%s", step, writes)
			}
		}
		equal(t, "Pods and claims", identities(env), before)
		env.Never("deployment/*", harness.Deleted)
		env.Never("helmrelease/*", harness.Deleted)

		stopped := old.Hub.First("helmrelease/db", suspended, func(e harness.Event) bool {
			return e.Field("status.lastHandledReconcileAt") == e.GetAnnotations()["reconcile.fluxcd.io/requestedAt"]
		})
		ours := harness.Has("spec.serviceAccountName", "stackbridge")
		env.InOrder(env.First("helmrelease/api", ours, harness.Ready), old.Hub.First("helmrelease/db", suspended), stopped,
			old.Hub.First("secret/sh.helm.release.v1.db.v1", harness.Has("metadata.labels.owner", "stackbridge")),
			env.First("helmrelease/db"))
		old.Hub.First("helmrelease/db", harness.Gone)
		old.Hub.Never("helmrelease/db", harness.After(stopped), active)
	})
}

func TestATakeoverThatFailsIsGivenBack(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		old := oldApplication(env)
		old.Files["api.yaml"] = oldRelease("$NS", "api", "values: {memory: 1Gi}")
		old.Files["db.yaml"] = oldRelease("$HUB", "db", central)
		old.Push()
		env.First("helmrelease/api", harness.Ready)
		old.Hub.First("helmrelease/db", harness.Ready)
		before := identities(env)

		env.Components = harness.Fields{"api": chart("memory: 1Gi"), "db": chart("volume: true, replicas: -1")}
		env.Apply().Exits(harness.Done)
		awaitDisowned(env)
		env.Stackbridge("adopt", env.Name, "--yes").Exits(harness.Failed).
			Says("db: its values", "team is not among", "spec.replicas", "Keep the old files")
		taken := env.Live("helmrelease/db")
		delete(env.Components, "db")
		env.Apply("--wait").Exits(harness.BadInput).Says("its volume claim")
		env.Apply("--wait", "--allow-replace").Exits(harness.Failed).Says("db would be uninstalled before its takeover")
		// What the tenant can write must not reach the old owner.
		env.Kubectl("create", "secret", "generic", "sh.helm.release.v1.db.v99")
		env.Kubectl("label", "secret", "sh.helm.release.v1.db.v99", "owner=helm", "name=db", "version=99")

		// Not even a deletion without --orphan uninstalls what the old files describe.
		env.Delete().Exits(harness.Done).Says("db goes back to HelmRelease " + old.Hub.Name + "/db")
		env.First("helmrelease/api", harness.After(taken), harness.Has("spec.chartRef.name", "app"), harness.Ready)
		env.InOrder(env.First("helmrelease/db", harness.Gone), old.Hub.First("helmrelease/db", harness.After(taken), active, harness.Ready))
		equal(t, "Pods and claims", identities(env), before)
		old.Hub.Absent("secret/sh.helm.release.v1.db.v99")
		equal(t, "db's owner", env.Live("deployment/db").GetLabels()["helm.toolkit.fluxcd.io/namespace"], old.Hub.Name)
		equal(t, "the history in the namespace", dbRevisions(env), "")
		equal(t, "the namespace's shield", env.Live("namespace/" + env.Name).GetAnnotations()["kustomize.toolkit.fluxcd.io/reconcile"], "")
	})
}

func TestWhatCannotBeTakenOverIsLeftAlone(t *testing.T) {
	env := parallelEnv(t)
	old := oldApplication(env)
	old.Files["broken.yaml"] = oldRelease("$HUB", "broken", "targetNamespace: $NS, releaseName: broken, values: {replicas: -1}")
	old.Files["far.yaml"] = oldRelease("$NS", "far", "kubeConfig: {secretRef: {name: absent}}")
	old.Push()
	old.Hub.First("helmrelease/broken", harness.Has("status.lastAttemptedReleaseAction", "install"))
	env.Start("helm", "install", "wide", rig.Dir+"/testdata/faults", "-n", env.Name, "--set-json",
		`objects=[{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "`+env.Name+`"}}]`).Exits(0)

	env.Components = harness.Fields{"broken": chart(""), "far": chart(""), "wide": chart("")}
	env.Apply().Exits(harness.Done)
	awaitDisowned(env)
	env.Stackbridge("adopt", env.Name, "--yes").Exits(harness.BadInput).
		Says("/broken is not Ready", "make it Ready first", "deploys to another cluster",
			"ClusterRole", "access: cluster", "the chart faults runs")
	equal(t, "writes", fmt.Sprint(env.Writes(time.Time{}), old.Hub.Writes(time.Time{})), "[] []")

	// In a namespace that is ours, a component that is added later gets no second owner either.
	env.Components = harness.Fields{}
	env.Apply().Exits(harness.Done)
	adopt(env)
	env.Components["broken"] = chart("")
	env.Apply("--wait").Exits(harness.Failed).Says("runs already, under HelmRelease "+old.Hub.Name+"/broken", "stackbridge adopt")
	env.Absent("helmrelease/broken")
}

package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/browser"
	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
	"github.com/stackbridge/stackbridge/test/sandbox/springtest"
)

func TestStatusShowsWhatEachComponentRuns(t *testing.T) {
	env := parallelEnv(t)
	hook := "{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}, " +
		"spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: 'example.com/migrate:1'}]}}}}"
	ingress := "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web}, " +
		"spec: {rules: [{host: " + env.Name + ".example.com}]}}"
	env.Components = harness.Fields{
		"api":   chart("volume: true, objects: [" + hook + "]"),
		"db":    newHolders(t, env).of("manifests", []string{statefulSet("db", "Retain"), ingress}),
		"web":   overlay("tag: v7"),
		"login": "{secret: {generate: {key: {}}}}",
	}
	env.Deploy()
	status := env.Status()
	for component, want := range map[string]string{
		"api": "{[{ConfigMap api} {Deployment api} {PersistentVolumeClaim api}] [{Job migrate}] " +
			"[{api}] [example.com/app:v1 example.com/migrate:1] []}",
		"db":    "{[{ConfigMap db} {Ingress web} {StatefulSet db}] [] [{data-db-0}] [example.com/db:1] [" + env.Name + ".example.com]}",
		"web":   "{[{Deployment web}] [] [] [example.com/app:v7] []}",
		"login": "{[{Secret login}] [] [] [] []}",
	} {
		equal(t, "the contents of "+component, fmt.Sprint(status.Component(component).Contents), want)
	}
}

func TestAComponentWithAClaimGoesOnlyWithConsent(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		h := newHolders(t, env)
		env.Components = harness.Fields{
			"postgres": chart("volume: true"),
			"files":    h.of("overlay", []string{volumeClaim("uploads")}),
			"queue":    h.of("manifests", []string{statefulSet("queue", "Retain")}),
		}
		env.Deploy()

		env.Components = harness.Fields{
			"postgrse": chart("volume: true"),
			"files":    "{extends: overlay, enabled: false}",
			"queue":    chart(""),
		}
		claims := []string{"/postgres deleted", "/uploads deleted", "/data-queue-0 left unused", "--allow-replace"}
		env.Stackbridge("diff", "-f", env.File()).Exits(harness.Done).Says(claims...)
		env.Apply("--wait").Exits(harness.BadInput).Says(claims...)
		equal(t, "revisions", len(env.History()), 1)
		lasted(t, env, "claim/postgres", "claim/uploads", "claim/data-queue-0")

		env.Apply("--wait", "--allow-replace").Exits(harness.Done).Says("volume claim data-queue-0 is unused")
		env.First("claim/postgres", harness.Gone)
		env.First("claim/uploads", harness.Gone)
		lasted(t, env, "claim/data-queue-0")

		// The way back has a claim to lose too, and the consent was for the other request.
		env.Stackbridge("rollback", env.Name).Exits(harness.BadInput).Says("/postgrse deleted")
	})
}

func TestADroppedClaimStaysUntilItIsDeletedByName(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		h := newHolders(t, env)
		with := func(suffix string) {
			env.Components["files"] = h.of("overlay", []string{volumeClaim("files" + suffix)})
			env.Components["logs"] = h.of("manifests", []string{volumeClaim("logs" + suffix), statefulSet("logs"+suffix, "Delete")})
		}
		env.Parameters["claim"] = "{type: string, default: db}"
		env.Components["db"] = h.of("chart", []string{volumeClaim(`"${{ params.claim }}"`)})
		env.Spec["protected"] = "true"
		env.Spec["stackVersion"] = "1"
		with("")
		env.Deploy()

		token := env.Stackbridge("token", "create", env.Name, "--environment", env.Name, "--parameter", "claim").
			Exits(harness.Done).Stdout()
		env.Stackbridge("set", env.Name, "claim=typo", "--wait", "--token", strings.TrimSpace(token)).Exits(harness.Done)
		with("-new")
		env.Spec["stackVersion"] = "2"
		env.Deploy()
		env.First("statefulset/logs", harness.Gone)
		dropped := []string{"claim/db", "claim/files", "claim/logs", "claim/data-logs-0"}
		lasted(t, env, dropped...)
		env.Await("the unused claims", func(s harness.Status) bool {
			return slices.Equal(unusedClaims(s), []string{"data-logs-0", "db", "files", "logs"})
		})

		env.Stackbridge("unset", env.Name, "claim", "--wait").Exits(harness.Done)
		lasted(t, env, dropped...)
		env.Stackbridge("delete", "claim", env.Name+"/db").Exits(harness.BadInput).Says("is in use")
		command := "stackbridge delete claim " + env.Name + "/typo"
		env.Stackbridge("status", env.Name).Exits(harness.Done).Says(command)
		env.Stackbridge(strings.Fields(command)[1:]...).Exits(harness.Done)
		env.First("claim/typo", harness.Gone)
		env.Await("the shorter list", func(s harness.Status) bool { return !slices.Contains(unusedClaims(s), "typo") })
	})
}

func TestAnObjectThatMovesIsNeverDeleted(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		h := newHolders(t, env)
		// Each has a claim and a ConfigMap for each of the others, and one ConfigMap that nobody takes.
		var moved []string
		gives, takes := map[string][]string{}, map[string][]string{}
		for _, from := range holderTypes {
			gives[from] = append(gives[from], configMap(from+"-dropped"))
			for _, to := range slices.DeleteFunc(slices.Clone(holderTypes), func(to string) bool { return to == from }) {
				name := from + "-to-" + to
				gives[from] = append(gives[from], volumeClaim(name), configMap(name))
				takes[to] = append(takes[to], volumeClaim(name), configMap(name))
				moved = append(moved, "claim/"+name, "configmap/"+name)
			}
		}
		// In a chain, each pair has one move whose giver goes first, and one whose taker does.
		deploy := func(objects map[string][]string) {
			for i, kind := range holderTypes {
				env.Components[kind] = h.of(kind, objects[kind], holderTypes[:i]...)
			}
			env.Deploy()
		}
		deploy(gives)
		deploy(takes)
		lasted(t, env, moved...)
		env.Absent("configmap/chart-dropped", "configmap/overlay-dropped", "configmap/manifests-dropped")
		for _, object := range []string{"configmap/chart-to-overlay", "configmap/overlay-to-chart", "deployment/chart"} {
			equal(t, "the policy of "+object, env.Live(object).GetAnnotations()["helm.sh/resource-policy"], "")
		}
		equal(t, "unused claims", unusedClaims(env.Status()), nil)

		// A component that goes leaves what another has taken.
		env.Components = harness.Fields{"all": h.of("chart", slices.Concat(takes["chart"], takes["overlay"], takes["manifests"]))}
		env.Apply("--wait", "--allow-replace").Exits(harness.Done)
		env.Absent("helmrelease/chart", "deployment/chart", "kustomization/overlay", "configmap/overlay")
		lasted(t, env, moved...)
	})
}

func TestObjectsAreKeptAndReleasedWhileARolloutWaits(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		kept := func(e harness.Event) bool { return e.GetAnnotations()["helm.sh/resource-policy"] == "keep" }
		free := func(e harness.Event) bool { return !kept(e) }
		moves := "objects: [" + configMap("moves") + "]"
		env.Components = harness.Fields{"db": chart("tag: v1"), "api": chart(moves, "db"), "web": chart("tag: v1", "api")}
		env.Deploy()

		const held = "tag: v2, state: unready"
		env.Components = harness.Fields{"db": chart(held), "api": chart(held, "db"), "web": chart(moves, "api")}
		apply := env.Apply("--wait")
		dbKept := env.First("deployment/db", kept)
		env.First("configmap/moves", kept)
		equal(t, "the generation of api before its turn", env.Live("helmrelease/api").GetGeneration(), 1)

		env.LetStart("db")
		env.First("deployment/db", free, harness.After(dbKept))
		env.LetStart("api")
		apply.Exits(harness.Done)
		lasted(t, env, "configmap/moves")
		for _, object := range []string{"configmap/moves", "deployment/db", "deployment/api", "deployment/web"} {
			equal(t, "whether "+object+" is still kept", kept(env.Live(object)), false)
		}
	})
}

func TestDeletingAnEnvironmentWithClaimsNeedsConsent(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		kept := strings.Replace(volumeClaim("kept"), "name: kept", "name: kept, annotations: {helm.sh/resource-policy: keep}", 1)
		env.Components["db"] = newHolders(t, env).of("chart", []string{kept})
		env.Deploy()
		env.Feed(volumeClaim("by-hand"), "kubectl", "create", "--namespace", env.Name, "-f", "-").Exits(0)

		env.Stackbridge("suspend", env.Name, "--reason", "holidays").Exits(harness.Done)
		env.Stackbridge("delete", "environment", env.Name, "--delete-volumes").Exits(harness.BadInput).Says("holidays", "resume")
		env.Stackbridge("resume", env.Name).Exits(harness.Done)
		env.Delete().Exits(harness.BadInput).Says("volume claims by-hand, kept", "--delete-volumes")
		equal(t, "phase", env.Status().Phase, "Ready")
		lasted(t, env, "claim/kept", "claim/by-hand")

		env.Stackbridge("delete", "environment", env.Name, "--delete-volumes", "--wait").Exits(harness.Done)
		env.Absent("namespace/" + env.Name)
	})
}

func TestAClaimThatComesDuringATeardownHoldsIt(t *testing.T) {
	env := parallelEnv(t)
	env.Components["app"] = overlay("")
	env.Deploy()
	holdTeardownByAClaim(t, env, func() { env.Stackbridge("delete", "environment", env.Name).Exits(harness.Done) })
	env.Stackbridge("delete", "environment", env.Name, "--delete-volumes", "--wait").Exits(harness.Done)
}

func TestACustomResourceConsentsDuringAHeldTeardown(t *testing.T) {
	env := parallelEnv(t)
	res := env.UseResources()
	env.Components["app"] = overlay("")
	res.Apply(res.Documents())
	res.First(res.Environment, harness.Ready)
	holdTeardownByAClaim(t, env, func() { res.Kubectl("delete", res.Environment, "--wait=false") })

	res.Kubectl("patch", res.Environment, "--type=merge", "-p", `{"spec": {"volumes": "delete"}}`)
	res.First(res.Environment, harness.Gone)
	env.Absent("namespace/" + env.Name)
}

// holdTeardownByAClaim makes a claim once the deletion of an environment with the overlay app has begun.
func holdTeardownByAClaim(t *testing.T, env *harness.Env, begin func()) {
	t.Helper()
	env.Kubectl("patch", "kustomization/app", "--type=json",
		"-p", `[{"op": "add", "path": "/metadata/finalizers/-", "value": "example.com/hold"}]`)
	begin()
	env.First("kustomization/app", harness.Deleted, harness.Unguarded)
	env.Feed(volumeClaim("late"), "kubectl", "create", "--namespace", env.Name, "-f", "-").Exits(0)
	env.Kubectl("patch", "kustomization/app", "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)

	env.Await("the wait", func(s harness.Status) bool {
		return len(s.Components) == 0 && strings.Contains(s.Message, "volume claim late")
	})
	lasted(t, env, "claim/late", "namespace/"+env.Name)
}

func TestExpiryWaitsForAFreezeAndForKeptVolumes(t *testing.T) {
	env := parallelEnv(t)
	env.Components["db"] = newHolders(t, env).of("manifests", []string{volumeClaim("data")})
	env.Deploy()
	held := func(words string) {
		env.Await("the hold", func(s harness.Status) bool { return strings.Contains(s.ExpiryHeld, words) })
	}
	env.Spec["ttl"] = "1s"
	env.Spec["volumes"] = "keep"
	env.Apply().Exits(harness.Done)
	held("volumes: keep")

	env.Stackbridge("suspend", env.Name).Exits(harness.Done)
	delete(env.Spec, "volumes")
	env.Apply("--dry-run").Exits(harness.Done).Says("any volume claims are deleted")
	env.Apply().Exits(harness.Done).Says("any volume claims are deleted", "spec.volumes: keep")
	held("suspended")
	lasted(t, env, "claim/data")

	env.Stackbridge("resume", env.Name).Exits(harness.Done)
	env.First("namespace/"+env.Name, harness.Gone)
}

func TestPromotionsRolloutsAndMovedRefsLoseNoClaim(t *testing.T) {
	env := parallelEnv(t)
	h := newHolders(t, env)
	h.commit(volumeClaim("first"), "")
	env.Components = harness.Fields{
		"db":  h.of("manifests", []string{volumeClaim("data")}),
		"app": "{extends: overlay, kustomize: {source: own}}",
	}
	env.Spec["stackVersion"] = "1"
	label := "test=" + env.Name
	labelled := strings.Replace(env.Text(), "Environment\nmetadata: {", "Environment\nmetadata: {labels: {test: "+env.Name+"}, ", 1)
	env.ApplyText(labelled, "--wait").Exits(harness.Done)
	h.commit(volumeClaim("second"), "")
	env.Stackbridge("refresh", env.Name, "--wait").Exits(harness.Done)
	equal(t, "unused claims", unusedClaims(env.Status()), []string{"first"})

	dev := env.Sibling()
	dev.Sources = env.Sources
	dev.Spec["stack"] = env.Name
	delete(dev.Components, "db")
	dev.Deploy()
	env.Stackbridge("promote", dev.Name, env.Name).Exits(harness.BadInput).Says("/data deleted", "--allow-replace")
	env.Stackbridge("rollout", "start", "-l", label, "--version", "2").Exits(harness.BadInput).Says("/data deleted", "--allow-replace")
	lasted(t, env, "claim/data", "claim/first", "claim/second")

	env.Stackbridge("rollout", "start", "-l", label, "--version", "2", "--soak", "0", "--allow-replace", "--wait").Exits(harness.Done)
	env.First("claim/data", harness.Gone)
}

func TestAChartThatTakesAnotherNameIsNotReinstalledUnasked(t *testing.T) {
	env := parallelEnv(t)
	publish := func(name string) {
		dir := t.TempDir()
		harness.Check(t, os.CopyFS(dir, os.DirFS(rig.Chart)))
		harness.Check(t, os.WriteFile(filepath.Join(dir, "Chart.yaml"), []byte("{apiVersion: v2, version: 1.0.0, name: "+name+"}"), 0o600))
		_, err := rig.PushGit(t.Context(), dir, env.Name, "main", "")
		harness.Check(t, err)
	}
	publish("app")
	env.Sources["own"] = fmt.Sprintf(`{git: {url: "%s/%s", ref: {branch: main}}}`, rig.Git, env.Name)
	env.Components["db"] = "{helm: {source: own, chart: ./, values: {volume: true}}}"
	env.Deploy()
	publish("renamed")
	env.Stackbridge("refresh", env.Name, "--wait").Exits(harness.Failed).Says("db may lose volume claim", "another name", "--allow-replace")
	env.Untouched("helmrelease/db")
	env.Stackbridge("retry", env.Name).Exits(harness.BadInput).Says("another name")
	env.Stackbridge("retry", env.Name, "--allow-replace", "--wait").Exits(harness.Done)
}

func TestConsentDoesNotCoverWhatAConfigServerDropsLater(t *testing.T) {
	env := parallelEnv(t)
	config := harness.NewConfigServer(t, springtest.Options{})
	env.UseOwnServer(sandbox.ServerOptions{})
	env.Configure(harness.Fields{"configServers": fmt.Sprintf("[{tenants: [default], urls: [%q]}]", config.URL)}).Exits(harness.Done)
	config.Commit("main", springtest.Files{
		"all.yml": "list: [alpha, beta, gamma]", "alpha.yml": "name: alpha", "beta.yml": "name: beta", "gamma.yml": "name: gamma",
		"deployment.yaml": volumeClaim("'${name}'"),
	})
	env.Components["apps"] = fmt.Sprintf("{springConfig: {server: %q, insecure: true, application: all, appList: list, interval: 1s}}",
		config.URL)
	env.Deploy()
	drop := func(list, claim string) {
		config.Write("all.yml", "list: "+list)
		env.Await("the refusal", func(s harness.Status) bool {
			return s.Phase == "Failed" && strings.Contains(s.Message, "/"+claim+" deleted")
		})
		lasted(t, env, "claim/"+claim)
	}
	drop("[alpha, beta]", "gamma")
	env.Stackbridge("retry", env.Name, "--allow-replace", "--wait").Exits(harness.Done)
	env.First("claim/gamma", harness.Gone)
	drop("[alpha]", "beta")
	env.Stackbridge("retry", env.Name).Exits(harness.BadInput).Says("/beta deleted")
}

func TestACustomResourceLosesNoClaimUnasked(t *testing.T) {
	env := parallelEnv(t)
	res, h := env.UseResources(), newHolders(t, env)
	env.Components["db"] = h.of("manifests", []string{volumeClaim("data")})
	stack, environment := res.Documents()
	res.Apply(stack, environment)
	res.First(res.Environment, harness.Ready)

	res.Apply(strings.Replace(stack, "    db: ", "    bd: ", 1))
	res.First(res.Stack, harness.Is("Stalled", "/data deleted", "stackbridge.dev/allow-replace"))
	res.Apply(stack)
	res.Kubectl("delete", res.Environment, "--wait=false")
	res.First(res.Environment, harness.Is("Stalled", "volume claim data", "spec.volumes"))
	lasted(t, env, "claim/data")

	res.Kubectl("patch", res.Environment, "--type=merge", "-p", `{"spec": {"volumes": "delete"}}`)
	res.First(res.Environment, harness.Gone)
	env.Absent("namespace/" + env.Name)
}

func TestThePageLosesNoClaimUnasked(t *testing.T) {
	env := parallelEnv(t)
	tab, h := browser.Open(t), newHolders(t, env)
	env.Components["web"] = h.of("manifests", nil)
	env.Deploy()
	env.Components["db"] = h.of("manifests", []string{statefulSet("db", "Delete")})
	env.Deploy()

	page := env.Server.URL + "/ui/tenants/default/environments/" + env.Name
	tab.SignIn(env.Server.URL, env.Server.Token)
	tab.Visit(page + "/components/db")
	for _, shown := range []string{"example.com/db:1", "data-db-0", "StatefulSet/db"} {
		tab.Sees("#contents", shown)
	}
	tab.Visit(page + "/rollback")
	tab.Sees("[role=alert]", "/data-db-0 deleted, with its data")
	tab.Sees("[role=alert]", "tick the box")
	tab.Visit(page + "/delete")
	tab.Sees("[role=alert]", "volume claim data-db-0")
	equal(t, "it can be confirmed", tab.Eval(`document.getElementById("confirm") !== null`), "false")
	tab.Eval(`document.querySelector("[name=volumes]").checked = true`)
	tab.Press("Show the changes")
	tab.Sees("#effect", "Volume claim data-db-0 is deleted")

	// The consent is for the claims that were shown.
	env.Feed(volumeClaim("late"), "kubectl", "create", "--namespace", env.Name, "-f", "-").Exits(0)
	tab.Press("Delete " + env.Name)
	tab.Sees("[role=alert]", "nothing was deleted")
	tab.Sees("#effect", "Volume claim late is deleted")
	lasted(t, env, "claim/data-db-0")
	tab.Press("Delete " + env.Name)
	env.First("namespace/"+env.Name, harness.Gone)
}

func TestNeitherOfTwoEnvironmentsDeletesWhatBothHave(t *testing.T) {
	owner := parallelEnv(t)
	h := newHolders(t, owner)
	role := "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: " + owner.Name + "}}"
	shared := []string{role, configMap("shared"), volumeClaim("data")}
	owner.Components["app"] = h.of("manifests", shared)
	owner.Spec["access"] = "cluster"
	owner.Deploy()
	roleUID := func() string {
		return owner.Kubectl("get", "clusterrole", owner.Name, "-o", "jsonpath={.metadata.uid}")
	}
	before := roleUID()

	var guests []*harness.Env
	for _, kind := range []string{"chart", "manifests"} {
		guest := owner.Sibling()
		component := strings.Replace(h.of(kind, shared), "{", "{targetNamespace: "+owner.Name+", ", 1)
		guest.Components = harness.Fields{kind: component}
		guest.Spec["access"] = "cluster"
		guest.Spec["volumes"] = "delete"
		guest.Apply("--wait").Exits(harness.Done).Says("environment "+owner.Name+" has ClusterRole/"+owner.Name, "neither deletes it")
		owner.Stackbridge("status", owner.Name).Exits(harness.Done).Says("environment " + guest.Name + " has ClusterRole/")
		guests = append(guests, guest)
	}
	guests[0].Delete().Exits(harness.Done)
	owner.Absent("deployment/chart")
	owner.Stackbridge("delete", "environment", owner.Name, "--delete-volumes", "--wait").Exits(harness.Done)
	owner.Absent("configmap/app")
	lasted(t, owner, "configmap/shared", "claim/data", "namespace/"+owner.Name)
	equal(t, "the ClusterRole", roleUID(), before)
	equal(t, "warnings", guests[1].Status().ObjectWarnings, nil)
}

func TestAChangeIsRefusedWhileAClaimCannotBeProtected(t *testing.T) {
	env := parallelEnv(t)
	env.UseOwnServer(sandbox.ServerOptions{})
	account := env.Name + "-server"
	kubectl := func(args ...string) string { return strings.TrimSpace(env.Start("kubectl", args...).Exits(0).Stdout()) }
	grant := func(name, rules string) {
		env.Feed("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "+name+"}, rules: ["+rules+"]}",
			"kubectl", "create", "-f", "-").Exits(0)
		kubectl("create", "clusterrolebinding", name, "--clusterrole="+name, "--serviceaccount=default:"+account)
	}
	kubectl("create", "serviceaccount", account, "--namespace=default")
	// It may neither impersonate, nor watch claims or Jobs.
	grant(account, "{apiGroups: ['*'], resources: ['*'], verbs: [get, list, create, update, patch, delete, bind, escalate]}, "+
		"{apiGroups: [''], resources: [namespaces, serviceaccounts, services, resourcequotas, limitranges, secrets], verbs: [watch]}, "+
		"{apiGroups: [apps, rbac.authorization.k8s.io, networking.k8s.io, source.toolkit.fluxcd.io, helm.toolkit.fluxcd.io, "+
		"kustomize.toolkit.fluxcd.io], resources: ['*'], verbs: [watch]}")
	kubeconfig := withToken(t, rig.ServerKubeconfig, kubectl("create", "token", account, "--namespace=default"))
	harness.Check(t, rig.PutSecret(t.Context(), harness.ServerNamespace, account, map[string]string{"value": kubeconfig}))
	cluster := env.Server.ClusterDocument("weak", harness.Fields{"kubeconfigSecretRef": "{name: " + account + "}"})
	harness.Check(t, env.Server.Apply(t.Context(), cluster))

	h := newHolders(t, env)
	env.Spec["cluster"] = "weak"
	env.Components["db"] = h.of("manifests", []string{volumeClaim("data")})
	env.Deploy()
	env.Components["db"] = h.of("manifests", nil)
	env.Apply("--wait").Exits(harness.BadInput).Says("volume claim data cannot be protected", "stackbridge check")
	env.Stackbridge("check", "weak").Exits(harness.Failed).Says("impersonate")

	grant(account+"-more",
		"{apiGroups: ['*'], resources: [serviceaccounts, persistentvolumeclaims, jobs, cronjobs], verbs: [impersonate, watch]}")
	env.Await("the end of the warning", func(s harness.Status) bool { return s.Warning == "" })
	env.Deploy()
	lasted(t, env, "claim/data")

	// It still may not watch ConfigMaps, so the environment's own account does.
	env.AwaitHealth("Healthy")
	env.Kubectl("delete", "configmap/db")
	awaitMessage(env, "db", "ConfigMap/db is missing")
}

func TestUndoingAnInstallUnderWayLeavesWhatItHasTakenUp(t *testing.T) {
	env := parallelEnv(t)
	objects := "objects: [" + volumeClaim("data") + ", " + configMap("settings") + "]"
	env.Components["db"] = chart("replicas: 0, " + objects)
	env.Deploy()
	env.Components = harness.Fields{"db2": chart("state: unready, " + objects)}
	env.Apply("--allow-replace").Exits(harness.Done)
	env.HeldPod("db2")

	env.Stackbridge("rollback", env.Name, "--wait").Exits(harness.Done)
	env.Absent("helmrelease/db2", "deployment/db2")
	lasted(t, env, "claim/data", "configmap/settings")
}

func TestWhatAFailedRevisionWasMovingIsKeptAndNamed(t *testing.T) {
	env := parallelEnv(t)
	h := newHolders(t, env)
	moving := []string{configMap("moving")}
	env.Components = harness.Fields{"a": h.of("manifests", moving), "b": chart("replicas: 0", "a")}
	env.Deploy()
	env.Components = harness.Fields{"a": h.of("manifests", nil), "b": chart("replicas: -1", "a")}
	env.Apply("--wait").Exits(harness.Failed)
	env.Stackbridge("status", env.Name).Exits(harness.Done).Says("a has dropped ConfigMap/moving")
	lasted(t, env, "configmap/moving")

	env.Components["b"] = h.of("chart", moving, "a")
	env.Deploy()
	lasted(t, env, "configmap/moving")
}

func TestATenantUpgradesAndRemovesAChartWhoseCRDsItSkips(t *testing.T) {
	env := parallelEnv(t)
	dir := t.TempDir()
	harness.Check(t, os.CopyFS(dir, os.DirFS(rig.Chart)))
	harness.Check(t, os.Mkdir(filepath.Join(dir, "crds"), 0o700))
	definition := "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: skipped.example.com}}"
	harness.Check(t, os.WriteFile(filepath.Join(dir, "crds", "crd.yaml"), []byte("---\n"+definition), 0o600))
	harness.Check(t, rig.PushChart(t.Context(), dir, env.Name, "1.0.0"))
	env.Sources["oci"] = fmt.Sprintf(`{oci: {url: "oci://%s/%s", insecure: true}}`, rig.Registry, env.Name)
	for _, tag := range []string{"v1", "v2"} {
		env.Components["app"] = "{extends: chart, helm: {values: {replicas: 0, tag: " + tag + "}, " +
			"release: {install: {crds: Skip}, upgrade: {crds: Skip}}}}"
		env.Deploy()
	}
	equal(t, "objects", fmt.Sprint(env.Status().Component("app").Contents.Objects), "[{ConfigMap app} {Deployment app}]")
	env.Delete().Exits(harness.Done)
}

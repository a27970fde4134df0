package e2e_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

// example reads a file of examples/ for env's Cluster. Each name is replaced by the one that follows it.
func example(t *testing.T, env *harness.Env, file string, names ...string) string {
	t.Helper()
	text, err := os.ReadFile("../../examples/" + file)
	harness.Check(t, err)
	placed := strings.ReplaceAll(string(text), "\n  stack: ", "\n  cluster: "+env.Spec["cluster"]+"\n  stack: ")
	return strings.NewReplacer(names...).Replace(placed)
}

func TestTeamNamespaceExample(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.ApplyText(example(t, env, "team-namespace/team-namespace.yaml", "team-namespace", env.Name, "team-blue", env.Name), "--wait").
			Exits(harness.Done)
		// Kubernetes enforces a quota once it has counted what is there.
		env.Kubectl("wait", "resourcequota", "--all", "--for=jsonpath={.status.used.pods}=0", "--timeout=1m")
		env.First("serviceaccount/default")

		pod := func(name, request, limit string) *harness.Command {
			return env.Start("kubectl", "run", name, "--namespace", env.Name, "--image=app", "--override-type=strategic", "--overrides",
				`{"spec": {"containers": [{"name": "`+name+`", `+
					`"resources": {"requests": {"cpu": "`+request+`"}, "limits": {"cpu": "`+limit+`"}}}]}}`)
		}
		pod("fits", "3", "6").Exits(0)
		pod("exceeds", "2", "2").Exits(1).Says("exceeded quota", "limited: requests.cpu=4")
		pod("bursts", "100m", "300m").Exits(1).Says("limit to request ratio")
		env.Start("kubectl", "create", "service", "nodeport", "open", "--tcp=80", "--namespace", env.Name).
			Exits(1).Says("exceeded quota", "services.nodeports")
	})
}

func TestNginxExample(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		text := example(t, env, "nginx/nginx.yaml",
			"\n  name: nginx", "\n  name: "+env.Name, "stack: nginx", "stack: "+env.Name, "website", env.Name)
		env.ApplyText(text, "--wait").Exits(harness.Done)
		equal(t, "Pods and image",
			env.Kubectl("get", "deployment/nginx", "-o", "jsonpath={.status.readyReplicas} {..image}"), "2 nginx:1.28.0")
	})
}

func TestOperatorExample(t *testing.T) {
	t.Parallel()
	for _, delivery := range usualDeliveries() {
		t.Run(delivery.Name, func(t *testing.T) {
			t.Parallel()
			// This also keeps the API groups and the cluster-scoped objects apart.
			name := "ledger-" + delivery.Name
			shared := rig.NamedEnv(t, delivery, name+"-shared")
			dev := rig.NamedEnv(t, delivery, name+"-dev")
			prod := rig.NamedEnv(t, delivery, name+"-prod")
			books := "books." + name + ".example.com"
			book := books + "/accounts"

			shared.ApplyText(example(t, shared, "operator/shared.yaml", "ledger", name)).Exits(harness.Done)
			shared.ApplyText(example(t, shared, "operator/stages.yaml", "ledger", name)).Exits(harness.Done)
			for _, stage := range []*harness.Env{dev, prod} {
				stage.SetSecret("REGISTRY_LOGIN", `{"auths": {}}`)
			}
			for _, stage := range []*harness.Env{dev, prod} {
				stage.Stackbridge("wait", stage.Name).Exits(harness.Done)
				stage.InOrder(shared.First("kustomization/api", harness.Ready), stage.First("kustomization/access"),
					stage.First("kustomization/access", harness.Ready), stage.First("kustomization/operator"),
					stage.First("kustomization/operator", harness.Ready), stage.First("kustomization/book"))
			}
			shared.Kubectl("get", "persistentvolume/"+name+"-archive")
			prod.Stackbridge("usage", prod.Name, "--by", "annotation:productID").Exits(harness.Done).Says(name + "-enterprise")
			inventory := []string{
				"get", book, "deployment/operator", prod.First("pod/*").Ref, "pvc/data", "secret/registry", "rolebinding/operator",
				"-o", "jsonpath={..uid} {..deletionTimestamp}",
			}
			before := prod.Kubectl(inventory...)

			// The test holds the finalizer, as an operator would.
			dev.Kubectl("patch", book, "--type=merge", "-p", `{"metadata": {"finalizers": ["example.com/close"]}}`)
			deletion := dev.Delete("--delete-volumes")
			dev.Kubectl("wait", book, "--for=jsonpath={.metadata.deletionTimestamp}", "--timeout=2m")
			dev.Live("deployment/operator")
			dev.Kubectl("patch", book, "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
			deletion.Exits(harness.Done)
			dev.InOrder(dev.First("kustomization/book", harness.Gone), dev.First("kustomization/operator", harness.Deleted))
			equal(t, "the other stage", prod.Kubectl(inventory...), before)
			prod.AwaitHealth("Healthy")

			shared.Delete().Exits(harness.BadInput).Says("required by environment " + prod.Name)
			prod.Stackbridge("delete", "environment", prod.Name, "--delete-volumes").Exits(harness.Done)
			shared.Delete().Exits(harness.Done)
			equal(t, "what outlasts it", strings.TrimSpace(shared.Kubectl("get",
				"crd/"+books, "clusterrole/"+name+"-deployer", "persistentvolume/"+name+"-archive",
				"--ignore-not-found", "-o", "jsonpath={..metadata.name} {..deletionTimestamp}")), books)
		})
	}
}

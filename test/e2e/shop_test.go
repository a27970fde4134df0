package e2e_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

// shopOnPreprod is as in the shop's README.
const shopOnPreprod = `apiVersion: stackbridge.dev/v1alpha1
kind: Environment
metadata: {name: preprod}
spec: {stack: shop, cluster: preprod, parameters: {domain: shop.example.com}}
`

func TestShopBecomesReadyInOrder(t *testing.T) {
	t.Parallel()
	shop, env := rig.Shop(t)
	env.Stackbridge("validate", "-f", shop).Exits(harness.Done)
	env.Stackbridge("apply", "-f", filepath.Join(shop, "stack.yaml")).Exits(harness.Done)
	preprod := rig.NamedEnv(t, harness.Git, "preprod")
	throughGit := preprod.ApplyText(shopOnPreprod, "--wait")

	env.Stackbridge("apply", "-f", shop, "--wait").Exits(harness.Done).Says("db", "cache", "migrate", "api", "worker", "web")
	throughGit.Exits(harness.Done)
	equal(t, "files", preprod.Branch().Files(preprod), []string{
		"_namespace.yaml", "_sources.yaml",
		"api.yaml", "cache.yaml", "db.yaml", "kustomization.yaml", "migrate.yaml", "web.yaml", "worker.yaml",
	})

	for _, env := range []*harness.Env{env, preprod} {
		checkShop(t, env)
	}
	for env, deletion := range map[*harness.Env]*harness.Command{
		env:     env.Delete("--delete-volumes"),
		preprod: preprod.Delete("--delete-volumes"),
	} {
		deletion.Exits(harness.Done)
		env.Absent("namespace/" + env.Name)
	}
}

func checkShop(t *testing.T, env *harness.Env) {
	t.Helper()
	for dependant, dependencies := range map[string][]string{
		"kustomization/migrate": {"helmrelease/db"},
		"helmrelease/api":       {"kustomization/migrate", "kustomization/cache"},
		"helmrelease/worker":    {"kustomization/migrate", "kustomization/cache"},
		"helmrelease/web":       {"helmrelease/api"},
	} {
		for _, dependency := range dependencies {
			env.InOrder(env.First(dependency, harness.Ready), env.First(dependant))
		}
	}
	status := env.AwaitHealth("Healthy")
	equal(t, "phase", status.Phase, "Ready")
	equal(t, "active revision", status.ActiveRevision, 1)
	equal(t, "components", len(status.Components), 6)
	equal(t, "objects that flux lists", fluxReady(t, env), 6+6) // with two charts and a Git repository, and a tracker for each

	contains(t, "api's variables", env.Kubectl("set", "env", "deployment/api", "--list"), "DATABASE_HOST=db."+env.Name+".svc")
	equal(t, "quota", env.Kubectl("get", "resourcequota", "-o", "jsonpath={..spec.hard.pods}"), "20")
}

// fluxReady fails the test unless "flux get all" shows every object as ready, and counts them.
func fluxReady(t *testing.T, env *harness.Env) (objects int) {
	t.Helper()
	for line := range strings.Lines(env.Flux("get", "all", "--no-header")) {
		// The columns are name, revision, suspended, ready and message.
		if columns := strings.Split(line, "\t"); len(columns) >= 5 {
			objects++
			equal(t, "readiness of "+line, strings.TrimSpace(columns[3]), "True")
		}
	}
	return objects
}

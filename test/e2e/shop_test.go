package e2e_test

import (
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

func TestShopBecomesReadyInOrder(t *testing.T) {
	t.Parallel()
	shop, env := rig.Shop(t)
	env.Stackbridge("validate", "-f", shop).Exits(harness.Done)
	env.Stackbridge("apply", "-f", shop, "--wait").Exits(harness.Done).Says("db", "cache", "migrate", "api", "worker", "web")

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
	equal(t, "objects that flux lists", fluxReady(t, env), 6+3) // with two charts and a Git repository

	contains(t, "api's variables", env.Kubectl("set", "env", "deployment/api", "--list"), "DATABASE_HOST=db.dev.svc")
	equal(t, "quota", env.Kubectl("get", "resourcequota", "-o", "jsonpath={..spec.hard.pods}"), "20")

	env.Delete().Exits(harness.Done)
	env.Absent("namespace/" + env.Name)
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

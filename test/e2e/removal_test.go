package e2e_test

import (
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

func TestRemovedComponentsGoLastAndDependantsFirst(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Components = harness.Fields{"web": overlay(""), "db": chart(""), "api": overlay("", "db")}
		env.Deploy()

		env.Components = harness.Fields{"web": overlay("tag: v2")}
		env.Deploy()
		env.Absent("helmrelease/db", "deployment/db", "kustomization/api", "deployment/api")
		env.InOrder(
			env.First("kustomization/web", harness.Generation(2), harness.Ready),
			env.First("kustomization/api", harness.Deleted), env.First("kustomization/api", harness.Gone),
			env.First("helmrelease/db", harness.Deleted),
		)
		equal(t, "the source that is kept for a rollback, without its tracker",
			len(strings.Fields(env.Kubectl("get", "ocirepositories", "-o", "name"))), 1)
	})
}

func TestRenamedComponentKeepsItsObjects(t *testing.T) {
	anyDelivery(t, func(_ *testing.T, env *harness.Env) {
		api, web := chart("name: api"), overlay("name: web")
		env.Components = harness.Fields{"old-api": api, "old-web": web}
		env.Deploy()

		env.Components = harness.Fields{"new-api": api, "new-web": web}
		env.Deploy()
		env.Absent("helmrelease/old-api", "kustomization/old-web")
		for _, object := range []string{"deployment/api", "configmap/api", "deployment/web"} {
			env.Live(object)
		}
	})
}

func TestOverlaysOwnNamespaceIsIgnored(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Components = harness.Fields{"app": "{extends: overlay, kustomize: {path: ./namespaced}}", "web": overlay("")}
		env.Deploy()
		env.Live("deployment/app")
		env.Absent("namespace/elsewhere")

		delete(env.Components, "app")
		env.Deploy()
		env.Absent("deployment/app")
		equal(t, "the namespace", env.Live("namespace/"+env.Name).GetUID(), env.First("namespace/*").GetUID())
	})
}

func TestRetainedComponentsAreLeftRunning(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Components = harness.Fields{
			"db":    "{extends: chart, deletionPolicy: retain}",
			"files": "{extends: overlay, deletionPolicy: retain}",
			"web":   overlay(""),
		}
		env.Deploy()

		delete(env.Components, "db")
		env.Deploy()
		env.Absent("helmrelease/db")
		equal(t, "retained", env.Status().Retained, []string{"db"})

		env.Delete().Exits(harness.Done)
		env.Absent("kustomization/files", "kustomization/web", "deployment/web")
		for _, object := range []string{"deployment/db", "deployment/files", "namespace/" + env.Name} {
			env.Live(object)
		}
	})
}

func TestOneChangeCanDisableAndRetain(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Components = harness.Fields{"db": overlay(""), "app": overlay("")}
		env.Deploy()
		env.Components["db"] = "{extends: overlay, enabled: false, deletionPolicy: retain}"
		env.Deploy()
		env.Absent("kustomization/db")
		env.Live("deployment/db")
		equal(t, "retained", env.Status().Retained, []string{"db"})
	})
}

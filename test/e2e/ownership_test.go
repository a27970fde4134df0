package e2e_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
)

func awaitDisowned(env *harness.Env) {
	env.AwaitWarning("adopt")
}

func adopt(env *harness.Env) {
	env.Stackbridge("adopt", env.Name, "--yes", "--wait").Exits(harness.Done)
}

func TestNothingIsWrittenWithoutOurMark(t *testing.T) {
	t.Parallel()
	for name, annotation := range map[string]string{
		"missing":      "stackbridge.dev/installation-",
		"installation": "stackbridge.dev/installation=11111111-1111-4111-8111-111111111111",
		"environment":  "stackbridge.dev/environment-uid=11111111-1111-4111-8111-111111111111",
		"revision":     "stackbridge.dev/revision-id=11111111-1111-4111-8111-111111111111",
	} {
		t.Run(name, func(t *testing.T) {
			env := parallelEnv(t)
			env.Components["app"] = overlay("")
			env.Deploy()
			env.Kubectl("annotate", "--overwrite", "namespace", env.Name, annotation)
			awaitDisowned(env)

			since := time.Now()
			env.Components["app"] = overlay("tag: v2")
			env.Apply("--wait").Exits(harness.Failed).Says("stackbridge adopt")
			env.Stackbridge("adopt", env.Name).Exits(harness.BadInput).Says("Kustomization/app", "--yes")
			equal(t, "writes", fmt.Sprint(env.Writes(since)), "[]")

			adopt(env)
			env.First("kustomization/app", harness.Generation(2), harness.Ready)
			equal(t, "warning", env.Status().Warning, "")
		})
	}
}

func TestAdoptedNamespaceIsNeverDeleted(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Kubectl("create", "namespace", env.Name)
		env.Kubectl("create", "configmap", "theirs")
		env.Components["app"] = overlay("")
		env.Apply().Exits(harness.Done)
		awaitDisowned(env)
		equal(t, "writes", fmt.Sprint(env.Writes(time.Time{})), "[]")
		if env.Spec["cluster"] == harness.Git.Cluster {
			equal(t, "files", env.Branch().Files(env), nil)
		}

		adopt(env)
		env.Live("deployment/app")

		env.Delete().Exits(harness.Done)
		env.Absent("kustomization/app", "deployment/app", "serviceaccount/stackbridge")
		env.Live("namespace/" + env.Name)
		env.Live("configmap/theirs")
	})
}

// sharedBy is a namespace whose name does not contain the environment's.
func sharedBy(env *harness.Env) string { return "shared" + env.Name[strings.LastIndex(env.Name, "-"):] }

func TestEnvironmentsCannotShareANamespace(t *testing.T) {
	first := parallelEnv(t)
	first.Components["app"] = overlay("")
	first.Spec["targetNamespace"] = sharedBy(first)
	first.Apply().Exits(harness.Done)

	second := rig.NewEnv(t, harness.Direct)
	second.Components["app"] = overlay("")
	second.Spec["targetNamespace"] = first.Spec["targetNamespace"]
	second.Apply().Exits(harness.BadInput).Says(first.Name)
	equal(t, "stored", listed(second, "environments"), false)
}

func TestEnvironmentsCannotShareAHelmRelease(t *testing.T) {
	first := parallelEnv(t)
	second := rig.NewEnv(t, harness.Direct)
	shared := sharedBy(first)
	first.Kubectl("create", "namespace", shared)
	for _, env := range []*harness.Env{first, second} {
		env.Spec["access"] = "cluster"
		env.Components["app"] = "{extends: chart, targetNamespace: " + shared + "}"
	}
	first.Deploy()
	second.Apply().Exits(harness.BadInput).Says(first.Name)
	equal(t, "stored", listed(second, "environments"), false)
}

func TestEnvironmentThatLostItsNamespaceIsOnlyForgotten(t *testing.T) {
	env := parallelEnv(t)
	env.Components["app"] = overlay("")
	env.Deploy()
	env.Kubectl("annotate", "--overwrite", "namespace", env.Name, "stackbridge.dev/installation=another")
	awaitDisowned(env)
	env.Stackbridge("wait", env.Name).Exits(harness.Failed).Says("another installation")

	since := time.Now()
	env.Delete().Exits(harness.Done)
	equal(t, "writes", fmt.Sprint(env.Writes(since)), "[]")
	env.Live("deployment/app")
}

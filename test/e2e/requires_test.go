package e2e_test

import (
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

func TestRequiredEnvironmentComesFirstAndGoesLast(t *testing.T) {
	base := parallelEnv(t)
	user := base.Sibling()
	base.Components["app"] = chart("state: unready")
	user.Components["app"] = overlay("")
	user.Spec["requires"] = "[" + base.Name + "]"
	base.Apply().Exits(harness.Done)

	apply := user.Apply("--wait")
	waiting := "waiting for environment " + base.Name + ", which is Progressing"
	user.Await("the wait", func(s harness.Status) bool { return s.Message == waiting && s.Component("app").Message == waiting })
	equal(t, "reason", user.Why()[""].Reason, "Requirement")
	user.Absent("kustomization/app")
	base.LetStart("app")
	apply.Exits(harness.Done)

	base.Delete().Exits(harness.BadInput).Says("required by environment " + user.Name)
	user.Kubectl("patch", "deployment/app", "-p", `{"metadata": {"finalizers": ["example.com/slow"]}}`)
	user.Stackbridge("delete", "environment", user.Name).Exits(harness.Done)
	deletion := base.Delete()
	base.Await("the other's teardown", func(s harness.Status) bool {
		return strings.Contains(s.Message, "teardown of environment "+user.Name)
	})
	user.Kubectl("patch", "deployment/app", "-p", `{"metadata": {"finalizers": null}}`)
	deletion.Exits(harness.Done)
	base.InOrder(user.First("kustomization/app", harness.Gone), base.First("helmrelease/app", harness.Deleted))
}

func TestResourcesWaitForARequirementAndAreDeletedTogether(t *testing.T) {
	env := parallelEnv(t)
	res, base := env.UseResources(), env.Name+"-base"
	stack, environment := res.Documents()
	res.Apply(environment+"  requires: ["+base+"]\n", stack)
	res.First(res.Environment, harness.Is("Reconciling", "waiting for Environment/"+base))
	res.Apply(strings.Replace(environment, "name: "+env.Name, "name: "+base, 1))
	res.First(res.Environment, harness.Ready)

	res.Kubectl("delete", "environment/"+base, res.Environment)
	equal(t, "still listed", listed(env, "environments"), false)
}

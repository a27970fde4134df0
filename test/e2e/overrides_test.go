package e2e_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

func TestAResourceShowsItsOverridesUntilItRefusesThem(t *testing.T) {
	env := parallelEnv(t)
	res := env.UseResources()
	env.Parameters["tag"] = "{type: string}"
	env.Spec["parameters"] = "{tag: v1}"
	env.Components["app"] = chart(`tag: "${{ params.tag }}"`)
	apply := func(generation int64) {
		stack, environment := res.Documents()
		res.Apply(stack)
		res.Apply(environment)
		res.First(res.Environment, harness.Generation(generation), harness.Ready)
	}
	shown := func() string {
		return res.Kubectl("get", res.Environment, "-o",
			"jsonpath={.status.overrideCount}{range .status.overrides[*]} {.field}={.value} {.cause}{end}")
	}
	apply(1)
	env.Stackbridge("set", env.Name, "tag=v2", "--wait").Exits(harness.Done)
	harness.Eventually(t, "the status to show the override", func() bool { return shown() == `1 parameters.tag="v2" set` })

	env.Spec["overrides"] = "refuse"
	apply(2)
	equal(t, "the overrides", shown(), "")
	equal(t, "the tag", env.Values("app")["tag"], "v1")
	env.Stackbridge("set", env.Name, "tag=v2").Exits(harness.BadInput).Says("overrides: refuse", "edit spec.parameters")
	env.Stackbridge("get", "environment", env.Name, "--revision", "2").Exits(harness.Done).Says("tag: v2", "revision 2")
}

package e2e_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// keptFromTheTenant fails the test if an administrator of env's tenant alone can read one of the texts.
func keptFromTheTenant(t *testing.T, env *harness.Env, token string, texts ...string) {
	t.Helper()
	env.Variables = []string{"STACKBRIDGE_TOKEN=" + token}
	defer func() { env.Variables = nil }()
	env.Stackbridge("status", env.Name).Exits(harness.Done).Says("an administrator")
	for _, command := range []string{
		"status ENV -o json", "history ENV -o json", "why ENV -o json", "get environments -o json", "get clusters -o json",
		"events -o json", "usage", "secret list ENV", "check", "adopt ENV", "export", "get cluster " + env.Spec["cluster"],
	} {
		output := env.Stackbridge(strings.Fields(strings.ReplaceAll(command, "ENV", env.Name))...).Output()
		for _, text := range texts {
			if strings.Contains(output, text) {
				t.Errorf("%s tells the tenant of %q:\n%s", command, text, output)
			}
		}
	}
}

func tenantsToken(env *harness.Env) string {
	return strings.TrimSpace(env.Stackbridge("token", "create", "owner", "--role", "admin").Exits(harness.Done).Stdout())
}

func TestATenantLearnsNoAddressOrSecretOfItsCluster(t *testing.T) {
	env := parallelEnv(t)
	env.UseOwnServer(sandbox.ServerOptions{})
	env.Spec["cluster"] = "far"
	env.Components["app"] = overlay("")
	secret, token := "kubeconfig-of-"+env.Name, tenantsToken(env)
	env.Configure(harness.Fields{"kubeconfigSecretRef": "{name: " + secret + "}"}).Exits(harness.Done)
	env.Apply().Exits(harness.Done)
	env.AwaitWarning("there is no Secret " + secret)
	keptFromTheTenant(t, env, token, secret)

	// A door that is shut is an address of the test's own, at which nothing answers.
	door, err := rig.BasicDoor()
	harness.Check(t, err)
	door.Shut()
	address := strings.TrimPrefix(door.URL, "https://")
	harness.Check(t, rig.PutSecret(t.Context(), harness.ServerNamespace, secret, map[string]string{
		"value": "{current-context: far, contexts: [{name: far, context: {cluster: far}}], " +
			"clusters: [{name: far, cluster: {server: '" + door.URL + "'}}]}",
	}))
	env.AwaitWarning(address)
	keptFromTheTenant(t, env, token, address)
}

func TestATenantLearnsNoAddressOrSecretOfItsClustersBranch(t *testing.T) {
	env := parallelEnv(t)
	door, err := rig.BasicDoor()
	harness.Check(t, err)
	branch := env.UseOwnBranch(sandbox.Root{Door: door})
	address, token := strings.TrimPrefix(door.URL, "https://"), tenantsToken(env)
	env.Components["app"] = overlay("")
	env.Deploy()

	// Flux cannot fetch what the server has pushed.
	wrong := maps.Clone(door.Secret)
	wrong["password"] = "outdated"
	harness.Check(t, rig.PutSecret(t.Context(), branch.Namespace, "flux-system", wrong))
	env.Components["app"] = overlay("tag: v2")
	env.Apply().Exits(harness.Done)
	env.AwaitWarning(address)
	keptFromTheTenant(t, env, token, address, branch.Repository)

	// The server cannot push, until the verdict puts that into the history.
	door.Shut()
	env.Components["app"] = overlay("tag: v3")
	env.Spec["timeout"] = "5s"
	env.Apply("--wait").Exits(harness.TimedOut)
	contains(t, "the administrator's warning", env.AwaitWarning("cannot write branch").Warning, address)
	keptFromTheTenant(t, env, token, address, branch.Repository)
}

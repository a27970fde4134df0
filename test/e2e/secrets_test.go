package e2e_test

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

func encoded(value string) string { return base64.StdEncoding.EncodeToString([]byte(value)) }

// holding picks the states of a Secret in which a key has a value.
func holding(key, value string) harness.Condition { return harness.Has("data."+key, encoded(value)) }

func TestAGeneratedValueIsMadeOnce(t *testing.T) {
	env := parallelEnv(t)
	generate := func(version int) string {
		return fmt.Sprintf("{secret: {generate: {password: {version: %d}}}}", version)
	}
	password := func() string { return env.Live("secret/key").Field("data.password") }
	env.Components["key"] = generate(1)
	env.Deploy()
	first := password()

	env.Components["other"] = generate(1)
	env.Deploy()
	env.Stackbridge("rollback", env.Name, "--wait").Exits(harness.Done)
	env.Stackbridge("resume", env.Name).Exits(harness.Done)
	equal(t, "after a rollback", password(), first)

	env.Kubectl("delete", "secret/key")
	contains(t, "message", env.AwaitPhase("key", "Failed").Component("key").Message, "lost the generated password")
	equal(t, "reason", env.Why()["key"].Reason, "MissingSecret")
	env.Absent("secret/key")

	plain, err := base64.StdEncoding.DecodeString(first)
	harness.Check(t, err)
	env.Kubectl("create", "secret", "generic", "key", "--from-literal=password="+string(plain))
	env.AwaitPhase("key", "Ready")
	equal(t, "after it was restored", password(), first)

	env.Components["key"] = generate(2)
	env.Deploy()
	if password() == first {
		t.Error("a raised version made no new value")
	}

	second := password()
	delete(env.Components, "key")
	env.Deploy()
	env.SetSecret("password", "typed")
	env.Components["key"] = "{secret: {external: {data: {password: {}}}}}"
	env.Apply("--wait").Exits(harness.Failed).Says("holds generated values")
	equal(t, "after its component has gone", password(), second)
	env.Stackbridge("retry", env.Name, "--allow-replace", "--wait").Exits(harness.Done)
	equal(t, "with consent", password(), encoded("typed"))
}

// It has every kind of secret, under Git delivery, where a leak has one more place to go.
func TestSecretValuesReachTheirSecretsAndNothingElse(t *testing.T) {
	env := parallelEnv(t)
	aws, hook := rig.UseExternalSecrets(t), harness.NewReceiver(t)
	env.Spec["cluster"] = harness.Git.Cluster
	env.UseOwnServer(sandbox.ServerOptions{Env: []string{
		"STACKBRIDGE_LOG_LEVEL=debug",
		"STACKBRIDGE_NOTIFY_WEBHOOK_URL=" + hook.URL,
		"STACKBRIDGE_NOTIFY_WEBHOOK_SECRET=whsec_" + encoded(webhookKey),
	}})
	door, err := rig.BasicDoor()
	harness.Check(t, err)
	shared := env.Name + "-shared"
	env.Start("kubectl", "create", "namespace", shared).Exits(0)
	harness.Check(t, rig.PutSecret(t.Context(), shared, "git", door.Secret))
	aws.PutParameter("/"+env.Name+"/key", "marker-from-a-store")
	env.Configure(harness.Fields{
		"tenants": "[default, other]",
		"secrets": fmt.Sprintf("[{tenants: [default], namespaces: [%s], stores: [%s], keyPrefixes: [/%s]}]",
			shared, sandbox.SecretStore, env.Name),
	}).Exits(harness.Done)

	env.Sources["git"] = fmt.Sprintf(`{git: {url: "%s/deploy", ref: {tag: v1.0.0}, secretRef: {name: login}}}`, door.URL)
	env.Components = harness.Fields{
		"login":    "{secret: {copyFrom: {namespace: " + shared + ", name: git}}}",
		"made":     "{secret: {generate: {key: {}}}}",
		"stored":   "{secret: {external: {data: {key: {key: API_KEY}}}}}",
		"external": fmt.Sprintf("{secret: {external: {store: %s, data: {key: {key: /%s/key}}}}}", sandbox.SecretStore, env.Name),
		"app":      overlay(`tag: "${{ components.stored.outputs.name }}"`, "made", "external"),
	}
	env.Apply("-n", "other").Exits(harness.BadInput).
		Says("does not let the tenant other copy from", "does not let the tenant other read the store")
	applied := env.Apply("--wait")
	env.Await("the stored secret to be missed", func(s harness.Status) bool {
		return strings.Contains(s.Component("stored").Message, "secret set")
	})
	equal(t, "next step", env.Why()["stored"].Next, "run: stackbridge secret set "+env.Name+" API_KEY")
	env.SetSecret("API_KEY", "marker-typed-in\n")
	applied.Exits(harness.Done)
	env.InOrder(env.First("secret/stored", holding("key", "marker-typed-in")), env.First("kustomization/app"))
	env.InOrder(env.First("secret/external", holding("key", "marker-from-a-store")), env.First("kustomization/app"))

	env.Start("kubectl", "patch", "secret/git", "-n", shared, "-p", `{"stringData": {"note": "marker-added"}}`).Exits(0)
	env.First("secret/login", holding("note", "marker-added"))
	env.SetSecret("API_KEY", "marker-changed")
	env.First("secret/stored", holding("key", "marker-changed"))

	refusals := env.Stackbridge("secret", "delete", env.Name, "API_KEY").Exits(harness.BadInput).Says("is in use").Output() +
		env.Feed(strings.Repeat("marker-long", 400), "stackbridge", "secret", "set", env.Name, "BIG").
			Exits(harness.BadInput).Says("4096 bytes").Output() +
		env.Stackbridge("secret", "set", env.Name, "KEY=marker-misplaced").Exits(harness.BadInput).Output()
	env.Stackbridge("secret", "list", env.Name, "-n", "other").Exits(harness.BadInput)

	dump := filepath.Join(t.TempDir(), "dump")
	harness.Check(t, env.Server.Dump(t.Context(), dump))
	places := map[string]string{
		"refusals":           refusals,
		"apply":              applied.Output(),
		"the database":       readFile(t, dump),
		"the branch":         env.Branch().Git("log", "--all", "--patch"),
		"the notification":   string(hook.Taken().Body),
		"the metrics":        env.Server.Metrics(t),
		"Kubernetes' events": env.Kubectl("get", "events", "-o", "yaml"),
	}
	for _, line := range []string{
		"status @ -o json", "history @ -o json", "why @ -o json", "secret list @ -o json", "events -o json",
		"export", "export @ --flux",
	} {
		places[line] = env.Stackbridge(strings.Fields(strings.Replace(line, "@", env.Name, 1))...).Exits(harness.Done).Output()
	}
	places["the log"] = env.Server.Logged(t)
	for _, place := range []string{"the database", "the log", "events -o json", "secret list @ -o json"} {
		contains(t, place, places[place], "API_KEY")
	}
	made, err := base64.StdEncoding.DecodeString(env.Live("secret/made").Field("data.key"))
	harness.Check(t, err)
	for _, value := range []string{"marker", string(made), door.Secret["password"]} {
		// Whole groups of three bytes are encoded alike, whatever follows.
		for _, form := range []string{value, encoded(value[:6]), hex.EncodeToString([]byte(value))} {
			for place, text := range places {
				if strings.Contains(text, form) {
					t.Errorf("%s holds the secret %s", place, form)
				}
			}
		}
	}

	env.Delete().Exits(harness.Done)
	env.InOrder(env.First("kustomization/app", harness.Gone), env.First("secret/login", harness.Gone))
}

func TestASecretThatFluxsErrorQuotesIsNotStored(t *testing.T) {
	const marker = "Quixotic_Zephyr"
	env := parallelEnv(t)
	env.UseOwnServer(sandbox.ServerOptions{})
	env.Components["first"] = configMaps("a: b", "first")
	env.Deploy()
	env.Kubectl("create", "secret", "generic", "planted", "--from-literal=name="+marker)
	env.Components["given"] = "{extends: chart, helm: {release: " +
		"{valuesFrom: [{kind: Secret, name: planted, valuesKey: name, targetPath: objects}]}}}"
	shown := env.Apply("--wait").Exits(harness.Failed).Says(mask, env.Name+"/given").Output()
	contains(t, "Flux's own status", env.Kubectl("get", "helmrelease", "given", "-o", "json"), marker)

	dump := filepath.Join(t.TempDir(), "dump")
	harness.Check(t, env.Server.Dump(t.Context(), dump))
	for place, text := range map[string]string{
		"apply": shown, "the database": readFile(t, dump), "the log": env.Server.Logged(t),
		"why": env.Stackbridge("why", env.Name, "-o", "json").Says(mask).Output(),
	} {
		equal(t, place+" has it", strings.Contains(text, marker), false)
	}
}

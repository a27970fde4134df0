package e2e_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
	"github.com/stackbridge/stackbridge/test/sandbox/springtest"
)

const (
	madeUpPassword = "pw-3fa9c01b2d4e"
	mask           = "(masked-by-stackbridge)"
)

func hidesPassword(t *testing.T, what, text string) {
	t.Helper()
	if strings.Contains(text, madeUpPassword) {
		t.Errorf("%s has the password: %s", what, text)
	}
}

func TestAPasswordInValuesNeverReachesTheBranch(t *testing.T) {
	t.Parallel()
	env := rig.NewEnv(t, harness.Git)
	env.Components["db"] = "{secret: {generate: {a: {}}}, outputs: {login: ''}}"
	env.Components["app"] = chart("replicas: 0, auth: {password: " + madeUpPassword + "}")
	refused := env.Apply("--wait").Exits(harness.BadInput).
		Says("documents.yaml:", "values.auth.password", "secret component", "spec.notSecret")
	hidesPassword(t, "the refusal", refused.Output())

	env.Components["db"] = "{extends: chart, helm: {values: {replicas: 0}}, outputs: {login: ''}}"
	env.Components["app"] = chart("replicas: 0, csrfToken: header-name")
	env.Spec["notSecret"] = "[csrfToken]"
	env.Deploy()

	// A borrower follows its lender with no request that could be refused.
	borrower := env.Sibling()
	env.ApplyText(fmt.Sprintf(`{apiVersion: stackbridge.dev/v1alpha1, kind: Environment, metadata: {name: %s}, spec: {
  stack: %s, cluster: %s, borrow: {from: %[2]s, except: [app]}, notSecret: [csrfToken],
  components: {app: {helm: {values: {password: "${{ components.db.outputs.login }}"}}}}}}`, borrower.Name, env.Name, env.Spec["cluster"]),
		"--wait").Exits(harness.Done)
	env.Spec["components"] = "{db: {outputs: {login: " + madeUpPassword + "}}}"
	env.Deploy()
	failed := borrower.Await("the failure", func(s harness.Status) bool { return s.Phase == "Failed" })
	contains(t, "message", failed.Message, "HelmRelease/app: spec.values.password: holds")
	equal(t, "active revision", failed.ActiveRevision, 1)

	history := env.Branch().Git("log", "--patch", env.Branch().Ref())
	contains(t, "the branch", history, "header-name")
	hidesPassword(t, "the branch", history)
}

func TestAPasswordThatFluxQuotesIsMasked(t *testing.T) {
	env := parallelEnv(t)
	hook := harness.NewReceiver(t)
	env.UseOwnServer(sandbox.ServerOptions{Env: []string{
		"STACKBRIDGE_NOTIFY_WEBHOOK_URL=" + hook.URL,
		"STACKBRIDGE_NOTIFY_WEBHOOK_SECRET=whsec_" + base64.StdEncoding.EncodeToString([]byte(webhookKey)),
	}})
	// Kubernetes refuses the label, and says which value it got.
	env.Components["app"] = fmt.Sprintf(
		`{manifests: {objects: {app: {apiVersion: v1, kind: ConfigMap, metadata: {labels: {a: %[1]s!}}, data: {password: %[1]s}}}}}`,
		madeUpPassword)
	env.Apply("--wait").Exits(harness.Failed).Says(madeUpPassword)
	contains(t, "notification", verified(t, hook.Taken()).Message, `Invalid value: "`+mask+`!"`)

	var token struct{ Secret string }
	created := env.Stackbridge("token", "create", "viewer", "--role", "viewer", "-o", "json").Stdout()
	harness.Check(t, json.Unmarshal([]byte(created), &token))
	env.Variables = []string{"STACKBRIDGE_TOKEN=" + token.Secret}
	for _, command := range []string{"get stack NAME", "status NAME", "why NAME", "history NAME -o json", "export", "export NAME --flux"} {
		hidesPassword(t, command, env.Stackbridge(strings.Fields(strings.Replace(command, "NAME", env.Name, 1))...).Says(mask).Output())
	}
	env.Variables = nil
}

func TestADecryptedValueIsNotTakenFromAConfigServer(t *testing.T) {
	env := parallelEnv(t)
	config := harness.NewConfigServer(t, springtest.Options{}).On("master")
	// A server gives a {cipher} value as plain text.
	config.Write("app.yml", "db: {password: "+madeUpPassword+"}")
	config.Write("deployment.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata:\n  DB_PASSWORD: ${db.password}\n")
	env.UseOwnServer(sandbox.ServerOptions{})
	env.Configure(harness.Fields{"configServers": fmt.Sprintf("[{tenants: [default], urls: [%q]}]", config.URL)}).Exits(harness.Done)
	env.Components["app"] = fmt.Sprintf("{springConfig: {server: %q, application: app, insecure: true}}", config.URL)
	env.Apply().Exits(harness.Done)

	env.Await("the refusal", func(s harness.Status) bool {
		return strings.Contains(s.Component("app").Message, "ConfigMap/app: data.DB_PASSWORD holds")
	})
	hidesPassword(t, "why", env.Stackbridge("why", env.Name).Says("secret component").Output())
	hidesPassword(t, "the export", env.Stackbridge("export", env.Name, "--flux").Output())
	hidesPassword(t, "the log", env.Server.Logged(t))
	env.Absent("configmap/app")

	env.Spec["notSecret"] = "[DB_PASSWORD]"
	env.Deploy()
	equal(t, "the marked value", env.Live("configmap/app").Field("data.DB_PASSWORD"), madeUpPassword)
}

package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
	"github.com/stackbridge/stackbridge/test/sandbox/springtest"
)

// springExample deploys examples/spring on env's Cluster, with quicker polls. env becomes prd.
func springExample(t *testing.T, env *harness.Env) (config *harness.ConfigServer, dev *harness.Env) {
	config = harness.NewConfigServer(t, springtest.Options{Token: "marker-token"}).On("master")
	config.Load("../../examples/spring/config")
	env.UseOwnServer(sandbox.ServerOptions{})
	shared := env.Name + "-config"
	env.Start("kubectl", "create", "namespace", shared).Exits(0)
	harness.Check(t, rig.PutSecret(t.Context(), shared, "login", map[string]string{"token": "marker-token", "ca.pem": config.CA}))
	env.Configure(harness.Fields{
		"parameters":    fmt.Sprintf("{configServer: %q}", config.URL),
		"configServers": fmt.Sprintf("[{tenants: [default], urls: [%q]}]", config.URL),
		"secrets":       "[{tenants: [default], namespaces: [" + shared + "]}]",
	}).Exits(harness.Done)

	dev, qua := env.Sibling(), env.Sibling()
	env.ApplyText(example(t, env, "spring/stack.yaml", "namespace: config", "namespace: "+shared, "interval: 10s", "interval: 3s")+"---\n"+
		example(t, env, "spring/stages.yaml",
			"name: dev", "name: "+dev.Name, "name: qua", "name: "+qua.Name, "name: prd", "name: "+env.Name),
		"--wait").Exits(harness.Done)
	for stage, want := range map[*harness.Env]string{dev: "1.4.0 2.1.0 1.0.0", qua: "1.3.0 2.0.1 0.9.0", env: "1.2.0 2.0.0 0.9.0"} {
		equal(t, "versions in "+stage.Name, springVersions(stage), want)
	}
	equal(t, "Services", env.Kubectl("get", "services", "-o", "jsonpath={..metadata.name}"), "gamma")
	env.Stackbridge("status", env.Name).Exits(harness.Done).Says("alpha", "beta", "gamma")
	return config, dev
}

func springVersions(env *harness.Env) string {
	var versions []string
	for image := range strings.FieldsSeq(env.Kubectl("get", "deployments", "-o", "jsonpath={..image}")) {
		_, version, _ := strings.Cut(image, ":")
		versions = append(versions, version)
	}
	return strings.Join(versions, " ")
}

func readyAt(revision int) func(harness.Status) bool {
	return func(s harness.Status) bool { return s.RequestedRevision == revision && s.Phase == "Ready" }
}

func TestSpringExample(t *testing.T) {
	anyDelivery(t, func(t *testing.T, prd *harness.Env) {
		config, dev := springExample(t, prd)

		began := time.Now()
		config.Replace("alpha-prd.yml", "1.2.0", "1.3.0")
		prd.Await("the new version", readyAt(2))
		equal(t, "versions", springVersions(prd), "1.3.0 2.0.0 0.9.0")
		prd.Untouched("deployment/beta", "deployment/gamma", "kustomization/apps--beta", "kustomization/apps--gamma")
		prd.Stackbridge("diff", prd.Name, "--revisions", "1..2").Says("apps/alpha", "alpha:1.3.0")

		config.Write("cluster-prd.yml", "services: [alpha, gamma]")
		prd.Await("the shorter list", readyAt(3))
		prd.Absent("deployment/beta", "kustomization/apps--beta")
		// Its polls went on beside those that brought two revisions.
		equal(t, "revisions of dev", len(dev.History()), 1)
		equal(t, "writes to dev", len(dev.Writes(began)), 0)

		config.Shut()
		prd.Server.Stop()
		harness.Check(t, prd.Server.Start(t.Context()))
		prd.Stackbridge("rollback", prd.Name, "--wait").Exits(harness.Done)
		equal(t, "versions", springVersions(prd), "1.3.0 2.0.0 0.9.0")
		if strings.Contains(prd.Server.Logged(t), "marker-token") {
			t.Error("the log holds the token")
		}
	})
}

func TestNoAnswerOfAConfigServerMeansDelete(t *testing.T) {
	env := parallelEnv(t)
	config := harness.NewConfigServer(t, springtest.Options{})
	env.UseOwnServer(sandbox.ServerOptions{})
	env.Configure(harness.Fields{"configServers": fmt.Sprintf("[{tenants: [default], urls: [%q]}]", config.URL)}).Exits(harness.Done)
	const template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: '${name}'}}"
	good := springtest.Files{
		"all.yml": "list: [alpha, beta]", "alpha.yml": "name: alpha", "beta.yml": "name: beta", "deployment.yaml": template,
	}
	config.Commit("main", good)
	env.Components["apps"] = fmt.Sprintf("{springConfig: {server: %q, insecure: true, application: all, appList: list, interval: 1s}}",
		config.URL)
	env.Deploy()

	began := time.Now()
	problem := func(words string) {
		env.Await("the problem "+words, func(s harness.Status) bool {
			return strings.HasPrefix(s.Pins[0].Message, words) && (words != "" || s.Pins[0].Message == "")
		})
	}
	for _, fault := range []struct {
		application string
		cause       func()
	}{
		{"all", config.Shut},
		{"all", func() { config.Answer("/all/*", http.StatusOK, `{"name": "all", "propertySources": []}`) }},
		{"all", func() { config.Write("all.yml", "list: []") }},
		{"beta", func() { config.Answer("/beta/*/*/*", http.StatusNotFound, "") }},
		{"beta", func() { config.Answer("/beta/*/*/*", http.StatusOK, "") }},
		{"beta", func() { config.Remove("beta.yml") }},
	} {
		fault.cause()
		problem("application " + fault.application + ": ")
		config.Commit("main", good)
		config.Intercept(nil)
		config.Open()
		problem("")
	}
	equal(t, "revisions", len(env.History()), 1)
	equal(t, "writes", len(env.Writes(began)), 0)
	env.Live("configmap/alpha")
	env.Live("configmap/beta")
}

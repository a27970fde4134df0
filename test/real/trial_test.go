package real_test

import (
	"crypto/rand"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// This follows "A trial" in docs/install.md. Other tests share the cluster, so the release leaves them its CRDs and the deployer's role.
func TestTrialKeepsItsDataThroughAReinstallation(t *testing.T) {
	env := parallelEnv(t)
	showLogsOnFailure(t, env.Name, "app.kubernetes.io/name")
	database, err := sandbox.PostgresImage(t.Context())
	harness.Check(t, err)
	harness.Check(t, rig.PushImage(t.Context(), "docker.io/library/postgres:18", database))
	harness.Check(t, pushFirstImage())
	chart := makeChart(t, firstVersion).Chart(t)

	token := rand.Text()
	env.Kubectl("create", "namespace", env.Name)
	env.Kubectl("label", "namespace", env.Name, "pod-security.kubernetes.io/enforce=restricted")
	env.Kubectl("create", "secret", "generic", "stackbridge", "--from-literal=STACKBRIDGE_TOKEN="+token)
	helm := func(args ...string) {
		env.Start("helm", append(args, "--namespace", env.Name, "--wait", "--timeout=3m")...).Exits(0)
	}
	install := func(values string) {
		helm("install", "trial", chart, "--set=postgresql.enabled=true,existingSecret=stackbridge",
			"--set=crds.install=false,rbac.deployer=false,envs[0].name=STACKBRIDGE_RESOURCES,envs[0].value=false", "--set="+values)
	}

	install("replicaCount=1")
	server := env.ServiceURL("trial-stackbridge", 8080)
	env.AwaitAnswer(server+"/readyz", "ok")
	app := rig.NewEnv(t, harness.Direct)
	app.Variables = []string{"STACKBRIDGE_SERVER=" + server, "STACKBRIDGE_TOKEN=" + token}
	app.Components["app"] = "{extends: chart}"
	app.Deploy()

	old := pods(env, "app.kubernetes.io/instance=trial")
	helm("uninstall", "trial")
	for _, pod := range old {
		env.First(pod, harness.Gone)
	}

	// The second time also shows that the image, which has no base, takes a private authority and a time zone.
	putCertificate(t, env.Name, "localhost")
	install("tls.secretName=tls,envs[1].name=SSL_CERT_FILE,envs[1].value=/etc/stackbridge/tls/tls.crt," +
		"envs[2].name=TZ,envs[2].value=Asia/Tokyo")
	env.Start("kubectl", "exec", "--namespace", env.Name, "deployment/trial-stackbridge", "--",
		"stackbridge", "status", app.Name, "--server=https://localhost:8080").Exits(harness.Done).Says("Ready")
	env.Start("kubectl", "logs", "--namespace", env.Name, "deployment/trial-stackbridge").Exits(0).Says("+09:00")
}

// putCertificate makes the Secret "tls", whose tls.crt also has the authority.
func putCertificate(t *testing.T, namespace, host string) {
	t.Helper()
	chain, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
	harness.Check(t, err)
	harness.Check(t, rig.PutSecret(t.Context(), namespace, "tls", map[string]string{"tls.crt": string(chain), "tls.key": string(key)}))
}

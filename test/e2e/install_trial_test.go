package e2e_test

import (
	"path/filepath"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

// Helm's wait ends only if the namespace admits every Pod. Other tests share the cluster, so the release leaves its CRDs and roles alone.
func TestTrialDatabaseOutlastsItsRelease(t *testing.T) {
	env := parallelEnv(t)
	chart, err := filepath.Abs("../../charts/stackbridge")
	harness.Check(t, err)
	helm := func(args ...string) {
		t.Helper()
		env.Start("helm", append(args, "--namespace", env.Name, "--wait", "--timeout=2m")...).Exits(0)
	}
	install := func(values string) {
		t.Helper()
		helm("upgrade", "--install", "trial", chart,
			"--set=postgresql.enabled=true,existingSecret=token,crds.install=false,rbac.create=false,"+values)
	}
	stored := func() string {
		return env.Kubectl("get", "secret/trial-stackbridge-postgresql", "pvc/data-trial-stackbridge-postgresql-0",
			"-o", "jsonpath={..uid} {..password} {..deletionTimestamp}")
	}
	env.Kubectl("create", "namespace", env.Name)
	env.Kubectl("label", "namespace", env.Name, "pod-security.kubernetes.io/enforce=restricted")
	env.Kubectl("create", "secret", "generic", "token")
	env.Kubectl("create", "secret", "generic", "certificate")

	install("replicaCount=1")
	first := stored()
	install("tls.secretName=certificate")
	equal(t, "after an upgrade", stored(), first)
	helm("uninstall", "trial")
	install("openshift.enabled=true")
	equal(t, "after installing again", stored(), first)
}

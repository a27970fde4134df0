package real_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

func TestPodinfoServesAndPassesItsHelmTests(t *testing.T) {
	checkout, programs := os.Getenv("SANDBOX_PODINFO"), os.Getenv("SANDBOX_PODINFO_BIN")
	if checkout == "" || programs == "" || !rig.RealHelmController() {
		t.Skip("needs SANDBOX_PODINFO, SANDBOX_PODINFO_BIN with its podinfo and podcli, and SANDBOX_HELM_CONTROLLER to run Helm tests")
	}
	env := parallelEnv(t)
	showLogsOnFailure(t, env.Name, "app.kubernetes.io/name")
	pushPodinfoImages(t, checkout, programs)

	chart := t.TempDir()
	harness.Check(t, os.CopyFS(chart, os.DirFS(filepath.Join(checkout, "charts", "podinfo"))))
	// Neither Debian nor conda-forge has grpc_health_probe, and a filter cannot name a test whose name is random.
	harness.Check(t, os.Remove(filepath.Join(chart, "templates", "tests", "grpc.yaml")))
	harness.Check(t, rig.PushChart(t.Context(), chart, "charts", ""))

	// The cache and TLS each bring a further test.
	component := func(failing string) string {
		return `{helm: {source: oci, chart: podinfo, version: ">=6.0.0", release: {test: {enable: true}}, values: {
  image: {tag: local}, ui: {message: Hello from a Stack}, faults: {testFail: ` + failing + `},
  redis: {enabled: true, tag: local}, cache: "tcp://podinfo-redis:6379", tls: {enabled: true, secretName: tls}}}}`
	}
	env.Components["podinfo"] = component("false")
	applied := env.Apply("--wait")
	env.First("namespace/" + env.Name)
	putCertificate(t, env.Name, "podinfo")
	applied.Exits(harness.Done)

	if got, want := passedTests(t, env), []string{"cache", "jwt", "service", "tls"}; !slices.Equal(got, want) {
		t.Errorf("the tests %v passed, want %v", got, want)
	}
	env.AwaitAnswer(env.ServiceURL("podinfo", 9898)+"/api/info", "Hello from a Stack")
	env.Start("kubectl", "exec", "--namespace", env.Name, "deployment/podinfo", "--",
		"podcli", "check", "grpc", "podinfo:9999", "--service=podinfo").Exits(0).Says("SERVING")

	// The chart's test that always fails must keep a revision from being Ready.
	env.Components["podinfo"] = component("true")
	env.Apply("--wait").Exits(harness.Failed).Says("fault-test")
}

// pushPodinfoImages gives the tests' images, whatever their names, a shell and this machine's curl and jq.
func pushPodinfoImages(t *testing.T, checkout, programs string) {
	tools, err := sandbox.Busybox(t.Context())
	harness.Check(t, err)
	for _, program := range []string{"curl", "jq"} {
		tools.Programs["/bin/"+program], err = exec.LookPath(program)
		harness.Check(t, err)
	}
	redis, err := sandbox.ValkeyImage(t.Context())
	harness.Check(t, err)
	for reference, image := range map[string]sandbox.Image{
		"ghcr.io/stefanprodan/podinfo:local": {
			Programs: map[string]string{"/podinfo": filepath.Join(programs, "podinfo"), "/bin/podcli": filepath.Join(programs, "podcli")},
			Files:    map[string]string{"/ui": filepath.Join(checkout, "ui")}, User: "65534",
		},
		"redis:local": redis, "curlimages/curl:7.69.0": tools, "giantswarm/tiny-tools:latest": tools, "alpine:3.11": tools,
	} {
		harness.Check(t, rig.PushImage(t.Context(), reference, image))
	}
}

var testName = regexp.MustCompile(`^podinfo-|-test-\w+$`)

func passedTests(t *testing.T, env *harness.Env) (names []string) {
	var hooks map[string]struct{ Phase string }
	reported := env.Kubectl("get", "helmrelease/podinfo", "--output=jsonpath={.status.history[0].testHooks}")
	harness.Check(t, json.Unmarshal([]byte(reported), &hooks))
	for name, hook := range hooks {
		if hook.Phase == "Succeeded" {
			names = append(names, testName.ReplaceAllString(name, ""))
		}
	}
	slices.Sort(names)
	return names
}

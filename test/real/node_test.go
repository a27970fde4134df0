package real_test

import (
	"fmt"
	"net"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

func TestServiceAnswersFromTheNewImage(t *testing.T) {
	env := parallelEnv(t)
	const service = `{apiVersion: v1, kind: Service, metadata: {name: web}, ` +
		`spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}}`
	for _, tag := range []string{"v1", "v2"} {
		env.Components["web"] = fmt.Sprintf("{extends: chart, helm: {values: {tag: %s, objects: [%s]}}}", tag, service)
		env.Deploy()
		env.AwaitAnswer(env.ServiceURL("web", 80), tag)
	}
	env.AwaitAnswer("http://web."+env.Name+".svc.cluster.local", "v2")
	env.Start("kubectl", "run", "client", "--namespace", env.Name, "--image=example.com/app:v1", "--restart=Never").Exits(0)
	env.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", "pod/client")
	env.Start("kubectl", "exec", "--namespace", env.Name, "client", "--", "wget", "-qO-", "http://web").Exits(0).Says("v2")
}

func TestPodReachesTheSandboxsServers(t *testing.T) {
	env := parallelEnv(t)
	image, err := sandbox.Busybox(t.Context())
	harness.Check(t, err)
	psql, err := sandbox.Tool(t.Context(), "psql")
	harness.Check(t, err)
	image.Programs[psql] = psql
	image.Texts["/bin/reach"] = fmt.Sprintf(`#!/bin/sh -e
for url in http://%s/v2/ '%s/deploy/info/refs?service=git-upload-pack' %s/stable/index.yaml %s/readyz; do wget -qO /dev/null "$url"; done
%s '%s' -Atc "select 'reached ' || 'all'"
`, rig.Registry, rig.Git, rig.Charts, rig.Server.URL, psql, rig.DatabaseURL)
	harness.Check(t, rig.PushImage(t.Context(), "reach:1", image))

	env.Kubectl("create", "namespace", env.Name)
	env.Feed(`{apiVersion: batch/v1, kind: Job, metadata: {name: reach},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "reach:1", args: [reach]}]}}}}`,
		"kubectl", "create", "--namespace", env.Name, "-f", "-").Exits(0)
	env.Kubectl("wait", "--for=condition=Complete", "--timeout=2m", "job/reach")
	env.Start("kubectl", "logs", "--namespace", env.Name, "job/reach").Exits(0).Says("reached all")
}

func TestVolumeOutlastsItsPodAndGoesWithItsClaim(t *testing.T) {
	env := parallelEnv(t)
	env.Kubectl("create", "namespace", env.Name)
	create := func(object string) {
		env.Feed(object, "kubectl", "create", "--namespace", env.Name, "-f", "-").Exits(0)
	}
	create(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
	for _, name := range []string{"first", "second"} {
		create(fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s}, spec: {template: {spec: {restartPolicy: Never,
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}],
  containers: [{name: main, image: "example.com/app:v1", args: [sh, -c, "echo %[1]s >> /data/log; cat /data/log"],
    volumeMounts: [{name: data, mountPath: /data}]}]}}}}`, name))
		env.Kubectl("wait", "--for=condition=Complete", "--timeout=2m", "job/"+name)
	}
	env.Start("kubectl", "logs", "--namespace", env.Name, "job/second").Exits(0).Says("first\nsecond")

	volume := env.Kubectl("get", "pvc/data", "--output=jsonpath={.spec.volumeName}")
	env.Kubectl("delete", "job/first", "job/second", "pvc/data")
	env.Kubectl("wait", "--for=delete", "--timeout=2m", "pv/"+volume)
}

func TestEveryRegistryIsTheSandboxs(t *testing.T) {
	env := parallelEnv(t)
	image, err := sandbox.Busybox(t.Context())
	harness.Check(t, err)
	env.Kubectl("create", "namespace", env.Name)
	for i, reference := range []string{"docker.io/library/any:1", "registry.example.com:5000/some/other:1", rig.Registry + "/own:1"} {
		harness.Check(t, rig.PushImage(t.Context(), reference, image))
		env.Kubectl("run", fmt.Sprint("pod-", i), "--image="+reference)
	}
	env.Kubectl("wait", "--for=condition=Ready", "--timeout=2m", "pods", "--all")
}

// Connection tracking would remember that the early call went nowhere, and send later ones from its port the same way.
func TestACallBeforeItsServiceSpoilsNoLaterOne(t *testing.T) {
	env := parallelEnv(t)
	// Kubernetes leaves the lowest addresses to Services that ask for them, and Linux the lowest ports.
	const address = "10.96.0.80"
	call := func() error {
		dialer := net.Dialer{LocalAddr: &net.TCPAddr{Port: 8765}}
		connection, err := dialer.DialContext(t.Context(), "tcp", address+":80")
		if err != nil {
			return err
		}
		return connection.Close()
	}
	if call() == nil {
		t.Fatalf("%s answers before it has a Service", address)
	}

	env.Components["web"] = fmt.Sprintf(`{extends: chart, helm: {values: {tag: v1, objects: [{apiVersion: v1, kind: Service, `+
		`metadata: {name: web}, spec: {clusterIP: %s, selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}}]}}}`, address)
	env.Deploy()
	env.AwaitAnswer(env.ServiceURL("web", 80), "v1")
	harness.Check(t, call())
}

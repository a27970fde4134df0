package real_test

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// A podCase is a Pod that gets into the same state on both nodes: by its annotation on one, and by what it runs on the other.
type podCase struct {
	name string
	// shows is a part of the state, so that two nodes cannot agree by having done nothing yet.
	shows string
	// state is the simulated node's annotation. pod and container are further fields.
	state, image, pod, container string
}

const (
	mounted = "volumeMounts: [{name: data, mountPath: /data}]"
	exits   = "args: [sh, -c, exit 1]"
)

var podCases = []podCase{
	{name: "ready", shows: "Ready=True"},
	{name: "completed", shows: "phase Succeeded", pod: "restartPolicy: Never", container: `args: ["true"]`},
	{name: "failed", shows: "phase Failed", state: "fail", pod: "restartPolicy: Never", container: exits},
	{name: "crash", shows: "waiting CrashLoopBackOff", state: "crash", container: exits},
	{name: "unready", shows: "warning Unhealthy", state: "unready",
		container: "readinessProbe: {periodSeconds: 1, httpGet: {port: 8080, path: /cgi-bin/unready}}"},
	{name: "image", shows: "waiting ImagePullBackOff", image: "example.com/app:broken"},
	{name: "init-image", shows: "waiting ImagePullBackOff", pod: `initContainers: [{name: init, image: "example.com/app:broken"}]`},
	{name: "init-done", shows: "Ready=True", pod: `initContainers: [{name: init, image: "example.com/app:v1", args: ["true"]}]`},
	{name: "init-secret", shows: "waiting CreateContainerConfigError",
		pod: `initContainers: [{name: init, image: "example.com/app:v1", envFrom: [{secretRef: {name: absent}}]}]`},
	{name: "init-volume", shows: "warning FailedMount", container: mounted,
		pod: "volumes: [{name: data, secret: {secretName: absent}}]\n  initContainers: [{name: init, image: \"example.com/app:v1\"}]"},
	{name: "sidecar", shows: "Ready=True",
		pod: `initContainers: [{name: side, image: "example.com/app:v1", args: [sleep, inf], restartPolicy: Always}]`},
	{name: "one-of-two", shows: "waiting ImagePullBackOff", container: `}, {name: second, image: "example.com/app:broken"`},
	{name: "secret", shows: "waiting CreateContainerConfigError", container: "envFrom: [{secretRef: {name: absent}}]"},
	{name: "configmap", shows: "waiting CreateContainerConfigError", container: "envFrom: [{configMapRef: {name: absent}}]"},
	{name: "secret-key", shows: "waiting CreateContainerConfigError",
		container: "env: [{name: A, valueFrom: {secretKeyRef: {name: empty, key: absent}}}]"},
	{name: "configmap-key", shows: "waiting CreateContainerConfigError",
		container: "env: [{name: A, valueFrom: {configMapKeyRef: {name: empty, key: absent}}}]"},
	{name: "optional", shows: "Ready=True", container: "envFrom: [{secretRef: {name: absent, optional: true}}]"},
	{name: "secret-volume", shows: "warning FailedMount", pod: "volumes: [{name: data, secret: {secretName: absent}}]", container: mounted},
	{name: "configmap-volume", shows: "warning FailedMount", pod: "volumes: [{name: data, configMap: {name: absent}}]", container: mounted},
	{name: "cpu", shows: "warning FailedScheduling", container: "resources: {requests: {cpu: 100000}}"},
	{name: "no-claim", shows: "warning FailedScheduling",
		pod: "volumes: [{name: data, persistentVolumeClaim: {claimName: absent}}]", container: mounted},
	{name: "unbound", shows: "warning ProvisioningFailed",
		pod: "volumes: [{name: data, persistentVolumeClaim: {claimName: unbound}}]", container: mounted},
}

const conformanceNamespace = "conformance"

// The real node is slow to change its mind, so all that Pods refer to is there before them.
const conformanceObjects = `{apiVersion: v1, kind: ServiceAccount, metadata: {name: pods}, automountServiceAccountToken: false}
---
{apiVersion: v1, kind: Secret, metadata: {name: empty}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: empty}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: unbound},
  spec: {storageClassName: broken, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
`

func (c podCase) document() string {
	return fmt.Sprintf(`---
apiVersion: v1
kind: Pod
metadata: {name: %s, annotations: {%s: %q}}
spec:
  serviceAccountName: pods
  containers: [{name: main, image: %q, %s}]
  %s
`, c.name, harness.PodState, c.state, cmp.Or(c.image, "example.com/conformance:1"), c.container, c.pod)
}

func TestSimulatedNodeReportsWhatTheRealOneDoes(t *testing.T) {
	t.Parallel()
	image, err := sandbox.Busybox(t.Context())
	harness.Check(t, err)
	image.Texts["/www/cgi-bin/unready"] = "#!/bin/sh\nprintf 'Status: 503 Unavailable\\r\\n\\r\\n'\n"
	harness.Check(t, rig.PushImage(t.Context(), "example.com/conformance:1", image))
	plane, err := rig.StartControlPlane(t.Context(), sandbox.ControlPlaneOptions{})
	harness.Check(t, err)
	t.Cleanup(plane.Halt)
	simulated, actual := createPodCases(t, plane), createPodCases(t, rig.ControlPlane)

	// One bound serves all, because the Pods run side by side.
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	for _, c := range podCases {
		t.Run(c.name, func(t *testing.T) {
			var got, want string
			// A real Pod passes through other states, and returns to them as it retries.
			err := wait.PollUntilContextCancel(ctx, 500*time.Millisecond, true, func(context.Context) (bool, error) {
				nudge(t, actual, c.name)
				got = report(t, simulated, c.name)
				want = report(t, actual, c.name)
				return got == want && strings.Contains(want, c.shows), nil
			})
			if err != nil {
				t.Errorf("both nodes should show %q.\nThe simulated one:\n%s\nThe real one:\n%s", c.shows, got, want)
			}
		})
	}
}

// nudge makes the kubelet look at a Pod. It shows that it backs off only at its next look, which can be a minute away.
func nudge(t *testing.T, client kubernetes.Interface, name string) {
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {"nudged": %q}}}`, time.Now())
	_, err := client.CoreV1().Pods(conformanceNamespace).Patch(t.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{})
	harness.Check(t, err)
}

func createPodCases(t *testing.T, plane *sandbox.ControlPlane) kubernetes.Interface {
	_, err := plane.Kubectl(t.Context(), "", "create", "namespace", conformanceNamespace)
	harness.Check(t, err)
	t.Cleanup(func() {
		_, err := plane.Kubectl(context.WithoutCancel(t.Context()), "", "delete", "namespace", conformanceNamespace, "--wait=false")
		harness.Check(t, err)
	})
	documents := []string{"---\n" + conformanceObjects}
	for _, c := range podCases {
		documents = append(documents, c.document())
	}
	_, err = plane.Kubectl(t.Context(), strings.Join(documents, ""), "create", "--namespace", conformanceNamespace, "-f", "-")
	harness.Check(t, err)
	client, err := kubernetes.NewForConfig(plane.Config)
	harness.Check(t, err)
	return client
}

var (
	// varying matches ids, and how long the kubelet backs off by now.
	varying = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f-]{27}|back-off [0-9ms]+`)
	// passing matches the warnings that a real Pod may or may not have while it starts.
	passing = regexp.MustCompile(`probe failed: Get |failed to sync \w+ cache`)
)

// report describes a Pod, and the warnings about it and about a claim of its name, without times and ids.
func report(t *testing.T, client kubernetes.Interface, name string) string {
	pod, err := client.CoreV1().Pods(conformanceNamespace).Get(t.Context(), name, metav1.GetOptions{})
	harness.Check(t, err)
	events, err := client.CoreV1().Events(conformanceNamespace).
		List(t.Context(), metav1.ListOptions{FieldSelector: "type=Warning,involvedObject.name=" + name})
	harness.Check(t, err)

	lines := []string{fmt.Sprintf("phase %s, started %t", pod.Status.Phase, pod.Status.StartTime != nil)}
	for _, c := range pod.Status.Conditions {
		lines = append(lines, fmt.Sprintf("condition %s=%s %s %q", c.Type, c.Status, c.Reason, c.Message))
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		lines = append(lines, fmt.Sprintf("container %s: %s, before that %s, ready %t, started %t, restarted %t",
			c.Name, describe(c.State), describe(c.LastTerminationState), c.Ready, *c.Started, c.RestartCount > 0))
	}
	for _, e := range events.Items {
		if !passing.MatchString(e.Message) {
			lines = append(lines, fmt.Sprintf("warning %s on %s %s: %q",
				e.Reason, e.InvolvedObject.Kind, e.InvolvedObject.FieldPath, e.Message))
		}
	}
	slices.Sort(lines)
	return varying.ReplaceAllString(strings.Join(slices.Compact(lines), "\n"), "*")
}

func describe(state corev1.ContainerState) string {
	switch {
	case state.Waiting != nil:
		return fmt.Sprintf("waiting %s %q", state.Waiting.Reason, state.Waiting.Message)
	case state.Terminated != nil:
		return fmt.Sprintf("terminated %s %d %q", state.Terminated.Reason, state.Terminated.ExitCode, state.Terminated.Message)
	case state.Running != nil:
		return "running"
	}
	return "nothing"
}

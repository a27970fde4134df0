package reload

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	v := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), v); err != nil {
		t.Fatal(err)
	}
	return v
}

func TestAWorkloadHasItsSecretsAndItsRunningPods(t *testing.T) {
	w := WorkloadOf(parse[appsv1.Deployment](t, `
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {annotations: {stackbridge.dev/reloaded-at: then}}
    spec:
      imagePullSecrets: [{name: login}]
      initContainers: [{envFrom: [{secretRef: {name: init}}, {configMapRef: {name: config}}]}]
      containers: [{env: [{value: x}, {valueFrom: {secretKeyRef: {name: env}}}], envFrom: [{secretRef: {name: init}}]}]
      volumes: [{secret: {secretName: volume}}, {projected: {sources: [{configMap: {name: config}}, {secret: {name: projected}}]}}]
`), *parse[[]corev1.Pod](t, `
- metadata: {uid: runs, labels: {app: app}}
- metadata: {uid: other, labels: {app: other}}
- metadata: {uid: leaves, labels: {app: app}, deletionTimestamp: "2030-01-01T00:00:00Z"}
- {metadata: {uid: evicted, labels: {app: app}}, status: {phase: Failed}}
`))
	if w.ID != "Deployment/app" || w.Stamp != "then" || len(w.Pods) != 1 || w.Pods[0].UID != "runs" ||
		!slices.Equal(w.Secrets, []string{"env", "init", "projected", "volume"}) {
		t.Errorf("got %+v", w)
	}
}

func TestRolledOut(t *testing.T) {
	deployment := func(text string) metav1.Object { return parse[appsv1.Deployment](t, text) }
	stateful := func(text string) metav1.Object { return parse[appsv1.StatefulSet](t, text) }
	daemons := func(text string) metav1.Object { return parse[appsv1.DaemonSet](t, text) }
	for want, objects := range map[bool][]metav1.Object{
		true: {
			deployment(`status: {replicas: 1, updatedReplicas: 1, availableReplicas: 1}`),
			deployment(`spec: {paused: true}`),
			deployment(`spec: {replicas: 0}`),
			stateful(`spec: {updateStrategy: {type: OnDelete}}`),
			stateful(`{spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}},
				status: {updatedReplicas: 1, availableReplicas: 3}}`),
			daemons(`{spec: {updateStrategy: {type: OnDelete}}, status: {desiredNumberScheduled: 2}}`),
			daemons(`status: {desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2}`),
		},
		false: {
			deployment(`{metadata: {generation: 2},
				status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1}}`),
			deployment(`status: {replicas: 2, updatedReplicas: 1, availableReplicas: 1}`),
			deployment(`status: {replicas: 1, updatedReplicas: 1}`),
			stateful(`{spec: {replicas: 3}, status: {updatedReplicas: 2, availableReplicas: 3}}`),
			stateful(`status: {updatedReplicas: 1}`),
			daemons(`status: {desiredNumberScheduled: 2, updatedNumberScheduled: 1, numberAvailable: 2}`),
			daemons(`metadata: {generation: 1}`),
		},
	} {
		for i, obj := range objects {
			if got := WorkloadOf(obj, nil).RolledOut; got != want {
				t.Errorf("case %d of those that want %v got %v", i, want, got)
			}
		}
	}
}

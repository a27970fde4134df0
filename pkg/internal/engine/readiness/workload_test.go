package readiness_test

import (
	"cmp"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
)

func TestWorkload(t *testing.T) {
	deployment := func(wanted, all, updated, ready int32) *appsv1.Deployment {
		return &appsv1.Deployment{
			ObjectMeta: objectMeta(), Spec: appsv1.DeploymentSpec{Replicas: &wanted},
			Status: appsv1.DeploymentStatus{Replicas: all, UpdatedReplicas: updated, ReadyReplicas: ready},
		}
	}
	refused := deployment(2, 2, 0, 2)
	refused.Status.Conditions = []appsv1.DeploymentCondition{{Type: "ReplicaFailure", Status: "True", Reason: "FailedCreate"}}
	daemons := appsv1.DaemonSetStatus{DesiredNumberScheduled: 3, NumberReady: 2}
	for name, test := range map[string]struct {
		obj  metav1.Object
		want string
	}{
		"all ready":                  {deployment(2, 2, 2, 2), ""},
		"scaled to none":             {deployment(0, 0, 0, 0), ""},
		"scaling down":               {deployment(1, 3, 3, 2), ""},
		"a crashing Pod":             {deployment(2, 2, 2, 1), "has 1 of 2 Pods ready"},
		"a new Pod behind old ones":  {deployment(2, 3, 1, 2), "has 2 of 3 Pods ready"},
		"a new Pod that has started": {deployment(2, 3, 1, 3), ""},
		"no new Pod beside old ones": {refused, "cannot create its Pods"},
		"one Pod by default":         {&appsv1.StatefulSet{ObjectMeta: objectMeta()}, "has 0 of 1 Pods ready"},
		"a node without its Pod":     {&appsv1.DaemonSet{ObjectMeta: objectMeta(), Status: daemons}, "has 2 of 3 Pods ready"},
		"no workload":                {readyRelease(), ""},
	} {
		state := readiness.Object(test.obj)
		if got := cmp.Or(state.Fault, state.Unavailable); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAWorkloadMustHaveRolledOutItsSpec(t *testing.T) {
	deployment := func(change func(*appsv1.Deployment)) *appsv1.Deployment {
		d := &appsv1.Deployment{Status: appsv1.DeploymentStatus{Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1}}
		change(d)
		return d
	}
	set := func(strategy appsv1.StatefulSetUpdateStrategy) *appsv1.StatefulSet {
		return &appsv1.StatefulSet{
			Spec:   appsv1.StatefulSetSpec{Replicas: new(int32(3)), UpdateStrategy: strategy},
			Status: appsv1.StatefulSetStatus{ReadyReplicas: 3, UpdatedReplicas: 1},
		}
	}
	late := appsv1.DeploymentCondition{Type: "Progressing", Status: "False", Reason: "ProgressDeadlineExceeded"}
	partition := appsv1.StatefulSetUpdateStrategy{RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(2))}}
	for _, test := range []struct {
		obj  metav1.Object
		want string
	}{
		{deployment(func(*appsv1.Deployment) {}), ""},
		{deployment(func(d *appsv1.Deployment) { d.Spec.Paused = true }), ""},
		{deployment(func(d *appsv1.Deployment) { d.Generation = 1 }), "working has not been picked up by Kubernetes yet"},
		{deployment(func(d *appsv1.Deployment) { d.Status.AvailableReplicas = 0 }), "working has 0 of 1 Pods available"},
		{deployment(func(d *appsv1.Deployment) {
			d.Status.Replicas = 2
			d.Status.ReadyReplicas = 2
		}), "working has 1 of 2 Pods updated"},
		{
			deployment(func(d *appsv1.Deployment) {
				d.Spec.Paused = true
				d.Status.UpdatedReplicas = 0
			}),
			"working is paused, so its Pods do not get the new spec",
		},
		{
			deployment(func(d *appsv1.Deployment) {
				d.Status = appsv1.DeploymentStatus{Conditions: []appsv1.DeploymentCondition{late}}
			}),
			"failing has 0 of 1 Pods ready, with its progress deadline exceeded",
		},
		{set(appsv1.StatefulSetUpdateStrategy{}), "working has 1 of 3 Pods updated"},
		{set(partition), ""},
		{set(appsv1.StatefulSetUpdateStrategy{Type: "OnDelete"}),
			"working has 1 of 3 Pods updated, because its update strategy is OnDelete"},
		{&appsv1.DaemonSet{Status: appsv1.DaemonSetStatus{DesiredNumberScheduled: 2, NumberReady: 2}}, "working has 0 of 2 Pods updated"},
	} {
		if got := doubt(test.obj); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func doubt(obj metav1.Object) string {
	d := readiness.Object(obj).NotRunning
	return strings.TrimSpace(string(d.Status) + " " + d.Message)
}

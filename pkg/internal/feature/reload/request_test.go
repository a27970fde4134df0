package reload

import (
	"maps"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

func TestARestartLeavesOutWhatWouldGetNoNewPod(t *testing.T) {
	set := func(strategy appsv1.StatefulSetUpdateStrategy) metav1.Object {
		return &appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{Replicas: new(int32(2)), UpdateStrategy: strategy}}
	}
	from := func(partition int32) metav1.Object {
		return set(appsv1.StatefulSetUpdateStrategy{RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: &partition}})
	}
	operated := metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{Kind: "Database", Name: "db", Controller: new(true)}}}
	for obj, want := range map[metav1.Object]string{
		&appsv1.Deployment{}: "", &appsv1.DaemonSet{}: "", from(1): "",
		from(2): "partition",
		set(appsv1.StatefulSetUpdateStrategy{Type: "OnDelete"}):                                                         "OnDelete",
		&appsv1.DaemonSet{Spec: appsv1.DaemonSetSpec{UpdateStrategy: appsv1.DaemonSetUpdateStrategy{Type: "OnDelete"}}}: "OnDelete",
		&appsv1.Deployment{Spec: appsv1.DeploymentSpec{Paused: true}}:                                                   "paused",
		&appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: new(int32)}}:                                           "scaled to 0",
		&appsv1.StatefulSet{ObjectMeta: operated}:                                                                       "Database/db",
	} {
		if w, ok := Describe(v1alpha1.Object{}, obj); !ok || !strings.Contains(w.NoRestart, want) || want == "" && w.NoRestart != "" {
			t.Errorf("a %T gives %q, want %q", obj, w.NoRestart, want)
		}
	}
	if _, ok := Describe(v1alpha1.Object{}, &batchv1.Job{}); ok {
		t.Error("a Job passes for a workload")
	}
}

func TestARequestGivesItsComponentAGrace(t *testing.T) {
	now := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	requests := Requests{"old": now.Add(-time.Hour), "db": now.Add(-time.Minute)}.With("api", now)
	plan := engine.Plan{Nodes: []engine.Node{
		{ID: "HelmRelease/api", Component: "api"}, {ID: "HelmRelease/db", Component: "db"}, {ID: "HelmRelease/old", Component: "old"},
	}}
	reloading := State{Restarting: map[engine.ID]time.Time{"HelmRelease/db": now.Add(grace)}}
	want := map[engine.ID]time.Time{"HelmRelease/api": now.Add(grace), "HelmRelease/db": now.Add(grace)}
	if got := reloading.Graces(requests, plan); !maps.Equal(got, want) || len(reloading.Restarting) != 1 {
		t.Errorf("got %v, and the state has %v", got, reloading.Restarting)
	}
}

func TestARequestsGraceEndsOnceItsWorkloadsHaveRolledOut(t *testing.T) {
	now := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	requests, plan := Requests{"api": now}, engine.Plan{Nodes: []engine.Node{{ID: "api", Component: "api"}}}
	done := Workload{Release: "api", RequestStamp: RequestStamp(now), RolledOut: true}
	rolling, unstamped := Workload{Release: "api", RequestStamp: done.RequestStamp}, Workload{Release: "api", RolledOut: true}
	for name, c := range map[string]struct {
		workloads []Workload
		degraded  string
		ends      bool
	}{
		"not stamped yet":      {workloads: []Workload{unstamped}},
		"one still rolls":      {workloads: []Workload{done, rolling}},
		"the cache lags":       {workloads: []Workload{done}, degraded: "crashes"},
		"rolled out":           {workloads: []Workload{done}, ends: true},
		"another was left out": {workloads: []Workload{done, {Release: "api"}}, ends: true},
	} {
		var seen engine.Observation
		seen.Degraded = c.degraded
		in := Input{Plan: plan, Now: now, Observed: engine.Observations{"api": seen}}
		if _, look := requests.Finished(in); look != (c.degraded == "") {
			t.Errorf("%s: asks for a look: %t", name, look)
		}
		in.Namespace = &Namespace{Workloads: c.workloads}
		in.State.Finished, _ = requests.Finished(in)
		// It stays so without another look.
		in.Namespace = nil
		in.State.Finished, _ = requests.Finished(in)
		if got := in.State.Graces(requests, plan); (len(got) == 0) != c.ends {
			t.Errorf("%s: the graces are %v", name, got)
		}
		if len(in.State.Graces(requests.With("api", now.Add(time.Second)), plan)) == 0 {
			t.Errorf("%s: the next restart has no grace", name)
		}
	}
}

func TestOnlyAStatefulSetsOwnOldUnreadyPodsHoldItUp(t *testing.T) {
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{UID: "db"}}
	set.Spec.Template.Annotations = map[string]string{RequestAnnotation: "now"}
	for name, edit := range map[string]func(*corev1.Pod){
		"hung":    func(*corev1.Pod) {},
		"ready":   func(p *corev1.Pod) { p.Status.Conditions[0].Status = corev1.ConditionTrue },
		"new":     func(p *corev1.Pod) { p.Annotations = set.Spec.Template.Annotations },
		"going":   func(p *corev1.Pod) { p.DeletionTimestamp = &metav1.Time{} },
		"foreign": func(p *corev1.Pod) { p.OwnerReferences[0].UID = "other" },
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{UID: "db", Controller: new(true)}}}}
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}}
		edit(pod)
		if got := HoldsUp(pod, set); got != (name == "hung") {
			t.Errorf("a %s Pod: %t", name, got)
		}
	}
}

package why

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/tree"
)

// custom adds a custom resource with one condition. One without an owner is listed by the release, and has no label.
func (s *fixture) custom(kind string, owner client.Object, condition, status string) *unstructured.Unstructured {
	obj := put(s, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1", "kind": kind,
		"status": map[string]any{"conditions": []any{map[string]any{"type": condition, "status": status, "message": "no luck"}}},
	}}, "x", owner)
	if owner == nil {
		obj.SetLabels(nil)
		s.listed = append(s.listed, tree.Name(obj))
	}
	return obj
}

// running makes the fixture's Deployment sound.
func (s *fixture) running() {
	s.deployment.Status = appsv1.DeploymentStatus{Replicas: 1, ReadyReplicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1}
}

func (s *fixture) ownedBy(owner client.Object) {
	s.deployment.OwnerReferences = []metav1.OwnerReference{{UID: owner.GetUID()}}
}

func TestCustomResources(t *testing.T) {
	tell(t, []story{
		{"not ready", func(s *fixture) {
			s.running()
			s.custom("Database", nil, "Ready", "False")
		}, "NotReady > Database/x"},
		{"stalled", func(s *fixture) {
			s.running()
			s.custom("Database", nil, "Stalled", "True")
		}, "NotReady > Database/x"},
		{"still at work, with time left", func(s *fixture) {
			s.running()
			s.progress.Failure = ""
			s.custom("Database", nil, "Ready", "Unknown")
		}, "Pending > Database/x"},
		{"ready", func(s *fixture) {
			s.running()
			s.custom("Database", nil, "Ready", "True")
		}, "Unknown"},
		{"an operator's Pod, two owners down", func(s *fixture) {
			s.ownedBy(s.custom("Shard", s.custom("Database", nil, "Ready", "False"), "Ready", "False"))
			crash(s.pod, "Error", 1)
		}, "CrashLoop > Database/x > Shard/x" + toPod},
		{"an operator's Pod of the spec before", func(s *fixture) {
			s.progress.Failure = ""
			database := s.custom("Database", nil, "Ready", "False")
			database.SetGeneration(5)
			database.Object["status"].(map[string]any)["observedGeneration"] = int64(4)
			s.ownedBy(database)
			crash(s.pod, "Error", 1)
		}, "Pending > Database/x" + toPod},
		{"an operator's old Job", func(s *fixture) {
			s.running()
			s.failedJob().OwnerReferences = []metav1.OwnerReference{{UID: s.custom("Database", nil, "Ready", "True").GetUID()}}
		}, "Unknown"},
		{"owners in a circle", func(s *fixture) {
			s.running()
			first := s.custom("Database", nil, "Ready", "False")
			first.SetOwnerReferences([]metav1.OwnerReference{{UID: s.custom("Shard", first, "Ready", "True").GetUID()}})
		}, "NotReady > Database/x"},
		{"another component's", func(s *fixture) {
			s.ownedBy(s.custom("Database", nil, "Ready", "False"))
			s.listed = nil
			crash(s.pod, "Error", 1)
		}, "Unknown"},
	})
}

func TestCronJobs(t *testing.T) {
	scheduled := func(s *fixture, status batchv1.JobStatus) *corev1.Pod {
		s.running()
		s.progress = engine.Progress{ReadyAt: started}
		cronJob := put(s, &batchv1.CronJob{}, "report", nil)
		s.Contents.Nodes = map[engine.ID]contents.Node{api: {Contents: v1alpha1.Contents{Objects: []v1alpha1.Object{tree.Name(cronJob)}}}}
		return s.podOf(put(s, &batchv1.Job{Status: status}, "report-1", cronJob), "report-1-a")
	}
	const toRun = " > CronJob/report > Job/report-1 > Pod/report-1-a"
	tell(t, []story{
		{"its last run has failed", func(s *fixture) {
			failed := []batchv1.JobCondition{{Type: batchv1.JobFailed, Status: corev1.ConditionTrue}}
			crash(scheduled(s, batchv1.JobStatus{Conditions: failed}), "Error", 3)
		}, "FailedJob" + toRun},
		{"a run cannot start", func(s *fixture) {
			wait(scheduled(s, batchv1.JobStatus{Active: 1}), "ErrImagePull", "")
		}, "ImagePull" + toRun},
		{"a run is under way", func(s *fixture) { scheduled(s, batchv1.JobStatus{Active: 1}) }, ""},
	})
}

func TestContainers(t *testing.T) {
	initialize := func(s *fixture) {
		s.progress.Failure = ""
		s.pod.Status.InitContainerStatuses = s.pod.Status.ContainerStatuses
		s.pod.Status.ContainerStatuses = nil
	}
	evicted := func(s *fixture, name string) {
		s.podOf(s.set, name).Status = corev1.PodStatus{
			Phase: corev1.PodFailed, Reason: "Evicted", Message: "The node was low on resource: memory.",
		}
	}
	tell(t, []story{
		{"a clean exit", func(s *fixture) { crash(s.pod, "Completed", 0) }, "EarlyExit" + toPod},
		{"a clean exit for a probe", func(s *fixture) {
			crash(s.pod, "Completed", 0)
			s.warn(s.pod, "Unhealthy", "Liveness probe failed: timeout")
		}, "FailingProbe" + toPod + " > Event Unhealthy"},
		{"a kill whose event the kubelet has held back", func(s *fixture) {
			crash(s.pod, "Error", 137)
			e := s.warn(s.pod, "Unhealthy", "Liveness probe failed: timeout")
			e.LastTimestamp = earlier
			e.Count = 9
		}, "FailingProbe" + toPod + " > Event Unhealthy"},
		{"a clean exit long after a slow start", func(s *fixture) {
			crash(s.pod, "Completed", 0)
			e := s.warn(s.pod, "Unhealthy", "Startup probe failed: timeout")
			e.LastTimestamp = earlier
			e.Count = 9
		}, "EarlyExit" + toPod},
		{"a Job's second attempt", func(s *fixture) {
			s.progress.Failure = ""
			job := put(s, &batchv1.Job{Status: batchv1.JobStatus{Active: 1}}, "migrate", nil)
			crash(s.podOf(job, "migrate-a"), "Error", 1)
			s.podOf(job, "migrate-b").CreationTimestamp = later
		}, "Pending > Job/migrate > Pod/migrate-b"},
		{"an error that a later attempt has got past", func(s *fixture) {
			s.progress = engine.Progress{StartedAt: started, FailingSince: started, Message: `secrets "vars" not found`}
			s.helm.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: metav1.ConditionUnknown}}
			wait(s.pod, "ErrImagePull", "")
		}, "ImagePull" + toPod},
		{"an init container that goes on", initialize, "InitContainer" + toPod},
		{"an init container that has just started", func(s *fixture) {
			s.main.State.Running.StartedAt = later
			initialize(s)
		}, "Pending" + toPod},
		{"a startup probe with time left", func(s *fixture) {
			s.progress.Failure = ""
			s.warn(s.pod, "Unhealthy", "Startup probe failed: 503")
		}, "Pending" + toPod + " > Event Unhealthy"},
		{"a probe that starts too late", func(s *fixture) {
			s.pod.Spec.Containers = []corev1.Container{{Name: "main", ReadinessProbe: &corev1.Probe{InitialDelaySeconds: 600}}}
		}, "FailingProbe" + toPod},
		{"a readiness gate", func(s *fixture) {
			s.main.Ready = true
			s.pod.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "example.com/registered"}}
			s.pod.Status.Conditions = append(s.pod.Status.Conditions, corev1.PodCondition{Type: corev1.ContainersReady, Status: "True"})
		}, "NotReady" + toPod},
		{"a proxy that keeps a Job from ending", func(s *fixture) {
			pod := s.podOf(put(s, &batchv1.Job{}, "migrate", nil), "migrate-a")
			pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
				Name: "work", State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}},
			})
		}, "Sidecar > Job/migrate > Pod/migrate-a"},
		{"one eviction", func(s *fixture) { evicted(s, "api-2-b") }, "Unknown" + toPod},
		{"evictions", func(s *fixture) {
			evicted(s, "api-2-b")
			evicted(s, "api-2-c")
		}, "Evicted > Deployment/api > Pod/api-2-b"},
		{"no such scheduler", func(s *fixture) {
			s.pod.Status = corev1.PodStatus{}
			s.pod.Spec.SchedulerName = "batch"
		}, "Unschedulable" + toPod},
		{"an old Pod that does not end", func(s *fixture) {
			s.deployment.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
			s.set.Annotations = nil
			s.pod.DeletionTimestamp = &earlier
		}, "OutdatedPod" + toPod},
	})
}

func TestWhatTheNodeQuotesOfAContainerIsLeftOut(t *testing.T) {
	for reason, message := range map[string]string{
		"RunContainerError":    `runc create failed: invalid environment variable: contains null byte: "KEY=hunter2"`,
		"CreateContainerError": `exec: "PASSWORD=hunter2 /login": stat PASSWORD=hunter2 /login: no such file or directory`,
		"PostStartHookError": `Exec lifecycle hook ([/login]) for Container "main" in Pod "web_shop(0a)" failed - ` +
			`error: command '/login' exited with 1: hunter2, message: "hunter2"`,
	} {
		s := newFixture()
		wait(s.pod, reason, message)
		if d := s.explain()[0]; d.Reason != v1alpha1.ReasonCannotStart || strings.Contains(fmt.Sprint(d), "hunter2") {
			t.Errorf("got %+v", d)
		}
	}
}

func TestAFindingNamesTheRunWhoseLogTells(t *testing.T) {
	s := newFixture()
	crash(s.pod, "Error", 1)
	s.Tenant = "pay"
	d := s.explain()[0]
	want := v1alpha1.ContainerRef{Namespace: "shop", Pod: "api-2-a", Name: "main", Previous: true}
	if d.Container == nil || *d.Container != want || d.Next != "read its log, with: stackbridge logs dev api -n pay --previous" {
		t.Errorf("got %+v", d)
	}
}

func TestAHookThatNeedsAnObjectOfItsOwnChart(t *testing.T) {
	s := newFixture()
	wait(s.podOf(hook(put(s, &batchv1.Job{}, "migrate", nil)), "migrate-a"), "CreateContainerConfigError", `configmap "settings" not found`)
	if got := s.explain()[0].Summary; got != "ConfigMap settings does not exist" {
		t.Errorf("got %s", got)
	}
	s.listed = []v1alpha1.Object{{Kind: "ConfigMap", Namespace: "shop", Name: "settings"}}
	if got := s.explain()[0].Summary; got != "a hook needs ConfigMap settings, which does not exist until Helm has run the hook" {
		t.Errorf("got %s", got)
	}
}

func TestRemovals(t *testing.T) {
	removing := func(s *fixture) {
		s.Inventory[api] = engine.Entry{Node: s.Plan.Nodes[0], Removing: true}
		s.Plan = engine.Plan{}
		s.helm.DeletionTimestamp = &metav1.Time{Time: started}
	}
	tell(t, []story{
		{"a hook", func(s *fixture) {
			removing(s)
			hook(s.failedJob())
		}, "FailedHook > Job/migrate"},
		{"a hook of the last upgrade", func(s *fixture) {
			removing(s)
			hook(s.failedJob()).CreationTimestamp = earlier
		}, "Pending"},
		{"a finalizer", func(s *fixture) {
			removing(s)
			held := s.custom("Database", nil, "Ready", "True")
			held.SetDeletionTimestamp(&earlier)
			held.SetFinalizers([]string{"example.com/backup"})
		}, "Finalizer > Database/x"},
		{"a finalizer that has just begun", func(s *fixture) {
			removing(s)
			s.deployment.DeletionTimestamp = &metav1.Time{Time: later.Add(-time.Second)}
			s.deployment.Finalizers = []string{"example.com/backup"}
		}, "Pending"},
	})
}

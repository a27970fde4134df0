package why

import (
	"fmt"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/tree"
)

const api engine.ID = "HelmRelease/api"

var (
	started = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	earlier = metav1.NewTime(started.Add(-time.Hour))
	later   = metav1.NewTime(started.Add(time.Minute))
)

// fixture is a release that has timed out. Its Deployment has one Pod, which runs and is not ready.
type fixture struct {
	Subject
	facts
	progress   engine.Progress
	helm       *helmv2.HelmRelease
	deployment *appsv1.Deployment
	set        *appsv1.ReplicaSet
	pod        *corev1.Pod
	main       *corev1.ContainerStatus
	listed     []v1alpha1.Object
}

func newFixture() *fixture {
	s := &fixture{progress: engine.Progress{StartedAt: started, Failure: v1alpha1.PhaseTimedOut, Message: "Running 'upgrade' action"}}
	s.Subject = Subject{
		Scope: tree.Scope{Namespace: "shop"}, Name: "dev", Revision: 2,
		Inventory: engine.Inventory{}, State: engine.State{Nodes: map[engine.ID]engine.Progress{}},
	}
	s.plan(engine.Node{ID: api, Kind: nodekind.Object, Stage: engine.StageRelease, Component: "api"})
	s.helm = &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "api"}}

	revision := map[string]string{"deployment.kubernetes.io/revision": "2"}
	s.deployment = put(s, &appsv1.Deployment{}, "api", nil)
	s.set = put(s, &appsv1.ReplicaSet{}, "api-2", s.deployment)
	s.deployment.Annotations = revision
	s.set.Annotations = revision
	s.pod = s.podOf(s.set, "api-2-a")
	s.main = &s.pod.Status.ContainerStatuses[0]
	return s
}

func (s *fixture) plan(n engine.Node) {
	s.Plan.Nodes = append(s.Plan.Nodes, n)
	s.Inventory[n.ID] = engine.Entry{Node: n}
}

// put adds an object. One without an owner is the release's.
func put[T client.Object](s *fixture, obj T, name string, owner client.Object) T {
	obj.SetNamespace("shop")
	obj.SetName(name)
	obj.SetUID(types.UID(fmt.Sprint(len(s.Objects))))
	obj.SetCreationTimestamp(metav1.NewTime(started))
	if owner == nil {
		obj.SetLabels(map[string]string{"helm.toolkit.fluxcd.io/name": "api", "helm.toolkit.fluxcd.io/namespace": "shop"})
	} else {
		obj.SetOwnerReferences([]metav1.OwnerReference{{UID: owner.GetUID(), Controller: new(true)}})
	}
	if kind, err := apiutil.GVKForObject(obj, scheme.Scheme); err == nil {
		obj.GetObjectKind().SetGroupVersionKind(kind)
	}
	s.Objects = append(s.Objects, obj)
	return obj
}

func (s *fixture) podOf(owner client.Object, name string) *corev1.Pod {
	policy := corev1.RestartPolicyAlways
	if _, isJob := owner.(*batchv1.Job); isJob || owner == nil {
		policy = corev1.RestartPolicyNever
	}
	return put(s, &corev1.Pod{Spec: corev1.PodSpec{RestartPolicy: policy}, Status: corev1.PodStatus{
		Phase:      corev1.PodRunning,
		Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionTrue}},
		ContainerStatuses: []corev1.ContainerStatus{{
			Name: "main", Image: "app:2",
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(started)}},
		}},
	}}, name, owner)
}

func (s *fixture) warn(of client.Object, reason, message string) *corev1.Event {
	return put(s, &corev1.Event{
		InvolvedObject: corev1.ObjectReference{UID: of.GetUID(), FieldPath: "spec.containers{main}"},
		Type:           corev1.EventTypeWarning, Reason: reason, Message: message, LastTimestamp: later,
	}, fmt.Sprint("event-", len(s.Objects)), of)
}

func wait(pod *corev1.Pod, reason, message string) {
	pod.Status.ContainerStatuses[0].State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

func crash(pod *corev1.Pod, reason string, code int32) {
	wait(pod, "CrashLoopBackOff", "")
	pod.Status.ContainerStatuses[0].LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
		Reason: reason, ExitCode: code, StartedAt: metav1.NewTime(started), FinishedAt: later, Message: "the end of the log",
	}
}

func (s *fixture) unschedulable(message string) {
	s.pod.Status = corev1.PodStatus{Conditions: []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: message},
	}}
	s.pod.Spec.Volumes = []corev1.Volume{
		{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}},
	}
	put(s, &corev1.PersistentVolumeClaim{Status: corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimPending}}, "data", nil)
}

// refuse leaves the Deployment with an old Pod that serves, and no new one.
func (s *fixture) refuse(message string) {
	s.pod.OwnerReferences = nil
	s.deployment.Status = appsv1.DeploymentStatus{Replicas: 1, ReadyReplicas: 1}
	s.set.Status.Conditions = []appsv1.ReplicaSetCondition{
		{Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, Message: message},
	}
}

func (s *fixture) failedJob() *batchv1.Job {
	return put(s, &batchv1.Job{Status: batchv1.JobStatus{Conditions: []batchv1.JobCondition{
		{Type: batchv1.JobFailed, Status: corev1.ConditionTrue, Reason: "BackoffLimitExceeded"},
	}}}, "migrate", nil)
}

func hook(job *batchv1.Job) *batchv1.Job {
	job.Annotations = map[string]string{"helm.sh/hook": "pre-upgrade"}
	return job
}

func (s *fixture) fail(message string) {
	s.progress.Failure = v1alpha1.PhaseFailed
	s.progress.Message = message
}

func (s *fixture) explain() []v1alpha1.Diagnosis {
	s.State.Nodes[api] = s.progress
	s.Releases = map[engine.ID]*tree.Release{api: {Object: s.helm, ID: api, Listed: s.listed}}
	s.events = nil
	for _, e := range all(s.facts, func(*corev1.Event) bool { return true }) {
		s.events = append(s.events, *e)
	}
	slices.SortFunc(s.Objects, tree.NewestFirst)
	return Diagnoses(explain(s.Subject, s.facts, later.Time))
}

// outline gives the reason of each finding, and the objects in its evidence after the first.
func outline(findings []v1alpha1.Diagnosis) string {
	var lines []string
	for _, d := range findings {
		line := []string{string(d.Reason)}
		for _, e := range d.Evidence[1:] {
			line = append(line, e.Object)
		}
		lines = append(lines, strings.Join(line, " > "))
	}
	return strings.Join(lines, "; ")
}

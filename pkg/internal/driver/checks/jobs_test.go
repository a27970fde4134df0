package checks

import (
	"slices"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

func TestANewRunLeavesOnlyTheLastLogOfAFailure(t *testing.T) {
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "dev"}}
	objects := []client.Object{ns, jobFor(ns, "other", "another-check", model.JobCheck{})}
	for age, phase := range []corev1.PodPhase{corev1.PodSucceeded, corev1.PodPending, corev1.PodRunning, corev1.PodFailed} {
		job := jobFor(ns, "smoke", strings.ToLower(string(phase)), model.JobCheck{})
		job.UID = types.UID(phase)
		job.CreationTimestamp = metav1.NewTime(time.Unix(int64(100-age), 0))
		pod := &corev1.Pod{ObjectMeta: *job.ObjectMeta.DeepCopy(), Status: corev1.PodStatus{Phase: phase}}
		pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(job, batchv1.SchemeGroupVersion.WithKind("Job"))}
		objects = append(objects, job, pod)
	}
	cluster := fake.NewClientBuilder().WithObjects(objects...).Build()
	jobs := Jobs{As: func(string) client.Client { return cluster }, Namespaces: cluster}
	for range 2 {
		if err := jobs.start(t.Context(), driver.Target{Namespace: "dev"}, "smoke", "next", model.JobCheck{}); err != nil {
			t.Fatal(err)
		}
	}

	left, err := driver.List(t.Context(), cluster, &batchv1.JobList{})
	var names []string
	for _, job := range left {
		names = append(names, job.GetName())
	}
	if want := []string{"another-check", "next", "running"}; !slices.Equal(names, want) || err != nil {
		t.Errorf("the Jobs are %v (%v), want %v", names, err, want)
	}
	pod, err := driver.Get(t.Context(), cluster, client.ObjectKey{Namespace: "dev", Name: "running"}, &corev1.Pod{})
	if err != nil || pod.Spec.ActiveDeadlineSeconds == nil {
		t.Errorf("the Pod that hangs was not stopped (%v)", err)
	}
}

func TestEachRunHasANameOfItsOwnThatFitsALabel(t *testing.T) {
	e := engine.Entry{Node: engine.Node{Component: strings.Repeat("a-", 31) + "a"}, Revision: 1234567}
	first := runName(driver.Target{}, e)
	if next := runName(driver.Target{}, e.Accepted(engine.Receipt(first))); next == first || validation.IsDNS1123Label(next) != nil {
		t.Errorf("%s is followed by %s", first, next)
	}
}

package readiness_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
)

func decoded[T any](t *testing.T, text string) *T {
	t.Helper()
	obj := new(T)
	if err := yaml.Unmarshal([]byte(text), obj); err != nil {
		t.Fatal(err)
	}
	return obj
}

func minute(n int) metav1.Time { return metav1.Date(2026, 1, 1, 0, n, 0, 0, time.UTC) }

func TestObjectsOfOtherKinds(t *testing.T) {
	const database = "apiVersion: example.com/v1, kind: Database, metadata: {generation: 2}, "
	for text, want := range map[string]string{
		database + "status: {}": "||",
		database + "status: {observedGeneration: 1, conditions: [{type: Ready, status: 'True'}]}": "working||",
		database + "status: {conditions: odd}":                                                    "||",
		database + "status: {conditions: [{type: Ready, status: 'True'}]}":                        "||",

		database + "status: {conditions: [{type: Ready, status: 'False', reason: Full}]}":      "working|is not ready: Full|",
		database + "status: {conditions: [{type: Ready, status: Unknown, message: resizing}]}": "working||is not ready: resizing",

		database + "status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}":             "working||",
		"apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease":                                            "working||",
		"apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, spec: {suspend: true}":                     "||",
		"apiVersion: v1, kind: Pod, status: {phase: Succeeded, conditions: [{type: Ready, status: 'False'}]}": "||",

		"apiVersion: v1, kind: Secret, data: {a: RU5DW0FFUzI1Nl9HQ00sZGF0YTp4XQ==}":     "stalled|holds SOPS ciphertext in key a|",
		"apiVersion: v1, kind: Secret, data: {a: YQ==}":                                 "||",
		"apiVersion: v1, kind: ConfigMap, data: {b: 'ENC[AES256_GCM,data:x]'}":          "stalled|holds SOPS ciphertext in key b|",
		"apiVersion: v1, kind: ConfigMap, data: {f: 'sops_mac=ENC[AES256_GCM,data:x]'}": "stalled|holds SOPS ciphertext in key f|",
		"apiVersion: v1, kind: ConfigMap, data: {b: 'look for ENC[AES256_GCM,data:'}":   "||",
	} {
		s := readiness.Object(decoded[unstructured.Unstructured](t, "{"+text+"}"))
		if got := fmt.Sprintf("%s|%s|%s", s.NotRunning.Status, s.Fault, s.Unavailable); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestAPodThatStartsIsToldFromOneThatFails(t *testing.T) {
	const (
		unready = "conditions: [{type: Ready, status: 'False', lastTransitionTime: '2026-01-01T00:01:00Z'}], "
		early   = "state: {running: {startedAt: '2026-01-01T00:00:00Z'}}"
		late    = "state: {running: {startedAt: '2026-01-01T00:01:00Z'}}"
	)
	for status, want := range map[string]string{
		"conditions: [{type: Ready, status: 'True'}]":                             "false false",
		"phase: Failed, reason: Evicted":                                          "false false",
		"phase: Pending":                                                          "true false",
		"containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]":    "true false",
		unready + "containerStatuses: [{" + late + "}]":                           "true false",
		unready + "containerStatuses: [{" + early + "}]":                          "true true",
		unready + "containerStatuses: [{restartCount: 1, " + late + "}]":          "true true",
		"containerStatuses: [{state: {waiting: {reason: ImagePullBackOff}}}]":     "true true",
		"initContainerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]": "true true",
	} {
		if got := fmt.Sprint(readiness.Pod(decoded[corev1.Pod](t, "status: {"+status+"}"))); got != want {
			t.Errorf("%s: got %s, want %s", status, got, want)
		}
	}
}

func TestACronJobIsJudgedByItsLastRun(t *testing.T) {
	run := func(at int, end batchv1.JobConditionType) *batchv1.Job {
		return &batchv1.Job{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("run", at), CreationTimestamp: minute(at)},
			Status:     batchv1.JobStatus{Conditions: []batchv1.JobCondition{{Type: end, Status: "True"}}},
		}
	}
	const missed = "status: {lastScheduleTime: '2026-01-01T00:05:00Z', lastSuccessfulTime: '2026-01-01T00:01:00Z'}"
	for _, test := range []struct {
		cronJob string
		runs    []*batchv1.Job
		want    string
	}{
		{"", nil, ""},
		{"", []*batchv1.Job{run(2, "Failed"), run(1, "Complete"), run(3, "")}, "failed in its last run, Job/run2"},
		{"", []*batchv1.Job{run(2, "Complete"), run(1, "Failed")}, ""},
		{"spec: {suspend: true}", []*batchv1.Job{run(1, "Failed")}, ""},
		{"status: {lastSuccessfulTime: '2026-01-01T00:02:00Z'}", []*batchv1.Job{run(1, "Failed")}, ""},
		{missed, nil, "failed in its last run"},
		{missed, []*batchv1.Job{run(5, "Complete")}, ""},
		{missed + ", spec: {jobTemplate: {spec: {ttlSecondsAfterFinished: 0}}}", nil, ""},
	} {
		if got := readiness.CronJob(decoded[batchv1.CronJob](t, "{"+test.cronJob+"}"), test.runs).Fault; got != test.want {
			t.Errorf("%s with %d runs: got %q, want %q", test.cronJob, len(test.runs), got, test.want)
		}
	}
}

func TestEventsTellOnlyOfTheLastJobOfAName(t *testing.T) {
	first, second := corev1.ObjectReference{UID: "1"}, corev1.ObjectReference{UID: "2"}
	events := []corev1.Event{
		{InvolvedObject: first, Reason: "Completed", LastTimestamp: minute(1)},
		{InvolvedObject: second, Reason: "SuccessfulCreate", LastTimestamp: minute(2)},
		{InvolvedObject: second, Reason: "BackoffLimitExceeded", LastTimestamp: minute(3)},
	}
	for n, want := range []string{"", "failing is gone, and nothing shows that it succeeded",
		"stalled failed, and was removed: BackoffLimitExceeded"} {
		if got := doubt(readiness.JobFromEvents(events[:n+1])); got != want {
			t.Errorf("after %d events: got %q, want %q", n+1, got, want)
		}
	}
}

func TestEditsByHand(t *testing.T) {
	owns := func(manager string, at int, container, field string) string {
		return fmt.Sprintf(`{manager: %s, time: "2026-01-01T00:0%d:00Z", fieldsV1: {"f:spec": {"f:template": {"f:spec": {"f:containers":
			{'k:{"name":"%s"}': {"f:%s": {}}}}}}}}`, manager, at, container, field)
	}
	flux := owns("helm-controller", 1, "main", "name")
	for fields, want := range map[string][]string{
		flux + "," + owns("kubectl-set", 2, "main", "image"):                                    {"a"},
		flux + "," + owns("kubectl-client-side-apply", 0, "main", "image"):                      nil,
		flux + "," + owns("helm", 2, "main", "image"):                                           nil,
		flux + "," + owns("injector", 2, "sidecar", "image"):                                    nil,
		owns("helm-controller", 1, "main", "image") + "," + owns("kubectl", 2, "main", "image"): nil,
	} {
		d := decoded[appsv1.Deployment](t, "{metadata: {managedFields: ["+fields+"]}, "+
			"spec: {template: {spec: {containers: [{name: main, image: a}, {name: sidecar, image: b}]}}}}")
		if got := readiness.EditedImages(d); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", fields, got, want)
		}
	}
	const replicas = `, fieldsV1: {"f:spec": {"f:replicas": {}}}}`
	for owner, want := range map[string]bool{
		"": true, "{manager: kubectl-edit" + replicas: true, "{manager: kube-controller-manager, subresource: status" + replicas: true,
		"{manager: helm-controller" + replicas: false, "{manager: downscaler" + replicas: false,
	} {
		d := decoded[appsv1.Deployment](t, "{spec: {replicas: 0}, metadata: {managedFields: ["+flux+", "+owner+"]}}")
		if got := readiness.Stopped(d); got != want {
			t.Errorf("scaled to 0 with the owner %q: got %t", owner, got)
		}
	}
}

package why

import (
	"fmt"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
)

// observed is how the fixture's release is seen by its driver, and by package contents.
type observed struct {
	engine.Observation
	// wasReady is set if the fault came after the release was ready.
	wasReady bool
	part     string
}

// garbled returns r with other words in every message.
func (r observed) garbled() observed {
	if r.NotRunning != nil {
		r.NotRunning = &engine.Condition{Status: r.NotRunning.Status, Message: "lorem ipsum", Problem: r.NotRunning.Problem}
	}
	for _, text := range []*string{&r.Message, &r.Degraded, &r.Unavailable, &r.Repairable, &r.Unreadable} {
		if *text != "" {
			*text = "lorem ipsum"
		}
	}
	return r
}

// finding has the engine decide on r at the deadline, and explains that.
func (r observed) finding(s *fixture) string {
	s.Plan.Nodes[0].Part = r.part
	e := engine.Entry{Node: s.Plan.Nodes[0], Revision: 2, UnverifiedSince: started}
	state := engine.State{Phase: v1alpha1.PhaseProgressing}
	if r.wasReady {
		e.UnverifiedSince = time.Time{}
	}
	r.Fresh = true
	d := engine.Decide(engine.Input{
		Revision: engine.Revision{Number: 2, Plan: s.Plan, Deadline: later.Time}, State: state, Now: later.Time,
		Inventory: engine.Inventory{api: e}, Observed: engine.Observations{api: r.Observation},
	})
	s.progress = d.State.Nodes[api]
	s.Report = d.Report
	found := s.explain()[0]
	return fmt.Sprintf("%s: %s; %s", found.Reason, found.Summary, found.Next)
}

// holding is a release that Flux takes for ready, and that has one object.
func holding(kind string, answer contents.Answer) observed {
	groups := map[string]string{"Deployment": "apps", "StatefulSet": "apps", "Job": "batch", "CronJob": "batch", "Database": "example.com"}
	object := v1alpha1.Object{Group: groups[kind], Kind: kind, Namespace: "shop", Name: "x"}
	seen := engine.Observation{Presence: engine.Intact, Status: engine.Ready, Applied: started, Objects: []string{"x"}}
	var q contents.HealthCheck
	q.Inventory = engine.Inventory{api: {UnverifiedSince: started}}
	q.Observed = engine.Observations{api: seen}
	q.Contents.Nodes = map[engine.ID]contents.Node{api: {Contents: v1alpha1.Contents{Objects: []v1alpha1.Object{object}}}}
	q.Answers = map[v1alpha1.Object]contents.Answer{object: answer}
	q.MustVerify = func(engine.Entry) bool { return true }
	seen.ContentStatus = q.Status()[api]
	return observed{Observation: seen}
}

func TestOurOwnFaultsAreFoundWhateverTheirWords(t *testing.T) {
	const again = "apply the component again, with: stackbridge retry dev --keep-aside"
	with := func(kind string, obj metav1.Object) observed { return holding(kind, contents.Answer{Object: obj}) }
	afterwards := func(r observed, part string) observed {
		return observed{Observation: r.Observation, wasReady: true, part: part}
	}
	managed := func(manager, container string) metav1.ManagedFieldsEntry {
		fields := `{"f:spec":{"f:template":{"f:spec":{"f:containers":{"k:{\"name\":\"main\"}":` + container + `}}}}}`
		return metav1.ManagedFieldsEntry{Manager: manager, Time: &later, FieldsV1: metav1.NewFieldsV1(fields)}
	}
	going := metav1.ObjectMeta{DeletionTimestamp: &later}
	failed := batchv1.JobStatus{Conditions: []batchv1.JobCondition{{Type: batchv1.JobFailed, Status: corev1.ConditionTrue}}}

	var encrypted, edited, stopped, paused, stuck appsv1.Deployment
	encrypted.Spec.Template.Spec.Containers = []corev1.Container{{Env: []corev1.EnvVar{{Name: "A", Value: "ENC[AES256_GCM,data:"}}}}
	edited.Spec.Template.Spec.Containers = []corev1.Container{{Name: "main", Image: "mine"}}
	edited.ManagedFields = []metav1.ManagedFieldsEntry{managed("helm-controller", `{}`), managed("kubectl", `{"f:image":{}}`)}
	stopped.Spec.Replicas = new(int32(0))
	stopped.ManagedFields = edited.ManagedFields[:1]
	paused.Spec.Paused = true
	stuck.Status.Conditions = []appsv1.DeploymentCondition{
		{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionFalse, Reason: "ProgressDeadlineExceeded"},
	}
	onDelete := appsv1.StatefulSet{Status: appsv1.StatefulSetStatus{ReadyReplicas: 1}}
	onDelete.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
	database := unstructured.Unstructured{Object: map[string]any{
		"status": map[string]any{"conditions": []any{map[string]any{"type": "Ready", "status": "False"}}},
	}}
	hr := helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "api"}, Spec: helmv2.HelmReleaseSpec{Suspend: true}}
	suspension := readiness.HelmRelease(&hr, nil)
	seen := func(presence engine.Presence, status engine.Status, message string, problem engine.Problem) observed {
		return observed{Observation: engine.Observation{Presence: presence, Status: status, Message: message, Problem: problem}}
	}

	for _, c := range []struct {
		release observed
		want    string
	}{
		{with("Deployment", &encrypted), "NotDecrypted: Deployment x was applied without being decrypted; " +
			"set decryption in the component's kustomization, with the Secret that holds the key"},
		{with("Job", &batchv1.Job{ObjectMeta: going, Status: failed}), "FailedJob: Job x has failed, and is gone with its log; " +
			"raise its ttlSecondsAfterFinished to keep the log, and run: stackbridge retry dev"},
		{with("Job", nil), "FailedJob: Job x was removed before it was seen to succeed; " +
			"run it again, with: stackbridge retry dev"},
		{afterwards(with("CronJob", &batchv1.CronJob{Status: batchv1.CronJobStatus{LastScheduleTime: &later}}), ""),
			"FailedJob: the last run of CronJob x has failed; read the log of its last Job; " +
				"once a run succeeds, as with kubectl -n shop create job x-again --from=cronjob/x, it is healthy again"},
		{with("Deployment", &paused), "Paused: Deployment x is paused; resume it, with: kubectl -n shop rollout resume deployment/x"},
		{with("StatefulSet", &onDelete), "OutdatedPod: StatefulSet x replaces a Pod only when that is deleted; " +
			"delete its old Pods, or give the component wait: false"},
		{with("Service", nil), "MissingObject: Service x has been deleted; " + again},
		{afterwards(with("Service", nil), ""), "MissingObject: Service x has been deleted; " + again},
		{afterwards(with("Service", nil), "alpha"), "MissingObject: Service x has been deleted; " + again},
		{with("Service", &corev1.Service{ObjectMeta: going}), "MissingObject: Service x is being deleted; once it is gone, " + again},
		{with("Deployment", &edited), "ChangedByHand: Deployment x runs an image that was set by hand; " +
			"put the image in the documents to keep it, or " + again},
		{afterwards(with("Deployment", &stopped), ""), "ChangedByHand: Deployment x was scaled to 0 by hand; " +
			"scale it up, or, if the component sets its replicas, " + again},
		{with("Database", &database), "NotReady: Database x is not ready; " +
			"see what its controller says, with: kubectl -n shop describe Database x"},
		{holding("Secret", contents.Answer{Hidden: true, Fresh: true}),
			"Forbidden: the server cannot read Secret x; ask an administrator to run: stackbridge check"},
		{seen(engine.Intact, suspension.Status, suspension.Message, suspension.Problem),
			"Suspended: someone has suspended it in Flux; run: flux resume helmrelease api -n shop"},
		{seen(engine.Absent, "", "", readiness.Missing.Of(api)), "MissingObject: HelmRelease api has been deleted; " + again},
		{seen(engine.Intact, engine.Stalled, "skipped", readiness.HookSkipped.Of("Job/x")),
			"FailedHook: an upgrade has skipped the install's hook Job x; " +
				"mend what made the install fail, and install it again, with: stackbridge retry dev"},
	} {
		for _, r := range []observed{c.release, c.release.garbled()} {
			s := newFixture()
			s.Objects = nil
			if got := r.finding(s); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		}
	}

	// These have failed over what they run, so the trail goes on to the Pods.
	for _, failure := range []observed{with("Deployment", &stuck), with("Job", &batchv1.Job{Status: failed})} {
		for _, r := range []observed{failure, failure.garbled()} {
			s := newFixture()
			crash(s.pod, "OOMKilled", 137)
			if got := r.finding(s); got != "OutOfMemory: container main runs out of memory; raise its memory limit, or make it use less" {
				t.Errorf("got %s", got)
			}
		}
	}
}

func TestARemovalIsNotBlamedOnTheObjectsGoing(t *testing.T) {
	s := newFixture()
	s.Inventory[api] = engine.Entry{Node: s.Plan.Nodes[0], Removing: true}
	s.Plan = engine.Plan{}
	s.Report.Components = []v1alpha1.ComponentStatus{{Name: "api", Phase: v1alpha1.PhaseDeleting}}
	s.Report.Problems = map[string]engine.Problem{"api": readiness.BeingDeleted.Of(api)}
	if got := outline(s.explain()); got != "Pending" {
		t.Errorf("got %s", got)
	}
}

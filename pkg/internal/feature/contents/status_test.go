package contents_test

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
)

var written = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// tried has db on trial, with Helm's last attempt begun at the given time after its write. Nothing that is asked for exists.
func (w *fixture) tried(applied time.Duration, removed ...*batchv1.Job) contents.HealthCheck {
	e, seen := w.Inventory[db], w.Observed[db]
	e.UnverifiedSince = written
	seen.Applied = written.Add(applied)
	w.Inventory[db] = e
	w.Observed[db] = seen
	q := contents.HealthCheck{
		LiveState: w.LiveState, Contents: w.found, MustVerify: engine.Input{}.MustVerify,
		Removed: removed, Answers: map[v1alpha1.Object]contents.Answer{},
	}
	for _, question := range q.Questions() {
		q.Answers[question.Object] = contents.Answer{Fresh: question.Fresh}
	}
	return q
}

// removedJob came and went at the given time after the write.
func removedJob(at time.Duration, end batchv1.JobConditionType, hook string) *batchv1.Job {
	when := metav1.NewTime(written.Add(at))
	return &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: "migrate", CreationTimestamp: when, DeletionTimestamp: &when,
			Annotations: map[string]string{"helm.sh/hook": hook},
			Labels:      map[string]string{"helm.toolkit.fluxcd.io/name": "db", "helm.toolkit.fluxcd.io/namespace": "shop"},
		},
		Status: batchv1.JobStatus{Conditions: []batchv1.JobCondition{{Type: end, Status: "True"}}},
	}
}

func doubtOf(q contents.HealthCheck) string {
	if doubt := q.Status()[db].NotRunning; doubt != nil {
		return string(doubt.Status) + ": " + doubt.Message
	}
	return ""
}

func TestAJobThatIsGoneCountsOnlyForTheAttemptThatRanIt(t *testing.T) {
	const unknown = "failing: Job/migrate is gone, and nothing shows that it succeeded"
	withJob := func() *fixture { return running(map[engine.ID][]string{db: {"shop_migrate_batch_Job"}}) }
	withHook := func() *fixture { return running(map[engine.ID][]string{db: {}}) }
	for name, test := range map[string]struct {
		inquiry contents.HealthCheck
		want    string
	}{
		"succeeded":          {withJob().tried(0, removedJob(time.Minute, "Complete", "")), ""},
		"failed":             {withJob().tried(0, removedJob(time.Minute, "Failed", "")), "stalled: Job/migrate failed, and was removed"},
		"deleted midway":     {withJob().tried(0, removedJob(time.Minute, "", "")), unknown},
		"never seen":         {withJob().tried(0), unknown},
		"an earlier success": {withJob().tried(0, removedJob(-time.Hour, "Complete", "")), unknown},
		"no upgrade was due": {withJob().tried(-time.Hour), ""},

		"a failed hook": {
			withHook().tried(0, removedJob(0, "Failed", "pre-install, pre-upgrade")), "stalled: hook Job/migrate failed, and was removed",
		},
		"an earlier attempt's": {withHook().tried(time.Minute, removedJob(0, "Failed", "pre-upgrade")), ""},
		"a test":               {withHook().tried(0, removedJob(0, "Failed", "test")), ""},
	} {
		if got := doubtOf(test.inquiry); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestWhatCannotBeReadIsNeitherMissingNorReady(t *testing.T) {
	q := running(map[engine.ID][]string{db: {"shop_login__Secret", "shop_db__Service"}}).tried(0)
	if got := q.Status()[db].Repairable; got != "Secret/login is missing, Service/db is missing" {
		t.Errorf("the damage is %q", got)
	}
	for object, answer := range q.Answers {
		answer.Hidden = true
		q.Answers[object] = answer
	}
	if got := q.Status()[db]; got.Degraded+got.Repairable != "" || got.Unreadable == "" ||
		got.NotRunning == nil || got.NotRunning.Status != engine.Working {
		t.Errorf("got %+v", got)
	}
}

func TestAnOperatorsWorkloadCountsForHealthAlone(t *testing.T) {
	made := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{
		Namespace: "shop", Name: "orders",
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: "Database", Name: "orders"}},
	}}
	q := running(map[engine.ID][]string{db: {"shop_orders_example.com_Database"}}, made).tried(0)
	for object := range q.Answers {
		q.Answers[object] = contents.Answer{Object: &metav1.PartialObjectMetadata{}}
	}
	if got := q.Status()[db]; got.NotRunning != nil || got.Unavailable != "StatefulSet/orders has 0 of 1 Pods ready" {
		t.Errorf("got %+v", got)
	}
}

package environment

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

func TestStepsRunUntilOneStopsAndTheirResultsMerge(t *testing.T) {
	soon, later := time.Now().Add(time.Minute), time.Now().Add(time.Hour)
	returning := func(out outcome) step {
		return step{run: func(*reconcile, context.Context) (outcome, error) { return out, nil }}
	}
	got, err := new(reconcile).run(t.Context(), []step{
		returning(outcome{Result: Result{RequeueAt: later, Backoff: true}}),
		returning(outcome{Result: Result{RequeueAt: soon}}),
		returning(outcome{stop: true}),
		returning(outcome{Result: Result{Requeue: true}}),
	})
	if want := (Result{RequeueAt: soon, Backoff: true}); got.Result != want || !got.stop || err != nil {
		t.Errorf("got %+v, %v, want %+v", got, err, want)
	}
}

func TestAFailedStepIsNamedAndStillSavesItsChange(t *testing.T) {
	f, cause := newFixture(t), errors.New("no luck")
	_, err := f.start("dev").run(t.Context(), []step{{"try it", func(r *reconcile, _ context.Context) (outcome, error) {
		return saving(withConflict(r.Snapshot, "", "noted")), cause
	}}})
	if !errors.Is(err, cause) || err.Error() != "try it: no luck" || f.load("dev").Env.Status.Conflict != "noted" {
		t.Errorf("the error is %v, and the status %+v", err, f.load("dev").Env.Status)
	}
}

func TestARevisionIsReleasedInOrderAndGetsItsVerdict(t *testing.T) {
	f := newFixture(t)
	f.driver.status["dev/HelmRelease/api"] = engine.Working
	result := f.settle("dev")
	f.wantWrites("apply api")
	f.wantRevision("dev", 1, v1alpha1.PhaseProgressing)
	if deadline := f.load("dev").Revision.Deadline; result.RequeueAt.IsZero() || result.RequeueAt.After(deadline) {
		t.Errorf("the next reconcile is at %s, and the deadline at %s", result.RequeueAt, deadline)
	}
	clear(f.driver.status)
	f.settle("dev")
	f.wantWrites("apply web")
	f.wantRevision("dev", 1, v1alpha1.PhaseReady)
}

func TestARequestIsActivatedWhileTheClusterCannotBeSeenButNothingIsDecided(t *testing.T) {
	f := newFixture(t)
	f.conn = nil
	f.settle("dev")
	f.wantRevision("dev", 1, v1alpha1.PhaseProgressing)
	if inventory := f.load("dev").Inventory; len(inventory) > 0 {
		t.Errorf("the inventory has %v", inventory)
	}
}

func TestAReconcileAtRestNeedsNoTransactionThatWrites(t *testing.T) {
	f := newFixture(t)
	f.settle("dev")
	f.wantWrites("apply api, apply web")
	// From here on, every save fails.
	_, err := f.Store.Acquire(t.Context(), v1alpha1.LocalCluster, "test", time.Hour)
	f.must(err)
	f.settle("dev")
	f.wantWrites("")
}

func TestNothingIsWrittenOnceTheLeaseIsLost(t *testing.T) {
	f := newFixture(t)
	f.driver.refusal = &engine.Refusal{Status: engine.Unready, Message: "later"}
	if result := f.settle("dev"); !result.Backoff {
		t.Errorf("a refused write gives %+v", result)
	}
	// The write is still pending, so the decision has nothing new to save.
	f.driver.refusal = nil
	_, err := f.Store.Acquire(t.Context(), v1alpha1.LocalCluster, "test", time.Hour)
	f.must(err)
	if _, err := f.Reconcile(t.Context(), f.load("dev"), f.conn); !errors.Is(err, store.ErrNotHolder) {
		t.Errorf("the error is %v", err)
	}
	f.wantWrites("")
}

func TestAFailureAndItsRollbackAreSavedTogether(t *testing.T) {
	f := newFixture(t)
	f.settle("dev")
	f.apply("dev", `onFailure: rollback, parameters: {tag: "2"}`)
	f.driver.refusal = &engine.Refusal{Status: engine.Stalled, Message: "invalid"}
	for s := f.load("dev"); s.State.Phase != v1alpha1.PhaseFailed; s = f.load("dev") {
		if result, err := f.Reconcile(t.Context(), s, f.conn); err != nil || !result.Requeue && f.load("dev").Progressing() {
			t.Fatalf("it rests without a verdict: %v", err)
		}
	}
	if env := f.load("dev").Env; env.Active != 2 || !env.RolledBack() {
		t.Fatalf("revision %d has failed, and the latest is %d", env.Active, env.Latest)
	}
	f.driver.refusal = nil
	f.settle("dev")
	f.wantRevision("dev", 3, v1alpha1.PhaseReady)
}

func TestAUsersChangeOutranksTheReconcilersRequest(t *testing.T) {
	f := newFixture(t)
	f.settle("dev")
	r := f.start("dev")
	req, err := r.readRequest(t.Context(), 1)
	f.must(err)
	f.apply("dev", `parameters: {tag: "2"}`)
	err = r.save(t.Context(), change{request: req.again(v1alpha1.CauseUpdate, actor)})
	if latest := f.load("dev").Env.Latest; !errors.Is(err, ErrChanged) || latest != 2 {
		t.Errorf("the error is %v, and the latest revision %d", err, latest)
	}
}

func TestARequestThatCannotBeRenderedLeavesTheActiveRevision(t *testing.T) {
	f := newFixture(t)
	f.settle("dev")
	f.edit("dev", func(tx *store.Tx, env store.Environment) error {
		req, err := readRequest(t.Context(), tx, env, 1)
		req.inputs.Environment = []byte(`{"kind": "Unknown"}`)
		return errors.Join(err, req.store(t.Context(), revision.Keeper{Tx: tx}, env))
	})
	f.settle("dev")
	f.wantRevision("dev", 1, v1alpha1.PhaseReady)
	if req, err := f.start("dev").readRequest(t.Context(), 2); req.Phase != v1alpha1.PhaseFailed || req.Message == "" {
		t.Errorf("revision 2 is %s (%s), %v", req.Phase, req.Message, err)
	}
}

func TestAForeignNamespaceIsLeftAloneUntilItsOwnerIsAdopted(t *testing.T) {
	f, ns := newFixture(t), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "dev"}}
	f.must(f.conn.Objects.Live.Create(t.Context(), ns))
	for _, c := range []struct {
		owner    string
		conflict bool
	}{{"", true}, {"an earlier owner", true}, {driver.Owner(ns), false}} {
		f.edit("dev", func(tx *store.Tx, env store.Environment) error { return tx.SetAdopting(t.Context(), env, c.owner, nil) })
		f.settle("dev")
		f.must(f.conn.Objects.Live.Get(t.Context(), client.ObjectKeyFromObject(ns), ns))
		s := f.load("dev")
		if s.Env.Adopting != "" || (s.Env.Status.Conflict != "") != c.conflict || (driver.MarkOf(ns) == s.Mark()) == c.conflict {
			t.Errorf("with consent for %q, the conflict is %q and the mark %+v", c.owner, s.Env.Status.Conflict, driver.MarkOf(ns))
		}
		f.wantRevision("dev", 1, v1alpha1.PhaseFailed)
		f.wantWrites("")
	}
}

func TestATeardownWaitsForDependentsAndThenRunsBackwards(t *testing.T) {
	f := newFixture(t)
	f.apply("qa", "requires: [dev]")
	f.settle("dev")
	f.settle("qa")
	f.wantWrites("apply api, apply web, apply api, apply web")
	for _, name := range []string{"qa", "dev"} {
		_, err := f.admin.DeleteEnvironment(t.Context(), service.DeleteRequest{Tenant: "default", Name: name})
		f.must(err)
	}
	f.settle("dev")
	f.wantWrites("")
	for _, name := range []string{"qa", "dev"} {
		f.settle(name)
		f.wantWrites("remove web, remove api")
		if !f.gone(name) {
			t.Errorf("%s is still there: %+v", name, f.load(name).Env.Status.Report)
		}
	}
}

func TestAFreedSlotWakesTheEnvironmentThatWaitsForIt(t *testing.T) {
	f := newFixture(t)
	f.MaxInFlight = 1
	f.apply("qa", "")
	f.driver.status["dev/HelmRelease/api"] = engine.Working
	f.settle("dev")
	f.settle("qa")
	f.wantWrites("apply api")
	clear(f.driver.status)
	f.settle("dev")
	if !slices.Contains(f.woken, "qa") {
		t.Errorf("it woke %q", f.woken)
	}
	f.settle("qa")
	f.wantRevision("qa", 1, v1alpha1.PhaseReady)
}

func TestARefreshEndsOnceAndRequestsNothingIfNothingHasMoved(t *testing.T) {
	f := newFixture(t)
	f.settle("dev")
	f.edit("dev", func(tx *store.Tx, env store.Environment) error {
		return tx.SetRefresh(t.Context(), env, store.Refresh{By: "tester", Until: time.Now().Add(time.Hour)})
	})
	if !f.load("dev").Refreshing() {
		t.Fatal("no refresh is under way")
	}
	f.settle("dev")
	if s := f.load("dev"); s.Refreshing() || s.Env.Latest != 1 {
		t.Errorf("it still refreshes: %t, and the latest revision is %d", s.Refreshing(), s.Env.Latest)
	}
}

func TestOnlyNewsOfAWriteRequeuesAtOnce(t *testing.T) {
	refused := func(status engine.Status, message string) engine.Entry {
		return engine.Entry{}.Refused(engine.Refusal{Status: status, Message: message})
	}
	for name, c := range map[string]struct {
		before, after engine.Entry
		want          Result
	}{
		"accepted":             {before: refused(engine.Unready, "a"), want: Result{Requeue: true}},
		"a first fault":        {after: refused(engine.Unready, "a"), want: Result{Requeue: true, Backoff: true}},
		"a fault's new words":  {refused(engine.Unready, "a"), refused(engine.Unready, "b"), Result{Backoff: true}},
		"the same wait":        {before: refused(engine.Working, "a"), after: refused(engine.Working, "a")},
		"a wait after a fault": {refused(engine.Unready, "a"), refused(engine.Working, "b"), Result{Requeue: true}},
	} {
		if got := resultOfWrite(c.before, c.after); got != c.want {
			t.Errorf("%s gives %+v, want %+v", name, got, c.want)
		}
	}
}

func TestARefreshsRevisionHasTheReasonOfItsOwnAuthor(t *testing.T) {
	f := newFixture(t)
	f.settle("dev")
	f.edit("dev", func(tx *store.Tx, env store.Environment) error {
		base, err := readBase(t.Context(), tx, env)
		f.must(err)
		req := base.again(v1alpha1.CauseRefresh, "ann")
		req.origin.Reason = "ann's"
		// Another has asked by the time that it is stored.
		env.Refresh = store.Refresh{By: "bob", Origin: v1alpha1.Origin{Reason: "bob's"}}
		f.must(req.store(t.Context(), revision.Keeper{Tx: tx}, env))
		r, err := tx.Revision(t.Context(), env, 2)
		if r.RequestedBy != "ann" || r.Reason != "ann's" {
			t.Errorf("it is by %s, with the reason %q", r.RequestedBy, r.Reason)
		}
		return err
	})
}

package service_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

func (f fixture) past(when service.When) (service.PastEnvironment, error) {
	return f.PastEnvironment(f.Context(), "default", "dev", when)
}

func (f fixture) hadAt(at time.Time, revision int) {
	f.Helper()
	past, err := f.past(service.When{At: at})
	if err != nil || past.Revision != revision {
		f.Errorf("got revision %d, %v; want %d", past.Revision, err, revision)
	}
}

func TestATimePicksTheRevisionThatWasActive(t *testing.T) {
	f := setUp(t)
	before := time.Now().Add(-time.Second)
	f.apply(shop(v1)+env("dev", "parameters: {a: 1}"), "dev:1+")
	requested := time.Now()
	f.fails(second(f.past(service.When{At: requested})), service.ErrNotFound, "has released nothing")
	f.activate("dev")
	f.set("b=2")
	waiting := time.Now()
	f.activate("dev")
	f.apply(shop("version: 9.0.0"), "dev:3+")

	f.hadAt(waiting, 1)
	f.hadAt(time.Now(), 2)
	for revision, version := range map[int]int{2: 1, 3: 2} {
		past, err := f.past(service.When{Revision: revision})
		f.must(err)
		f.contains(string(past.JSON), `"parameters":{"a":1,"b":2}`)
		if past.StackVersion != version || past.ResourceVersion != "" {
			t.Errorf("revision %d is %+v", revision, past)
		}
	}
	f.fails(second(f.past(service.When{At: before})), service.ErrNotFound, "was created after", "first active revision is 1",
		"stackbridge versions shop --at "+before.UTC().Format(time.RFC3339))
	f.fails(second(f.past(service.When{At: requested})), service.ErrNotFound, "had released nothing yet")
	f.fails(second(f.past(service.When{At: time.Now().Add(time.Hour)})), service.ErrInvalid, "in the future")
	f.fails(second(f.past(service.When{Revision: 4})), service.ErrNotFound, "its newest is 3")
	f.fails(second(f.past(service.When{Revision: 1, At: waiting})), service.ErrInvalid, "either")
}

func TestAPrunedTimeIsNotGivenToAnEarlierRevision(t *testing.T) {
	f := setUp(t)
	during := map[int]time.Time{}
	for i := 1; i <= 5; i++ {
		f.apply(shop(v1)+env("dev", fmt.Sprintf("parameters: {a: %d}", i)), fmt.Sprintf("dev:%d+", i))
		if i <= 2 {
			f.succeed(10)
		} else {
			stage{f}.conclude("dev", v1alpha1.PhaseFailed, v1alpha1.HealthDegraded)
		}
		during[i] = time.Now()
	}
	// Revision 2 stays, as the last ready one that differs.
	f.succeed(1)

	f.hadAt(during[2], 2)
	f.fails(second(f.past(service.When{At: during[3]})), service.ErrPruned, "has been pruned", "the oldest that is kept since is 5")
	f.fails(second(f.past(service.When{At: during[1]})), service.ErrPruned, "older than what is kept", "the oldest revision is 2")
	f.fails(second(f.past(service.When{Revision: 1})), service.ErrPruned, "the oldest is now 2")
}

func TestASecretStaysMaskedHoweverManyRevisionsFollow(t *testing.T) {
	const secret = "pw-3fa9c01b2d4e"
	f := setUp(t)
	f.apply(shop(v1)+env("dev", "components: {api: {helm: {values: {password: "+secret+"}}}}"), "dev:1+")
	f.activate("dev")
	stage{f}.with("dev", func(tx *store.Tx, e store.Environment, _ store.Revision, _ *model.Resolved) {
		f.must(tx.SetState(f.Context(), e, 1, engine.State{Phase: v1alpha1.PhaseFailed, Message: "cannot log in with " + secret}))
	})
	f.apply(env("dev", ""), "dev:2+")
	for i := range 70 {
		f.set(fmt.Sprint("a=", i+1))
	}
	history, err := f.svc.As(access.With("reader", v1alpha1.RoleViewer, "default")).
		History(f.Context(), "default", "dev", v1alpha1.HistoryOptions{})
	f.must(err)
	f.contains(history.Items[71].Message, "cannot log in with "+sensitive.Mask)
}

func TestARollbacksDocumentHasTheGuardsThatWereInForce(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", "parameters: {a: 1}, ttl: 2h, timeout: 5m"), "dev:1+")
	f.end(v1alpha1.PhaseReady)
	f.apply(env("dev", "parameters: {a: 2}, overrides: refuse, protected: true, stackVersion: 1"), "dev:2+")
	f.end(v1alpha1.PhaseReady)
	for range 2 {
		f.must(f.rollBack(1))
		f.end(v1alpha1.PhaseFailed)
	}
	f.apply(env("dev", "parameters: {a: 2}, protected: true, stackVersion: 1"), "dev:2")

	const rolledBack = `{"overrides":"refuse","parameters":{"a":1},"protected":true,"stack":"shop","stackVersion":1,"timeout":"5m"}`
	for revision, spec := range map[int]string{
		1: `{"parameters":{"a":1},"stack":"shop","timeout":"5m","ttl":"2h"}`, 3: rolledBack, 4: rolledBack,
	} {
		past, err := f.past(service.When{Revision: revision})
		f.must(err)
		f.contains(string(past.JSON), `"spec":`+spec)
	}
}

package retention

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// outcomes are those of a story's words. A revision that is "waiting" or "rejected" was never active, and one
// that is "running" is superseded by the next that is. "again" has the inputs of the one before, and "moved" other pins.
var outcomes = map[string]engine.State{
	"ready":    {Phase: v1alpha1.PhaseReady, ReadyAt: time.Now()},
	"again":    {Phase: v1alpha1.PhaseReady, ReadyAt: time.Now()},
	"moved":    {Phase: v1alpha1.PhaseReady, ReadyAt: time.Now()},
	"late":     {Phase: v1alpha1.PhaseTimedOut, ReadyAt: time.Now()},
	"failed":   {Phase: v1alpha1.PhaseFailed},
	"adopt":    {Phase: v1alpha1.PhaseFailed},
	"rejected": {Phase: v1alpha1.PhaseFailed},
	"running":  {Phase: v1alpha1.PhaseProgressing},
	"waiting":  {Phase: v1alpha1.PhaseProgressing},
}

// environment makes one with a revision for each word of the story. WORD:N is a rollback to N.
func environment(t *testing.T, st *store.Store, story string) (env store.Environment) {
	t.Helper()
	ctx, name, empty := t.Context(), rand.Text(), []byte(`{}`)
	must(t, st.Edit(ctx, func(tx *store.Tx) error {
		version, err := tx.AddStackVersion(ctx, "default", "shop", empty)
		must(t, err)
		env, err = tx.PutEnvironment(ctx, store.Environment{
			Tenant: "default", Name: name, Stack: "shop", Cluster: "local", Namespace: name, Document: empty,
		})
		must(t, err)
		r := store.Revision{Revision: v1alpha1.Revision{StackVersion: version, RequestedAt: time.Now(), Deadline: time.Now()}}
		document := empty
		for word := range strings.FieldsSeq(story) {
			word, to, _ := strings.Cut(word, ":")
			if word == "moved" {
				r.Pins = append(r.Pins, v1alpha1.Pin{Resolved: rand.Text()})
			} else if word != "again" {
				document = fmt.Appendf(nil, "%q", rand.Text())
			}
			slices.Reverse(r.Pins) // Their order means nothing.
			r.Cause = v1alpha1.Cause(word)
			r.Restores, _ = strconv.Atoi(to)
			number, err := tx.Request(ctx, env, r, store.Inputs{Environment: document, Cluster: empty})
			must(t, err)
			if word != "waiting" && word != "rejected" {
				must(t, tx.Activate(ctx, env, number, engine.Plan{}, time.Now()))
			}
			must(t, tx.SetState(ctx, env, number, outcomes[word]))
			env, err = tx.Environment(ctx, "default", name)
			must(t, err)
		}
		return nil
	}))
	return env
}

func revisions(t *testing.T, st *store.Store, env store.Environment) (oldestFirst []store.Revision) {
	t.Helper()
	must(t, st.View(t.Context(), func(tx *store.Tx) (err error) {
		oldestFirst, err = tx.Revisions(t.Context(), env, 0)
		return err
	}))
	slices.Reverse(oldestFirst)
	return oldestFirst
}

func TestWhatAnEnvironmentKeeps(t *testing.T) {
	for _, c := range []struct {
		what, story string
		keep        int
		want        string
	}{
		{"all", "ready ready ready ready", 0, "[1 2 3 4]"},
		{"the newest", "ready ready ready ready ready", 3, "[3 4 5]"},
		{"the last two that were ready", "ready ready failed ready failed failed", 1, "[2 4 6]"},
		{"the last ready one that differs", "ready ready again ready again again", 1, "[3 6]"},
		{"one that differs only in its pins", "ready moved moved again", 1, "[2 4]"},
		{"one that was ready late", "ready ready late failed failed", 1, "[2 3 5]"},
		{"the last adoption", "ready adopt failed failed", 1, "[1 2 4]"},
		{"the active one", "failed failed rejected rejected", 1, "[2 3 4]"},
		{"those without a verdict", "failed failed running waiting waiting", 1, "[2 3 4 5]"},
		{"superseded ones while they are followed", "failed running failed running running", 1, "[3 4 5]"},
		{"the requested one, and what a rollback restores", "ready ready ready ready failed failed failed:2 failed:1", 1, "[1 3 4 6 8]"},
		{"what the last ready one restored", "ready ready ready ready:1 failed", 1, "[1 3 4 5]"},
	} {
		t.Run(c.what, func(t *testing.T) {
			t.Parallel()
			st := storetest.Open(t)
			// Another's revisions must neither count nor go.
			other, env := environment(t, st, "ready ready"), environment(t, st, c.story)
			_, err := Policy{Revisions: c.keep}.pruneRevisions(t.Context(), st)
			must(t, err)
			var numbers []int
			for _, r := range revisions(t, st, env) {
				numbers = append(numbers, r.Number)
			}
			if got, others := fmt.Sprint(numbers), len(revisions(t, st, other)); got != c.want || others != 2 {
				t.Errorf("%s keeps %s, want %s; the other keeps %d", c.story, got, c.want, others)
			}
		})
	}
}

func TestAPrunedRevisionStaysKnownOnlyToItsEnvironment(t *testing.T) {
	t.Parallel()
	st := storetest.Open(t)
	env, other := environment(t, st, "failed failed"), environment(t, st, "ready")
	id := revisions(t, st, env)[0].ID
	if pruned, err := (Policy{Revisions: 1}).pruneRevisions(t.Context(), st); pruned != 1 || err != nil {
		t.Fatalf("pruned %d, %v", pruned, err)
	}
	must(t, st.Edit(t.Context(), func(tx *store.Tx) error {
		knows := func(e store.Environment, id string) bool {
			known, err := tx.HasRevision(t.Context(), e, id)
			must(t, err)
			return known
		}
		if own, others, lost := knows(env, id), knows(other, id), knows(env, other.UID); !own || others || lost {
			t.Errorf("known: its own %t, another's %t, one that a backup lacks %t", own, others, lost)
		}
		return tx.DeleteEnvironment(t.Context(), env)
	}))
}

func TestReplicasPruneSeveralBatchesTogether(t *testing.T) {
	t.Parallel()
	url, schema := storetest.Database(t)
	var replicas [3]*store.Store
	for i := range replicas {
		var err error
		replicas[i], err = storetest.Prepare(t, store.Config{URL: url, Schema: schema})
		must(t, err)
	}
	const oldRevisions, oldEvents = 3*revisionBatch + 1, 3*eventBatch + 1
	environment(t, replicas[0], strings.Repeat("failed ", oldRevisions+1))
	// Only SQL can make an event old. The last is an hour short of it.
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `INSERT INTO `+schema+`.events (at, actor, kind, tenant, name, action, detail)
		SELECT now() - make_interval(days => 90, hours => CASE n WHEN 0 THEN -1 ELSE 1 END), '', '', '', '', '', ''
		FROM generate_series(0, $1::int) n`, oldEvents)
	must(t, err)
	if pruned, err := (Policy{}).pruneEvents(t.Context(), replicas[0]); pruned != 0 || err != nil {
		t.Fatalf("keeping all prunes %d, %v", pruned, err)
	}

	policy := Policy{Revisions: 1, EventDays: 90}
	var revisions, events atomic.Int64
	var running sync.WaitGroup
	count := func(total *atomic.Int64) func(int, error) {
		return func(pruned int, err error) {
			total.Add(int64(pruned))
			if err != nil {
				t.Error(err)
			}
		}
	}
	for _, st := range replicas {
		running.Go(func() {
			count(&events)(policy.pruneEvents(t.Context(), st))
			count(&revisions)(policy.pruneRevisions(t.Context(), st))
		})
	}
	running.Wait()
	if revisions.Load() != oldRevisions || events.Load() != oldEvents {
		t.Errorf("pruned %d revisions and %d events", revisions.Load(), events.Load())
	}
}

func TestADeletedHistoryIsKeptAsLongAsEvents(t *testing.T) {
	t.Parallel()
	url, schema := storetest.Database(t)
	st, err := storetest.Prepare(t, store.Config{URL: url, Schema: schema})
	must(t, err)
	old, recent := environment(t, st, "ready"), environment(t, st, "ready")
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer conn.Close(t.Context())
	for hours, env := range map[int]store.Environment{1: old, -1: recent} {
		must(t, st.Edit(t.Context(), func(tx *store.Tx) error { return tx.DeleteEnvironment(t.Context(), env) }))
		_, err = conn.Exec(t.Context(), `UPDATE `+schema+`.deleted_histories
			SET deleted_at = now() - make_interval(days => 90, hours => $1) WHERE name = $2`, hours, env.Name)
		must(t, err)
	}
	for want, policy := range []Policy{{}, {EventDays: 90}} {
		if pruned, err := policy.pruneHistories(t.Context(), st); pruned != want || err != nil {
			t.Errorf("%+v prunes %d, %v", policy, pruned, err)
		}
	}
	must(t, st.View(t.Context(), func(tx *store.Tx) error {
		_, err := tx.DeletedHistory(t.Context(), "default", recent.Name)
		return err
	}))
}

func TestARevisionGoesOnlyBeyondBothTheCountAndTheDays(t *testing.T) {
	t.Parallel()
	st, config := storetest.OpenWithConfig(t)
	env := environment(t, st, "failed rejected failed rejected failed failed failed")
	// All were requested long ago. Revision 3 was active, and 4 rejected, an hour short of the limit.
	storetest.Exec(t, config, `
		UPDATE revisions SET requested_at = now() - interval '200 days',
			finished_at = CASE WHEN activated_at IS NULL THEN ended ELSE now() - interval '200 days' END,
			replaced_at = CASE WHEN replaced_at IS NOT NULL THEN ended END
		FROM (SELECT n, now() - make_interval(days => 90, hours => CASE WHEN n IN (3, 4) THEN -1 ELSE 1 END) AS ended
			FROM generate_series(1, 7) n) ends WHERE n = number`)
	for _, c := range []struct {
		policy Policy
		want   string
	}{
		{Policy{RevisionDays: 1}, "[1 2 3 4 5 6 7]"},
		{Policy{Revisions: 2, RevisionDays: 91}, "[1 2 3 4 5 6 7]"},
		{Policy{Revisions: 2, RevisionDays: 90}, "[3 4 6 7]"},
		{Policy{Revisions: 2}, "[6 7]"},
	} {
		_, err := c.policy.pruneRevisions(t.Context(), st)
		must(t, err)
		var numbers []int
		for _, r := range revisions(t, st, env) {
			numbers = append(numbers, r.Number)
		}
		if got := fmt.Sprint(numbers); got != c.want {
			t.Errorf("%+v keeps %s, want %s", c.policy, got, c.want)
		}
	}
}

func TestWhatRanIsKeptAsLongAsEventsAndRevisions(t *testing.T) {
	t.Parallel()
	st, config := storetest.OpenWithConfig(t)
	storetest.Exec(t, config, `UPDATE periods_kept SET since = now() - interval '100 days'`, `
		INSERT INTO periods (tenant, stack, environment, uid, cluster, component, since, until, ran)
		VALUES ('default', 'shop', 'dev', gen_random_uuid(), 'local', 'api', now() - interval '99 days', now() - interval '60 days', '{}')`)
	for i, policy := range []Policy{
		{Revisions: 1, RevisionDays: 30}, {Revisions: 1, RevisionDays: 90, EventDays: 30}, {Revisions: 1, EventDays: 90},
		{RevisionDays: 30, EventDays: 30}, {Revisions: 1, EventDays: 30},
	} {
		if pruned, err := policy.prunePeriods(t.Context(), st); (pruned == 1) != (i == 4) || err != nil {
			t.Errorf("%+v prunes %d, %v", policy, pruned, err)
		}
	}
}

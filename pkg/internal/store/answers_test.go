package store_test

import (
	"encoding/json"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func TestOnlyAnOldAnswerThatNothingNamesIsPruned(t *testing.T) {
	ctx := t.Context()
	url, schema := storetest.Database(t)
	s, err := storetest.Prepare(t, store.Config{URL: url, Schema: schema})
	must(t, err)
	answer := func(name string) artifact.Answer { return artifact.Answer{name: {"object": json.RawMessage("{}")}} }
	pin := func(name string) v1alpha1.Pin {
		ref := v1alpha1.FloatingRef{Config: v1alpha1.ConfigRef{Application: "a"}}
		return v1alpha1.Pin{FloatingRef: ref, Resolved: answer(name).Digest()}
	}
	var env store.Environment
	must(t, s.Edit(ctx, func(tx *store.Tx) error {
		_, err := tx.AddStackVersion(ctx, "default", "s", []byte("{}"))
		must(t, err)
		env, err = tx.PutEnvironment(ctx, store.Environment{
			Tenant: "default", Name: "dev", Stack: "s", Cluster: "local", Namespace: "dev", Document: []byte("{}"),
		})
		must(t, err)
		_, err = tx.Request(ctx, env, store.Revision{Revision: v1alpha1.Revision{Pins: []v1alpha1.Pin{pin("pinned")}}},
			store.Inputs{Environment: []byte("{}"), Cluster: []byte("{}")})
		must(t, err)
		pins.HeadsStatus.Set(&env.Status.Features, []pins.Head{{Pin: pin("head")}})
		return tx.SetStatus(ctx, env, env.Status)
	}))
	for _, name := range []string{"pinned", "head", "again", "spent"} {
		must(t, s.PutAnswer(ctx, env.UID, answer(name)))
	}
	db, err := pgx.Connect(ctx, url)
	must(t, err)
	defer func() { must(t, db.Close(ctx)) }()
	_, err = db.Exec(ctx, "UPDATE "+pgx.Identifier{schema, "answers"}.Sanitize()+" SET fetched_at = now() - interval '2 hours'")
	must(t, err)
	must(t, s.PutAnswer(ctx, env.UID, answer("again")))

	pruned, err := s.PruneAnswers(ctx, 10)
	must(t, err)
	must(t, s.View(ctx, func(tx *store.Tx) error {
		left, err := tx.Answers(ctx, "default", "dev", []v1alpha1.Pin{pin("pinned"), pin("head"), pin("again"), pin("spent")})
		if pruned != 1 || len(left) != 3 || left[pin("spent").Resolved] != nil {
			t.Errorf("pruned %d, and left %v", pruned, left)
		}
		return err
	}))
}

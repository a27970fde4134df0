package store_test

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// A column that no field matches shows only when a query has a row, so these tests give each one.

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// value returns the first of two results, and panics if the second is an error.
func value[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestARevisionReadsBackAsItWasRequested(t *testing.T) {
	withEnvironment(t, func(tx *store.Tx, env store.Environment) {
		ctx, at := t.Context(), time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
		r := store.Revision{
			Revision: v1alpha1.Revision{
				Number: 2, StackVersion: 1, Cause: v1alpha1.CauseRollback, RequestedBy: "alice", Phase: v1alpha1.PhaseProgressing,
				Restores: 1, Pins: []v1alpha1.Pin{{Resolved: "abc"}}, RequestedAt: at, Deadline: at.Add(time.Hour),
			},
			Digest: "digest", OnFailure: "onFailure", Updates: "updates", Sparing: true, Spares: []string{"db"},
			OwnStack: true, AllowReplace: true, Consent: []string{"loss"}, Expected: json.RawMessage(`["image"]`),
		}
		in := store.Inputs{
			Environment: []byte(`"e"`), Stack: []byte(`"s"`), Cluster: []byte(`"c"`), Releases: []string{"dev/web"}, Loan: &model.Loan{},
		}
		value(tx.Request(ctx, env, r, in))
		must(t, tx.SetExpected(ctx, env, 2, r.Expected))
		must(t, tx.SetUndone(ctx, env, 0, nil))
		must(t, tx.Activate(ctx, env, 2, engine.Plan{}, at))

		env = reread(t, tx, env)
		same(t, []int{env.Latest, env.Requested, env.Processed, env.Active}, []int{2, 1, 0, 2})
		same(t, value(tx.Inputs(ctx, env, 2)), in)
		current := value(tx.CurrentRevisions(ctx, []store.Environment{env}))[env.UID]
		r.ID = current[2].ID
		same(t, current[2], r)
		same(t, current[1].Phase, v1alpha1.PhaseRolledBack)
		same(t, current[1].Message, "rolled back to revision 1 by alice")

		value(tx.Request(ctx, env, store.Revision{Revision: v1alpha1.Revision{StackVersion: 1}}, in))
		must(t, tx.Activate(ctx, env, 3, engine.Plan{}, at))
		superseded := value(tx.Revision(ctx, env, 2))
		same(t, []any{superseded.Phase, superseded.Message, superseded.FinishedAt},
			[]any{v1alpha1.PhaseSuperseded, "superseded by revision 3", at})

		must(t, tx.DeleteEnvironment(ctx, env))
		history := value(tx.DeletedHistory(ctx, env.Tenant, env.Name))
		same(t, []any{len(history.Items), history.DeletedAt.IsZero()}, []any{3, false})
	})
}

func TestAnEnvironmentFindsItsNeighbours(t *testing.T) {
	withEnvironment(t, func(tx *store.Tx, env store.Environment) {
		ctx, other := t.Context(), env
		other.Name = "other"
		other.Namespace = "elsewhere"
		other = value(tx.PutEnvironment(ctx, other))
		in := store.Inputs{Environment: env.Document, Cluster: []byte(`{}`), Releases: []string{"dev/web"}}
		value(tx.Request(ctx, other, store.Revision{Revision: v1alpha1.Revision{StackVersion: 1}}, in))
		same(t, value(tx.ReleaseConflicts(ctx, env, in.Releases)),
			[]store.ReleaseConflict{{Release: "dev/web", Tenant: "default", Environment: "other"}})

		objects := []v1alpha1.Object{
			{Group: "apps", Kind: "Deployment", Namespace: "shared", Name: "web"},
			{Kind: "Namespace", Name: "dev"},
		}
		must(t, tx.SetObjects(ctx, other, objects))
		same(t, value(tx.Sharers(ctx, env, objects[:1])), []store.Sharer{
			{Object: objects[0], Tenant: "default", Environment: "other"}, {Object: objects[1], Tenant: "default", Environment: "other"},
		})

		must(t, tx.SetHosts(ctx, env, []string{"example.com"}))
		must(t, tx.SetHosts(ctx, other, []string{"example.com"}))
		same(t, value(tx.HostConflicts(ctx, env)), []store.HostConflict{{Host: "example.com", Tenant: "default", Name: "other"}})

		must(t, tx.SetDependencies(ctx, "default", "other", []string{"dev"}))
		same(t, value(tx.Dependencies(ctx, "default")), map[string][]string{"other": {"dev"}})
		same(t, value(tx.Dependents(ctx, env))[0].Name, "other")
		same(t, value(tx.Stacks(ctx, "default"))[0].Environments, 2)

		must(t, tx.SetOverrides(ctx, env, nil))
		must(t, tx.SetRetain(ctx, env, nil))
		must(t, tx.SetOrphan(ctx, env))
		env = reread(t, tx, env)
		same(t, []any{env.Overrides, env.Retain, env.Deletion}, []any{[]v1alpha1.Override{}, []string{}, store.Orphan})
	})
}

func TestTokensAndSignInsReadBack(t *testing.T) {
	withEnvironment(t, func(tx *store.Tx, _ store.Environment) {
		ctx, grant := t.Context(), v1alpha1.Grant{Tenant: "default", Role: "viewer"}
		parent := value(tx.AddToken(ctx, store.NewToken{Grant: grant, Name: "a", CreatedBy: "alice", Hash: []byte{1}, Lifetime: time.Hour}))
		child := value(tx.AddToken(ctx, store.NewToken{
			Grant: grant, Name: "b", Hash: []byte{2}, Lifetime: 2 * time.Hour, Parent: parent.ID,
		}))
		same(t, parent.Token, v1alpha1.Token{
			Tenant: "default", Name: "a", Role: "viewer", CreatedBy: "alice",
			CreatedAt: parent.CreatedAt, ExpiresAt: parent.CreatedAt.Add(time.Hour),
		})
		same(t, []any{child.Parent, child.ExpiresAt}, []any{parent.ID, parent.ExpiresAt})
		same(t, value(tx.TokenByHash(ctx, []byte{2})), child)
		same(t, len(value(tx.DeleteToken(ctx, "default", "a"))), 2)

		browser := store.Browser{ID: []byte{1}, Sealed: []byte{2}, ExpiresAt: parent.ExpiresAt}
		must(t, tx.AddBrowser(ctx, browser))
		same(t, value(tx.Browser(ctx, browser.ID)), browser)
	})
}

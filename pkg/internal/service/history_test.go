package service_test

import (
	"reflect"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// tearDown deletes an environment, and does the controller's part.
func (f fixture) tearDown(name string) {
	f.Helper()
	f.must(f.Delete(f.Context(), service.Ref{Kind: v1alpha1.KindEnvironment, Tenant: "default", Name: name}, ""))
	f.must(f.store.Edit(f.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(f.Context(), "default", name)
		f.must(err)
		return tx.DeleteEnvironment(f.Context(), e)
	}))
}

func TestHistoryOutlastsDeletion(t *testing.T) {
	f := setUp(t)
	ctx, deleted := t.Context(), v1alpha1.HistoryOptions{Deleted: true}
	read := func(options v1alpha1.HistoryOptions, revisions int, gone bool) v1alpha1.History {
		t.Helper()
		h, err := f.History(ctx, "default", "dev", options)
		f.must(err)
		if len(h.Items) != revisions || h.DeletedAt.IsZero() == gone {
			t.Fatalf("the history is %+v", h)
		}
		return h
	}
	f.apply(shop(v1)+env("dev", ""), "dev:1+")
	f.apply(env("dev", "parameters: {a: 1}"), "dev:2+")
	f.activate("dev")
	_, err := f.History(ctx, "default", "dev", deleted)
	f.fails(err, service.ErrNotFound, "no history of a deleted environment")
	before := read(v1alpha1.HistoryOptions{}, 2, false)

	f.tearDown("dev")
	after := read(v1alpha1.HistoryOptions{}, 2, true)
	if was, is := before.Items[1], after.Items[1]; is.Message != was.Message || !is.RequestedAt.Equal(was.RequestedAt) ||
		after.Items[0].Phase != v1alpha1.PhaseSuperseded {
		t.Errorf("%+v has become %+v", before, after)
	}
	_, err = f.Status(ctx, service.StatusRequest{Tenant: "default", Name: "dev"})
	f.fails(err, service.ErrNotFound)
	f.must(f.Delete(ctx, service.Ref{Kind: v1alpha1.KindStack, Tenant: "default", Name: "shop"}, ""))

	outsider := f.svc.As(access.With("outsider", v1alpha1.RoleAdmin, "pay"))
	for _, options := range []v1alpha1.HistoryOptions{{}, deleted} {
		_, err = outsider.History(ctx, "default", "dev", options)
		f.fails(err, service.ErrForbidden)
		_, err = outsider.History(ctx, "pay", "dev", options)
		f.fails(err, service.ErrNotFound)
	}

	f.apply(shop(v1)+env("dev", ""), "dev:1+")
	read(v1alpha1.HistoryOptions{}, 1, false)
	if got := read(deleted, 2, true); !reflect.DeepEqual(got, after) {
		t.Errorf("%+v has become %+v", after, got)
	}
	f.tearDown("dev")
	if last := read(deleted, 1, true); !last.DeletedAt.After(after.DeletedAt) {
		t.Errorf("the second deletion is dated %v", last.DeletedAt)
	}
}

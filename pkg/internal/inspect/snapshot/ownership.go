package snapshot

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Mark is what the environment's namespace is to carry.
func (s Snapshot) Mark() driver.Mark {
	return driver.Mark{Installation: s.store.Installation(), Environment: s.Env.UID, Revision: s.Revision.ID}
}

// Conflict says why ns is not the environment's. It is empty if it is, or if ns is nil.
func (s Snapshot) Conflict(ctx context.Context, ns *corev1.Namespace) (string, error) {
	if ns == nil {
		return "", nil
	}
	var reason string
	switch mark, ours := driver.MarkOf(ns), s.Mark(); {
	case !mark.Complete():
		reason = "exists, and does not carry stackbridge's mark"
	case mark.Installation != ours.Installation:
		reason = "belongs to another installation of stackbridge"
	case mark.Environment != ours.Environment:
		reason = "is marked for another environment"
	case mark.Revision == ours.Revision:
		return "", nil
	default:
		known, err := store.Read(ctx, s.store, func(tx *store.Tx) (bool, error) { return tx.HasRevision(ctx, s.Env, mark.Revision) })
		if err != nil || known {
			return "", err
		}
		reason = "runs a revision that the database does not know, as after a restored backup"
	}
	return "namespace " + ns.Name + " " + reason, nil
}

// FromBackup returns the last restore, if all that is known of the environment came from that. Otherwise it returns nil.
func (s Snapshot) FromBackup(ctx context.Context) (*store.Restore, error) {
	return store.Read(ctx, s.store, func(tx *store.Tx) (*store.Restore, error) {
		restore, err := tx.Restore(ctx)
		if err != nil {
			return nil, err
		}
		if doubted, err := tx.Doubts(ctx, restore, s.Env); err != nil || !doubted {
			return nil, err
		}
		return &restore, nil
	})
}

// HasGuests reports whether another environment has something in the namespace.
func (s Snapshot) HasGuests(ctx context.Context) (bool, error) {
	return store.Read(ctx, s.store, func(tx *store.Tx) (bool, error) { return tx.HasGuests(ctx, s.Env) })
}

// Teardown says what would outlast the environment. ns may be nil.
func (s Snapshot) Teardown(ctx context.Context, ns *corev1.Namespace) (contents.Teardown, error) {
	t, returned := s.Target(), handover.Status.Get(s.Features()).Returned(false)
	for _, e := range s.Inventory.Retaining(s.Plan.Retaining(s.Env.Retain)) {
		if e.Retain || slices.Contains(returned, e.Component) {
			t.Retained = append(t.Retained, e.Component)
		}
	}
	var err error
	t.Guests, err = s.HasGuests(ctx)
	return contents.Teardown{Namespace: s.Env.Namespace, KeepsNamespace: ns == nil || t.Keeps(ns), Retained: t.Retained}, err
}

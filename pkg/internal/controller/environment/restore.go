package environment

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// heldAgain covers the lost notification of a confirmation.
const heldAgain = 30 * time.Second

// heldByRestore keeps a pass from acting on what a restored backup says of an environment whose namespace, which may
// be nil, is its own. It gives nil if the pass may go on.
func (p *pass) heldByRestore(ctx context.Context, ns *corev1.Namespace) (*sequel, error) {
	if p.store.Unverified() {
		return &sequel{at: time.Now().Add(reconnectAfter)}, nil
	}
	restore, doubted, err := doubt(ctx, p.store, p.env)
	if err != nil || !doubted {
		return nil, err
	}
	reason, err := p.outlived(ctx, ns)
	if err != nil {
		return nil, err
	}
	asked := p.revision.RequestedBy != actor && p.revision.RequestedAt.After(restore.NoticedAt)
	if reason == "" && (asked || !restore.Unconfirmed) {
		return nil, p.lease.Do(ctx, func(tx *store.Tx) error { return tx.Trust(ctx, p.env) })
	}

	p.pollers.Stop(p.env.Namespace)
	next := p.record
	standing := &next.env.Status
	standing.Report, standing.Conflict, standing.Cause = engine.Report{}, "", ""
	standing.Warning = "the database is a restored backup; nothing is repaired or updated here until an admin runs: " +
		"stackbridge restore confirm"
	if reason != "" {
		p.objects.Delivery.Disown(p.target(p.store))
		standing.Addresses = nil
		standing.Conflict = fmt.Sprintf("%s; nothing is changed there until you run: %s, or: %s", reason,
			phrase.Command(p.env.Tenant, "adopt", p.env.Name), phrase.Command(p.env.Tenant, "delete environment", p.env.Name))
		next = next.failed(standing.Conflict)
	}
	return &sequel{at: time.Now().Add(heldAgain)}, p.save(ctx, next, false)
}

// doubt reports whether all that is known of env is what the last restore brought.
func doubt(ctx context.Context, st *store.Store, env store.Environment) (restore store.Restore, doubted bool, err error) {
	err = st.View(ctx, func(tx *store.Tx) (err error) {
		if restore, err = tx.Restore(ctx); err == nil {
			doubted, err = tx.Doubts(ctx, restore, env)
		}
		return err
	})
	return restore, doubted, err
}

// outlived says why going on could bring back or delete what has been decided otherwise since the backup.
func (p *pass) outlived(ctx context.Context, ns *corev1.Namespace) (string, error) {
	const deletedSince = ", and the environment may have been deleted since the restored backup was made"
	if p.env.Deleting() {
		return "its deletion comes from a restored backup, and may no longer be wanted", nil
	}
	if ns == nil || ns.DeletionTimestamp != nil {
		return "namespace " + p.env.Namespace + " is gone" + deletedSince, nil
	}
	// A teardown that the restore cut short has left the namespace as it was.
	entries := p.inventory.Of(engine.KindObject).Entries()
	observed, err := p.objects.Observe(ctx, p.target(p.store), entries, nil)
	if err != nil {
		return "", err
	}
	for _, e := range entries {
		presence := observed[e.ID].Presence
		if e.Pending == "" && !e.Removing && (presence == engine.Absent || presence == engine.Terminating) {
			return string(e.ID) + " is gone" + deletedSince, nil
		}
	}
	return "", nil
}

// restoreReason is the reason to adopt an environment that is held after a restore, and otherwise empty.
func (r record) restoreReason(ctx context.Context, st *store.Store) (string, error) {
	_, doubted, err := doubt(ctx, st, r.env)
	if err != nil || !doubted {
		return "", err
	}
	return "the database knows it only from a restored backup", nil
}

package environment

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/snapshot"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// actor is who the reconciler is in the event log.
const actor = revision.Controller

// ErrChanged ends a reconcile that was about to request a revision when a user made a change. The next one knows more.
var ErrChanged = errors.New("the environment has changed meanwhile")

// change is what one transaction stores. Each field is optional.
type change struct {
	// next replaces the snapshot. Only what differs is written.
	next *snapshot.Snapshot
	// rows writes what is not part of the snapshot.
	rows func(*store.Tx) error
	// request becomes a new revision.
	request *request
	// checkLease runs the transaction even if it is empty, because a write to the cluster follows.
	checkLease bool
	// saved runs after the commit.
	saved func()
}

// save is the one place where the reconciler writes to the database.
func (r *reconcile) save(ctx context.Context, c change) error {
	var writes []func(*store.Tx) error
	if c.rows != nil {
		writes = append(writes, c.rows)
	}
	next := r.Snapshot
	if c.next != nil {
		next = withAnnouncedHealth(*c.next, time.Now().UTC())
		periods := r.recordVersions(ctx, &next)
		writes = slices.Concat(writes, r.writesFor(ctx, next), periods)
	}
	if len(writes) == 0 && c.request == nil && !c.checkLease {
		return nil
	}
	err := r.commit(ctx, c.request, func(tx *store.Tx) error {
		for _, write := range writes {
			if err := write(tx); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if next.State.Phase != r.State.Phase {
		r.logVerdict(r.Revision, next.State.Phase)
	}
	r.Snapshot = next
	if c.saved != nil {
		c.saved()
	}
	return nil
}

// writesFor lists the writes that turn the stored snapshot into next, with the events and notifications that this brings.
func (r *reconcile) writesFor(ctx context.Context, next snapshot.Snapshot) (writes []func(*store.Tx) error) {
	env, number := r.Env, r.Revision.Number
	add := func(write func(*store.Tx) error) { writes = append(writes, write) }
	if phase := next.State.Phase; phase != r.State.Phase {
		findings := r.findingsFor(ctx, next)
		add(func(tx *store.Tx) error { return tx.SetFindings(ctx, env, number, findings) })
		add(func(tx *store.Tx) error { return tx.Record(ctx, verdictEvent(env, number, phase)) })
	}
	if !sameJSON(r.State, next.State) {
		add(func(tx *store.Tx) error { return tx.SetState(ctx, env, number, next.State) })
		add(func(tx *store.Tx) error { return r.announceVerdict(ctx, tx, next.Revision, r.State, next.State) })
	}
	if !sameJSON(env.Status, next.Env.Status) {
		add(func(tx *store.Tx) error { return tx.SetStatus(ctx, env, next.Env.Status) })
		add(func(tx *store.Tx) error { return r.announceHealth(ctx, tx, next) })
	}
	if names := hosts.Status.Get(next.Features()).Hosts(); !slices.Equal(names, hosts.Status.Get(r.Features()).Hosts()) {
		add(func(tx *store.Tx) error { return tx.SetHosts(ctx, env, names) })
	}
	if !sameJSON(r.Contents, next.Contents) {
		add(func(tx *store.Tx) error { return tx.SetContents(ctx, env, next.Contents) })
		if objects := next.Contents.Objects(); !slices.Equal(objects, r.Contents.Objects()) {
			add(func(tx *store.Tx) error { return tx.SetObjects(ctx, env, objects) })
		}
	}
	if next.Revision.Commit != r.Revision.Commit {
		add(func(tx *store.Tx) error { return tx.SetCommit(ctx, env, number, next.Revision.Commit) })
	}
	if !reflect.DeepEqual(r.Inventory, next.Inventory) {
		add(func(tx *store.Tx) error { return tx.SetInventory(ctx, env, r.Inventory, next.Inventory) })
	}
	return writes
}

// commit runs f under the lease. With a request, it also takes the tenant's lock as a user's edit does, and stores that.
func (r *reconcile) commit(ctx context.Context, req *request, f func(*store.Tx) error) error {
	if req == nil {
		return r.Lease.Do(ctx, f)
	}
	return r.Lease.TryEditTenant(ctx, r.Env.Tenant, func(tx *store.Tx) error {
		env, err := tx.EnvironmentIn(ctx, r.Env.Cluster, r.Env.Namespace)
		if err != nil {
			return err
		}
		if env.Latest != r.Env.Latest || env.Passed() != r.Env.Passed() || env.Held() != r.Env.Held() ||
			env.Deleting() || !env.Gate(req.Cause).Open() {
			return ErrChanged
		}
		if err := f(tx); err != nil {
			return err
		}
		return req.store(ctx, revision.Keeper{Tx: tx, Targets: r.Targets}, env)
	})
}

// sameJSON compares as the database would see it.
func sameJSON[T any](a, b T) bool {
	first, errA := json.Marshal(a)
	second, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(first, second)
}

package environment

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/snapshot"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// keptAtOnce limits the objects that one reconcile annotates side by side.
const keptAtOnce = 8

// withShared adds to a decision what other environments have too, where that can matter.
func (r *reconcile) withShared(ctx context.Context, decision engine.Decision) (contents.Decided, error) {
	found := r.observed.check
	decided := contents.Decided{
		LiveState: found.LiveState, Contents: found.Contents, Decision: decision, Installing: r.installing(ctx, decision),
		Teardown: r.Env.Deleting(), Now: time.Now(),
	}
	keeps := contents.KeepsStatus.Get(r.Features())
	writes := slices.ContainsFunc(decision.Writes, func(write engine.Entry) bool { return len(found.Contents.Nodes[write.ID].Objects) > 0 })
	if !writes && len(keeps) == 0 {
		return decided, nil
	}
	objects := found.Contents.Objects()
	for _, keep := range keeps {
		objects = append(objects, keep.Objects...)
	}
	err := r.Store.View(ctx, func(tx *store.Tx) error {
		sharers, err := tx.Sharers(ctx, r.Env, objects)
		for _, sharer := range sharers {
			decided.Shared = append(decided.Shared, sharer.Object)
		}
		return err
	})
	if err != nil {
		return decided, err
	}
	needed, err := r.neededDefinitions(ctx, decided)
	decided.Shared = append(decided.Shared, needed...)
	return decided, err
}

// neededDefinitions lists the CRDs whose uninstall would take others' resources along.
// One whose resources cannot be listed is among them, so that a dead conversion webhook neither loses them nor blocks the uninstall.
func (r *reconcile) neededDefinitions(ctx context.Context, decided contents.Decided) (needed []v1alpha1.Object, err error) {
	for _, definition := range decided.LeavingDefinitions() {
		has, err := r.keeper().HasResources(ctx, definition, decided.Wanted)
		if err != nil {
			r.log.Debug("cannot list a CRD's resources", "object", definition, "error", err)
		}
		if has || err != nil {
			needed = append(needed, definition)
		}
	}
	return needed, ctx.Err()
}

// settleKeeps deletes or unkeeps what need not be kept any longer, and returns the keeps that are to be stored with
// the decision. It comes before that, because a Ready revision has nothing left over.
func (r *reconcile) settleKeeps(ctx context.Context) (contents.Keeps, error) {
	decided := r.decided
	settlement := contents.KeepsStatus.Get(r.Features()).Settle(decided)
	if len(settlement.Unkept)+len(settlement.Dropped) > 0 {
		if err := r.Lease.Check(ctx); err != nil {
			return nil, err
		}
		keeper, others := r.keeper(), decided.Contents.Objects()
		err := each(ctx, slices.Concat(settlement.Dropped, settlement.Unkept), func(i int, h contents.Held) (err error) {
			if i < len(settlement.Dropped) {
				err = keeper.Drop(ctx, h, decided.OwnedBy(h.Object), others)
			} else {
				err = keeper.Unkeep(ctx, h.Object)
			}
			if denied(err) {
				r.log.Warn("an object stays as it was kept", "object", h.Object, "error", err)
				return nil
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("ending the keeping of objects: %w", err)
		}
	}
	return settlement.Left.Planning(decided), nil
}

func (r *reconcile) keeper() delivery.Keeper {
	return delivery.NewKeeper(r.Objects.Accounts, r.Env.Namespace).Knowing(r.lastSeen)
}

// lastSeen is an object as the contents were last inspected. A teardown inspects nothing, and so always reads anew.
func (r *reconcile) lastSeen(o v1alpha1.Object) metav1.Object {
	if r.Env.Deleting() {
		return nil
	}
	return r.observed.check.Seen(o)
}

// guard keeps what the writes must not delete. It returns those that may go ahead, and the snapshot with the others refused.
func (r *reconcile) guard(ctx context.Context) (next snapshot.Snapshot, allowed []engine.Entry) {
	decided, keeps := r.decided, maps.Clone(contents.KeepsStatus.Get(r.Features()))
	next = r.Snapshot
	next.Inventory = maps.Clone(r.Inventory)
	for _, write := range decided.Decision.Writes {
		g := decided.Guard(write)
		keep, planned := keeps[write.ID]
		switch keep.Write {
		case contents.WriteOf(write):
			g = contents.Guard{Yielded: g.Yielded}
		case contents.Ahead:
			g.Needed = slices.DeleteFunc(g.Needed, r.stillKept)
			g.Possible = slices.DeleteFunc(g.Possible, r.stillKept)
		}
		skipped, err := r.annotate(ctx, write.ID, g)
		if err != nil {
			r.log.Warn("cannot keep a release's objects", "node", write.ID, "error", err)
			next.Inventory[write.ID] = write.Refused(*unprotected("objects that must outlast this change cannot be protected", err))
			continue
		}
		allowed = append(allowed, write)
		if planned {
			keep.Objects = slices.DeleteFunc(slices.Clone(keep.Objects), func(o v1alpha1.Object) bool {
				return slices.Contains(skipped, o)
			})
			keep.Write = contents.WriteOf(write)
			keeps[write.ID] = keep
		}
	}
	r.keepWhileIdle(ctx, decided, keeps)
	contents.KeepsStatus.Set(&next.Env.Status.Features, keeps)
	return next, allowed
}

// stillKept is for an object that was annotated some time ago. It may have been made anew since.
func (r *reconcile) stillKept(o v1alpha1.Object) bool {
	seen := r.lastSeen(o)
	return seen != nil && contents.Kept(seen)
}

// annotate carries out a guard, and lists the objects that it did not have to keep.
// Only for those that are known to be needed is the cluster's refusal an error.
func (r *reconcile) annotate(ctx context.Context, release engine.ID, g contents.Guard) (skipped []v1alpha1.Object, err error) {
	objects := slices.Concat(g.Needed, g.Possible, g.Yielded)
	if len(objects) == 0 {
		return nil, nil
	}
	keeper, kept := r.keeper(), make([]bool, len(objects))
	err = each(ctx, objects, func(i int, o v1alpha1.Object) (err error) {
		if i < len(g.Needed)+len(g.Possible) {
			kept[i], err = keeper.Keep(ctx, contents.Held{Object: o, Release: release})
		} else {
			err = keeper.Unkeep(ctx, o)
		}
		if i >= len(g.Needed) && denied(err) {
			return nil
		}
		return err
	})
	for i, o := range objects {
		if !kept[i] {
			skipped = append(skipped, o)
		}
	}
	return skipped, err
}

func each[T any](ctx context.Context, items []T, f func(int, T) error) error {
	var tasks errgroup.Group
	tasks.SetLimit(keptAtOnce)
	for i, item := range items {
		tasks.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return f(i, item)
		})
	}
	return tasks.Wait()
}

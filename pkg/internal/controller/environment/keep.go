package environment

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// keptAtOnce limits the objects that one pass annotates side by side.
const keptAtOnce = 8

// sceneOf adds to a decision what other environments have too, where that can matter.
func (p *pass) sceneOf(ctx context.Context, decision engine.Decision) (contents.Scene, error) {
	s := p.survey
	scene := contents.Scene{
		World: s.world, Contents: s.found, Decision: decision, Installing: p.installing(ctx, decision),
		Teardown: p.env.Deleting(), Now: time.Now(),
	}
	keeps := p.env.Status.Keeps
	writes := slices.ContainsFunc(decision.Writes, func(step engine.Entry) bool { return len(s.found.Nodes[step.ID].Objects) > 0 })
	if !writes && len(keeps) == 0 {
		return scene, nil
	}
	objects := s.found.Objects()
	for _, keep := range keeps {
		objects = append(objects, keep.Objects...)
	}
	err := p.store.View(ctx, func(tx *store.Tx) error {
		sharers, err := tx.Sharers(ctx, p.env, objects)
		for _, sharer := range sharers {
			scene.Shared = append(scene.Shared, sharer.Object)
		}
		return err
	})
	if err != nil {
		return scene, err
	}
	needed, err := p.neededDefinitions(ctx, scene)
	scene.Shared = append(scene.Shared, needed...)
	return scene, err
}

// neededDefinitions lists the CRDs whose uninstall would take others' resources along.
// One whose resources cannot be listed is among them, so that a dead conversion webhook neither loses them nor blocks the uninstall.
func (p *pass) neededDefinitions(ctx context.Context, scene contents.Scene) (needed []v1alpha1.Object, err error) {
	for _, definition := range scene.LeavingDefinitions() {
		has, err := p.keeper().HasResources(ctx, definition, scene.Wanted)
		if err != nil {
			p.log.Debug("cannot list a CRD's resources", "object", definition, "error", err)
		}
		if has || err != nil {
			needed = append(needed, definition)
		}
	}
	return needed, ctx.Err()
}

// settle deletes or releases what need not be kept any longer, and returns the keeps that are to be stored with
// the decision. It comes before that, because a Ready revision has nothing left over.
func (p *pass) settle(ctx context.Context, scene contents.Scene) (contents.Keeps, error) {
	settlement := p.env.Status.Keeps.Settle(scene)
	if len(settlement.Released)+len(settlement.Dropped) > 0 {
		if err := p.lease.Do(ctx, func(*store.Tx) error { return nil }); err != nil {
			return nil, err
		}
		keeper, others := p.keeper(), scene.Contents.Objects()
		err := each(ctx, slices.Concat(settlement.Dropped, settlement.Released), func(i int, h contents.Held) (err error) {
			if i < len(settlement.Dropped) {
				err = keeper.Drop(ctx, h, scene.OwnedBy(h.Object), others)
			} else {
				err = keeper.Release(ctx, h.Object)
			}
			if denied(err) {
				p.log.Warn("an object stays as it was kept", "object", h.Object, "error", err)
				return nil
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("ending the keeping of objects: %w", err)
		}
	}
	return settlement.Left.Planning(scene), nil
}

// sparingTarget is the environment, with what its removals must leave.
func (p *pass) sparingTarget(ctx context.Context, scene contents.Scene) (t delivery.Target, err error) {
	t = p.target(p.store)
	t.Spared = map[engine.ID]contents.Spared{}
	for _, step := range scene.Decision.Writes {
		if step.Removing && contents.IsRelease(step.ID) {
			t.Spared[step.ID] = scene.Spared(step)
		}
		if step.Removing && step.ID.Kind() == "Namespace" {
			t.Guests, err = p.hasGuests(ctx, p.store)
		}
	}
	return t, err
}

// guard keeps what the steps must not delete. It returns those that may go ahead, and the record with the others refused.
func (p *pass) guard(ctx context.Context, scene contents.Scene) (next record, steps []engine.Entry) {
	next = p.record
	next.inventory, next.env.Status.Keeps = maps.Clone(p.inventory), maps.Clone(p.env.Status.Keeps)
	for _, step := range scene.Decision.Writes {
		g := scene.Guard(step)
		keep, planned := next.env.Status.Keeps[step.ID]
		switch keep.Write {
		case contents.WriteOf(step):
			g.Needed, g.Possible = nil, nil
		case contents.Ahead:
			g.Needed, g.Possible = slices.DeleteFunc(g.Needed, p.stillKept), slices.DeleteFunc(g.Possible, p.stillKept)
		}
		skipped, err := p.annotate(ctx, step.ID, g)
		if err != nil {
			p.log.Warn("cannot keep a release's objects", "node", step.ID, "error", err)
			next.inventory[step.ID] = step.Refused(*unprotected("objects that must outlast this change cannot be protected", err))
			continue
		}
		if steps = append(steps, step); planned {
			keep.Objects = slices.DeleteFunc(slices.Clone(keep.Objects), func(o v1alpha1.Object) bool { return slices.Contains(skipped, o) })
			keep.Write = contents.WriteOf(step)
			next.env.Status.Keeps[step.ID] = keep
		}
	}
	p.keepWhileIdle(ctx, scene, next.env.Status.Keeps)
	return next, steps
}

// stillKept is for an object that was annotated some time ago. It may have been made anew since.
func (p *pass) stillKept(o v1alpha1.Object) bool {
	seen := p.inspection.inquiry.Seen(o)
	return seen != nil && contents.Kept(seen)
}

// annotate carries out a guard, and lists the objects that it did not have to keep.
// Only for those that are known to be needed is the cluster's refusal an error.
func (p *pass) annotate(ctx context.Context, release engine.ID, g contents.Guard) (skipped []v1alpha1.Object, err error) {
	objects := slices.Concat(g.Needed, g.Possible, g.Yielded)
	if len(objects) == 0 {
		return nil, nil
	}
	keeper, kept := p.keeper(), make([]bool, len(objects))
	err = each(ctx, objects, func(i int, o v1alpha1.Object) (err error) {
		if i < len(g.Needed)+len(g.Possible) {
			kept[i], err = keeper.Keep(ctx, contents.Held{Object: o, Release: release})
		} else {
			err = keeper.Release(ctx, o)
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

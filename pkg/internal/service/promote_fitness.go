package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"k8s.io/utils/lru"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/stages"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// contentsByRevision saves resolving the same documents at each look. A revision's documents never change.
var contentsByRevision = lru.New(2048)

// contentOf says what a revision would carry. That is nothing for one that cannot be rendered.
func contentOf(ctx context.Context, tx *store.Tx, env store.Environment, rev store.Revision) (stages.Content, error) {
	key := digestOf([]any{rev.ID, rev.Pins})
	if kept, ok := contentsByRevision.Get(key); ok {
		return kept.(stages.Content), nil
	}
	var content stages.Content
	if cargo, _, err := carriedBy(ctx, tx, env, rev); err == nil {
		content = stages.ContentOf(cargo)
	} else if unlessRefusal(err) != nil {
		return nil, err
	}
	contentsByRevision.Add(key, content)
	return content, nil
}

// contentFound is contentOf for a revision that was looked up, and may not exist.
func contentFound(ctx context.Context, tx *store.Tx, env store.Environment, find func() (store.Revision, error)) (stages.Content, error) {
	rev, err := find()
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return contentOf(ctx, tx, env, rev)
}

// discard is a change that was rolled back or rejected in some stage.
type discard struct {
	env    store.Environment
	rev    store.Revision
	change stages.Content
}

func (d discard) String() string {
	if d.rev.Phase == v1alpha1.PhaseRejected {
		return fmt.Sprintf("was rejected in %s, as revision %d", d.env.Name, d.rev.Number)
	}
	return fmt.Sprintf("was rolled back in %s, as revision %d", d.env.Name, d.rev.Number)
}

// discardsIn reads what a stage has discarded. A change is what the revision had beyond the one that has run in its place.
func discardsIn(ctx context.Context, tx *store.Tx, env store.Environment) (all []discard, err error) {
	revisions, err := tx.Discarded(ctx, env, lookBack)
	if err != nil {
		return nil, err
	}
	for _, rev := range revisions {
		rejected := rev.Phase == v1alpha1.PhaseRejected
		// A rollback also passes over those that were superseded at the gate. What never ran there says nothing of itself.
		if rejected && slices.Contains(stages.Stored.Get(env.Features).Withdrawn, rev.Number) || !rejected && rev.Held {
			continue
		}
		instead, err := contentFound(ctx, tx, env, func() (store.Revision, error) {
			if rejected {
				return tx.LastReady(ctx, env, rev.Number)
			}
			return tx.Revision(ctx, env, rev.UndoneBy)
		})
		if err != nil {
			return nil, err
		}
		// Once that is pruned, or if there was none, only the whole content is known to be unwanted.
		content, err := contentOf(ctx, tx, env, rev)
		if err != nil {
			return nil, err
		}
		all = append(all, discard{env, rev, content.Beyond(instead)})
	}
	return all, nil
}

// takenBack reports whether the stage has since been Ready with the change, as after a retry or a promotion by hand.
func (d discard) takenBack(ctx context.Context, tx *store.Tx) (bool, error) {
	later, err := tx.Revisions(ctx, d.env, d.rev.Number)
	if err != nil {
		return false, err
	}
	for _, rev := range later {
		if rev.ReadyAt.IsZero() || rev.UndoneBy != 0 {
			continue
		}
		if content, err := contentOf(ctx, tx, d.env, rev); err != nil || content.Has(d.change) {
			return err == nil, err
		}
	}
	return false, nil
}

// judge says what must not come to one target by itself.
type judge struct {
	tx *store.Tx
	// running is what the target has. discards reads, once it is needed, what all stages of its pipeline have discarded.
	running  stages.Content
	discards func() ([]discard, error)
}

func newJudge(ctx context.Context, tx *store.Tx, target store.Environment) (judge, error) {
	running, err := contentFound(ctx, tx, target, func() (store.Revision, error) { return tx.Revision(ctx, target, target.Running()) })
	return judge{tx, running, sync.OnceValues(func() ([]discard, error) { return discardsAround(ctx, tx, target) })}, err
}

func discardsAround(ctx context.Context, tx *store.Tx, target store.Environment) (all []discard, err error) {
	links, err := tx.Stages(ctx, target.Tenant)
	if err != nil {
		return nil, err
	}
	sources := map[string]string{}
	for _, link := range links {
		sources[link.Name] = link.From
	}
	root := stages.Root(sources, target.Name)
	links = slices.DeleteFunc(links, func(s model.Stage) bool { return s.Stack != target.Stack || stages.Root(sources, s.Name) != root })
	envs, err := tx.Discarding(ctx, target.Tenant, mapped(links, func(s model.Stage) string { return s.Name }))
	if err != nil {
		return nil, err
	}
	found, err := tryMapped(envs, func(env store.Environment) ([]discard, error) { return discardsIn(ctx, tx, env) })
	return slices.Concat(found...), err
}

// unfit says why a revision's content must not come to the target, and is empty if it may.
// A change that the target runs already does not keep others from it.
func (j judge) unfit(ctx context.Context, env store.Environment, rev store.Revision) (string, error) {
	return j.against(ctx, env, rev, j.running)
}

// against is unfit for a target that has the given content.
func (j judge) against(ctx context.Context, env store.Environment, rev store.Revision, has stages.Content) (string, error) {
	content, err := contentOf(ctx, j.tx, env, rev)
	if err != nil || len(content.Beyond(has)) == 0 {
		return "", err
	}
	discards, err := j.discards()
	if err != nil {
		return "", err
	}
	for _, d := range discards {
		if !content.Has(d.change) || has.Has(d.change) {
			continue
		}
		if back, err := d.takenBack(ctx, j.tx); err != nil || !back {
			return "it has a change that " + d.String(), err
		}
	}
	return "", nil
}

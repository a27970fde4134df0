package delivery

import (
	"context"
	"encoding/json"
	"reflect"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/git/writer"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/gitlayout"
)

// content is all that an environment's files depend on.
type content struct {
	// digests has "" for an entry that is left out. That changes nothing in the cluster, because nothing prunes.
	digests                        map[engine.ID]string
	source                         sourcev1.GitRepositorySpec
	deleting, suspended, syncStuck bool
}

// updateFiles brings s.files up to date.
func (g *Git) updateFiles(ctx context.Context, t driver.Target, s *gitState, inventory engine.Inventory) error {
	next, err := g.content(ctx, t, s, inventory)
	if err != nil || reflect.DeepEqual(next, s.content) {
		return err
	}
	files, err := next.files(g.flux.layout, environmentOf(t), inventory.Entries())
	if err == nil {
		s.content = next
		s.files = writer.Files(files)
	}
	return err
}

func (g *Git) content(ctx context.Context, t driver.Target, s *gitState, inventory engine.Inventory) (c content, err error) {
	// Flux would otherwise go on repairing from the branch.
	c.suspended = t.Suspended && t.Finished && len(s.writes) == 0
	c.deleting = t.Deleting
	if c.deleting {
		return c, nil
	}
	stays := func(e engine.Entry) bool {
		admitted := s.phaseOf(e.ID) != writeUntracked
		return !e.Removing && !e.UnknownSpec && (e.Pending != engine.Apply || admitted) && !stuck(g.flux.cached(ctx, t, e.ID))
	}
	c.digests = make(map[engine.ID]string, len(inventory))
	for id, e := range inventory {
		c.digests[id] = ""
		if stays(e) {
			c.digests[id] = e.Digest
		}
	}
	own, _ := g.flux.own(ctx, g.flux.cache, t)
	c.syncStuck = stuck(own.repository) || stuck(own.kustomization)
	c.source, err = g.flux.rootSpec(ctx)
	return c, err
}

func (c content) files(l gitlayout.Layout, env gitlayout.Environment, entries []engine.Entry) (gitlayout.Files, error) {
	if c.deleting {
		return gitlayout.Erased(env, entries), nil
	}
	kept := map[engine.ID][]byte{}
	for _, e := range entries {
		if c.digests[e.ID] == "" {
			continue
		}
		want, err := wanted(e.Node)
		if err == nil {
			kept[e.ID], err = json.Marshal(want.finalized())
		}
		if err != nil {
			return nil, err
		}
	}
	env.Suspended = c.suspended
	env.Stuck = c.syncStuck
	return l.Environment(env, c.source, entries, kept)
}

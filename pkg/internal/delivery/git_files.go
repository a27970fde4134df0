package delivery

import (
	"context"
	"encoding/json"
	"reflect"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/layout"
	"github.com/stackbridge/stackbridge/pkg/internal/rollout"
	"github.com/stackbridge/stackbridge/pkg/internal/writer"
)

// content is all that an environment's files depend on.
type content struct {
	// digests is empty for an entry that is left out. That changes nothing in the cluster, because nothing prunes.
	digests             map[rollout.ID]string
	source              sourcev1.GitRepositorySpec
	deleting, suspended bool
}

// pack brings s.files up to date.
func (g *Git) pack(ctx context.Context, t Target, s *shipment, inventory rollout.Inventory) error {
	next, err := g.content(ctx, t, s, inventory)
	if err != nil || reflect.DeepEqual(next, s.content) {
		return err
	}
	files, err := next.files(g.flux.layout, t.environment(), inventory.Entries())
	if err == nil {
		s.content, s.files = next, writer.Files(files)
	}
	return err
}

func (g *Git) content(ctx context.Context, t Target, s *shipment, inventory rollout.Inventory) (c content, err error) {
	// Flux would otherwise go on repairing from the branch.
	c.suspended = t.Suspended && t.Finished && len(s.due) == 0
	if c.deleting = t.Deleting; c.deleting {
		return c, nil
	}
	c.digests = make(map[rollout.ID]string, len(inventory))
	for id, e := range inventory {
		_, admitted := s.due[id]
		if c.digests[id] = ""; !e.Removing && !e.Found && (e.Due != rollout.Apply || admitted) && !g.blocks(ctx, t, id) {
			c.digests[id] = e.Digest
		}
	}
	c.source, err = g.flux.rootSpec(ctx)
	return c, err
}

// blocks reports whether the cluster would refuse an object's finalizer, and with it the whole folder.
func (g *Git) blocks(ctx context.Context, t Target, id rollout.ID) bool {
	live, err := read(ctx, g.flux.cache, id.Kind(), t.Namespace, id.Name())
	return err == nil && lingers(live)
}

func (c content) files(l layout.Layout, env layout.Environment, entries []rollout.Entry) (layout.Files, error) {
	if env.Suspended = c.suspended; c.deleting {
		return layout.Erased(env, entries), nil
	}
	kept := map[rollout.ID][]byte{}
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
	return l.Environment(env, c.source, entries, kept)
}

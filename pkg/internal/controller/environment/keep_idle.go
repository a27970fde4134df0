package environment

import (
	"context"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
)

// idlePatience limits work that can be left for later, so that a slow admission webhook delays no verdict.
const idlePatience = 2 * time.Second

// keepWhileIdle annotates the objects of the releases that come next, releases those that stay where they are, and notes both in keeps.
// What fails is done later, when it must be.
func (p *pass) keepWhileIdle(ctx context.Context, scene contents.Scene, keeps contents.Keeps) {
	if p.lease.Lapsed() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, idlePatience)
	defer cancel()
	for _, step := range keeps.Early(scene) {
		keep, planned := keeps[step.ID]
		if !planned {
			continue
		}
		if _, err := p.annotate(ctx, step.ID, contents.Guard{Possible: keep.Objects}); err != nil {
			p.log.Debug("cannot keep a release's objects before its turn", "node", step.ID, "error", err)
			return
		}
		keep.Write = contents.Ahead
		keeps[step.ID] = keep
	}

	staying := keeps.Staying(scene)
	released := make([]bool, len(staying))
	err := each(ctx, staying, func(i int, h contents.Held) error {
		err := p.keeper().Release(ctx, h.Object)
		released[i] = err == nil
		return err
	})
	if err != nil {
		p.log.Debug("cannot release objects before the revision is ready", "error", err)
	}
	for i, h := range staying {
		if released[i] {
			keeps.Forget(h)
		}
	}
}

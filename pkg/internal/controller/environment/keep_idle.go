package environment

import (
	"context"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
)

// idleTimeout limits work that can be left for later, so that a slow admission webhook delays no verdict.
const idleTimeout = 2 * time.Second

// keepWhileIdle annotates the objects of the releases that come next, unkeeps those that stay where they are, and notes both in keeps.
// What fails is done later, when it must be.
func (r *reconcile) keepWhileIdle(ctx context.Context, decided contents.Decided, keeps contents.Keeps) {
	if r.Lease.Lapsed() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, idleTimeout)
	defer cancel()
	for _, write := range keeps.Early(decided) {
		keep, planned := keeps[write.ID]
		if !planned {
			continue
		}
		if _, err := r.annotate(ctx, write.ID, contents.Guard{Possible: keep.Objects}); err != nil {
			r.log.Debug("cannot keep a release's objects before its turn", "node", write.ID, "error", err)
			return
		}
		keep.Write = contents.Ahead
		keeps[write.ID] = keep
	}

	staying := keeps.Staying(decided)
	unkept := make([]bool, len(staying))
	err := each(ctx, staying, func(i int, h contents.Held) error {
		err := r.keeper().Unkeep(ctx, h.Object)
		unkept[i] = err == nil
		return err
	})
	if err != nil {
		r.log.Debug("cannot release objects before the revision is ready", "error", err)
	}
	for i, h := range staying {
		if unkept[i] {
			keeps.Forget(h)
		}
	}
}

package environment

import (
	"context"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
)

// lookAgain is the pause between two looks at contents that no watch covers.
const lookAgain = 15 * time.Second

// inspection is what a pass has found out of how the contents are doing.
type inspection struct {
	inquiry contents.Inquiry
	// again is when to look next, if no watch would tell of a change.
	again time.Time
}

// inspect adds to the observation of each release how its contents are doing.
func (p *pass) inspect(ctx context.Context, in engine.Input) error {
	if p.env.Deleting() {
		p.objects.Mirrors.Follow(p.env.Namespace, nil)
		return nil
	}
	q := &p.inspection.inquiry
	q.World, q.Contents, q.Doubts = p.survey.world, p.survey.found, in.MustVerify
	if watched := p.objects.Inspect(ctx, q); !watched {
		p.inspection.again = in.Now.Add(lookAgain)
	}
	for id, status := range q.Status() {
		seen := in.Observed[id]
		seen.ContentStatus = status
		in.Observed[id] = seen
	}
	return ctx.Err()
}

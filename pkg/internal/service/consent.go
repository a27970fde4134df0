package service

import (
	"context"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/leftover"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// ConsentToReplace is the way out in a problem, for an interface that has another to swap.
const ConsentToReplace = "pass --allow-replace"

// losses describe what a plan does that needs consent.
type losses struct{ components, claims []string }

func (l losses) all() []string { return slices.Concat(l.components, l.claims) }

func lossesOf(ctx context.Context, tx *store.Tx, env store.Environment, plan engine.Plan, inventory engine.Inventory, protected bool) (losses, error) {
	running, err := resolve.Contents(ctx, tx, env, env.Active)
	return losses{leftover.LedgerStatus.Get(env.Status.Features).Losses(plan, inventory, protected), running.Losses(plan, inventory)}, err
}

// consent was given with an earlier request.
type consent struct {
	allowReplace bool
	shown        []string
}

// lacking lists the losses that c does not cover. It covers no claim that was not shown.
func (c consent) lacking(l losses) []string {
	if c.allowReplace {
		l.components = nil
	}
	return slices.DeleteFunc(l.all(), func(loss string) bool { return slices.Contains(c.shown, loss) })
}

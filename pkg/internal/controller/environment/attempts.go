package environment

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// limitEarlier gives the hooks that the revision waits behind no more time than their own revision had.
// Where that fails, the wait still ends with Flux's own timeout.
func (p *pass) limitEarlier(ctx context.Context) error {
	behind := p.state.Behind()
	if len(behind) == 0 || p.env.Deleting() {
		return nil
	}
	limit, err := p.longestTimeout(ctx)
	if err != nil || limit == 0 {
		return err
	}
	for id, wait := range behind {
		if limit >= wait.Timeout || p.lease.Lapsed() {
			continue
		}
		if err := p.objects.LimitHooks(ctx, p.target(p.store), p.inventory[id], limit); err != nil {
			p.log.Warn("cannot limit the hooks of an earlier attempt", "node", id, "error", err)
		}
	}
	return nil
}

// longestTimeout is that of the revisions since the last ready one, any of which may have begun an attempt that still runs.
func (p *pass) longestTimeout(ctx context.Context) (longest time.Duration, err error) {
	err = p.store.View(ctx, func(tx *store.Tx) error {
		for number := p.revision.Number - 1; number > 0; number-- {
			before, err := tx.Revision(ctx, p.env, number)
			if err != nil || longest > 0 && !before.ReadyAt.IsZero() {
				return err
			}
			longest = max(longest, before.Deadline.Sub(before.RequestedAt).Round(time.Second))
		}
		return nil
	})
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return longest, err
}

// installing lists the objects of the first installs that a decision cuts short. Where that fails, only their workloads are known.
func (p *pass) installing(ctx context.Context, decision engine.Decision) map[engine.ID][]v1alpha1.Object {
	objects := map[engine.ID][]v1alpha1.Object{}
	for _, step := range decision.Writes {
		if seen := p.observed[step.ID]; step.Removing || !seen.NeverDeployed || seen.Status != engine.Working {
			continue
		}
		var err error
		if objects[step.ID], err = p.objects.Installing(ctx, p.target(p.store), step.ID); err != nil {
			p.log.Warn("cannot read what an install has made", "node", step.ID, "error", err)
		}
	}
	return objects
}

// forgetReaders comes before a Secret is written. Flux then tries the releases that read it, and would upgrade a failed install.
func (p *pass) forgetReaders(ctx context.Context, step engine.Entry) {
	// What an ExternalSecret is about to read cannot be told.
	secret := p.observed[step.ID]
	unchanged := step.ID.Kind() == "Secret" && secret.Presence == engine.Intact && secret.Digest == step.Digest
	if step.Kind != engine.KindSecret || step.Removing || unchanged {
		return
	}
	for id, e := range p.inventory {
		if !slices.Contains(e.Producers, step.ID) || !p.observed[id].NeverDeployed || e.Removing {
			continue
		}
		if err := p.objects.ForgetInstall(ctx, p.target(p.store), e); err != nil {
			p.log.Warn("cannot have a failed install tried again as one", "node", id, "error", err)
		}
	}
}

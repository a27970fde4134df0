// Package retention prunes old revisions, events, the record of what ran, and the histories of deleted environments.
// Any number of servers may do so at once.
package retention

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const (
	pruneEvery = 5 * time.Minute
	// Batches are small, because users' changes wait while a batch of revisions is deleted.
	revisionBatch = 100
	eventBatch    = 1000
)

// Policy says what is kept. A zero for Revisions or EventDays keeps all.
type Policy struct {
	// Revisions is how many of its newest each environment keeps, beside those that it still needs.
	Revisions int
	// RevisionDays is how long a revision beyond those stays, once it is no longer the active one.
	RevisionDays int
	// EventDays is also how long a history outlasts its environment.
	EventDays int
}

// Run prunes now, and from time to time until ctx ends.
func (p Policy) Run(ctx context.Context, st *store.Store, log *slog.Logger) {
	for ok := true; ok; ok = wake.Pause(ctx, pruneEvery) {
		revisions, revisionsErr := p.pruneRevisions(ctx, st)
		events, eventsErr := p.pruneEvents(ctx, st)
		histories, historiesErr := p.pruneHistories(ctx, st)
		periods, periodsErr := p.prunePeriods(ctx, st)
		answers, answersErr := inBatches(revisionBatch, func(most int) (int, error) { return st.PruneAnswers(ctx, most) })
		if revisions+events+histories+periods+answers > 0 {
			log.Info("pruned", "revisions", revisions, "events", events, "histories", histories, "periods", periods, "answers", answers)
		}
		if err := errors.Join(revisionsErr, eventsErr, historiesErr, periodsErr, answersErr); err != nil && ctx.Err() == nil {
			log.Warn("cannot prune", "error", err)
		}
	}
}

func (p Policy) pruneRevisions(ctx context.Context, st *store.Store) (total int, err error) {
	if p.Revisions == 0 {
		return 0, nil
	}
	keep := store.Keep{Newest: p.Revisions, Days: p.RevisionDays}
	environments, err := st.PrunableEnvironments(ctx, keep)
	if err != nil {
		return 0, err
	}
	for _, env := range environments {
		pruned, err := inBatches(revisionBatch, func(most int) (int, error) { return st.PruneRevisions(ctx, env, keep, most) })
		total += pruned
		if err != nil {
			return total, err
		}
	}
	return total, nil
}

func (p Policy) pruneEvents(ctx context.Context, st *store.Store) (int, error) {
	if p.EventDays == 0 {
		return 0, nil
	}
	return inBatches(eventBatch, func(most int) (int, error) { return st.PruneEvents(ctx, p.EventDays, most) })
}

func (p Policy) pruneHistories(ctx context.Context, st *store.Store) (int, error) {
	if p.EventDays == 0 {
		return 0, nil
	}
	return inBatches(revisionBatch, func(most int) (int, error) { return st.PruneHistories(ctx, p.EventDays, most) })
}

// prunePeriods keeps the record of what ran as long as events, and no shorter than revisions.
func (p Policy) prunePeriods(ctx context.Context, st *store.Store) (int, error) {
	if p.EventDays == 0 || p.Revisions == 0 {
		return 0, nil
	}
	days := max(p.EventDays, p.RevisionDays)
	return inBatches(eventBatch, func(most int) (int, error) { return st.PrunePeriods(ctx, days, most) })
}

// inBatches repeats prune until it finds less than a batch.
func inBatches(size int, prune func(most int) (int, error)) (total int, err error) {
	for {
		pruned, err := prune(size)
		total += pruned
		if err != nil || pruned < size {
			return total, err
		}
	}
}

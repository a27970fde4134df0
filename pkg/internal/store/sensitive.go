package store

import (
	"context"
	"errors"
	"time"

	"k8s.io/utils/lru"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/sensitive"
)

// learnt holds a [sensitive.Known] for rows that never change, because every reply to a viewer needs some. Most are empty.
var learnt = lru.New(1 << 14)

// learn works something out once. Unless that is final, it does so each time.
func learn(key any, work func() (known sensitive.Known, final bool, err error)) (sensitive.Known, error) {
	if kept, ok := learnt.Get(key); ok {
		return kept.(sensitive.Known), nil
	}
	known, final, err := work()
	if err == nil && final {
		learnt.Add(key, known)
	}
	return known, err
}

// SecretsOf gives the secrets in the documents and the plans of some of e's revisions.
func (t *Tx) SecretsOf(ctx context.Context, e Environment, revisions ...Revision) (sensitive.Known, error) {
	// A plan changes once, when it gets its last pins.
	type key struct {
		id   string
		pins int
	}
	all := make([]sensitive.Known, len(revisions))
	for i, r := range revisions {
		var err error
		all[i], err = learn(key{r.ID, len(r.Pins)}, func() (none sensitive.Known, final bool, err error) {
			in, err := t.Inputs(ctx, e, r.Number)
			if err != nil {
				return none, false, err
			}
			plan, err := t.Plan(ctx, e, r.Number)
			if err != nil && !errors.Is(err, ErrNotFound) {
				return none, false, err
			}
			values := []any{sensitive.Decode(in.Stack), sensitive.Decode(in.Environment), sensitive.Decode(in.Cluster)}
			for _, n := range append(plan.Nodes, plan.Left...) {
				values = append(values, sensitive.Decode(n.Spec))
			}
			return none.Learn(sensitive.MarksOf(in.Stack, in.Environment), values...), err == nil || r.Phase != v1alpha1.PhaseProgressing, nil
		})
		if err != nil {
			return sensitive.Known{}, err
		}
	}
	return sensitive.Join(all...), nil
}

// SecretsOfStack gives those in all versions of a stack. A parameter that one has used as a secret stays one.
func (t *Tx) SecretsOfStack(ctx context.Context, s v1alpha1.StackStatus) (sensitive.Known, error) {
	// The time tells it from a deleted stack of the same name.
	type key struct {
		tenant, name string
		version      int
		at           time.Time
	}
	return learn(key{s.Tenant, s.Name, s.Version, s.UpdatedAt.UTC()}, func() (known sensitive.Known, _ bool, _ error) {
		for version := 1; version <= s.Version; version++ {
			stored, err := t.Stack(ctx, s.Tenant, s.Name, version)
			if err != nil {
				return known, false, err
			}
			known = known.Learn(sensitive.MarksOf(stored.Document), sensitive.Decode(stored.Document))
		}
		return known, true, nil
	})
}

// maskMessages masks the secrets that the messages in e's history quote, for a time when nothing is left to tell them by.
func (t *Tx) maskMessages(ctx context.Context, e Environment, history v1alpha1.History) error {
	for i, item := range history.Items {
		if item.Message == "" || item.Phase == v1alpha1.PhaseSuperseded {
			continue
		}
		r, err := t.Revision(ctx, e, item.Number)
		if err != nil {
			return err
		}
		known, err := t.SecretsOf(ctx, e, r)
		if err != nil {
			return err
		}
		history.Items[i].Message = known.Masker().Message(item.Message)
	}
	return nil
}

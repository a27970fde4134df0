package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"k8s.io/utils/lru"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// knownSecrets caches a [sensitive.Known] for rows that never change, because every reply to a viewer needs some. Most are empty.
var knownSecrets = lru.New(1 << 14)

// cached calls work until it gives a final result, and keeps that.
func cached[T any](key any, work func() (known T, final bool, err error)) (T, error) {
	if kept, ok := knownSecrets.Get(key); ok {
		return kept.(T), nil
	}
	known, final, err := work()
	if err == nil && final {
		knownSecrets.Add(key, known)
	}
	return known, err
}

// SecretsOf gives the secrets in the documents and the plans of some of e's revisions. It ignores marks.
func (t *Tx) SecretsOf(ctx context.Context, e Environment, revisions ...Revision) (sensitive.Known, error) {
	// A plan changes once, when it gets its last pins.
	type key struct {
		id   string
		pins int
	}
	all := make([]sensitive.Known, len(revisions))
	for i, r := range revisions {
		var err error
		all[i], err = cached(key{r.ID, len(r.Pins)}, func() (none sensitive.Known, final bool, err error) {
			in, err := t.Inputs(ctx, e, r.Number)
			if err != nil {
				return none, false, err
			}
			plan, err := t.Plan(ctx, e, r.Number)
			if err != nil && !errors.Is(err, ErrNotFound) {
				return none, false, err
			}
			values := []any{plain.Decode(in.Stack), plain.Decode(in.Environment), plain.Decode(in.Cluster)}
			for _, n := range append(plan.Nodes, plan.LeftRunning...) {
				values = append(values, plain.Decode(n.Spec))
			}
			return withDigests(none.Learn(values...), plan, r.Pins), err == nil || r.Phase != v1alpha1.PhaseProgressing, nil
		})
		if err != nil {
			return sensitive.Known{}, err
		}
	}
	return sensitive.Join(all...), nil
}

// withDigests adds those of the artifacts that hold a secret, the names that are made of them, and config servers' pins.
func withDigests(known sensitive.Known, plan engine.Plan, pins []v1alpha1.Pin) sensitive.Known {
	masker, holding := known.Masker(), map[engine.ID]bool{}
	var digests []string
	for _, n := range plan.Nodes {
		if n.Kind == nodekind.Artifact && !bytes.Equal(masker.JSON(n.Spec), n.Spec) {
			holding[n.ID] = true
			digests = append(digests, string(n.ID))
		}
	}
	fetched := false
	for _, n := range plan.Nodes {
		if slices.ContainsFunc(n.After, func(id engine.ID) bool { return holding[id] }) {
			var source struct{ Spec struct{ Ref v1alpha1.Ref } }
			_ = json.Unmarshal(n.Spec, &source) // What cannot be read shows no digest.
			digests = append(digests, string(n.ID), source.Spec.Ref.Digest)
			fetched = fetched || slices.ContainsFunc(plan.Nodes, func(p engine.Node) bool {
				return p.Part != "" && slices.Contains(p.After, n.ID)
			})
		}
	}
	for _, pin := range pins {
		if fetched && pin.IsConfig() {
			digests = append(digests, pin.Resolved)
		}
	}
	return known.WithDigests(digests...)
}

// StackSecrets are those of all versions of a stack, and the marks of its newest.
type StackSecrets struct {
	Known sensitive.Known
	Marks sensitive.Marks
}

// SecretsOfStack gives those in all versions of a stack. A parameter that one has used as a secret stays one.
func (t *Tx) SecretsOfStack(ctx context.Context, s v1alpha1.StackStatus) (StackSecrets, error) {
	// The time tells it from a deleted stack of the same name.
	type key struct {
		tenant, name string
		version      int
		at           time.Time
	}
	return cached(key{s.Tenant, s.Name, s.Version, s.UpdatedAt.UTC()}, func() (secrets StackSecrets, _ bool, _ error) {
		for version := 1; version <= s.Version; version++ {
			stored, err := t.Stack(ctx, s.Tenant, s.Name, version)
			if err != nil {
				return secrets, false, err
			}
			secrets = StackSecrets{secrets.Known.Learn(plain.Decode(stored.Document)), sensitive.MarksOf(stored.Document)}
		}
		return secrets, true, nil
	})
}

// MaskerOf hides the secrets of one of e's revisions, but for what e and its stack mark now.
func (t *Tx) MaskerOf(ctx context.Context, e Environment, r Revision) (sensitive.Masker, error) {
	stack, err := t.Stack(ctx, e.Tenant, e.Stack, 0)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return sensitive.Masker{}, err
	}
	known, err := t.SecretsOf(ctx, e, r)
	return known.Except(sensitive.MarksOf(stack.Document, e.Document)).Masker(), err
}

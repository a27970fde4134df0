package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"k8s.io/apimachinery/pkg/util/sets"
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

// SecretsOf gives the secrets in the documents and the plans of some of e's revisions, and in
// the promoted values that e's overrides cover, which those may no longer have. It ignores marks.
func (t *Tx) SecretsOf(ctx context.Context, e Environment, revisions ...Revision) (sensitive.Known, error) {
	groups := grouped(revisions)
	all := make([]sensitive.Known, len(groups))
	for i, group := range groups {
		// A plan changes once, when it gets its last pins.
		key := sha256.New()
		for _, r := range group {
			key.Write(fmt.Appendln(nil, r.ID, len(r.Pins)))
		}
		var err error
		all[i], err = cached(string(key.Sum(nil)), func() (sensitive.Known, bool, error) { return t.secretsIn(ctx, e, group) })
		if err != nil {
			return sensitive.Known{}, err
		}
	}
	known := sensitive.Join(all...)
	for _, o := range e.Overrides {
		if o.Covers != nil {
			known = known.Learn(plain.With(nil, o.Path, plain.Decode(o.Covers.Value)))
		}
	}
	return known, nil
}

// SecretsOfAllRevisions is [Tx.SecretsOf] for all that e keeps. Those can be thousands, so it reads only what that needs of them.
func (t *Tx) SecretsOfAllRevisions(ctx context.Context, e Environment) (sensitive.Known, error) {
	revisions, err := all(ctx, t, pgx.RowToStructByNameLax[Revision],
		`SELECT number, id, phase, pins FROM revisions WHERE environment = $1 ORDER BY number`, e.UID)
	if err != nil {
		return sensitive.Known{}, err
	}
	return t.SecretsOf(ctx, e, revisions...)
}

// groupSize is how many older revisions are searched and cached together, because an environment can keep thousands.
const groupSize = 64

// grouped leaves the newest revisions single, or each new one would have a whole group searched again.
func grouped(revisions []Revision) (groups [][]Revision) {
	older, newest := map[int][]Revision{}, 0
	for _, r := range revisions {
		newest = max(newest, r.Number/groupSize)
	}
	for _, r := range revisions {
		if n := r.Number / groupSize; n < newest && len(revisions) > groupSize {
			older[n] = append(older[n], r)
		} else {
			groups = append(groups, []Revision{r})
		}
	}
	return slices.AppendSeq(groups, maps.Values(older))
}

// secretsIn searches each text that some revisions have once. The result is final unless one of them has yet to get its plan.
func (t *Tx) secretsIn(ctx context.Context, e Environment, revisions []Revision) (known sensitive.Known, final bool, err error) {
	var numbers []int
	for _, r := range revisions {
		numbers = append(numbers, r.Number)
	}
	documents, err := all(ctx, t, pgx.RowTo[string], `
		WITH some_of AS (SELECT * FROM revisions WHERE environment = $1 AND number = ANY ($2))
		SELECT document::text FROM stack_versions
		WHERE tenant = $3 AND stack = $4 AND version IN (SELECT stack_version FROM some_of WHERE stack_document IS NULL)
		UNION SELECT stack_document::text FROM some_of WHERE stack_document IS NOT NULL
		UNION SELECT document::text FROM some_of
		UNION SELECT cluster_document::text FROM some_of`, e.UID, numbers, e.Tenant, e.Stack)
	if err != nil {
		return known, false, err
	}
	if len(documents) == 0 {
		return known, false, ErrNotFound
	}
	plans, err := mapOf[int, engine.Plan](ctx, t, `
		SELECT number AS key, plan AS value FROM revisions r JOIN plans p ON (p.environment, p.digest) = (r.environment, r.plan_digest)
		WHERE r.environment = $1 AND number = ANY ($2)`, e.UID, numbers)
	if err != nil {
		return known, false, err
	}
	texts := sets.New(documents...)
	for _, plan := range plans {
		for _, n := range slices.Concat(plan.Nodes, plan.LeftRunning) {
			texts.Insert(string(n.Spec))
		}
	}
	var values []any
	for _, text := range sets.List(texts) {
		values = append(values, plain.Decode([]byte(text)))
	}
	known = known.Learn(values...)
	final = true
	for _, r := range revisions {
		plan, planned := plans[r.Number]
		known = withDigests(known, plan, r.Pins)
		final = final && (planned || r.Phase != v1alpha1.PhaseProgressing)
	}
	return known, final, nil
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

// stackKey is that of [StackSecrets] in the cache. The time tells a stack from a deleted one of the same name.
type stackKey struct {
	Tenant, Stack string
	Version       int
	CreatedAt     time.Time
}

// SecretsOfStack gives those in all versions of a stack. A parameter that one has used as a secret stays one.
func (t *Tx) SecretsOfStack(ctx context.Context, s v1alpha1.StackStatus) (StackSecrets, error) {
	return cached(stackKey{s.Tenant, s.Name, s.Version, s.UpdatedAt.UTC()}, func() (StackSecrets, bool, error) {
		// Each edit of a stack asks, so a version builds on what is cached for an earlier one.
		secrets, known, err := t.lastCached(ctx, s)
		if err != nil {
			return secrets, false, err
		}
		var document []byte
		rows, _ := t.tx.Query(ctx, `
			SELECT document FROM stack_versions WHERE tenant = $1 AND stack = $2 AND version > $3 AND version <= $4 ORDER BY version`,
			s.Tenant, s.Name, known, s.Version) // Going through the rows returns the error.
		_, err = pgx.ForEachRow(rows, []any{&document}, func() error {
			secrets.Known = secrets.Known.Learn(plain.Decode(document))
			return nil
		})
		secrets.Marks = sensitive.MarksOf(document)
		return secrets, true, err
	})
}

// lastCached gives the secrets of the newest version before s that the cache has, and its number. That is 0 if it has none.
func (t *Tx) lastCached(ctx context.Context, s v1alpha1.StackStatus) (StackSecrets, int, error) {
	keys, err := all(ctx, t, byName[stackKey], `
		SELECT tenant, stack, version, created_at FROM stack_versions
		WHERE tenant = $1 AND stack = $2 AND version < $3 ORDER BY version DESC`, s.Tenant, s.Name, s.Version)
	for _, key := range keys {
		if kept, ok := knownSecrets.Get(key); ok {
			return kept.(StackSecrets), key.Version, nil
		}
	}
	return StackSecrets{}, 0, err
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

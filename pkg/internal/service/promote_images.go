package service

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/tested"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/diff"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// expectedImages gives the images that env is to end with if it gets in. It refuses if one is already sure to be lacking.
func (op operation) expectedImages(
	ctx context.Context, env store.Environment, in revision.Inputs, promoted v1alpha1.Cargo, allowed []string,
) (tested.Expectation, error) {
	rendered, err := in.Render()
	if err != nil {
		return nil, err
	}
	side := tested.Side{Model: rendered.Model, Own: in.Stack.Unpromoted(in.Env)}
	expected, err := side.Expect(promoted, allowed)
	if err != nil {
		reason := fmt.Sprintf("%v; an admin finds a missing permission with: stackbridge check. To go on unchecked, ", err)
		return nil, revision.Refusal{Kind: ErrConflict, Reason: reason, Remedy: revision.AllowDifference, Argument: "COMPONENT"}
	}
	if len(expected) == 0 {
		return nil, nil
	}
	running, err := resolve.Contents(ctx, op.tx, env, env.Active)
	if err != nil {
		return nil, err
	}
	staying, err := op.unchangedComponents(ctx, env, rendered)
	if err != nil {
		return nil, err
	}
	lacks := side.Predict(expected, running, func(component string) bool { return staying[component] })
	if len(lacks) == 0 {
		return expected, nil
	}
	components := mapped(lacks, func(lack v1alpha1.Lack) string { return lack.Component })
	return nil, revision.Refusal{
		Kind: ErrConflict, Remedy: revision.AllowDifference, Argument: strings.Join(slices.Compact(components), ","),
		Reason: fmt.Sprintf("%s would not run what was tested in %s: %s. Have a parameter with x-promote: true choose each image; "+
			"if the difference is meant, ", env.Name, promoted.From, describeLacks(lacks)),
	}
}

// unchangedComponents gives the components that run now, and that the rendering leaves as they are.
func (op operation) unchangedComponents(ctx context.Context, env store.Environment, rendered revision.Rendering) (map[string]bool, error) {
	if !env.LatestIsActive() || env.Status.Conflict != "" {
		return nil, nil
	}
	active, err := op.tx.Revision(ctx, env, env.Active)
	if err != nil || active.ReadyAt.IsZero() {
		return nil, err
	}
	inventory, err := op.tx.Inventory(ctx, env)
	d, staying := diff.Release(inventory, rendered.Plan), map[string]bool{}
	for _, c := range rendered.Model.Components {
		staying[c.Name] = len(d.Components) == 0 || !c.ReadsObjects()
	}
	for _, change := range d.Components {
		component, _, _ := strings.Cut(change.Name, "/")
		delete(staying, component)
	}
	return staying, err
}

// lacksOf lists what a revision lacks of the expected images. That is known only once it has been ready.
func lacksOf(ctx context.Context, tx *store.Tx, env store.Environment, r store.Revision, stored json.RawMessage) ([]v1alpha1.Lack, error) {
	if len(stored) == 0 || r.ReadyAt.IsZero() {
		return nil, nil
	}
	var expected tested.Expectation
	if err := json.Unmarshal(stored, &expected); err != nil || len(expected) == 0 {
		return nil, err
	}
	running, err := resolve.Contents(ctx, tx, env, r.Number)
	return expected.Lacks(running), err
}

func describeLacks(lacks []v1alpha1.Lack) string {
	const most = 5
	texts := mapped(lacks[:min(most, len(lacks))], v1alpha1.Lack.String)
	if rest := len(lacks) - most; rest > 0 {
		texts = append(texts, "and so for "+phrase.Count(rest, "more image"))
	}
	return strings.Join(texts, "; ")
}

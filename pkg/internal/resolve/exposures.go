package resolve

import (
	"context"
	"errors"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/rollout"
	"github.com/stackbridge/stackbridge/pkg/internal/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Exposure is a secret in an object that Git delivery commits.
type Exposure struct {
	sensitive.Finding
	Object rollout.ID
}

// Exposures lists the secrets that plan would be the first to put on env's branch. One that a kept revision has is in
// Git's history already. To refuse it again would protect nothing, and would stand in the way of a repair or a rollback.
func Exposures(ctx context.Context, tx *store.Tx, env store.Environment, plan rollout.Plan, stack, document []byte) ([]Exposure, error) {
	found := exposures(plan)
	if len(found) == 0 {
		return nil, nil
	}
	marks := sensitive.MarksOf(stack, document)
	found = slices.DeleteFunc(found, func(e Exposure) bool { return marks.Cover(e.Finding) })
	revisions, err := tx.Revisions(ctx, env, 0)
	if err != nil {
		return nil, err
	}
	for _, r := range revisions {
		if len(found) == 0 {
			break
		}
		earlier, err := tx.Plan(ctx, env, r.Number)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		committed := map[string]bool{}
		for _, e := range exposures(earlier) {
			committed[e.Value] = true
		}
		found = slices.DeleteFunc(found, func(e Exposure) bool { return committed[e.Value] })
	}
	return found, nil
}

// exposures leaves out what other drivers write, and what Flux pulls from the server.
func exposures(plan rollout.Plan) (found []Exposure) {
	for _, n := range plan.Nodes {
		if n.Kind != rollout.KindObject {
			continue
		}
		for _, f := range sensitive.Find(sensitive.Decode(n.Spec)) {
			found = append(found, Exposure{f, n.ID})
		}
	}
	return found
}

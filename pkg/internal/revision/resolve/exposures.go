package resolve

import (
	"context"
	"errors"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Exposure is a secret in an object that Git delivery commits.
type Exposure struct {
	sensitive.Finding
	Object engine.ID
	// carried is set if only the documents tell, as where the parameter dbPassword goes under a harmless key.
	carried bool
}

// mostCarried bounds the secrets of documents that are searched for.
const mostCarried = 200

// Exposures lists the secrets that plan would be the first to put on env's branch. One that a kept revision has is in
// Git's history already. To refuse it again would protect nothing, and would stand in the way of a repair or a rollback.
func Exposures(ctx context.Context, tx *store.Tx, env store.Environment, plan engine.Plan, in store.Inputs) ([]Exposure, error) {
	found, written := unmarked(plan, in)
	if len(found) == 0 {
		return nil, nil
	}
	revisions, err := tx.Revisions(ctx, env, 0)
	for i := 0; err == nil && i < len(revisions) && len(found) > 0; i++ {
		var earlier engine.Plan
		if earlier, err = tx.Plan(ctx, env, revisions[i].Number); errors.Is(err, store.ErrNotFound) {
			err = nil
		}
		// A weak password can be a word that was there by chance, which excuses no use of it under a telling key.
		committed, told := map[string]bool{}, map[string]bool{}
		for _, e := range exposures(earlier, written) {
			committed[e.Value] = true
			told[e.Value] = told[e.Value] || !e.carried
		}
		found = slices.DeleteFunc(found, func(e Exposure) bool { return told[e.Value] || e.carried && committed[e.Value] })
	}
	return found, err
}

// AllExposures also gives those that an earlier revision has committed, as for a new environment.
func AllExposures(plan engine.Plan, in store.Inputs) []Exposure {
	found, _ := unmarked(plan, in)
	return found
}

// unmarked gives the exposures that notSecret does not cover, and the secrets that are written in the documents.
func unmarked(plan engine.Plan, in store.Inputs) ([]Exposure, []sensitive.Finding) {
	marks := sensitive.MarksOf(in.Stack, in.Environment)
	written := sensitive.Find(plain.Decode(in.Environment), plain.Decode(in.Stack), plain.Decode(in.Cluster))
	written = slices.DeleteFunc(written, func(f sensitive.Finding) bool { return !f.Readable() || marks.Cover(f) })
	written = written[:min(len(written), mostCarried)]
	found := slices.DeleteFunc(exposures(plan, written), func(e Exposure) bool { return marks.Cover(e.Finding) })
	return found, written
}

// exposures leaves out what other drivers write, and what Flux pulls from the server.
func exposures(plan engine.Plan, written []sensitive.Finding) (found []Exposure) {
	objects := slices.DeleteFunc(slices.Clone(plan.Nodes), func(n engine.Node) bool { return n.Kind != nodekind.Object })
	told := map[string]bool{}
	for _, n := range objects {
		for _, f := range sensitive.Find(plain.Decode(n.Spec)) {
			found = append(found, Exposure{f, n.ID, false})
			told[f.Value] = true
		}
	}
	for _, f := range written {
		if i := slices.IndexFunc(objects, func(n engine.Node) bool { return !told[f.Value] && f.In(n.Spec) }); i >= 0 {
			found = append(found, Exposure{f, objects[i].ID, true})
		}
	}
	return found
}

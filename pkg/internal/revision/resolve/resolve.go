// Package resolve turns stored documents back into the model, and a request into its plan.
package resolve

import (
	"context"
	"fmt"
	"time"

	"k8s.io/utils/lru"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/leftover"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// stacks holds the last few by their text, because one change has every environment of a stack
// read it again. A large one is not kept: its tree takes many times the room.
var stacks = lru.New(16)

const maxKeptBytes = 64 << 10

// Stack reads a stored Stack.
func Stack(document []byte) (*model.Stack, error) {
	text := string(document)
	if kept, ok := stacks.Get(text); ok {
		return kept.(*model.Stack), nil
	}
	stack, err := read(document, func(b *model.Bundle) []*model.Stack { return b.Stacks })
	if err == nil && len(text) <= maxKeptBytes {
		stacks.Add(text, stack)
	}
	return stack, err
}

// Environment reads a stored Environment.
func Environment(document []byte) (*model.Environment, error) {
	return read(document, func(b *model.Bundle) []*model.Environment { return b.Environments })
}

// Cluster reads a stored Cluster.
func Cluster(document []byte) (*model.Cluster, error) {
	return read(document, func(b *model.Bundle) []*model.Cluster { return b.Clusters })
}

func read[T any](document []byte, pick func(*model.Bundle) []*T) (*T, error) {
	bundle, problems := model.Parse("", model.File{Data: document})
	if len(problems) > 0 {
		return nil, problems
	}
	found := pick(bundle)
	if len(found) != 1 {
		return nil, fmt.Errorf("a stored document holds %d of its kind", len(found))
	}
	return found[0], nil
}

// Model merges and evaluates the documents of revision r. Its references are as written.
func Model(r store.Revision, in store.Inputs) (*model.Resolved, error) {
	stack, err := Stack(in.Stack)
	if err != nil {
		return nil, err
	}
	env, err := Environment(in.Environment)
	if err != nil {
		return nil, err
	}
	cluster, err := Cluster(in.Cluster)
	if err != nil {
		return nil, err
	}
	// The default timeout is the one that held when r was requested.
	resolved, problems := model.Resolve(stack, env.Borrowing(in.Loan), cluster, r.Timeout().Round(time.Millisecond))
	if len(problems) > 0 {
		return nil, problems
	}
	return resolved, nil
}

// Plan renders revision r. An error is that revision's failure, and is permanent.
func Plan(r store.Revision, in store.Inputs) (engine.Plan, error) {
	resolved, err := Model(r, in)
	if err != nil {
		return engine.Plan{}, err
	}
	return render.Pinned(resolved, r.Pins, in.Answers)
}

// Contents reads what env's components ran when a revision was last active. Those of env.Active are what runs now.
// They are empty for a revision that does not exist.
func Contents(ctx context.Context, tx *store.Tx, env store.Environment, number int) (found contents.Contents, err error) {
	if number != 0 {
		err = tx.Contents(ctx, env, number, &found)
	}
	return found, err
}

// SetAside replaces what env keeps out of its revisions.
func SetAside(ctx context.Context, tx *store.Tx, env store.Environment, s aside.State) error {
	if s.Revision == 0 && aside.Stored.Get(env.Features).Revision == 0 {
		return nil
	}
	return tx.SetAside(ctx, env, s)
}

// Leftovers lists what stays if env is deleted.
func Leftovers(env store.Environment, cluster store.Cluster) []v1alpha1.Leftover {
	estate := leftover.Estate{
		Ledger: leftover.LedgerStatus.Get(env.Status.Features), Addresses: hosts.Status.Get(env.Status.Features),
		Retained: leftover.RetainedStatus.Get(env.Status.Features).Components(),
	}
	if !env.SecretsChanged.IsZero() || estate.ReadSecrets {
		// A Cluster that can no longer be read must not keep a teardown from its end.
		if c, err := Cluster(cluster.Document); err == nil {
			estate.Folder = c.ParameterFolder(env.Tenant, env.Name)
		}
	}
	return estate.List()
}

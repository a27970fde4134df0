package service

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// inputs are the three documents and the pins that make a revision.
type inputs struct {
	// Env has its overrides laid over it.
	Env     *model.Environment
	Stack   stackVersion
	Cluster *model.Cluster
	// Loan is as the lender stands now, also for a rollback.
	Loan *model.Loan
	// Pins may have several for one reference, of which the first holds.
	Pins []v1alpha1.Pin
	// taken is set if a component reads a pin that was carried here, and that it did not have.
	taken bool
	// Last is the requested revision, and zero before the first.
	Last      store.Revision
	protected bool
	// earlier is the consent of the request that this one repeats or carries out.
	earlier consent
	// restores is set for a rollback.
	restores int
	// Undone is what has been set aside until now, and aside what still is with these inputs.
	Undone, Aside aside.State
	// unedited is what the stored documents still have as it was undone. Of that, they correct some revisions' changes by a parameter.
	unedited  aside.Fields
	corrected []int
	// stored has the documents as they are stored, if these leave out something of them.
	stored *inputs
	// Render works only once, and first within the transaction.
	Render func() (rendering, error)
}

type rendering struct {
	Model *model.Resolved
	// Pins are those that the plan reads.
	Pins    []v1alpha1.Pin
	Answers map[string]artifact.Answer
	Plan    engine.Plan
}

// stackKey has version 0 for the newest.
type stackKey struct {
	tenant, name string
	version      int
}

type stackVersion struct {
	*model.Stack
	Version int
	// Own is set if some fields of that version are set aside.
	Own bool
}

// Digest stands for the stored documents. It leaves out what cannot affect the environment, such as the cluster's other tenants.
func (in *inputs) Digest() string {
	in = in.whole()
	c := in.Cluster.Spec
	terms, _ := json.Marshal(v1alpha1.ClusterSpec{
		Parameters: c.Parameters, Namespace: c.Namespace, NamespaceRole: c.NamespaceRole,
		ClusterDomain: c.ClusterDomain, ArtifactURL: c.ArtifactURL, ArtifactCA: c.ArtifactCA, AWS: in.Cluster.Account(in.Env.Tenant),
	})
	return digest(fmt.Appendln(nil, in.Env.ReleaseDigest(), in.Stack.Version, string(terms), in.Cluster.Rights(in.Env.Tenant)))
}

// Repinned reports whether a component would read another pin than it had before.
func (in *inputs) Repinned(before []v1alpha1.Pin) bool {
	rendered, err := in.Render()
	return err == nil && !pins.Equal(rendered.Pins, rendered.Model.Needs(before))
}

// take gives in, which must not have been rendered yet, some pins. It returns those that have made way.
func (in *inputs) take(given []v1alpha1.Pin) (replaced []v1alpha1.Pin) {
	before := in.Pins
	in.Pins, replaced = pins.Take(before, given)
	// Only a source with another name changes its readers, and so shows in a preview.
	in.Pins = pins.MarkMoved(in.Pins, before)
	in.taken = in.Repinned(before)
	return replaced
}

// Inputs are those of env's document and overrides, without what is set aside.
func (r *reviser) Inputs(ctx context.Context, env store.Environment) (*inputs, error) {
	e, err := resolve.Environment(env.Document)
	if err != nil {
		return nil, err
	}
	return r.InputsFor(ctx, env, e)
}

// WholeInputs are storedInputs with all that is set aside brought back.
func (r *reviser) WholeInputs(ctx context.Context, env store.Environment) (*inputs, error) {
	e, err := resolve.Environment(env.Document)
	if err != nil {
		return nil, err
	}
	return r.asWritten(ctx, env, e)
}

// InputsFor are those of document e, with the overrides and pins of env, which is zero for a new environment.
// They leave out what is set aside, unless e edits it.
func (r *reviser) InputsFor(ctx context.Context, env store.Environment, e *model.Environment) (*inputs, error) {
	in, err := r.asWritten(ctx, env, e)
	if err != nil || len(in.Undone.Fields) == 0 {
		return in, err
	}
	return r.withoutAside(ctx, env, in)
}

func (r *reviser) asWritten(ctx context.Context, env store.Environment, e *model.Environment) (*inputs, error) {
	overrides := model.Overrides(env.Overrides)
	in, err := r.join(ctx, e, overrides.StackVersion(e.StackVersion))
	if err != nil {
		return nil, err
	}
	var problems model.Problems
	if in.Env, problems = e.With(overrides, in.Stack.Stack); len(problems) > 0 {
		return nil, problems
	}
	if env.Requested == 0 {
		return in, nil
	}
	if in.Last, err = r.tx.Revision(ctx, env, env.Requested); err != nil {
		return nil, err
	}
	var rollback store.Revision
	if env.RolledBack() {
		if rollback, err = r.tx.Revision(ctx, env, env.Latest); err != nil {
			return nil, err
		}
	}
	in.Undone, err = resolve.Aside(ctx, r.tx, env)
	in.Aside = in.Undone.Keeping(nil)
	in.Pins = slices.Concat(in.Undone.Fields.Pins(), rollback.Pins, in.Last.Pins)
	return in, err
}

// InputsOf are those that a revision had, except for the Cluster, which is as it is now.
func (r *reviser) InputsOf(ctx context.Context, env store.Environment, rev store.Revision) (*inputs, error) {
	documents, err := resolve.Documents(ctx, r.tx, env, rev.Number)
	if err != nil {
		return nil, err
	}
	return r.inputsFrom(ctx, documents)
}

func (r *reviser) inputsFrom(ctx context.Context, d aside.Documents) (*inputs, error) {
	e, err := resolve.Environment(d.Environment)
	if err != nil {
		return nil, err
	}
	in, err := r.join(ctx, e, d.StackVersion)
	if err != nil {
		return nil, err
	}
	in.Pins = d.Pins
	in.Stack.Own = d.OwnStack
	if d.OwnStack {
		in.Stack.Stack, err = resolve.Stack(d.Stack)
	}
	return in, err
}

// join finds e's Stack, Cluster and lender. One that is missing is a problem of e.
func (r *reviser) join(ctx context.Context, e *model.Environment, version int) (*inputs, error) {
	stack, stackErr := r.stack(ctx, stackKey{e.Tenant, e.Stack, version})
	cluster, clusterErr := r.Cluster(ctx, e.Cluster)
	stackField := "spec.stack"
	if stackErr != nil {
		if _, err := r.stack(ctx, stackKey{e.Tenant, e.Stack, 0}); err == nil {
			stackField = "spec.stackVersion"
		}
	}
	var problems model.Problems
	for _, lookup := range []struct {
		field string
		err   error
	}{{stackField, stackErr}, {"spec.cluster", clusterErr}} {
		if errors.Is(lookup.err, ErrNotFound) {
			problems = append(problems, e.Problem(lookup.field, "%v", lookup.err))
		} else if lookup.err != nil {
			return nil, lookup.err
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}
	loan, err := r.loan(ctx, e)
	if err != nil {
		return nil, err
	}
	in := &inputs{Env: e, Stack: stack, Cluster: cluster, Loan: loan, protected: e.Protected}
	in.Render = sync.OnceValues(func() (rendering, error) {
		resolved, problems := r.batch.Resolve(in.Stack.Stack, in.Env.Borrowing(loan), cluster, r.session.timeout)
		if len(problems) > 0 {
			return rendering{}, problems
		}
		needed := resolved.Needs(in.Pins)
		answers, err := r.tx.Answers(ctx, e.Tenant, e.Name, needed)
		if err != nil {
			return rendering{}, err
		}
		plan, err := render.Pinned(resolved, needed, answers)
		return rendering{resolved, needed, answers, plan}, err
	})
	return in, nil
}

func (r *reviser) stack(ctx context.Context, key stackKey) (stackVersion, error) {
	if s, ok := r.stacks[key]; ok {
		return s, nil
	}
	stored, err := r.tx.Stack(ctx, key.tenant, key.name, key.version)
	if errors.Is(err, store.ErrNotFound) {
		err = notFound(ctx, r.tx, Ref{v1alpha1.KindStack, key.tenant, key.name}, key.version)
	}
	if err != nil {
		return stackVersion{}, err
	}
	s, err := resolve.Stack(stored.Document)
	if err == nil {
		r.stacks[key] = stackVersion{Stack: s, Version: stored.Version}
	}
	return r.stacks[key], err
}

func (r *reviser) Cluster(ctx context.Context, name string) (*model.Cluster, error) {
	if c, ok := r.clusters[name]; ok {
		return c, nil
	}
	ref := Ref{Kind: v1alpha1.KindCluster, Name: name}
	stored, err := document(ctx, r.tx, ref, 0)
	if errors.Is(err, ErrNotFound) && r.session.mayRead(ref) != nil {
		// A suggestion could name a cluster of other tenants.
		err = fail(ErrNotFound, "there is no cluster %q; stackbridge get clusters lists those that you may use", name)
	}
	if err != nil {
		return nil, err
	}
	c, err := resolve.Cluster(stored.JSON)
	if err == nil {
		r.clusters[name] = r.session.effective(c)
	}
	return r.clusters[name], err
}

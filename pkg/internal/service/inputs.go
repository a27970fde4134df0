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
	// env has its overrides laid over it.
	env     *model.Environment
	stack   stackVersion
	cluster *model.Cluster
	// loan is as the lender stands now, also for a rollback.
	loan *model.Loan
	// pins may have several for one reference, of which the first holds.
	pins []v1alpha1.Pin
	// taken is set if a component reads a pin that was carried here, and that it did not have.
	taken bool
	// last is the requested revision, and zero before the first.
	last      store.Revision
	protected bool
	// earlier is the consent of the request that this one repeats or carries out.
	earlier consent
	// restores is set for a rollback.
	restores int
	// undone is what has been set aside until now, and aside what still is with these inputs.
	undone, aside aside.State
	// unedited is what the stored documents still have as it was undone. Of that, they correct some revisions' changes by a parameter.
	unedited  aside.Fields
	corrected []int
	// stored has the documents as they are stored, if these leave out something of them.
	stored *inputs
	// render works only once, and first within the transaction.
	render func() (rendering, error)
}

type rendering struct {
	model *model.Resolved
	// pins are those that the plan reads.
	pins    []v1alpha1.Pin
	answers map[string]artifact.Answer
	plan    engine.Plan
}

// stackKey has version 0 for the newest.
type stackKey struct {
	tenant, name string
	version      int
}

type stackVersion struct {
	*model.Stack
	version int
	// own is set if some fields of that version are set aside.
	own bool
}

// digest stands for the stored documents. It leaves out what cannot affect the environment, such as the cluster's other tenants.
func (in *inputs) digest() string {
	in = in.whole()
	c := in.cluster.Spec
	terms, _ := json.Marshal(v1alpha1.ClusterSpec{
		Parameters: c.Parameters, Namespace: c.Namespace, NamespaceRole: c.NamespaceRole,
		ClusterDomain: c.ClusterDomain, ArtifactURL: c.ArtifactURL, ArtifactCA: c.ArtifactCA, AWS: in.cluster.Account(in.env.Tenant),
	})
	return digest(fmt.Appendln(nil, in.env.ReleaseDigest(), in.stack.version, string(terms), in.cluster.Rights(in.env.Tenant)))
}

// repinned reports whether a component would read another pin than it had before.
func (in *inputs) repinned(before []v1alpha1.Pin) bool {
	rendered, err := in.render()
	return err == nil && !pins.Equal(rendered.pins, rendered.model.Needs(before))
}

// take gives in, which must not have been rendered yet, some pins. It returns those that have made way.
func (in *inputs) take(given []v1alpha1.Pin) (replaced []v1alpha1.Pin) {
	before := in.pins
	in.pins, replaced = pins.Take(before, given)
	// Only a source with another name changes its readers, and so shows in a preview.
	in.pins = pins.MarkMoved(in.pins, before)
	in.taken = in.repinned(before)
	return replaced
}

// storedInputs are those of env's document and overrides, without what is set aside.
func (r *reviser) storedInputs(ctx context.Context, env store.Environment) (*inputs, error) {
	e, err := resolve.Environment(env.Document)
	if err != nil {
		return nil, err
	}
	return r.inputs(ctx, env, e)
}

// wholeInputs are storedInputs with all that is set aside brought back.
func (r *reviser) wholeInputs(ctx context.Context, env store.Environment) (*inputs, error) {
	e, err := resolve.Environment(env.Document)
	if err != nil {
		return nil, err
	}
	return r.asWritten(ctx, env, e)
}

// inputs are those of document e, with the overrides and pins of env, which is zero for a new environment.
// They leave out what is set aside, unless e edits it.
func (r *reviser) inputs(ctx context.Context, env store.Environment, e *model.Environment) (*inputs, error) {
	in, err := r.asWritten(ctx, env, e)
	if err != nil || len(in.undone.Fields) == 0 {
		return in, err
	}
	return r.onWhatRuns(ctx, env, in)
}

func (r *reviser) asWritten(ctx context.Context, env store.Environment, e *model.Environment) (*inputs, error) {
	overrides := model.Overrides(env.Overrides)
	in, err := r.join(ctx, e, overrides.StackVersion(e.StackVersion))
	if err != nil {
		return nil, err
	}
	var problems model.Problems
	if in.env, problems = e.With(overrides, in.stack.Stack); len(problems) > 0 {
		return nil, problems
	}
	if env.Requested == 0 {
		return in, nil
	}
	if in.last, err = r.tx.Revision(ctx, env, env.Requested); err != nil {
		return nil, err
	}
	var rollback store.Revision
	if env.RolledBack() {
		if rollback, err = r.tx.Revision(ctx, env, env.Latest); err != nil {
			return nil, err
		}
	}
	in.undone, err = resolve.Aside(ctx, r.tx, env)
	in.aside = in.undone.Keeping(nil)
	in.pins = slices.Concat(in.undone.Fields.Pins(), rollback.Pins, in.last.Pins)
	return in, err
}

// inputsOf are those that a revision had, except for the Cluster, which is as it is now.
func (r *reviser) inputsOf(ctx context.Context, env store.Environment, revision store.Revision) (*inputs, error) {
	documents, err := resolve.Documents(ctx, r.tx, env, revision.Number)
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
	in.pins = d.Pins
	in.stack.own = d.OwnStack
	if d.OwnStack {
		in.stack.Stack, err = resolve.Stack(d.Stack)
	}
	return in, err
}

// join finds e's Stack, Cluster and lender. One that is missing is a problem of e.
func (r *reviser) join(ctx context.Context, e *model.Environment, version int) (*inputs, error) {
	stack, stackErr := r.stack(ctx, stackKey{e.Tenant, e.Stack, version})
	cluster, clusterErr := r.cluster(ctx, e.Cluster)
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
	in := &inputs{env: e, stack: stack, cluster: cluster, loan: loan, protected: e.Protected}
	in.render = sync.OnceValues(func() (rendering, error) {
		resolved, problems := r.batch.Resolve(in.stack.Stack, in.env.Borrowing(loan), cluster, r.session.timeout)
		if len(problems) > 0 {
			return rendering{}, problems
		}
		needed := resolved.Needs(in.pins)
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
		r.stacks[key] = stackVersion{Stack: s, version: stored.Version}
	}
	return r.stacks[key], err
}

func (r *reviser) cluster(ctx context.Context, name string) (*model.Cluster, error) {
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

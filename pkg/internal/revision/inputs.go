package revision

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/gate"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Inputs are the three documents and the pins that make a revision. The fields are for reading: a method gives each variant.
type Inputs struct {
	// Env has its overrides laid over it.
	Env     *model.Environment
	Stack   StackVersion
	Cluster *model.Cluster
	// Loan is as the lender is now, also for a rollback.
	Loan *model.Loan
	// Pins may have several for one reference, of which the first holds.
	Pins []v1alpha1.Pin
	// Last is the requested revision, and zero before the first.
	Last store.Revision
	// Undone is what has been set aside until now, and Aside what still is with these inputs.
	Undone, Aside aside.State

	protected bool
	// taken is set if a component reads a pin that was promoted here, and that it did not have.
	taken bool
	// gated is set if the gate has something that the last revision has not asked for: looser rules, or changes that it has overtaken.
	gated bool
	// unedited is what the stored documents still have as it was undone. Of that, they correct some revisions' changes by a parameter.
	unedited  aside.Fields
	corrected []int
	// stored has the documents as they are stored, if these leave out something of them.
	stored *Inputs
	// render does the work, and rendered keeps its result for these inputs.
	render   func(Inputs) (Rendering, error)
	rendered func() (Rendering, error)
}

// Rendering is what inputs come to.
type Rendering struct {
	Model *model.Resolved
	// Pins are those that the plan reads.
	Pins    []v1alpha1.Pin
	Answers map[string]artifact.Answer
	Plan    engine.Plan
}

// Render gives the plan. The first call reads the database, and so must be within the transaction.
func (in Inputs) Render() (Rendering, error) { return in.rendered() }

// Rendered renders the result of a call that gives inputs, unless that has failed.
func Rendered(in Inputs, err error) (Inputs, Rendering, error) {
	if err != nil {
		return in, Rendering{}, err
	}
	rendered, err := in.Render()
	return in, rendered, err
}

func (in Inputs) unrendered() Inputs {
	in.rendered = sync.OnceValues(func() (Rendering, error) { return in.render(in) })
	return in
}

// WithEnv has another Environment.
func (in Inputs) WithEnv(e *model.Environment) Inputs {
	in.Env = e
	return in.unrendered()
}

// WithPins has other pins.
func (in Inputs) WithPins(pins []v1alpha1.Pin) Inputs {
	in.Pins = pins
	return in.unrendered()
}

// WithAside leaves something else set aside once it is requested.
func (in Inputs) WithAside(state aside.State) Inputs {
	in.Aside = state
	return in
}

// Taking has the given pins too. It also returns those that have made way.
func (in Inputs) Taking(given []v1alpha1.Pin) (_ Inputs, replaced []v1alpha1.Pin) {
	taken, replaced := pins.Take(in.Pins, given)
	// Only a source with another name changes its readers, and so shows in a preview.
	next := in.WithPins(pins.MarkMoved(taken, in.Pins))
	next.taken = next.Repinned(in.Pins)
	return next, replaced
}

// Repinned reports whether a component would read another pin than it had before.
func (in Inputs) Repinned(before []v1alpha1.Pin) bool {
	rendered, err := in.Render()
	return err == nil && !pins.Equal(rendered.Pins, rendered.Model.PinsInUse(before))
}

// Digest stands for the stored documents. It leaves out what cannot affect the environment, such as the cluster's other tenants.
func (in Inputs) Digest() string { return in.whole().ownDigest() }

func (in Inputs) ownDigest() string {
	content := fmt.Sprint(in.Env.ReleaseDigest(), " ", in.Stack.Version, " ", terms(in.Cluster, in.Env.Tenant))
	return fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
}

// terms has all of a Cluster that can affect a tenant's environments.
func terms(cluster *model.Cluster, tenant string) string {
	c := cluster.Spec
	spec, _ := json.Marshal(v1alpha1.ClusterSpec{
		Parameters: c.Parameters, Namespace: c.Namespace, NamespaceRole: c.NamespaceRole,
		ClusterDomain: c.ClusterDomain, ArtifactURL: c.ArtifactURL, ArtifactCA: c.ArtifactCA, AWS: cluster.Account(tenant),
	})
	return fmt.Sprintln(string(spec), cluster.Rights(tenant))
}

// Changed reports whether in asks for anything that the last revision has not got.
func (in Inputs) Changed() bool {
	return in.Last.Digest != in.Digest() || in.Aside.Returning || in.taken || in.gated
}

// JSON gives the three documents in their stored form.
func (in Inputs) JSON() store.Inputs {
	return store.Inputs{Environment: in.Env.JSON(), Stack: in.Stack.JSON(), Cluster: in.Cluster.JSON()}
}

// Inputs are those of env's document and overrides, without what is set aside.
func (r Reviser) Inputs(ctx context.Context, env store.Environment) (Inputs, error) {
	e, err := resolve.Environment(env.Document)
	if err != nil {
		return Inputs{}, err
	}
	return r.InputsFor(ctx, env, e)
}

// WholeInputs are Inputs with all that is set aside brought back.
func (r Reviser) WholeInputs(ctx context.Context, env store.Environment) (Inputs, error) {
	e, err := resolve.Environment(env.Document)
	if err != nil {
		return Inputs{}, err
	}
	return r.asWritten(ctx, env, e)
}

// InputsFor gives those of document e, with the overrides and pins of env, which is zero for a new environment.
// They leave out what is set aside, unless e edits it.
func (r Reviser) InputsFor(ctx context.Context, env store.Environment, e *model.Environment) (Inputs, error) {
	in, err := r.asWritten(ctx, env, e)
	if err != nil || len(in.Undone.Fields) == 0 {
		return in, err
	}
	return r.withoutAside(ctx, env, in)
}

func (r Reviser) asWritten(ctx context.Context, env store.Environment, e *model.Environment) (Inputs, error) {
	overrides := model.Overrides(env.Overrides)
	in, err := r.join(ctx, e, overrides.StackVersion(e.StackVersion))
	if err != nil {
		return Inputs{}, err
	}
	var problems model.Problems
	if in.Env, problems = e.With(overrides, in.Stack.Stack); len(problems) > 0 {
		return Inputs{}, problems
	}
	if env.IsNew() {
		return in.unrendered(), nil
	}
	if in.Last, err = r.tx.Revision(ctx, env, env.Requested); err != nil {
		return Inputs{}, err
	}
	var rollback, running store.Revision
	if env.RolledBack() {
		if rollback, err = r.tx.Revision(ctx, env, env.Latest); err != nil {
			return Inputs{}, err
		}
	}
	// A change that takes back one that has not passed the gate finds the pins that still run.
	if in.Last.Held && env.Running() != 0 {
		if running, err = r.tx.Revision(ctx, env, env.Running()); err != nil {
			return Inputs{}, err
		}
	}
	in.gated = gateHasNews(env.Gating, in.Last)
	in.Undone, err = resolve.Aside(ctx, r.tx, env)
	in.Aside = in.Undone.Keeping(nil)
	in.Pins = slices.Concat(in.Undone.Fields.Pins(), env.Gating.Pins, rollback.Pins, in.Last.Pins, running.Pins)
	return in.unrendered(), err
}

// gateHasNews leaves a hotfix that waits alone, unless somebody has changed the gate since.
func gateHasNews(state gate.State, last store.Revision) bool {
	switch {
	case state.HotfixWaits():
		return !gate.SameRules(state.Wanted, state.Waiting.Wanted)
	case last.Held && last.Phase != v1alpha1.PhaseRejected:
		return state.Behind || !gate.SameRules(state.Wanted, last.Rules)
	}
	return state.Behind || state.Wanted != nil
}

// InputsOf gives those that a revision had, except for the Cluster, which is as it is now.
func (r Reviser) InputsOf(ctx context.Context, env store.Environment, number int) (Inputs, error) {
	documents, err := resolve.Documents(ctx, r.tx, env, number)
	if err != nil {
		return Inputs{}, err
	}
	return r.inputsFrom(ctx, documents)
}

func (r Reviser) inputsFrom(ctx context.Context, d aside.Documents) (Inputs, error) {
	e, err := resolve.Environment(d.Environment)
	if err != nil {
		return Inputs{}, err
	}
	in, err := r.join(ctx, e, d.StackVersion)
	if err != nil {
		return Inputs{}, err
	}
	in.Pins = d.Pins
	in.Stack.Own = d.OwnStack
	if d.OwnStack {
		in.Stack.Stack, err = resolve.Stack(d.Stack)
	}
	return in.unrendered(), err
}

// join finds e's Stack, Cluster and lender. One that is missing is a problem of e.
func (r Reviser) join(ctx context.Context, e *model.Environment, version int) (Inputs, error) {
	stack, stackErr := r.Stack(ctx, e.Tenant, e.Stack, version)
	cluster, clusterErr := r.Cluster(ctx, e.Cluster)
	stackField := "spec.stack"
	if stackErr != nil {
		if _, err := r.Stack(ctx, e.Tenant, e.Stack, 0); err == nil {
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
			return Inputs{}, lookup.err
		}
	}
	if len(problems) > 0 {
		return Inputs{}, problems
	}
	loan, err := r.loan(ctx, e)
	if err != nil {
		return Inputs{}, err
	}
	return Inputs{Env: e, Stack: stack, Cluster: cluster, Loan: loan, protected: e.Protected, render: func(in Inputs) (Rendering, error) {
		return r.render(ctx, in)
	}}, nil
}

func (r Reviser) render(ctx context.Context, in Inputs) (Rendering, error) {
	resolved, problems := r.batch.Resolve(in.Stack.Stack, in.Env.Borrowing(in.Loan), in.Cluster, r.options.Timeout)
	if len(problems) > 0 {
		return Rendering{}, problems
	}
	needed := resolved.PinsInUse(in.Pins)
	answers, err := r.tx.Answers(ctx, in.Env.Tenant, in.Env.Name, needed)
	if err != nil {
		return Rendering{}, err
	}
	plan, err := render.Pinned(resolved, needed, answers)
	return Rendering{resolved, needed, answers, plan}, err
}

package service

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/leftover"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Export gives the documents of what a tenant, or [v1alpha1.AllTenants], runs at one moment.
func (s *Session) Export(ctx context.Context, tenant string) (v1alpha1.Export, error) {
	return showReached(ctx, s, tenant, func(tx *store.Tx) (none v1alpha1.Export, err error) {
		x := &exporter{operation: s.operation(tx), pinned: map[Ref]bool{}, used: map[string]bool{}}
		tenants := []string{tenant}
		if tenant == v1alpha1.AllTenants {
			if tenants, err = tx.Tenants(ctx); err != nil {
				return none, err
			}
		}
		for _, tenant := range tenants {
			if err := x.addTenant(ctx, tenant); err != nil {
				return none, err
			}
		}
		clusters, err := x.clusterDocuments(ctx, tenant)
		last := v1alpha1.ExportStep{Documents: append([]v1alpha1.Value{}, slices.Concat(clusters, x.newest, x.environments)...)}
		return v1alpha1.Export{Steps: append(x.earlier, last), Warnings: x.warnings}, err
	})
}

// exported is an environment as it is exported.
type exported struct {
	revision.Inputs
	// document and version are what it is written with. They start as those of the inputs.
	document *model.Environment
	version  int
}

// exporter is one Export under way.
type exporter struct {
	operation
	// earlier has a step for each version number of the Stacks that need their past.
	earlier              []v1alpha1.ExportStep
	newest, environments []v1alpha1.Value
	warnings             []string
	// pinned holds the Stacks of which an environment names a version, and used the environments' Clusters.
	pinned map[Ref]bool
	used   map[string]bool
}

func (x *exporter) addTenant(ctx context.Context, tenant string) error {
	envs, err := x.session.visible(ctx, x.tx, tenant)
	if err != nil {
		return err
	}
	var running []*exported
	for _, env := range envs {
		if env.Deleting() {
			x.warn(env, "is being deleted, and is left out")
			continue
		}
		in, err := x.running(ctx, env)
		if err != nil {
			return err
		}
		running = append(running, in)
		x.used[env.Cluster] = true
	}
	x.warnOfRefusals(running)
	stacks, err := x.tx.Stacks(ctx, tenant)
	if err != nil {
		return err
	}
	last := map[string]int{}
	further := map[string][]v1alpha1.Value{}
	for _, stack := range stacks {
		if further[stack.Name], err = x.ownVersions(ctx, stack, running); err != nil {
			return err
		}
		last[stack.Name] = stack.Version + len(further[stack.Name])
		if len(further[stack.Name]) == 0 {
			last[stack.Name] = cmp.Or(sharedVersion(running, stack.Name), stack.Version)
		}
	}
	for _, in := range running {
		document := in.document.JSON()
		if in.Env.StackVersion != 0 || in.version != last[in.Env.Stack] {
			document = in.document.BoundTo(in.Stack.Stack, in.version)
			x.pinned[Ref{v1alpha1.KindStack, tenant, in.Env.Stack}] = true
		}
		x.environments = append(x.environments, document)
	}
	for _, stack := range stacks {
		if err := x.addStack(ctx, stack, last[stack.Name], further[stack.Name]); err != nil {
			return err
		}
	}
	return nil
}

// ownVersions makes a further version of each Stack that runs with some fields set aside, and moves its environments
// there. The newest follows once more, for those that follow it.
func (x *exporter) ownVersions(ctx context.Context, stack v1alpha1.StackStatus, running []*exported) (further []v1alpha1.Value, _ error) {
	running = slices.DeleteFunc(slices.Clone(running), func(in *exported) bool { return in.Env.Stack != stack.Name })
	for _, in := range running {
		if !in.Stack.Own {
			continue
		}
		i := slices.IndexFunc(further, func(document v1alpha1.Value) bool { return bytes.Equal(document, in.Stack.JSON()) })
		if i < 0 {
			i = len(further)
			further = append(further, in.Stack.JSON())
		}
		in.version = stack.Version + 1 + i
	}
	if len(further) == 0 {
		return nil, nil
	}
	for _, in := range running {
		if in.Env.StackVersion == 0 && in.version == stack.Version {
			in.version += len(further) + 1
		}
	}
	newest, err := x.tx.Stack(ctx, stack.Tenant, stack.Name, 0)
	return append(further, newest.Document), err
}

// sharedVersion is the version that all of a stack's environments run without naming it, or else 0.
// That version alone then stands for the stack, and one apply is enough.
func sharedVersion(running []*exported, stack string) (version int) {
	for _, in := range running {
		if in.Env.Stack != stack {
			continue
		}
		version = cmp.Or(version, in.version)
		if in.Env.StackVersion != 0 || in.version != version {
			return 0
		}
	}
	return version
}

// addStack adds every version of a pinned Stack, because only storing all of them in order gives each its number.
func (x *exporter) addStack(ctx context.Context, stack v1alpha1.StackStatus, last int, further []v1alpha1.Value) error {
	first := last
	if x.pinned[Ref{v1alpha1.KindStack, stack.Tenant, stack.Name}] {
		first = 1
	}
	if last < stack.Version {
		x.warnings = append(x.warnings, fmt.Sprintf("stack %s/%s is exported at version %d, which its environments run; "+
			"the newer ones, up to %d, are left out", stack.Tenant, stack.Name, last, stack.Version))
	}
	for version := first; version <= last; version++ {
		stored, err := x.tx.Stack(ctx, stack.Tenant, stack.Name, min(version, stack.Version))
		if err != nil {
			return err
		}
		if version > stack.Version {
			stored.Document = further[version-stack.Version-1]
		}
		documents := &x.newest
		if version < last {
			if len(x.earlier) < version {
				x.earlier = append(x.earlier, v1alpha1.ExportStep{})
			}
			documents = &x.earlier[version-1].Documents
		}
		*documents = append(*documents, stored.Document)
	}
	return nil
}

// clusterDocuments gives all Clusters for all tenants, or else those that the environments use.
func (x *exporter) clusterDocuments(ctx context.Context, tenant string) (documents []v1alpha1.Value, _ error) {
	if x.session.mayRead(ctx, Ref{Kind: v1alpha1.KindCluster}) != nil {
		for _, name := range slices.Sorted(maps.Keys(x.used)) {
			x.warnings = append(x.warnings, fmt.Sprintf("cluster %s is left out, because reading it needs the role viewer in all tenants; "+
				"the other installation needs one of that name with the same parameters", name))
		}
		return nil, nil
	}
	clusters, err := x.tx.Clusters(ctx)
	for _, c := range clusters {
		if tenant == v1alpha1.AllTenants || x.used[c.Name] {
			documents = append(documents, c.Document)
		}
	}
	return documents, err
}

func (x *exporter) warn(env store.Environment, format string, args ...any) {
	x.warnings = append(x.warnings, fmt.Sprintf("environment %s/%s ", env.Tenant, env.Name)+fmt.Sprintf(format, args...))
}

// ExportFlux gives the objects of an environment's active revision, for Flux to run without stackbridge.
func (s *Session) ExportFlux(ctx context.Context, tenant, name string) (v1alpha1.FluxExport, error) {
	return showEnvironment(ctx, s, tenant, name, func(tx *store.Tx, env store.Environment) (none v1alpha1.FluxExport, err error) {
		if !env.Activated() {
			return none, fail(ErrConflict, "environment %s has released nothing; %s says why", name, statusCommand(env))
		}
		active, plan, err := planOf(ctx, tx, env, env.Active)
		if err != nil {
			return none, err
		}
		// A tag or an exact version can do without.
		if refs := slices.DeleteFunc(plan.Unpinned(), func(ref v1alpha1.FloatingRef) bool { return ref.Exact }); len(refs) > 0 {
			return none, fail(ErrConflict, "revision %d of %s has no pin for %s; %s says why",
				env.Active, name, refs[0], statusCommand(env))
		}
		export, err := render.Standalone(plan, kube.DeployerRoles)
		export.Revision = env.Active
		if active.ReadyAt.IsZero() {
			export.Warnings = append(export.Warnings,
				fmt.Sprintf("revision %d is %s, so not all of these objects may be what runs", env.Active, active.Phase))
		}
		for _, component := range handover.Status.Get(env.Status.Features).Returned(true) {
			export.Warnings = append(export.Warnings, fmt.Sprintf("%s still has its old owner, to which a deletion gives it back; "+
				"applying this beside the old files would give it two", component))
		}
		for _, retained := range leftover.RetainedStatus.Get(env.Status.Features) {
			export.Warnings = append(export.Warnings,
				fmt.Sprintf("the workloads of %s were retained, and no object stands for them", retained.Component))
		}
		return export, err
	})
}

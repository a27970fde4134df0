package service

import (
	"context"
	"fmt"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/leftover"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// ExportFlux gives the objects of an environment's active revision, for Flux to run without stackbridge.
func (s *Session) ExportFlux(ctx context.Context, tenant, name string) (v1alpha1.FluxExport, error) {
	if err := s.need(v1alpha1.RoleViewer, tenant); err != nil {
		return v1alpha1.FluxExport{}, err
	}
	return show(ctx, s, environmentRef(tenant, name), func(tx *store.Tx) (none v1alpha1.FluxExport, err error) {
		env, err := environment(ctx, tx, tenant, name)
		if err != nil {
			return none, err
		}
		if !env.Activated() {
			return none, fail(ErrConflict, "environment %s has released nothing; %s says why", name, statusCommand(env))
		}
		active, plan, err := planOf(ctx, tx, env, env.Active)
		if err != nil {
			return none, err
		}
		// A tag or an exact version can do without.
		if refs := slices.DeleteFunc(plan.Unpinned(), func(ref v1alpha1.FloatingRef) bool { return ref.Exact }); len(refs) > 0 {
			return none, fail(ErrConflict, "revision %d of %s has no pin for %s; %s says why", env.Active, name, refs[0], statusCommand(env))
		}
		export, err := render.Standalone(plan, kube.DeployerRoles)
		export.Revision = env.Active
		if active.ReadyAt.IsZero() {
			export.Warnings = append(export.Warnings, fmt.Sprintf("revision %d is %s, so not all of these objects may be what runs", env.Active, active.Phase))
		}
		for _, component := range handover.Status.Get(env.Status.Features).Returned(true) {
			export.Warnings = append(export.Warnings, fmt.Sprintf("%s still has its old owner, to which a deletion gives it back; "+
				"applying this beside the old files would give it two", component))
		}
		for _, retained := range leftover.RetainedStatus.Get(env.Status.Features) {
			export.Warnings = append(export.Warnings, fmt.Sprintf("the workloads of %s were retained, and no object stands for them", retained.Component))
		}
		return export, err
	})
}

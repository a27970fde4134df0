package service

import (
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// warnOfRefusals names what a tenant's environments may keep here, because they had it before, but a new one may not have.
func (x *exporter) warnOfRefusals(running []*exported) error {
	byName := map[string]*model.Environment{}
	for _, in := range running {
		byName[in.document.Name] = in.document
	}
	lenders := resolve.Lenders(func(name string) (*model.Environment, error) { return byName[name], nil })
	for _, in := range running {
		env := store.Environment{Tenant: in.document.Tenant, Name: in.document.Name}
		if lender, err := lenders.Unwilling(in.document, nil, in.Loan); err != nil {
			return err
		} else if lender != nil {
			x.warn(env, "has a loan that apply will refuse: %s", lender.NotLending())
		}
		for _, problem := range in.document.CheckCloneAccess(nil) {
			x.warn(env, "has access: cluster, which apply will refuse: %s", problem.Message)
		}
		x.warnOfExposures(env, in)
	}
	return nil
}

func (x *exporter) warnOfExposures(env store.Environment, in *exported) {
	rendered, fault := in.Render()
	if fault != nil || in.Cluster.Spec.Git == nil {
		return
	}
	found := resolve.AllExposures(rendered.Plan, in.WithEnv(in.document).JSON())
	for _, e := range found[:min(len(found), revision.MostExposures)] {
		x.warn(env, "has %s in %s: %.300s, which apply will refuse to commit to Git; %s", e.Kind, e.Object, e.Field(), e.Remedy())
	}
}

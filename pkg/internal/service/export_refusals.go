package service

import (
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// warnOfRefusals names what a tenant's environments may keep here, because they had it before, but a new one may not have.
func (x *exporter) warnOfRefusals(running []*inputs) error {
	exported := map[string]*model.Environment{}
	for _, in := range running {
		exported[in.Env.Name] = in.Env
	}
	lenders := resolve.Lenders(func(name string) (*model.Environment, error) { return exported[name], nil })
	for _, in := range running {
		env := store.Environment{Tenant: in.Env.Tenant, Name: in.Env.Name}
		if lender, err := lenders.Unwilling(in.Env, nil, in.Loan); err != nil {
			return err
		} else if lender != nil {
			x.warn(env, "has a loan that apply will refuse: %s", lender.NotLending())
		}
		for _, problem := range in.Env.CheckCloneAccess(nil) {
			x.warn(env, "has access: cluster, which apply will refuse: %s", problem.Message)
		}
		x.warnOfExposures(env, in)
	}
	return nil
}

func (x *exporter) warnOfExposures(env store.Environment, in *inputs) {
	rendered, fault := in.Render()
	if fault != nil || in.Cluster.Spec.Git == nil {
		return
	}
	documents := store.Inputs{Environment: in.Env.JSON(), Stack: in.Stack.JSON(), Cluster: in.Cluster.JSON()}
	found := resolve.AllExposures(rendered.Plan, documents)
	for _, e := range found[:min(len(found), mostExposures)] {
		x.warn(env, "has %s in %s: %.300s, which apply will refuse to commit to Git; %s", e.Kind, e.Object, e.Field(), e.Remedy())
	}
}

package web

import (
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/components"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// Pods and their events change without a change in the database, so a page that waits for them looks again.
const (
	whileProgressing = 2 * time.Second
	whileFaulty      = 4 * time.Second
)

// environment is what all of an environment's pages have at their top.
type environment struct {
	service.Deployment
	URL, Tab string
	Deploys  bool
	Parts    []part
	// DeletedBy is set during a teardown.
	DeletedBy v1alpha1.Author
	// roles are those that the visitor has for it.
	roles map[v1alpha1.Role]bool
}

// part is a component with its status.
type part struct {
	components.Component
	Status v1alpha1.ComponentStatus
	URL    string
	// State is its phase, or Degraded for one that was Ready.
	State string
}

func partsOf(d service.Deployment) (parts []part) {
	for _, c := range d.Parts {
		if d.Phase == v1alpha1.PhaseDeleting && !c.Delivered {
			continue
		}
		p := part{Component: c, URL: EnvironmentPath(d.Tenant, d.Name) + "/components/" + url.PathEscape(c.Name)}
		p.Status = v1alpha1.ComponentStatus{Phase: "Unknown", Health: v1alpha1.HealthUnknown}
		if i := slices.IndexFunc(d.Reported, func(s v1alpha1.ComponentStatus) bool { return s.Name == c.Name }); i >= 0 {
			p.Status = d.Reported[i]
		}
		p.State = string(p.Status.Phase)
		if p.Status.Phase == v1alpha1.PhaseReady && p.Status.Health == v1alpha1.HealthDegraded {
			p.State = string(v1alpha1.HealthDegraded)
		}
		parts = append(parts, p)
	}
	return parts
}

func readEnvironment(ctx context.Context, v *visit, tab string) (environment, error) {
	d, err := v.Deployment(ctx, v.tenant(), v.name())
	e := environment{Deployment: d, URL: EnvironmentPath(d.Tenant, d.Name), Tab: tab, Parts: partsOf(d), roles: map[v1alpha1.Role]bool{}}
	for _, role := range []v1alpha1.Role{v1alpha1.RoleDeployer, v1alpha1.RoleApprover, v1alpha1.RoleAdmin} {
		if err == nil {
			e.roles[role], err = v.May(ctx, role, d.Tenant, d.Name)
		}
	}
	e.Deploys = e.roles[v1alpha1.RoleDeployer]
	if err != nil || d.Phase != v1alpha1.PhaseDeleting {
		return e, err
	}
	e.DeletedBy, err = v.Deleter(ctx, d.Tenant, d.Name)
	return e, err
}

func (e environment) page(template string, data any) page {
	return page{
		Title: e.Name + " · " + words(stateOf(e.EnvironmentStatus)), Section: "fleet", template: template, Data: data,
		follows: func(c service.Change) bool { return c.Concerns(e.Cluster, e.Namespace) },
		again:   e.untilWindowsTurn(),
	}
}

type overview struct {
	environment
	Why      []v1alpha1.Diagnosis
	Graph    graph
	Timeline timeline
	// WaitingDiff is that of the revision at the gate, if there is one.
	WaitingDiff *v1alpha1.Diff
}

func environmentPage(ctx context.Context, v *visit) (page, error) {
	e, err := readEnvironment(ctx, v, "overview")
	if err != nil {
		return page{}, err
	}
	o := overview{environment: e, Graph: graphOf(e.Parts), Timeline: timelineOf(e.Active, e.Parts, time.Now())}
	if o.WaitingDiff, err = waitingDiff(ctx, v, e); err != nil {
		return page{}, err
	}
	g := groupOf(e.EnvironmentStatus)
	if g == problems || g == underWay || len(e.RootCauses) > 0 {
		explanation, err := v.Why(ctx, e.Tenant, e.Name, 0)
		if err != nil {
			return page{}, err
		}
		o.Why = slices.DeleteFunc(explanation.Findings, func(d v1alpha1.Diagnosis) bool {
			return g == underWay && !d.Reason.Known() ||
				d.Reason == v1alpha1.ReasonAwaitingApproval || d.Reason == v1alpha1.ReasonAwaitingWindow ||
				d.Reason == v1alpha1.ReasonSuspended && e.Suspension != nil && len(d.Components) == 0
		})
	}
	p := e.page("environment", o)
	switch live := slices.ContainsFunc(o.Why, func(d v1alpha1.Diagnosis) bool { return !d.Stored }); {
	case e.Warning != "":
	case e.Active.Phase == v1alpha1.PhaseProgressing && e.Phase != v1alpha1.PhaseDeleting:
		p.again = whileProgressing
	case live:
		p.again = whileFaulty
	}
	return p, nil
}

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
	e := environment{Deployment: d, URL: EnvironmentPath(d.Tenant, d.Name), Tab: tab, Parts: partsOf(d)}
	if err == nil {
		e.Deploys, err = v.May(ctx, v1alpha1.RoleDeployer, d.Tenant, d.Name)
	}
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
	}
}

type overview struct {
	environment
	Why      []v1alpha1.Diagnosis
	Graph    graph
	Timeline timeline
}

func environmentPage(ctx context.Context, v *visit) (page, error) {
	e, err := readEnvironment(ctx, v, "overview")
	if err != nil {
		return page{}, err
	}
	o := overview{environment: e, Graph: graphOf(e.Parts), Timeline: timelineOf(e.Active, e.Parts, time.Now())}
	g := groupOf(e.EnvironmentStatus)
	if g == problems || g == underWay || len(e.RootCauses) > 0 {
		explanation, err := v.Why(ctx, e.Tenant, e.Name, 0)
		if err != nil {
			return page{}, err
		}
		o.Why = slices.DeleteFunc(explanation.Findings, func(d v1alpha1.Diagnosis) bool {
			return g == underWay && !d.Reason.Known() ||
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

package web

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/imageref"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/components"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

const stackColumns = 8

func stacksPage(ctx context.Context, v *visit) (page, error) {
	stacks, err := eachTenant(ctx, v, v.Stacks)
	return page{Title: "Stacks", Section: "stacks", template: "stacks", Data: stacks, follows: anything}, err
}

// matrix has components against environments.
type matrix struct {
	v1alpha1.StackStatus
	Deploys bool
	Search  string
	Columns []service.Deployment
	// Running has all environments by name, also those of other pages.
	Running map[string]v1alpha1.EnvironmentVersions
	Rows    []matrixRow
	Paging  paging
	// Pipelines are whole, whatever the search and the page.
	Pipelines []pipeline
}

type matrixRow struct {
	Name  string
	Cells []cell
}

// cell is one component in one environment. Its Name is empty if the environment has none.
type cell struct {
	components.Component
	URL string
	// State is empty while it is Ready and not Degraded.
	State string
	Runs  v1alpha1.RunningComponent
	// Images are its main ones. Behind is set if one of them is, or the chart.
	Images []shownImage
	Behind bool
}

type shownImage struct {
	v1alpha1.RunningImage
	Name, Tag string
}

func stackPage(ctx context.Context, v *visit) (page, error) {
	m := matrix{Deploys: v.deploys(v.tenant()), Search: v.field("q")}
	var everywhere []v1alpha1.EnvironmentStatus
	var err error
	m.Columns, err = v.Deployments(ctx, v.tenant(), v.name(), func(all []v1alpha1.EnvironmentStatus) (shown []v1alpha1.EnvironmentStatus) {
		everywhere = slices.Clone(all)
		all = slices.DeleteFunc(all, func(s v1alpha1.EnvironmentStatus) bool { return !matchesAny(s.Name, m.Search) })
		shown, m.Paging = paged(all, stackColumns, v.request.URL.Query())
		return shown
	})
	if err != nil {
		return page{}, err
	}
	versions, err := v.Versions(ctx, service.VersionsRequest{Tenant: v.tenant(), Stack: v.name()})
	if err != nil {
		return page{}, err
	}
	m.Running = map[string]v1alpha1.EnvironmentVersions{}
	for _, env := range versions.Environments {
		m.Running[env.Name] = env
	}
	m.StackStatus, err = stackStatus(ctx, v)
	m.Pipelines = pipelinesOf(everywhere, m.Running)
	m.Rows = rowsOf(m.Columns, m.Running)
	return page{Title: v.name(), Section: "stacks", template: "stack", Data: m, follows: anything}, err
}

// matchesAny reports whether name holds one of the words, so that a search can put environments side by side.
func matchesAny(name, search string) bool {
	terms := strings.Fields(strings.ToLower(search))
	return len(terms) == 0 || slices.ContainsFunc(terms, func(term string) bool { return strings.Contains(name, term) })
}

func stackStatus(ctx context.Context, v *visit) (v1alpha1.StackStatus, error) {
	stacks, err := v.Stacks(ctx, v.tenant())
	if i := slices.IndexFunc(stacks, func(s v1alpha1.StackStatus) bool { return s.Name == v.name() }); i >= 0 {
		return stacks[i], nil
	}
	return v1alpha1.StackStatus{}, cmp.Or(err, service.ErrNotFound)
}

func rowsOf(columns []service.Deployment, running map[string]v1alpha1.EnvironmentVersions) (rows []matrixRow) {
	for x, d := range columns {
		for _, part := range partsOf(d) {
			y := slices.IndexFunc(rows, func(row matrixRow) bool { return row.Name == part.Name })
			if y < 0 {
				y = len(rows)
				rows = append(rows, matrixRow{part.Name, make([]cell, len(columns))})
			}
			rows[y].Cells[x] = cellOf(part, running[d.Name])
		}
	}
	return rows
}

func cellOf(p part, env v1alpha1.EnvironmentVersions) cell {
	c := cell{Component: p.Component, URL: p.URL}
	if p.State != string(v1alpha1.PhaseReady) {
		c.State = p.State
	}
	if i := slices.IndexFunc(env.Components, func(r v1alpha1.RunningComponent) bool { return r.Name == p.Name }); i >= 0 {
		c.Runs = env.Components[i]
	}
	c.Behind = c.Runs.Behind
	for _, r := range c.Runs.MainImages() {
		reference := imageref.Parse(r.Image)
		c.Images = append(c.Images, shownImage{r, path.Base(reference.Repository), reference.Version()})
		c.Behind = c.Behind || r.Behind
	}
	slices.SortStableFunc(c.Images, func(a, b shownImage) int { return strings.Compare(a.Name, b.Name) })
	return c
}

package web

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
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
	Rows    []matrixRow
	Paging  paging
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
	// Lag is "behind", "differs" or empty.
	Lag string
}

func stackPage(ctx context.Context, v *visit) (page, error) {
	m := matrix{Deploys: v.deploys(v.tenant()), Search: v.field("q")}
	var err error
	m.Columns, err = v.Deployments(ctx, v.tenant(), v.name(), func(all []v1alpha1.EnvironmentStatus) (shown []v1alpha1.EnvironmentStatus) {
		all = slices.DeleteFunc(all, func(s v1alpha1.EnvironmentStatus) bool { return !matchesAny(s.Name, m.Search) })
		shown, m.Paging = paged(all, stackColumns, v.request.URL.Query())
		return shown
	})
	if err != nil {
		return page{}, err
	}
	m.StackStatus, err = stackStatus(ctx, v)
	m.Rows = rowsOf(m.Columns)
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

func rowsOf(columns []service.Deployment) (rows []matrixRow) {
	for x, d := range columns {
		for _, part := range partsOf(d) {
			y := slices.IndexFunc(rows, func(row matrixRow) bool { return row.Name == part.Name })
			if y < 0 {
				y = len(rows)
				rows = append(rows, matrixRow{part.Name, make([]cell, len(columns))})
			}
			rows[y].Cells[x] = cell{Component: part.Component, URL: part.URL}
			if part.State != string(v1alpha1.PhaseReady) {
				rows[y].Cells[x].State = part.State
			}
		}
	}
	for _, row := range rows {
		for x, c := range row.Cells {
			// The digest of plain objects differs with every name in them.
			if c.Type != components.Manifests {
				row.Cells[x].Lag = lag(c, row.Cells)
			}
		}
	}
	return rows
}

// lag is "behind" if another cell has a higher version, and "differs" if more have another that cannot be ordered.
func lag(c cell, row []cell) (result string) {
	for _, part := range []func(components.Version) string{
		func(v components.Version) string { return v.Image }, func(v components.Version) string { return v.Source },
	} {
		own, tally := part(c.Version), map[string]int{}
		for _, other := range row {
			tally[part(other.Version)]++
		}
		for other, n := range tally {
			mine, theirs := versionOf(own), versionOf(other)
			switch {
			case own == "" || other == "" || other == own:
			case mine != nil && theirs != nil:
				if mine.LessThan(theirs) {
					return "behind"
				}
			case n >= tally[own]:
				result = "differs"
			}
		}
	}
	return result
}

// versionOf is nil for what is no version. A commit can look like one, but has no dot and no v.
func versionOf(text string) *semver.Version {
	if !strings.Contains(text, ".") && !strings.HasPrefix(text, "v") {
		return nil
	}
	version, _ := semver.NewVersion(strings.ReplaceAll(text, "_", "+"))
	return version
}

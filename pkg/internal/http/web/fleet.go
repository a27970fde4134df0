package web

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

const fleetRows = 100

// groups has, for each [group] in order, its value in a query, its name and its tone.
var groups = []struct{ Key, Name, Tone string }{
	{"problems", "Need attention", "bad"}, {"approval", "Await approval", "review"},
	{"progressing", "Under way", "busy"}, {"held", "Held", "held"}, {"ready", "Ready", "ok"},
}

type fleet struct {
	Search  string
	State   string
	Filters []filter
	Tiles   []tile
	Rows    []v1alpha1.EnvironmentStatus
	Paging  paging
	// Exists counts all that the caller may see, and Tenants is set if those are of several.
	Exists           int
	Tenants, NoRoles bool
}

// filter keeps the environments that have one value in a field.
type filter struct {
	Key, Name, Value string
	Options          []string
	of               func(v1alpha1.EnvironmentStatus) string
}

type tile struct {
	Name, Tone, URL string
	Count           int
	Chosen, Hidden  bool
}

func fleetPage(ctx context.Context, v *visit) (page, error) {
	statuses, err := v.Fleet(ctx)
	f := fleetOf(statuses, v.request.URL.Query())
	f.NoRoles = !v.caller.HasAnywhere(v1alpha1.RoleViewer)
	title := "Fleet"
	if n := f.Tiles[problems].Count; n > 0 {
		title = fmt.Sprintf("(%d) Fleet", n)
	}
	return page{Title: title, Section: "fleet", template: "fleet", Data: f, follows: anything}, err
}

func fleetOf(statuses []v1alpha1.EnvironmentStatus, query url.Values) fleet {
	f := fleet{Search: query.Get("q"), State: query.Get("state"), Exists: len(statuses), Filters: []filter{
		{Key: "tenant", Name: "Tenant", of: func(s v1alpha1.EnvironmentStatus) string { return s.Tenant }},
		{Key: "stack", Name: "Stack", of: func(s v1alpha1.EnvironmentStatus) string { return s.Stack }},
		{Key: "cluster", Name: "Cluster", of: func(s v1alpha1.EnvironmentStatus) string { return s.Cluster }},
	}}
	for i := range f.Filters {
		f.Filters[i].fill(statuses, query)
	}
	f.Tenants = len(f.Filters[0].Options) > 1
	for _, g := range groups {
		t := tile{Name: g.Name, Tone: g.Tone, URL: linkWith(query, "state", g.Key), Chosen: f.State == g.Key}
		if t.Chosen {
			t.URL = linkWith(query, "state", "")
		}
		f.Tiles = append(f.Tiles, t)
	}

	byGroup := make([][]v1alpha1.EnvironmentStatus, len(groups))
	for _, s := range statuses {
		excludes := func(by filter) bool { return by.Value != "" && by.of(s) != by.Value }
		if !matchesAll(s, f.Search) || slices.ContainsFunc(f.Filters, excludes) {
			continue
		}
		g := groupOf(s)
		f.Tiles[g].Count++
		shown := f.State == "" || f.Tiles[g].Chosen
		// An approver must not miss the fix for one that needs attention.
		if g != awaitingApproval && s.Phase == v1alpha1.PhaseAwaitingApproval {
			f.Tiles[awaitingApproval].Count++
			shown = shown || f.Tiles[awaitingApproval].Chosen
		}
		if shown {
			byGroup[g] = append(byGroup[g], s)
		}
	}
	f.Tiles[awaitingApproval].Hidden = f.Tiles[awaitingApproval].Count == 0 && !f.Tiles[awaitingApproval].Chosen
	f.Rows, f.Paging = paged(slices.Concat(byGroup...), fleetRows, query)
	return f
}

func (f *filter) fill(statuses []v1alpha1.EnvironmentStatus, query url.Values) {
	f.Value = query.Get(f.Key)
	if f.Value != "" {
		f.Options = []string{f.Value}
	}
	for _, s := range statuses {
		f.Options = append(f.Options, f.of(s))
	}
	slices.Sort(f.Options)
	f.Options = slices.Compact(f.Options)
}

// matchesAll reports whether each word of a search is in one of the environment's names or URLs.
func matchesAll(s v1alpha1.EnvironmentStatus, search string) bool {
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(search)), func(word string) bool {
		return !slices.ContainsFunc(append([]string{s.Tenant, s.Name, s.Stack, s.Cluster, s.Namespace}, s.URLs...),
			func(text string) bool { return strings.Contains(strings.ToLower(text), word) })
	})
}

package pins

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// Scope narrows a refresh to what config servers have. Its JSON form is stored.
type Scope struct {
	// Ref is the one reference to fetch again.
	Ref v1alpha1.FloatingRef `json:"ref"`
	// Applications, if there are any, are all that may change.
	Applications []string `json:"applications,omitempty"`
}

// Scopes are those of the refreshes that are under way together. None at all is every reference, whole.
type Scopes []Scope

// Covers says whether ref is to be fetched again, and for which applications. None is all of them.
func (s Scopes) Covers(ref v1alpha1.FloatingRef) (applications []string, covered bool) {
	for _, scope := range s {
		if scope.Ref != ref {
			continue
		}
		if len(scope.Applications) == 0 {
			return nil, true
		}
		applications = append(applications, scope.Applications...)
	}
	return slices.Compact(slices.Sorted(slices.Values(applications))), len(s) == 0 || len(applications) > 0
}

// Excludes reports whether ref is to stay as it is.
func (s Scopes) Excludes(ref v1alpha1.FloatingRef) bool {
	_, covered := s.Covers(ref)
	return !covered
}

// Join covers all that either covers, with one Scope for each reference.
func (s Scopes) Join(other Scopes) (joined Scopes) {
	if len(s) == 0 || len(other) == 0 {
		return nil
	}
	both := slices.Concat(s, other)
	for _, scope := range both {
		if !slices.ContainsFunc(joined, func(done Scope) bool { return done.Ref == scope.Ref }) {
			scope.Applications, _ = both.Covers(scope.Ref)
			joined = append(joined, scope)
		}
	}
	return joined
}

// Problems says, once a refresh is done, why each of its references led nowhere.
func (s Scopes) Problems(heads []Head) (problems []string) {
	for _, scope := range s {
		if head := find(heads, scope.Ref); head.Resolved == "" {
			problems = append(problems, scope.Ref.String()+": "+cmp.Or(head.Problem, "the revision that reads it is not the active one"))
		}
	}
	return slices.Compact(problems)
}

// Configs holds what each environment of a stack asks config servers for, by its name.
type Configs map[string][]v1alpha1.FloatingRef

// Selections pick what each of them picks.
type Selections []v1alpha1.ConfigSelection

// Applications gives those that every list names. None is all of them.
func (s Selections) Applications() (names []string, err error) {
	for _, selection := range s {
		next := slices.Compact(slices.Sorted(slices.Values(selection.App)))
		switch {
		case len(next) == 0:
		case names == nil:
			names = next
		default:
			both := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(next, name) })
			if len(both) == 0 {
				return nil, fmt.Errorf("no application is both among %s and among %s", listed(names), listed(next))
			}
			names = both
		}
	}
	return names, nil
}

// Pick gives the scopes of each environment that is picked. An error says what matches nothing, and what there is.
func (s Selections) Pick(configs Configs) (map[string]Scopes, error) {
	if err := s.check(configs); err != nil {
		return nil, err
	}
	applications, err := s.Applications()
	if err != nil {
		return nil, err
	}
	picked := map[string]Scopes{}
	var all, others []string
	for env, refs := range configs {
		for _, ref := range refs {
			all = append(all, fmt.Sprintf("%s (%s)", env, ref.Config))
			switch {
			case !s.match(env, ref.Config):
			case ref.Config.AppList == "" && applications != nil && !slices.Contains(applications, ref.Config.Application):
				// Without a list, it cannot come to have another.
				others = append(others, ref.Config.Application)
			default:
				picked[env] = append(picked[env], Scope{ref, applications})
			}
		}
	}
	switch {
	case len(picked) > 0:
		return picked, nil
	case len(others) > 0:
		return nil, CheckApplications(applications, others)
	}
	return nil, fmt.Errorf("no component matches all that was named; there are: %s", listed(all))
}

func (s Selections) match(env string, ref v1alpha1.ConfigRef) bool {
	profiles := strings.Split(ref.Profiles, ",")
	named := func(name string) bool { return name == env || slices.Contains(profiles, name) }
	return !slices.ContainsFunc(s, func(selection v1alpha1.ConfigSelection) bool {
		return selection.Label != "" && selection.Label != ref.Label || len(selection.Env) > 0 && !slices.ContainsFunc(selection.Env, named)
	})
}

// check finds a mistyped name, which would go unnoticed in a list.
func (s Selections) check(configs Configs) error {
	var envs, profiles, labels []string
	for env, refs := range configs {
		for _, ref := range refs {
			envs = append(envs, env)
			profiles = append(profiles, strings.Split(ref.Config.Profiles, ",")...)
			if ref.Config.Label != "" {
				labels = append(labels, ref.Config.Label)
			}
		}
	}
	for _, selection := range s {
		if selection.Label != "" && !slices.Contains(labels, selection.Label) {
			return fmt.Errorf("no springConfig component has the label %q; labels: %s", selection.Label, listed(labels))
		}
		for _, name := range selection.Env {
			if !slices.Contains(envs, name) && !slices.Contains(profiles, name) {
				return fmt.Errorf("no springConfig component has the environment or profile %q; environments: %s; profiles: %s",
					name, listed(envs), listed(profiles))
			}
		}
	}
	return nil
}

// CheckApplications refuses the first of named that is not known.
func CheckApplications(named, known []string) error {
	for _, name := range named {
		if !slices.Contains(known, name) {
			return fmt.Errorf("no environment that matches has the application %q; applications: %s", name, listed(known))
		}
	}
	return nil
}

func listed(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return phrase.ListOf(slices.Compact(slices.Sorted(slices.Values(names))), 30)
}

package pins

import (
	"cmp"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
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

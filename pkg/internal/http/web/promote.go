package web

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

var allowDifferences = field{
	Name: "differences", Label: "May differ", Hint: "Components or images that need not be as tested, with commas between them.",
}

var undoHotfix = field{
	Name: "hotfix", Label: "Undo a hotfix", Checkbox: true, Hint: "Replace values set here that the source has never run, or would revert.",
}

var promoteFields = []field{
	{Name: "revision", Label: "Revision", Hint: "One that was Ready there. Without it, the newest."},
	{Name: "only", Label: "Only", Hint: "The components to promote, with commas between them. Without any, all."},
	allowDifferences, undoHotfix, allowReplace,
}

func promote(ctx context.Context, v *visit, e environment, f *form) (change, error) {
	all, err := v.Fleet(ctx)
	from := field{Name: "from", Label: "Take the versions of", Required: true, Options: sourceOptions(all, e)}
	f.Heading = "Promote to " + e.Name
	f.Verb = "Promote"
	f.Renders = true
	f.Intro = "This gives it the stack version, the component versions and the promoted parameters that another environment runs."
	if len(from.Options) > 0 {
		from.Value = from.Options[0].Value
		f.Fields = append([]field{from}, promoteFields...)
	}
	return func(s *service.Session, options v1alpha1.ChangeOptions) (effect, error) {
		request, err := promoteRequest(f, e, options)
		if err != nil {
			return effect{}, err
		}
		result, err := s.Promote(ctx, e.Tenant, e.Name, request)
		done, err := effectOf(result.ChangeResult, err)
		done.Notes = append(done.Notes, promotionNotes(e.Name, result)...)
		done.digest = fmt.Sprint(result.Cargo.Revision, ":", result.Digest)
		return done, err
	}, err
}

// sourceOptions has the environment's own source first, and then the others that are Ready and Healthy. Previews come last.
func sourceOptions(all []v1alpha1.EnvironmentStatus, e environment) (options []option) {
	rank := func(s v1alpha1.EnvironmentStatus) int {
		switch {
		case e.Promotion != nil && e.Promotion.From == s.Name:
			return 0
		case s.Phase == v1alpha1.PhaseReady && s.Health == v1alpha1.HealthHealthy:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(all, func(a, b v1alpha1.EnvironmentStatus) int {
		return cmp.Or(rank(a)-rank(b), a.ExpiresAt.Compare(b.ExpiresAt))
	})
	for _, s := range all {
		if s.Tenant == e.Tenant && s.Stack == e.Stack && s.Name != e.Name && s.Phase != v1alpha1.PhaseDeleting {
			label := fmt.Sprintf("%s (version %d, revision %d, %s)", s.Name, s.StackVersion, s.RequestedRevision, stateOf(s))
			options = append(options, option{s.Name, label})
		}
	}
	return options
}

func promoteRequest(f *form, e environment, options v1alpha1.ChangeOptions) (request v1alpha1.PromoteRequest, err error) {
	if f.field("from") == nil {
		return request, model.Problems{{Message: "stack " + e.Stack + " has no other environment; deploy to one first"}}
	} else if !f.field("from").offered() {
		return request, fieldError{"from", "choose another environment of this stack"}
	}
	names := func(field string) []string { return strings.Fields(strings.ReplaceAll(f.value(field), ",", " ")) }
	request = v1alpha1.PromoteRequest{
		From: f.value("from"), Only: names("only"), AllowDifferences: names("differences"), UndoHotfix: f.value("hotfix") != "",
		ChangeOptions: options,
	}
	// A confirmation is for the revision that was shown, whatever the source has by then.
	shown, digest, confirmed := strings.Cut(options.Expect, ":")
	if confirmed {
		request.Expect = digest
	} else {
		shown = ""
	}
	if number := cmp.Or(strings.TrimSpace(f.value("revision")), shown); number != "" {
		if request.Revision, err = strconv.Atoi(number); err != nil || request.Revision < 1 {
			return request, fieldError{"revision", "enter a number from 1, or nothing"}
		}
	}
	return request, nil
}

func promotionNotes(name string, result v1alpha1.PromoteResult) []string {
	notes := []string{fmt.Sprintf("This takes revision %d of %s.", result.Cargo.Revision, result.Cargo.From)}
	if result.Pinned {
		notes = append(notes, fmt.Sprintf("It pins %s to version %d of its stack.", name, result.Cargo.StackVersion))
	}
	if len(result.Hotfixes) > 0 {
		notes = append(notes, "It undoes the hotfix of "+strings.Join(result.Hotfixes, ", ")+".")
	}
	return append(notes, result.Left...)
}

package web

import (
	"context"
	"net/http"
	"slices"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

func TestAFormNamesItsFieldsInPlaceOfFlags(t *testing.T) {
	s := &site{Options: Options{Explain: func(_ context.Context, err error) (int, string) { return http.StatusConflict, err.Error() }}}
	refusal := func(remedy revision.Remedy, argument string) error {
		return revision.Refusal{Kind: service.ErrConflict, Reason: "to go on, ", Remedy: remedy, Argument: argument}
	}
	problems := revision.Problems{{Problem: v1alpha1.Problem{Message: "to go on, "}, Remedy: revision.AllowReplace}}
	for name, c := range map[string]struct {
		err  error
		want string
	}{
		"a replacement":         {refusal(revision.AllowReplace, ""), "to go on, tick the box that allows it"},
		"a hotfix":              {refusal(revision.UndoHotfix, ""), "to go on, tick “" + undoHotfix.Label + "”"},
		"volumes":               {refusal(revision.DeleteVolumes, ""), "to go on, tick the box that allows it"},
		"a difference":          {refusal(revision.AllowDifference, "db"), "to go on, enter under “" + allowDifferences.Label + "”: db"},
		"a document's problem":  {problems, "to go on, tick the box that allows it"},
		"a flag that is quoted": {revision.Refuse(service.ErrConflict, "pass --allow-replace"), "pass --allow-replace"},
	} {
		var f form
		if _, err := s.refuse(t.Context(), &f, c.err); err != nil || !slices.Equal(f.Problems, []string{c.want}) {
			t.Errorf("%s: got %q and %v, want %q", name, f.Problems, err, c.want)
		}
	}
}

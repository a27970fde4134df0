package revision_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
)

func TestARefusalIsWordedByItsInterface(t *testing.T) {
	refusal := revision.Refusal{Kind: revision.ErrConflict, Reason: "to go on, ", Remedy: revision.AllowDifference, Argument: "api"}
	for got, want := range map[string]string{
		refusal.Error(): "to go on, pass --allow-difference api",
		refusal.In(revision.Wording{revision.AllowDifference: "name"}): "to go on, name api",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if !errors.Is(refusal, revision.ErrConflict) {
		t.Error("it has lost its kind")
	}
}

func TestProblemsKeepTheirRemediesWhenCapped(t *testing.T) {
	loss := revision.Problem{Problem: v1alpha1.Problem{Message: "if that is meant, "}, Remedy: revision.AllowReplace}
	many := slices.Repeat(revision.Problems{loss}, 1000)
	err := fmt.Errorf("wrapped: %w", many.Capped())

	plain, _ := errors.AsType[model.Problems](err)
	if want := many.In(nil).Capped(); !slices.Equal(plain, want) || plain[0].Message != "if that is meant, pass --allow-replace" {
		t.Errorf("the command line gets %v", plain)
	}
	if got := revision.AsProblems(err).In(revision.Wording{revision.AllowReplace: "tick"}); got[0].Message != "if that is meant, tick" {
		t.Errorf("another interface gets %v", got[0])
	}
}

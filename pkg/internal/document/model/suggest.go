package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/stackbridge/stackbridge/pkg/internal/document/fault"
)

// Suggest gives `; did you mean "x"?` if one of known is close to got, and otherwise "".
func Suggest(got string, known []string) string {
	return fault.Join("", suggestion(got, known))
}

func suggestion(got string, known []string) string {
	if best := nearest(got, known); best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return ""
}

func nearest(got string, known []string) string {
	if len(got) > 100 {
		return ""
	}
	best, least := "", 1+min(3, (len(got)+2)/3)
	for _, name := range known {
		if name == got || len(name) > len(got)+least {
			continue
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(got), strings.ToLower(name))
		if distance == 2 && sameLetters(got, name) {
			distance = 1
		}
		if distance < len(got) && (distance < least || distance == least && name < best) {
			best = name
			least = distance
		}
	}
	return best
}

// sameLetters lets two swapped letters count as one slip.
func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}

// choices is a remedy: a suggestion, or else a short list of what is known.
func choices(got string, known []string) string {
	const most = 16
	switch meant := suggestion(got, known); {
	case meant != "":
		return meant
	case len(known) == 0:
		return "there are none"
	case len(known) > most:
		known = append(known[:most:most], "...")
	}
	return "known: " + strings.Join(known, ", ")
}

// Package waves decides how a rollout moves through its targets. It is pure.
//
// A wave ends when enough targets have the change and are healthy, so one that
// fails or is skipped gives its place to the next, and no wave passes untested.
package waves

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Sizes reads cumulative counts and percentages, such as "1,10%,100%", for so many targets.
// A percentage is rounded up, a wave that adds nothing is dropped, and a last one takes the rest.
func Sizes(text string, targets int) ([]int, error) {
	var sizes []int
	// A count and a percentage have no order that holds for every number of targets.
	last := map[bool]int{}
	for word := range strings.SplitSeq(text, ",") {
		digits, percent := strings.CutSuffix(strings.TrimSpace(word), "%")
		n, err := strconv.Atoi(digits)
		switch {
		case err != nil || n < 1 || percent && n > 100:
			return nil, fmt.Errorf("the wave %.20q is neither a count nor a percentage from 1 to 100; write waves as in 1,10%%,100%%", word)
		case n <= last[percent] || last[true] == 100:
			return nil, fmt.Errorf("the wave %.20q is no larger than an earlier one; each counts all targets so far, as in 1,10%%,100%%", word)
		}
		last[percent] = n
		if percent {
			n = (n*targets + 99) / 100
		}
		if n < targets && (sizes == nil || n > slices.Max(sizes)) {
			sizes = append(sizes, n)
		}
	}
	return append(sizes, targets), nil
}

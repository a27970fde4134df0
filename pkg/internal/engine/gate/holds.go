package gate

import (
	"slices"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Holds are those of one environment, oldest first.
type Holds []v1alpha1.Hold

// String names them all, as in "suspended by alice (incident), and by bob".
func (holds Holds) String() string {
	texts := make([]string, len(holds))
	for i, h := range holds {
		texts[i] = h.String()
	}
	return "suspended " + strings.Join(texts, ", and ")
}

// Of gives those of one kind.
func (holds Holds) Of(kind v1alpha1.HoldKind) Holds {
	return slices.DeleteFunc(slices.Clone(holds), func(h v1alpha1.Hold) bool { return h.Kind != kind })
}

// Without returns holds with the numbered one ended.
func (holds Holds) Without(number int) Holds {
	return slices.DeleteFunc(slices.Clone(holds), func(h v1alpha1.Hold) bool { return h.Number == number })
}

// With adds h, with a number above the others. A command that is repeated adds nothing, and can only make its hold last longer.
// An author's further rollback only renews the reason.
func (holds Holds) With(h v1alpha1.Hold) Holds {
	holds = slices.Clone(holds)
	h.Number = max(h.Number, 1)
	for i, had := range holds {
		h.Number = max(h.Number, had.Number+1)
		switch {
		case had.Kind != h.Kind || had.By != h.By:
		case h.Kind == v1alpha1.HoldRollback:
			holds[i].Reason = h.Reason
			return holds
		case (had.Selector == h.Selector || had.Selector == v1alpha1.AnySelector) && (h.Reason == "" || h.Reason == had.Reason):
			if h.Until.IsZero() || !had.Until.IsZero() && h.Until.After(had.Until) {
				holds[i].Until = h.Until
			}
			return holds
		}
	}
	return append(holds, h)
}

// Meant gives the one hold that a resume ends, where selector is empty for one by name. That is the newest of those that
// fit best: one that was made with that very selector, then the caller's own, then one that was made in the same way.
// A selector ends no other freeze of another author, or a repeated command would.
func (holds Holds) Meant(by, selector string) (meant v1alpha1.Hold, found bool) {
	if selector != "" {
		holds = slices.DeleteFunc(holds.Of(v1alpha1.HoldFreeze), func(h v1alpha1.Hold) bool {
			return h.By != by && h.Selector != selector && h.Selector != v1alpha1.AnySelector
		})
	}
	for _, fits := range []func(v1alpha1.Hold) bool{
		func(h v1alpha1.Hold) bool { return selector != "" && h.Selector == selector },
		func(h v1alpha1.Hold) bool { return h.By == by },
		func(h v1alpha1.Hold) bool { return (h.Selector == "") == (selector == "") },
	} {
		if slices.ContainsFunc(holds, fits) {
			holds = slices.DeleteFunc(slices.Clone(holds), func(h v1alpha1.Hold) bool { return !fits(h) })
		}
	}
	if len(holds) == 0 {
		return meant, false
	}
	return holds[len(holds)-1], true
}

// NextEnd is when the first of them ends by itself, and zero if none does.
func (holds Holds) NextEnd() (end time.Time) {
	for _, h := range holds {
		end = Earliest(end, h.Until)
	}
	return end
}

// End is when the last of them ends by itself, and zero if one does not.
func (holds Holds) End() (end time.Time) {
	for _, h := range holds {
		if h.Until.IsZero() {
			return time.Time{}
		}
		if h.Until.After(end) {
			end = h.Until
		}
	}
	return end
}

// Earliest takes the zero time for never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

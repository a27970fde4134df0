package gate

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/calendar"
)

// Rules are what a change must meet. Their JSON form is stored.
type Rules struct {
	Approvals int `json:"approvals,omitempty"`
	// Windows must all be open. There are several only while a looser document waits.
	Windows []v1alpha1.Windows `json:"windows,omitempty"`
}

// RulesOf gives those of a document. windows may be nil.
func RulesOf(approvals int, windows *v1alpha1.Windows) Rules {
	r := Rules{Approvals: approvals}
	if windows != nil && len(windows.Allow)+len(windows.Deny) > 0 {
		r.Windows = []v1alpha1.Windows{*windows}
	}
	return r
}

// Any reports whether they can hold a revision.
func (r Rules) Any() bool { return r.Approvals > 0 || len(r.Windows) > 0 }

// SameRules compares two that may be nil.
func SameRules(a, b *Rules) bool { return reflect.DeepEqual(a, b) }

// Loosening says what next would let through from now on that r does not. It compares one window with
// one other, so another spelling of the same times counts as loosening.
func (r Rules) Loosening(next Rules, now time.Time) (ways []string) {
	if next.Approvals < r.Approvals {
		ways = append(ways, fmt.Sprintf("approvals go from %d to %d", r.Approvals, next.Approvals))
	}
	for _, was := range r.Windows {
		for _, w := range next.lacks(was.TimeZone, was.Deny) {
			if !hasPassed(w, now) {
				ways = append(ways, "it no longer denies all of "+describe(was.TimeZone, w))
			}
		}
	}
	return append(ways, r.widening(next)...)
}

// widening says which times next allows, and r does not.
func (r Rules) widening(next Rules) (ways []string) {
	var is v1alpha1.Windows
	if len(next.Windows) > 0 {
		is = next.Windows[0]
	}
	for _, was := range r.Windows {
		if len(was.Allow) == 0 {
			continue
		}
		if len(is.Allow) == 0 {
			return []string{"it allows all times that are not denied"}
		}
		for _, w := range is.Allow {
			way := "it also allows " + describe(is.TimeZone, w)
			allowed := sameZone(was.TimeZone, is.TimeZone) && covered(w, was.Allow)
			if !allowed && !slices.Contains(ways, way) {
				ways = append(ways, way)
			}
		}
	}
	return ways
}

// lacks gives those of some denials that r does not have.
func (r Rules) lacks(zone string, deny []v1alpha1.Window) []v1alpha1.Window {
	return slices.DeleteFunc(slices.Clone(deny), func(w v1alpha1.Window) bool {
		return slices.ContainsFunc(r.Windows, func(own v1alpha1.Windows) bool {
			return sameZone(own.TimeZone, zone) && covered(w, own.Deny)
		})
	})
}

// Tightened gives r with all that next adds to it.
func (r Rules) Tightened(next Rules, now time.Time) Rules {
	if len(r.Loosening(next, now)) == 0 {
		return next
	}
	tightened := Rules{Approvals: max(r.Approvals, next.Approvals), Windows: slices.Clone(r.Windows)}
	for _, is := range next.Windows {
		added := v1alpha1.Windows{TimeZone: is.TimeZone, Deny: r.lacks(is.TimeZone, is.Deny)}
		// Other times in place of the allowed ones would leave none in which the change itself could go.
		known := slices.ContainsFunc(r.Windows, func(was v1alpha1.Windows) bool { return slices.Equal(was.Allow, is.Allow) })
		if !known && len(r.widening(next)) == 0 {
			added.Allow = is.Allow
		}
		if len(added.Allow)+len(added.Deny) > 0 {
			tightened.Windows = append(tightened.Windows, added)
		}
	}
	return tightened
}

func sameZone(a, b string) bool { return cmp.Or(a, "UTC") == cmp.Or(b, "UTC") }

// covered reports whether one of windows has all of w's times. They are of one zone, and have been checked.
func covered(w v1alpha1.Window, windows []v1alpha1.Window) bool {
	return slices.ContainsFunc(windows, func(other v1alpha1.Window) bool {
		if w.Cron != "" || other.Cron != "" {
			return w.Cron == other.Cron && length(w) <= length(other)
		}
		return !reading(w.From).Before(reading(other.From)) && !reading(w.Until).After(reading(other.Until))
	})
}

// hasPassed allows for a zone that is a day behind.
func hasPassed(w v1alpha1.Window, now time.Time) bool {
	return w.Cron == "" && reading(w.Until).AddDate(0, 0, 1).Before(now)
}

func length(w v1alpha1.Window) time.Duration {
	d, _ := calendar.ParseDuration(string(w.Duration))
	return d
}

func reading(text string) time.Time {
	t, _ := calendar.ParseReading(text)
	return t
}

func describe(zone string, w v1alpha1.Window) string {
	if w.Cron != "" {
		return fmt.Sprintf("%q for %s (%s)", w.Cron, w.Duration, cmp.Or(zone, "UTC"))
	}
	return fmt.Sprintf("%s until %s (%s)", w.From, w.Until, cmp.Or(zone, "UTC"))
}

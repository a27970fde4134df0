package gate

import (
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestOnlyWhatLetsMoreThroughHasToWait(t *testing.T) {
	now := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	deny := func(from, until string) Rules {
		return RulesOf(0, &v1alpha1.Windows{Deny: []v1alpha1.Window{{From: from, Until: until}}})
	}
	allow := func(zone, cron string, length v1alpha1.Duration) Rules {
		return RulesOf(0, &v1alpha1.Windows{TimeZone: zone, Allow: []v1alpha1.Window{{Cron: cron, Duration: length}}})
	}
	freeze, mornings := deny("2027-01-04", "2027-01-08"), allow("", "0 9 * * *", "1h")
	for name, c := range map[string]struct {
		was, is Rules
		waits   bool
	}{
		"more approvals":           {RulesOf(1, nil), RulesOf(2, nil), false},
		"fewer approvals":          {RulesOf(2, nil), RulesOf(1, nil), true},
		"a longer freeze":          {freeze, deny("2027-01-04", "2027-01-12"), false},
		"a shorter freeze":         {freeze, deny("2027-01-04", "2027-01-07 18:00"), true},
		"a later freeze":           {freeze, deny("2027-01-05", "2027-01-12"), true},
		"no freeze":                {freeze, Rules{}, true},
		"no freeze of last year":   {deny("2026-01-04", "2026-01-08"), Rules{}, false},
		"a first window":           {Rules{}, mornings, false},
		"a shorter window":         {mornings, allow("UTC", "0 9 * * *", "30m"), false},
		"a longer window":          {mornings, allow("", "0 9 * * *", "2h"), true},
		"another start":            {mornings, allow("", "0 13 * * *", "1h"), true},
		"another zone":             {mornings, allow("Asia/Tokyo", "0 9 * * *", "1h"), true},
		"a freeze for the windows": {mornings, freeze, true},
	} {
		state := State{Rules: c.was}.Storing(c.is, now)
		if waits := state.Wanted != nil; waits != c.waits || !waits && !SameRules(&state.Rules, &c.is) {
			t.Errorf("%s: in force are %+v, and wanted %+v", name, state.Rules, state.Wanted)
		}
		if ways := c.was.Loosening(state.Passing(state.Wanted).Rules, now); (len(ways) > 0) != c.waits {
			t.Errorf("%s: once it has passed, the gate is loosened by %q", name, ways)
		}
	}
}

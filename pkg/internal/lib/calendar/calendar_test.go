package calendar

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

type list = []v1alpha1.Window

func every(cron, duration string) v1alpha1.Window {
	return v1alpha1.Window{Cron: cron, Duration: v1alpha1.Duration(duration)}
}

func allowing(zone, cron, duration string) v1alpha1.Windows {
	return v1alpha1.Windows{TimeZone: zone, Allow: list{every(cron, duration)}}
}

func calendars(t testing.TB, all ...v1alpha1.Windows) (made []Calendar) {
	t.Helper()
	for _, windows := range all {
		c, err := New(windows)
		if err != nil {
			t.Fatal(err)
		}
		made = append(made, c)
	}
	return made
}

const layout = "2006-01-02 15:04 -0700"

func instant(t testing.TB, text string) time.Time {
	t.Helper()
	at, err := time.Parse(layout, text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

func describe(s v1alpha1.WindowStatus) string {
	text := map[bool]string{true: "open", false: "closed"}[s.Open]
	if !s.OpensAt.IsZero() {
		text += ", opens " + s.OpensAt.Format(layout)
	}
	if !s.ClosesAt.IsZero() {
		text += ", closes " + s.ClosesAt.Format(layout)
	}
	return strings.TrimSuffix(text+": "+s.Reason, ": ")
}

func TestAt(t *testing.T) {
	office := allowing("Europe/Berlin", "0 9 * * 1-4", "7h")
	office.Deny = list{{From: "2027-12-20", Until: "2028-01-03 10:30", Reason: "holidays"}}
	denying := func(deny ...v1alpha1.Window) v1alpha1.Windows { return v1alpha1.Windows{Deny: deny} }
	type all = []v1alpha1.Windows
	for name, c := range map[string]struct {
		all       all
		now, want string
	}{
		"no windows":        {nil, "2027-06-01 12:00 +0000", "open"},
		"the first minute":  {all{office}, "2027-06-01 09:00 +0200", "open, closes 2027-06-01 16:00 +0200"},
		"the end":           {all{office}, "2027-06-03 16:00 +0200", "closed, opens 2027-06-07 09:00 +0200"},
		"deny wins":         {all{office}, "2027-12-21 10:00 +0100", "closed, opens 2028-01-03 10:30 +0100: holidays"},
		"a denial to come":  {all{denying(office.Deny...)}, "2027-06-01 12:00 +0000", "open, closes 2027-12-20 00:00 +0000"},
		"a denial that was": {all{denying(office.Deny...)}, "2028-06-01 12:00 +0000", "open"},
		"an allow that was": {all{{Allow: office.Deny}}, "2028-06-01 12:00 +0000", "closed"},
		"a denial without a reason hides none": {all{denying(every("0 0 * * *", "1h")), denying(office.Deny...)},
			"2027-12-21 00:30 +0000", "closed, opens 2028-01-03 10:30 +0000: holidays"},
		"every minute": {all{allowing("Europe/Berlin", "* * * * *", "1m")}, "2027-06-01 12:00 +0000", "open"},
		"adjacent and overlapping": {all{{Allow: list{every("0 9 * * *", "1h"), every("0 10 * * *", "2h"), every("0 11 * * *", "3h")}}},
			"2027-06-01 09:10 +0000", "open, closes 2027-06-01 14:00 +0000"},
		"a start long ago": {all{allowing("", "0 0 1 7 *", "340d")}, "2027-06-01 12:00 +0000", "open, closes 2027-06-06 00:00 +0000"},
		"February 29":      {all{allowing("", "0 9 29 2 *", "1h")}, "2096-03-01 00:00 +0000", "closed, opens 2104-02-29 09:00 +0000"},
		"either day": {all{allowing("", "0 9 15 * fri", "1h")},
			"2027-06-12 00:00 +0000", "closed, opens 2027-06-15 09:00 +0000"},
		"the end of a leap year": {all{office}, "2040-12-31 08:00 +0100", "closed, opens 2040-12-31 09:00 +0100"},
		"two zones": {all{office, allowing("America/New_York", "0 9 * * *", "8h")},
			"2027-06-01 10:00 +0200", "closed, opens 2027-06-01 15:00 +0200"},
		"two that never meet": {all{allowing("", "*/2 * * * *", "1m"), allowing("Asia/Tokyo", "1/2 * * * *", "1m")},
			"2027-06-01 10:00 +0200", "closed"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, late := range []time.Duration{0, time.Minute - 1} {
				if got := describe(At(instant(t, c.now).Add(late), calendars(t, c.all...)...)); got != c.want {
					t.Errorf("%s later: got %s, want %s", late, got, c.want)
				}
			}
		})
	}
}

func TestDaylightSavingTime(t *testing.T) {
	for name, c := range map[string]struct {
		windows v1alpha1.Windows
		// The windows are closed at the first time, and change at each of the others.
		times []string
	}{
		"Berlin: a skipped start follows the gap, for its whole duration": {allowing("Europe/Berlin", "30 2 * * *", "15m"),
			[]string{"2027-03-28 00:00 +0100", "2027-03-28 03:00 +0200", "2027-03-28 03:15 +0200", "2027-03-29 02:30 +0200"}},
		"Berlin: a repeated start opens once": {allowing("Europe/Berlin", "30 2 * * *", "15m"),
			[]string{"2027-10-31 00:00 +0200", "2027-10-31 02:30 +0200", "2027-10-31 02:45 +0200", "2027-11-01 02:30 +0100"}},
		"Berlin: two days are 47 hours in spring": {allowing("Europe/Berlin", "0 0 * * 6", "2d"),
			[]string{"2027-03-26 00:00 +0100", "2027-03-27 00:00 +0100", "2027-03-29 00:00 +0200"}},
		"Berlin: and 49 in autumn": {allowing("Europe/Berlin", "0 0 * * 6", "48h"),
			[]string{"2027-10-29 00:00 +0200", "2027-10-30 00:00 +0200", "2027-11-01 00:00 +0100"}},
		"Berlin: minutes that meet leave no hole": {allowing("Europe/Berlin", "* * * * 0", "1m"),
			[]string{"2027-10-30 00:00 +0200", "2027-10-31 00:00 +0200", "2027-11-01 00:00 +0100"}},
		"Berlin: a single window": {
			v1alpha1.Windows{TimeZone: "Europe/Berlin", Allow: list{{From: "2027-03-28 02:30", Until: "2027-10-31 02:30"}}},
			[]string{"2027-03-28 00:00 +0100", "2027-03-28 03:00 +0200", "2027-10-31 02:30 +0200"}},
		"New York: a skipped end comes with the gap": {allowing("America/New_York", "30 1 * * *", "1h"),
			[]string{"2027-03-14 00:00 -0500", "2027-03-14 01:30 -0500", "2027-03-14 03:00 -0400"}},
		"New York: a window lasts through the repeated hour": {allowing("America/New_York", "30 1 * * *", "1h"),
			[]string{"2027-11-07 00:00 -0400", "2027-11-07 01:30 -0400", "2027-11-07 02:30 -0500", "2027-11-08 01:30 -0500"}},
		"Lord Howe: half an hour is skipped": {allowing("Australia/Lord_Howe", "10 2 * * *", "10m"),
			[]string{"2027-10-03 00:00 +1030", "2027-10-03 02:30 +1100", "2027-10-03 02:40 +1100", "2027-10-04 02:10 +1100"}},
		"Lord Howe: half an hour is repeated": {allowing("Australia/Lord_Howe", "40 1 * * *", "10m"),
			[]string{"2027-04-04 00:00 +1100", "2027-04-04 01:40 +1100", "2027-04-04 01:50 +1100", "2027-04-05 01:40 +1030"}},
		"São Paulo: midnight is skipped": {allowing("America/Sao_Paulo", "0 0 * * 0", "30m"),
			[]string{"2017-10-14 12:00 -0300", "2017-10-15 01:00 -0200", "2017-10-15 01:30 -0200", "2017-10-22 00:00 -0200"}},
		"São Paulo: the hour before midnight is repeated": {allowing("America/Sao_Paulo", "0 23 * * 6", "1h"),
			[]string{"2018-02-17 12:00 -0200", "2018-02-17 23:00 -0200", "2018-02-18 00:00 -0300", "2018-02-24 23:00 -0300"}},
		"Apia: a Friday is skipped": {allowing("Pacific/Apia", "0 9 * * 5", "1h"),
			[]string{"2011-12-29 12:00 -1000", "2011-12-31 00:00 +1400", "2011-12-31 01:00 +1400", "2012-01-06 09:00 +1400"}},
	} {
		t.Run(name, func(t *testing.T) {
			for i, next := range c.times[1:] {
				want := []string{"closed, opens ", "open, closes "}[i%2] + next
				for _, now := range []time.Time{instant(t, c.times[i]), instant(t, next).Add(-1)} {
					if got := describe(At(now, calendars(t, c.windows)...)); got != want {
						t.Errorf("at %s: got %s, want %s", now, got, want)
					}
				}
			}
		})
	}
}

func TestAlwaysDenied(t *testing.T) {
	for _, c := range []struct {
		allow, deny list
		want        bool
	}{
		{nil, list{every("0 0 * * *", "1d")}, true},
		{nil, list{every("0 0 * * *", "23h59m")}, false},
		{list{every("0 9 * * 1-4", "7h")}, list{every("0 8 * * *", "4h"), every("0 12 * * 1-5", "4h")}, true},
		{list{every("0 9 29 2 *", "1h")}, list{every("0 0 * * 1-6", "1d")}, false},
		{list{every("0 9 29 2 *", "1h")}, list{every("0 0 1 2 *", "29d")}, true},
		{nil, list{{From: "1970-01-01", Until: "9999-01-01"}}, false},
	} {
		if got := calendars(t, v1alpha1.Windows{Allow: c.allow, Deny: c.deny})[0].AlwaysDenied(); got != c.want {
			t.Errorf("allow %v, deny %v: got %t", c.allow, c.deny, got)
		}
	}
}

func BenchmarkAt(b *testing.B) {
	full := slices.Repeat(list{every("* * * * *", "365d")}, 50)
	for i, windows := range []v1alpha1.Windows{
		allowing("Europe/Berlin", "0 9 * * 1-4", "7h"),
		allowing("Europe/Berlin", "* * * * *", "1m"),
		{TimeZone: "Europe/Berlin", Allow: full, Deny: full},
	} {
		b.Run([]string{"Usual", "EveryMinute", "AtTheLimits"}[i], func(b *testing.B) {
			now := instant(b, "2027-06-04 12:00 +0000")
			for b.Loop() {
				At(now, calendars(b, windows)...)
			}
		})
	}
}

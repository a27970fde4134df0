package calendar

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// The oracle looks at each minute from lead before a change of the clock to lead after it.
const (
	lead    = 5 * 24 * time.Hour
	minutes = int(2 * lead / time.Minute)
	// settled is the first minute that no window from before the oracle's start can reach.
	settled = 3 * 24 * 60
)

// readings gives, for each minute from start, the furthest that the zone's clock has got, as a time in UTC.
func readings(zone *time.Location, start time.Time) []time.Time {
	all := make([]time.Time, minutes)
	for i := range all {
		t := start.Add(time.Duration(i) * time.Minute).In(zone)
		all[i] = time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), 0, 0, time.UTC)
		if i > 0 && all[i].Before(all[i-1]) {
			all[i] = all[i-1]
		}
	}
	return all
}

// inside has the library find the starts, in UTC, where it is right.
func inside(t *testing.T, w v1alpha1.Window, clock []time.Time) []bool {
	in := make([]bool, minutes)
	if w.Cron == "" {
		for i, reading := range clock {
			text := reading.Format("2006-01-02 15:04")
			in[i] = w.From <= text && text < w.Until
		}
		return in
	}
	starts, err := cron.ParseStandard("TZ=UTC " + w.Cron)
	if err != nil {
		t.Fatal(err)
	}
	duration, _ := time.ParseDuration(string(w.Duration))
	var end time.Time
	next := starts.Next(clock[0])
	for i, reading := range clock {
		if !reading.Before(next) {
			end = reading.Add(duration)
			next = starts.Next(reading)
		}
		in[i] = reading.Before(end)
	}
	return in
}

func oracle(t *testing.T, all []v1alpha1.Windows, start time.Time) (open []bool, reasons []string) {
	open = slices.Repeat([]bool{true}, minutes)
	reasons = make([]string, minutes)
	for _, windows := range all {
		zone, _ := time.LoadLocation(windows.TimeZone)
		clock := readings(zone, start)
		allowed := slices.Repeat([]bool{len(windows.Allow) == 0}, minutes)
		for _, w := range windows.Allow {
			for i, in := range inside(t, w, clock) {
				allowed[i] = allowed[i] || in
			}
		}
		for _, w := range windows.Deny {
			for i, in := range inside(t, w, clock) {
				if in {
					allowed[i] = false
					reasons[i] = cmp.Or(reasons[i], w.Reason)
				}
			}
		}
		for i := range open {
			open[i] = open[i] && allowed[i]
		}
	}
	return open, reasons
}

func randomWindows(random *rand.Rand, zone string, change time.Time) v1alpha1.Windows {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	location, _ := time.LoadLocation(zone)
	near := func() string {
		spread := []int{90, 3000}[random.IntN(2)]
		return change.Add(time.Duration(random.IntN(2*spread)-spread) * time.Minute).In(location).Format("2006-01-02 15:04")
	}
	some := func() (windows list) {
		for i := range random.IntN(3) {
			w := every(fmt.Sprintln(pick("0", "30", "59", "*", "*/20", "10-40"), pick("0", "1", "2", "3", "23", "*", "1-3", "*/5"),
				pick("*", "*", "*/2", "1-15"), "*", pick("*", "*", "0", "6", "1-5")),
				pick("1m", "15m", "30m", "1h", "90m", "7h", "24h", "48h"))
			if random.IntN(4) == 0 {
				ends := []string{near(), near()}
				w = v1alpha1.Window{From: slices.Min(ends), Until: slices.Max(ends)}
			}
			w.Reason = pick("", fmt.Sprint(zone, i))
			windows = append(windows, w)
		}
		return windows
	}
	return v1alpha1.Windows{TimeZone: zone, Allow: some(), Deny: some()}
}

func TestAtAgreesWithALookAtEachMinute(t *testing.T) {
	// Havana, Santiago and Nuuk change at or across midnight.
	zones := []string{"Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "America/Havana", "America/Santiago", "America/Nuuk"}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		zone, _ := time.LoadLocation(zones[int(seed)%len(zones)])
		_, change := time.Date(2025+random.IntN(3), time.Month(1+6*random.IntN(2)), 15, 0, 0, 0, 0, zone).ZoneBounds()
		all := []v1alpha1.Windows{randomWindows(random, zone.String(), change)}
		if random.IntN(3) == 0 {
			all = append(all, randomWindows(random, zones[random.IntN(len(zones))], change))
		}
		start := change.Add(-lead)
		at := func(i int) time.Time { return start.Add(time.Duration(i) * time.Minute).In(zone) }
		open, reasons := oracle(t, all, start)
		made := calendars(t, all...)
		for range 20 {
			i := []int{settled + random.IntN(minutes-settled), minutes/2 - 90 + random.IntN(180)}[random.IntN(2)]
			got := At(at(i).Add(time.Duration(random.IntN(60))*time.Second), made...)
			want := v1alpha1.WindowStatus{Open: open[i], Reason: reasons[i]}
			next := map[bool]time.Time{true: got.ClosesAt, false: got.OpensAt}[open[i]]
			if ahead := slices.Index(open[i:], !open[i]); ahead >= 0 {
				next = at(i + ahead)
			} else if next.Before(at(minutes)) {
				next = time.Time{}
			}
			if open[i] {
				want.ClosesAt = next
			} else {
				want.OpensAt = next
			}
			if describe(got) != describe(want) {
				t.Fatalf("seed %d, %+v at %s:\ngot  %s\nwant %s", seed, all, at(i), describe(got), describe(want))
			}
		}
	}
}

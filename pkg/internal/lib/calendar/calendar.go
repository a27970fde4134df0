// Package calendar says when windows of time are open. It is pure.
//
// A window is a range of readings of its zone's clock, in whole minutes, so its duration is not elapsed time.
// A reading counts from the first instant at which the clock has reached it. So a repeated hour starts and ends nothing
// a second time, and windows that meet on the clock leave no hole. A start that the clock skips moves to the end of the gap.
package calendar

import (
	"math/big"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// HorizonYears is how far [At] looks ahead. February 29 can be eight years away.
const HorizonYears = 10

// minute counts from 1970. It is an instant, or a reading of a clock.
type minute int64

const day minute = 24 * 60

func minuteOf(t time.Time) minute { return minute(t.Unix() / 60) }

func (m minute) time() time.Time { return time.Unix(int64(m)*60, 0).UTC() }

// Calendar is open inside one of its allowed windows, or always if it has none, and outside all of the denied ones.
type Calendar struct {
	zone        *time.Location
	allow, deny []window
}

// window recurs if it has starts, and otherwise lasts from one reading until another.
type window struct {
	starts *schedule
	length minute
	// daily has a bit for each minute of a day that the starts of that day cover.
	daily *big.Int

	from, until minute
	reason      string
}

// New reads windows. Its error does not say which field is wrong: for that, there is a function for each.
func New(windows v1alpha1.Windows) (c Calendar, err error) {
	if c.zone, err = ParseZone(windows.TimeZone); err != nil {
		return c, err
	}
	if c.allow, err = newWindows(windows.Allow); err != nil {
		return c, err
	}
	c.deny, err = newWindows(windows.Deny)
	return c, err
}

func newWindows(written []v1alpha1.Window) (windows []window, err error) {
	windows = make([]window, len(written))
	for i, w := range written {
		read := recurring
		if w.Cron == "" {
			read = single
		}
		if windows[i], err = read(w); err != nil {
			return nil, err
		}
	}
	return windows, nil
}

func recurring(w v1alpha1.Window) (window, error) {
	starts, err := parseCron(w.Cron)
	if err != nil {
		return window{}, err
	}
	duration, err := ParseDuration(string(w.Duration))
	if err != nil {
		return window{}, err
	}
	length := minute(duration / time.Minute)
	return window{starts: starts, length: length, daily: starts.cover(length), reason: w.Reason}, nil
}

func single(w v1alpha1.Window) (window, error) {
	from, err := ParseReading(w.From)
	if err != nil {
		return window{}, err
	}
	until, err := ParseReading(w.Until)
	return window{from: minuteOf(from), until: minuteOf(until), reason: w.Reason}, err
}

func (w window) recurs() bool { return w.starts != nil }

// At says whether all of the calendars are open at a time, and when that changes, in the zone of the first.
// Its work depends on the number of days until then, and not on how often a window starts.
func At(now time.Time, calendars ...Calendar) v1alpha1.WindowStatus {
	if len(calendars) == 0 {
		return v1alpha1.WindowStatus{Open: true}
	}
	s := newSweep(calendars, minuteOf(now))
	status := v1alpha1.WindowStatus{Open: s.open.Bit(0) == 1, Reason: s.reason()}
	switch change, found := s.change(minuteOf(now.AddDate(HorizonYears, 0, 0))); {
	case found && status.Open:
		status.ClosesAt = change.time().In(calendars[0].zone)
	case found:
		status.OpensAt = change.time().In(calendars[0].zone)
	}
	return status
}

// AlwaysDenied reports whether the recurring denials cover all that c allows, in every year.
// It depends on neither the time nor the zone's rules, and so is false if c allows a single window.
func (c Calendar) AlwaysDenied() bool {
	once := func(w window) bool { return !w.recurs() }
	c.zone = time.UTC
	c.deny = slices.DeleteFunc(slices.Clone(c.deny), once)
	if len(c.deny) == 0 || slices.ContainsFunc(c.allow, once) {
		return false
	}
	// In 28 years, every date falls on every day of the week.
	start := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	s := newSweep([]Calendar{c}, minuteOf(start))
	if s.open.Bit(0) == 1 {
		return false
	}
	_, opens := s.change(minuteOf(start.AddDate(28, 0, 0)))
	return !opens
}

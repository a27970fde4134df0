package calendar

import (
	"math/big"
	"slices"
	"sort"
)

// sweep goes through time in stretches, in which no calendar's clock jumps or passes midnight.
// It holds a stretch as one bit for each minute, so a window that starts every minute costs no more than a daily one.
type sweep struct {
	clocks        []*clock
	start, length minute
	// open has the minutes of the stretch in which all calendars are open.
	open big.Int
}

// newSweep gives a sweep whose stretch starts at an instant.
func newSweep(calendars []Calendar, at minute) *sweep {
	s := &sweep{}
	var longest minute
	for _, c := range calendars {
		s.clocks = append(s.clocks, &clock{Calendar: c, allowed: tracks(c.allow), denied: tracks(c.deny)})
		for _, w := range slices.Concat(c.allow, c.deny) {
			longest = max(longest, w.length)
		}
	}
	// It starts before any window that can still be open. No clock has jumped by more than a day.
	s.start = at - longest - 2*day
	for _, c := range s.clocks {
		c.reading = c.shows(s.start)
		c.next = c.reading
	}
	for s.start+s.length < at {
		s.advance(at - s.start - s.length)
	}
	s.advance(day)
	s.fill()
	return s
}

// advance moves to the next stretch, which is no longer than most.
func (s *sweep) advance(most minute) {
	s.start += s.length
	s.length = most
	for _, c := range s.clocks {
		s.length = min(s.length, c.moveTo(s.start))
	}
	for _, c := range s.clocks {
		c.next = c.reading + s.length
	}
}

func (s *sweep) fill() {
	setOnes(&s.open, s.length)
	for _, c := range s.clocks {
		if len(c.allowed) > 0 {
			s.open.And(&s.open, c.cover(c.allowed))
		}
		s.open.AndNot(&s.open, c.cover(c.denied))
	}
}

// reason gives that of the first denial which has one, and holds at the start of the stretch.
func (s *sweep) reason() string {
	for _, c := range s.clocks {
		for i, t := range c.denied {
			if t.reason != "" && c.cover(c.denied[i:i+1]).Bit(0) == 1 {
				return t.reason
			}
		}
	}
	return ""
}

// change finds the first instant before the horizon that is not as the start of the stretch is.
func (s *sweep) change(horizon minute) (at minute, found bool) {
	wasOpen := s.open.Bit(0) == 1
	var changed big.Int
	for s.start < horizon {
		changed.Set(&s.open)
		if wasOpen {
			changed.Xor(setOnes(&changed, s.length), &s.open)
		}
		if changed.Sign() != 0 {
			at = s.start + minute(changed.TrailingZeroBits())
			return at, at < horizon
		}
		if !slices.ContainsFunc(s.clocks, (*clock).mayChange) {
			break
		}
		s.advance(day)
		s.fill()
	}
	return 0, false
}

// clock follows one calendar through a sweep.
type clock struct {
	Calendar
	allowed, denied []track
	// reading is that at the start of the stretch, and next the first that no stretch has had.
	reading, next minute
	// covered and part are kept for their memory.
	covered, part big.Int
}

// track follows one window. For one that recurs, until is the reading to which earlier days' starts reach.
type track struct {
	window
	startsToday bool
}

func tracks(windows []window) []track {
	all := make([]track, len(windows))
	for i, w := range windows {
		all[i].window = w
	}
	return all
}

func (c *clock) shows(instant minute) minute {
	_, offset := instant.time().In(c.zone).Zone()
	return instant + minute(offset/60)
}

// moveTo starts a stretch at an instant, and says how long that may be.
func (c *clock) moveTo(instant minute) minute {
	shown := c.shows(instant)
	if shown < c.next {
		// The clock was put back. Its last reading holds until it has caught up.
		c.reading = c.next - 1
		return 1
	}
	today := dateOf(shown)
	for _, list := range [][]track{c.allowed, c.denied} {
		for i := range list {
			if list[i].recurs() {
				list[i].follow(c, shown, today)
			}
		}
	}
	c.reading = shown
	jumped := func(i int) bool { return c.shows(instant+minute(i)) != shown+minute(i) }
	rest := int(day - shown%day)
	if jumped(rest - 1) {
		// ZoneBounds would be shorter, but is wrong on the last day of a leap year, once a zone's rule has taken over from its table.
		return minute(sort.Search(rest, jumped))
	}
	return minute(rest)
}

// follow takes a recurring window from the last stretch of c to one that starts at the reading shown.
func (t *track) follow(c *clock, shown minute, today date) {
	if t.startsToday && shown/day != c.reading/day {
		t.until = max(t.until, c.reading-c.reading%day+t.starts.last()+t.length)
	}
	for skipped := c.next; skipped < shown; skipped++ {
		if t.starts.startsAt(skipped%day) && t.starts.startsOn(dateOf(skipped)) {
			t.until = shown + t.length
		}
	}
	t.startsToday = t.starts.startsOn(today)
}

// cover has a bit for each minute from the reading to midnight that lies in one of the windows. It is valid until the next call.
func (c *clock) cover(windows []track) *big.Int {
	midnight := c.reading - c.reading%day
	c.covered.SetInt64(0)
	for i := range windows {
		t := &windows[i]
		if t.startsToday {
			c.covered.Or(&c.covered, t.daily)
		}
		from := max(t.from, midnight)
		if until := min(t.until, midnight+day); from < until {
			c.covered.Or(&c.covered, c.part.Lsh(setOnes(&c.part, until-from), uint(from-midnight)))
		}
	}
	return c.covered.Rsh(&c.covered, uint(c.reading-midnight))
}

// mayChange is false once all windows have passed.
func (c *clock) mayChange() bool {
	ahead := func(w window) bool { return w.recurs() || w.until > c.reading }
	return slices.ContainsFunc(c.allow, ahead) || slices.ContainsFunc(c.deny, ahead)
}

var one = big.NewInt(1)

// setOnes makes z the given number of ones.
func setOnes(z *big.Int, count minute) *big.Int { return z.Sub(z.Lsh(one, uint(count)), one) }

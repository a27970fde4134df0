package calendar

import (
	"math/big"
	"math/bits"
	"regexp"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

const (
	maxCronLength = 200
	cronFormat    = `write the minute, hour, day of the month, month and day of the week (0 is Sunday), such as "0 9 * * 1-4"`
	// anyBit is how the library marks a field that is *.
	anyBit = 1 << 63
)

var (
	cronParser = cron.NewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow)
	// cronRange is stricter than the library, which reads *-5 as *, and a lone comma as never.
	cronRange = regexp.MustCompile(`^(\*|\?|\w+(-\w+)?)(/\d+)?$`)
)

// schedule has a bit for each value of each field. The library's own Next is of no use:
// it loses a start in a skipped hour, gives one in a repeated hour twice, and gives up after five years.
type schedule cron.SpecSchedule

// CheckCron says what is wrong with a cron expression.
func CheckCron(text string) error {
	_, err := parseCron(text)
	return err
}

func parseCron(text string) (*schedule, error) {
	fields := strings.Fields(text)
	switch {
	case len(text) > maxCronLength:
		return nil, fault.New("is longer than %d characters", maxCronLength).Fix("use ranges such as 1-5, or several windows")
	case strings.Contains(text, "TZ="):
		return nil, fault.New("%q names a time zone", text).Fix("remove that, and set timeZone")
	case strings.HasPrefix(text, "@"):
		return nil, fault.New("%q is a shorthand, and those are not supported", text).Fix(cronFormat)
	case len(fields) != 5:
		return nil, fault.New("%q needs five fields, and has %d", text, len(fields)).Fix(cronFormat)
	}
	for part := range strings.SplitSeq(strings.Join(fields, ","), ",") {
		if !cronRange.MatchString(part) {
			return nil, fault.New("%q is not a cron expression: %q is no value, range or step", text, part).Fix(cronFormat)
		}
	}
	parsed, err := cronParser.Parse(text)
	if err != nil {
		why, _, _ := strings.Cut(err.Error(), ": strconv.")
		return nil, fault.New("%q is not a cron expression: %s", text, why).Fix(cronFormat)
	}
	s := (*schedule)(parsed.(*cron.SpecSchedule))
	for date := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC); date.Year() == 2000; date = date.AddDate(0, 0, 1) {
		if s.startsOn(dateOf(minuteOf(date))) {
			return s, nil
		}
	}
	return nil, fault.New("%q never starts, because no such month has such a day", text).Fix("correct the third or the fourth field")
}

// date has one bit in each field, as a schedule has them.
type date struct{ month, day, weekday uint64 }

func dateOf(reading minute) date {
	t := reading.time()
	_, month, number := t.Date()
	return date{1 << month, 1 << number, 1 << t.Weekday()}
}

// startsOn follows cron: if both the day of the month and that of the week are given, either will do.
func (s *schedule) startsOn(d date) bool {
	switch {
	case s.Month&d.month == 0:
		return false
	case (s.Dom|s.Dow)&anyBit != 0:
		return s.Dom&d.day != 0 && s.Dow&d.weekday != 0
	}
	return s.Dom&d.day != 0 || s.Dow&d.weekday != 0
}

// startsAt takes a minute of the day.
func (s *schedule) startsAt(m minute) bool { return s.Hour>>(m/60)&1 == 1 && s.Minute>>(m%60)&1 == 1 }

// last gives the last minute of a day at which s starts.
func (s *schedule) last() minute {
	return minute(60*(bits.Len64(s.Hour&^anyBit)-1) + bits.Len64(s.Minute&^anyBit) - 1)
}

// cover has a bit for each minute of a day that lies within length of one of that day's starts.
func (s *schedule) cover(length minute) *big.Int {
	covered := new(big.Int)
	var end minute
	for m := range day {
		if s.startsAt(m) {
			end = m + length
		}
		if m < end {
			covered.SetBit(covered, int(m), 1)
		}
	}
	return covered
}

package calendar

import (
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // A zone that one server has accepted must be known to all.

	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

const maxDuration = 365 * 24 * time.Hour

var (
	// zoneName leaves out the other files that a machine keeps with its zones, such as localtime.
	zoneName    = regexp.MustCompile(`^[A-Z][\w+-]{0,30}(/[A-Z][\w+-]{0,30}){0,2}$`)
	leadingDays = regexp.MustCompile(`^(\d{1,5})d((?:\d.*[a-z])?)$`)
)

// ParseZone reads the IANA name of a time zone. An empty one is UTC.
func ParseZone(name string) (*time.Location, error) {
	const remedy = "write an IANA name such as Europe/Berlin, or UTC"
	if name == "Local" {
		return nil, fault.New("Local would depend on the machine that the server runs on").Fix(remedy)
	}
	if name == "" || zoneName.MatchString(name) {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone, nil
		}
	}
	return nil, fault.New("unknown time zone %.80q", name).Fix(remedy)
}

// DaysAsHours spells the whole days that a duration may start with, as in "1d12h", so that [time.ParseDuration] reads them.
func DaysAsHours(duration string) string {
	m := leadingDays.FindStringSubmatch(duration)
	if m == nil {
		return duration
	}
	days, _ := strconv.Atoi(m[1])
	return strconv.Itoa(24*days) + "h" + m[2]
}

// ParseDuration reads how long a window lasts.
func ParseDuration(text string) (time.Duration, error) {
	if number, err := strconv.ParseUint(text, 10, 16); err == nil && number > 0 {
		return 0, fault.New("%d needs a unit", number).Fix("write %[1]dm, %[1]dh or %[1]dd", number)
	}
	d, err := time.ParseDuration(DaysAsHours(text))
	if err != nil || d < time.Minute || d > maxDuration || d%time.Minute != 0 {
		return 0, fault.New("%.80q is not a duration of whole minutes between 1m and 365d", text).
			Fix("write a number with m, h or d, such as 90m, 7h or 2d")
	}
	return d, nil
}

// ParseReading reads a date, or a date and a time of day. The result is in UTC, and stands for that reading of any zone's clock.
func ParseReading(text string) (time.Time, error) {
	// The last layout is what kustomize makes of a date without quotes.
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", "2006-01-02T15:04", "2006-01-02T00:00:00Z"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	remedy := "write a date that exists, such as 2027-12-20, or add a time, as in 2027-12-20 18:00"
	if strings.Count(text, ":") > 1 || strings.ContainsAny(text, "Z+") {
		remedy = "write it as in 2027-12-20 18:00, without seconds, and give the zone in timeZone"
	}
	return time.Time{}, fault.New("%.80q is not a date or a time", text).Fix("%s", remedy)
}

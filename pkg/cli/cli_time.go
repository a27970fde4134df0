package cli

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// timeLayouts are read in the local zone, unless they name one.
var timeLayouts = []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}

const writeATime = `write a time such as 2027-01-02T15:04:05Z, "2027-01-02 15:04" or 2027-01-02, or `

// timeFlag adds a flag that takes a time, or a duration before or after now. Its value is zero unless it is given.
func timeFlag(cmd *cobra.Command, name, usage string, parse func(text string, now time.Time) (time.Time, error)) *time.Time {
	value := new(time.Time)
	cmd.Flags().Var(parsed(value, "time", "", func(text string) (time.Time, error) { return parse(text, time.Now()) }), name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.NoFileCompletions)
	return value
}

func parseTime(text string, now time.Time) (time.Time, error) {
	if at, layout := absoluteTime(text, now.Location()); layout != "" {
		return at, nil
	}
	if ago, err := model.ParseTTL(text); err == nil {
		return now.Add(-ago), nil
	}
	return time.Time{}, errors.New(writeATime + "how long ago, such as 90m or 3d, up to 365d")
}

// parseFuture is parseTime for what is still to come.
func parseFuture(text string, now time.Time) (time.Time, error) {
	if at, layout := absoluteTime(text, now.Location()); layout != "" {
		if !at.After(now) {
			return time.Time{}, errors.New(stamp(at) + " has passed; give a later time")
		}
		return at, nil
	}
	if ahead, err := model.ParseTTL(text); err == nil {
		return now.Add(ahead).Round(time.Second), nil
	}
	return time.Time{}, errors.New(writeATime + "how long from now, such as 2h or 3d, up to 365d")
}

// parseEnd is parseTime for the end of a range, which includes all of the second, minute or day that text names.
func parseEnd(text string, now time.Time) (time.Time, error) {
	at, layout := absoluteTime(text, now.Location())
	var next time.Time
	switch {
	case layout == "", strings.ContainsAny(text, ".,"), at.Year() == 9999:
		// A fraction is exact, and RFC 3339 has no year after 9999.
		return parseTime(text, now)
	case layout == time.DateOnly:
		next = at.AddDate(0, 0, 1)
	case strings.HasSuffix(layout, "15:04"):
		next = at.Add(time.Minute)
	default:
		next = at.Add(time.Second)
	}
	// The database counts in microseconds.
	return next.Add(-time.Microsecond), nil
}

// absoluteTime also gives the layout that fits, which is empty if none does.
func absoluteTime(text string, zone *time.Location) (time.Time, string) {
	for _, layout := range timeLayouts {
		// The zero time would pass for a flag that was not given.
		if at, err := time.ParseInLocation(layout, text, zone); err == nil && at.Year() > 1 {
			return at, layout
		}
	}
	return time.Time{}, ""
}

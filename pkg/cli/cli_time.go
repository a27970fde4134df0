package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// timeFlag adds a flag that takes a time, or a duration before or after now. Its value is zero unless it is given.
func timeFlag(cmd *cobra.Command, name, usage string, parse func(text string, now time.Time) (time.Time, error)) *time.Time {
	value := new(time.Time)
	cmd.Flags().Var(parsed(value, "time", "", func(text string) (time.Time, error) { return parse(text, time.Now()) }), name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.NoFileCompletions)
	return value
}

// parseEnd is model.ParsePast for the end of a range, which includes all of the second, minute or day that text names.
func parseEnd(text string, now time.Time) (time.Time, error) {
	at, layout := model.AbsoluteTime(text, now.Location())
	var next time.Time
	switch {
	case layout == "", strings.ContainsAny(text, ".,"), at.Year() == 9999:
		// A fraction is exact, and RFC 3339 has no year after 9999.
		return model.ParsePast(text, now)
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

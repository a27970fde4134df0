package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

// timeLayouts are read in the local zone, unless they name one.
var timeLayouts = []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}

// timeFlag adds a flag that takes a time, or a duration ago. Its value is zero unless it is given.
func timeFlag(cmd *cobra.Command, name, usage string) *time.Time {
	value := new(time.Time)
	parse := func(text string) (time.Time, error) { return parseTime(text, time.Now()) }
	cmd.Flags().Var(parsed(value, "time", "", parse), name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.NoFileCompletions)
	return value
}

func parseTime(text string, now time.Time) (time.Time, error) {
	for _, layout := range timeLayouts {
		// The zero time would pass for a flag that was not given.
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil && at.Year() > 1 {
			return at, nil
		}
	}
	if ago, err := model.ParseTTL(text); err == nil {
		return now.Add(-ago), nil
	}
	return time.Time{}, errors.New(`write a time such as 2027-01-02T15:04:05Z, "2027-01-02 15:04" or 2027-01-02, ` +
		"or how long ago, such as 90m or 3d, up to 365d")
}

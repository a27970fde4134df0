package model

import (
	"errors"
	"time"
)

// timeLayouts are read in the given zone, unless they name one.
var timeLayouts = []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}

const writeATime = `write a time such as 2027-01-02T15:04:05Z, "2027-01-02 15:04" or 2027-01-02, or `

// ParsePast reads a time in now's zone, or a duration before now.
func ParsePast(text string, now time.Time) (time.Time, error) {
	if at, layout := AbsoluteTime(text, now.Location()); layout != "" {
		return at, nil
	}
	if ago, err := ParseTTL(text); err == nil {
		return now.Add(-ago), nil
	}
	return time.Time{}, errors.New(writeATime + "how long ago, such as 90m or 3d, up to 365d")
}

// ParseFuture reads a time in now's zone that is still to come, or a duration after now.
func ParseFuture(text string, now time.Time) (time.Time, error) {
	if at, layout := AbsoluteTime(text, now.Location()); layout != "" {
		if !at.After(now) {
			return time.Time{}, errors.New(at.Format(time.RFC3339) + " has passed; give a later time")
		}
		return at, nil
	}
	if ahead, err := ParseTTL(text); err == nil {
		return now.Add(ahead).Round(time.Second), nil
	}
	return time.Time{}, errors.New(writeATime + "how long from now, such as 2h or 3d, up to 365d")
}

// AbsoluteTime also gives the layout that fits, which is empty if none does.
func AbsoluteTime(text string, zone *time.Location) (time.Time, string) {
	for _, layout := range timeLayouts {
		// The zero time would pass for one that was not given.
		if at, err := time.ParseInLocation(layout, text, zone); err == nil && at.Year() > 1 {
			return at, layout
		}
	}
	return time.Time{}, ""
}

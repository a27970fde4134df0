package model

import (
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/calendar"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

const (
	day     = 24 * time.Hour
	mostTTL = 365 * day
)

// ParseTTL reads a time to live: a duration that may start with whole days, such as "3d" or "1d12h".
func ParseTTL(s string) (time.Duration, error) {
	if err := checkUnit(s); err != nil {
		return 0, err
	}
	return parseStoredTTL(s)
}

func checkUnit(ttl string) error {
	if decimal.MatchString(ttl) {
		return fault.New("%s needs a unit", clip(ttl)).Fix("write %[1]sm, %[1]sh or %[1]sd", clip(ttl))
	}
	return nil
}

// parseStoredTTL also takes a bare number, which in a stored document is minutes.
func parseStoredTTL(s string) (time.Duration, error) {
	d, err := ParseDuration(calendar.DaysAsHours(s))
	if err != nil || d < time.Second || d > mostTTL {
		return 0, fault.New("%q is not a duration between 1s and 365d", clip(s)).Fix("write a number with s, m, h or d, such as 72h or 3d")
	}
	return d, nil
}

func (r *report) ttl(e *Environment) time.Duration {
	n := e.spec().get("ttl")
	if n != nil && e.Protected {
		r.refuse(n, fault.New("a protected environment cannot expire").Fix("remove ttl, or set protected to false"))
	}
	d, _ := parseStoredTTL(n.text())
	return d
}

// CheckTTL asks for the unit of a ttl, unless the stored document has the same one. was is nil if there is none.
func (e *Environment) CheckTTL(was *Environment) Problems {
	n := e.spec().get("ttl")
	if err := checkUnit(n.text()); err != nil && (was == nil || was.spec().get("ttl").text() != n.text()) {
		return Problems{n.problem(err)}
	}
	return nil
}

// WithTTLUnit gives e so that a bare ttl, which only a stored document can have, says that it is minutes.
func (e *Environment) WithTTLUnit() (*Environment, Problems) {
	if e.CheckTTL(nil) == nil {
		return e, nil
	}
	return e.rewritten(plain.With(plain.Decode(e.json), []string{"spec", "ttl"}, e.spec().get("ttl").text()+"m"))
}

// ReleaseDigest is a digest of all but the fields that have no bearing on what runs.
func (e *Environment) ReleaseDigest() string {
	fields := []string{"ttl", "volumes", "lend", "overrides", "approval", "windows", "promoteFrom"}
	if !slices.ContainsFunc(fields, func(field string) bool { return e.spec().get(field) != nil }) {
		return e.Digest()
	}
	document := plain.Decode(e.json).(map[string]any)
	for _, field := range fields {
		delete(document["spec"].(map[string]any), field)
	}
	return (&Document{json: plain.Encode(document)}).Digest()
}

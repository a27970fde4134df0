package model

import (
	"fmt"
	"regexp"
	"strconv"
	"time"
)

const (
	day     = 24 * time.Hour
	mostTTL = 365 * day
)

var leadingDays = regexp.MustCompile(`^(\d{1,5})d((?:\d.*[a-z])?)$`)

// ParseTTL reads a time to live: a duration that may start with whole days, such as "3d" or "1d12h".
func ParseTTL(s string) (time.Duration, error) {
	spelled := s
	if m := leadingDays.FindStringSubmatch(s); m != nil {
		days, _ := strconv.Atoi(m[1])
		spelled = strconv.Itoa(24*days) + "h" + m[2]
	}
	d, err := ParseDuration(spelled)
	if err != nil || d < time.Second || d > mostTTL {
		return 0, fmt.Errorf("%q is not a duration between 1s and 365d; write a number with s, m, h or d, such as 72h or 3d", clip(s))
	}
	return d, nil
}

func checkTTL(s string) error {
	_, err := ParseTTL(s)
	return err
}

func (r *report) ttl(e *Environment) time.Duration {
	n := e.spec().get("ttl")
	if n == nil {
		return 0
	}
	if e.Protected {
		r.add(n, "a protected environment cannot expire; remove ttl, or set protected to false")
	}
	d, _ := ParseTTL(n.text())
	return d
}

// ReleaseDigest is a digest of all but the fields that have no bearing on what runs.
func (e *Environment) ReleaseDigest() string {
	if e.spec().get("ttl") == nil && e.spec().get("volumes") == nil {
		return e.Digest()
	}
	document := plainJSON(e.json).(map[string]any)
	for _, field := range []string{"ttl", "volumes"} {
		delete(document["spec"].(map[string]any), field)
	}
	return (&Document{json: encodePlain(document)}).Digest()
}

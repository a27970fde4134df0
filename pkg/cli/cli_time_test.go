package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
)

func TestTimesAreAbsoluteLocalOrAgo(t *testing.T) {
	now := time.Date(2027, 1, 5, 12, 0, 0, 0, time.FixedZone("", 2*60*60))
	for text, want := range map[string]string{
		"2027-01-02T15:04:05Z": "2027-01-02T15:04:05Z", "2027-01-02T15:04:05-01:00": "2027-01-02T16:04:05Z",
		"2027-01-02 15:04": "2027-01-02T13:04:00Z", "2027-01-02": "2027-01-01T22:00:00Z",
		"90m": "2027-01-05T08:30:00Z", "3d": "2027-01-02T10:00:00Z", "30s": "2027-01-05T09:59:30Z",
	} {
		if at, err := model.ParsePast(text, now); err != nil || at.UTC().Format(time.RFC3339) != want {
			t.Errorf("%q gives %v, %v; want %s", text, at, err, want)
		}
	}
	for _, text := range []string{"", "tuesday", "2027", "-3d", "2027-02-30", "0001-01-01T00:00:00Z", "99999999999d"} {
		if at, err := model.ParsePast(text, now); err == nil {
			t.Errorf("%q gives %v", text, at)
		}
	}
}

func TestAnEndIncludesAllThatItNames(t *testing.T) {
	now := time.Date(2027, 1, 5, 12, 0, 0, 0, time.FixedZone("", -2*60*60))
	for text, want := range map[string]string{
		"2027-01-02T15:04:05Z": "2027-01-02T15:04:05.999999Z", "2027-01-02 15:04:00": "2027-01-02T17:04:00.999999Z",
		"2027-01-02 15:04": "2027-01-02T17:04:59.999999Z", "2027-01-02T15:04": "2027-01-02T17:04:59.999999Z",
		"2027-01-02": "2027-01-03T01:59:59.999999Z", "9999-12-31": "9999-12-31T02:00:00Z",
		"2027-01-02T15:04:05.25Z": "2027-01-02T15:04:05.25Z", "90m": "2027-01-05T12:30:00Z",
	} {
		if at, err := parseEnd(text, now); err != nil || at.UTC().Format(time.RFC3339Nano) != want {
			t.Errorf("%q gives %v, %v; want %s", text, at, err, want)
		}
	}
}

func TestEventsAreFoundByTheTimeThatIsListed(t *testing.T) {
	sh := withParameter(t)
	_, rows, _ := strings.Cut(sh.run(0, "events").stdout, "\n")
	listed := strings.Fields(rows)[0]
	at, err := time.Parse(time.RFC3339, listed)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{listed, at.Local().Format(time.DateOnly)} {
		sh.run(0, "events --since "+text+" --until "+text).mentions(listed)
	}
	for _, limit := range []string{"0", "5000"} {
		sh.run(2, "events --limit "+limit).complains("--limit takes a number from 1 to 1000")
	}
}

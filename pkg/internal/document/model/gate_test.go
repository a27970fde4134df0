package model

import (
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/yaml"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/calendar"
)

const officeHours = `
windows:
  timeZone: Europe/Berlin
  allow: [{cron: "0 9 * * 1-4", duration: 7h}, {cron: "0 0 * * sat", duration: 2d}]
  deny: [{from: 2027-12-20, until: 2028-01-03 10:30, reason: holidays}]`

func gatedText(spec string) string {
	return document("Environment", "name: prod", "stack: shop\n"+strings.TrimSpace(spec))
}

func gated(t *testing.T, spec string) *Environment {
	t.Helper()
	return parse(t, gatedText(spec)).Environments[0]
}

func TestApprovalsAndWindowsAreRead(t *testing.T) {
	for spec, want := range map[string]int{"": 0, "approval: null": 0, "approval: {}": 1, "approval: {count: 10}": 10} {
		if got := gated(t, spec).Approvals; got != want {
			t.Errorf("%q: got %d approvals, want %d", spec, got, want)
		}
	}
	for _, spec := range []string{"", "windows: {}", "windows: {timeZone: UTC, allow: [], deny: []}"} {
		if got := gated(t, spec).Windows; got != nil {
			t.Errorf("%q: got %+v", spec, got)
		}
	}
	wantJSON(t, gated(t, officeHours).Windows, `{"timeZone":"Europe/Berlin",`+
		`"allow":[{"cron":"0 9 * * 1-4","duration":"7h"},{"cron":"0 0 * * sat","duration":"2d"}],`+
		`"deny":[{"from":"2027-12-20","until":"2028-01-03 10:30","reason":"holidays"}]}`)
}

func TestADateWithoutQuotesSurvivesKubectlAndKustomize(t *testing.T) {
	for name, convert := range map[string]func([]byte) ([]byte, error){
		"kubectl": yaml.YAMLToJSON,
		"kustomize": func(text []byte) ([]byte, error) {
			resource, err := provider.NewDefaultDepProvider().GetResourceFactory().FromBytes(text)
			if err != nil {
				return nil, err
			}
			return resource.MarshalJSON()
		},
	} {
		converted, err := convert([]byte(gatedText(officeHours)))
		if err != nil {
			t.Fatal(err)
		}
		c, err := calendar.New(*parse(t, string(converted)).Environments[0].Windows)
		if err != nil {
			t.Fatal(err)
		}
		midnight := time.Date(2027, time.December, 19, 23, 0, 0, 0, time.UTC)
		if before, after := calendar.At(midnight.Add(-1), c), calendar.At(midnight, c); before.Reason != "" || after.Reason != "holidays" {
			t.Errorf("%s: the denial does not start at midnight in Berlin: %+v, then %+v", name, before, after)
		}
	}
}

func TestWrongGatesAreRefusedWithLineAndRemedy(t *testing.T) {
	allow := func(entry string) string { return "windows: {allow: [{" + entry + "}]}" }
	cron := func(text string) string { return allow(`duration: 1h, cron: "` + text + `"`) }
	lasts := func(duration string) string { return allow(`cron: "0 9 * * *", duration: ` + duration) }
	from := func(text string) string { return allow("until: 2028-01-03, from: " + text) }
	for spec, want := range map[string]string{
		"approval: {count: 0}":                "approval.count: 0 is not between 1 and 10",
		"approval: {count: 11}":               "11 is not between 1 and 10",
		"approval:":                           "approval: is empty",
		"windows:":                            "windows: is empty",
		"ttl: 3d\n" + "approval: {}":          "ttl: an environment with approval or windows cannot expire",
		"ttl: 3d\n" + lasts("1h"):             "cannot expire",
		"windows: {timeZone: Europe/Berln}":   `timeZone: unknown time zone "Europe/Berln"`,
		"windows: {timeZone: Local}":          "would depend on the machine",
		"windows: {timeZone: localtime}":      "unknown time zone",
		"windows: {timeZone: Europe//Berlin}": "unknown time zone",
		"windows: {timeZone: Europe}":         "unknown time zone",

		cron(""):                      "allow[0].cron: \"\" needs five fields, and has 0",
		cron("0 0 9 * * 1"):           "needs five fields, and has 6",
		cron("TZ=UTC"):                "names a time zone",
		cron("CRON_TZ=UTC 0 9 * * *"): "names a time zone",
		cron("@every 1h"):             "is a shorthand",
		cron("0 24 * * *"):            "above maximum (23)",
		cron("0 9 * * 7"):             "0 is Sunday",
		cron("0 9 * * monday"):        "from monday; write",
		cron("*/0 9 * * *"):           "should be a positive number",
		cron(", 9 * * *"):             "is no value, range or step",
		cron("0 *-5 * * *"):           "is no value, range or step",
		cron("0 9 30 2 *"):            "never starts",
		cron("0 9 31 4,6 *"):          "never starts",

		lasts("7"):    "duration: 7 needs a unit; write 7m, 7h or 7d",
		lasts(`"7"`):  "needs a unit",
		lasts("0"):    "between 1m and 365d",
		lasts("30s"):  "between 1m and 365d",
		lasts("90s"):  "whole minutes",
		lasts("-1h"):  "between 1m and 365d",
		lasts("366d"): "between 1m and 365d",

		allow(`cron: "0 9 * * *"`):                     "duration: is required with cron",
		allow("duration: 1h"):                          "cron: is required with duration",
		allow("from: 2027-12-20"):                      "until: is required with from",
		allow("until: 2027-12-20"):                     "from: is required with until",
		allow("reason: why"):                           "names no time",
		lasts("1h, from: 2027-12-20"):                  "mixes cron or duration with from or until",
		from("2028-01-03"):                             "until: 2028-01-03 is not after from",
		from("2028-01-03 00:01"):                       "is not after from",
		from("2027-02-30"):                             "a date that exists",
		from("20.12.2027"):                             "is not a date or a time",
		from("2027-12-20T18:00:00Z"):                   "give the zone in timeZone",
		from("2027-12-20 18:00+01"):                    "give the zone in timeZone",
		lasts(`1h, reason: "a\nb"`):                    "cannot be printed",
		lasts(`1h, reason: "\e[2J"`):                   "cannot be printed",
		lasts(`1h, reason: "\u202Eb"`):                 "cannot be printed",
		lasts("1h, reason: " + repeat(201, "ä")):       "longer than 200",
		"windows: {deny: [" + repeat(51, "{},") + "]}": "has 51 entries, and the limit is 50",

		`windows: {deny: [{cron: "* * * * *", duration: 1m}]}`:                                               "never open",
		`windows: {allow: [{cron: "0 9 * * 1", duration: 7h}], deny: [{cron: "0 0 * * sun", duration: 2d}]}`: "deny: covers all",
	} {
		_, problems := Parse("", File{"in.yaml", []byte(gatedText(spec))})
		wantOne(t, problems, want)
		if len(problems) > 0 && (problems[0].Line != 6 || problems[0].Remedy == "") {
			t.Errorf("%s: got %+v", spec, problems[0])
		}
	}
}

func TestOnlyChangedWindowsAreHeldToTheClock(t *testing.T) {
	now := time.Date(2028, time.June, 1, 0, 0, 0, 0, time.UTC)
	for _, spec := range []string{
		"windows: {allow: [{from: 2027-12-20, until: 2028-01-03}]}",
		"windows: {allow: [{from: 2029-01-01, until: 2029-01-02}], deny: [{from: 2028-12-20, until: 2029-01-03}]}",
		"windows: {deny: [{from: 2028-01-01, until: 9999-01-01}]}",
	} {
		e := gated(t, spec)
		for _, was := range []*Environment{nil, gated(t, ""), gated(t, officeHours)} {
			wantOne(t, e.CheckWindows(was, now), "spec.windows: do not open in the next 10 years")
		}
		if problems := e.CheckWindows(gated(t, spec+"\ntimeout: 5m"), now); problems != nil {
			t.Errorf("unchanged: %v", problems)
		}
	}
	for _, spec := range []string{"", officeHours, `windows: {allow: [{cron: "0 9 29 2 *", duration: 1h}]}`} {
		if problems := gated(t, spec).CheckWindows(nil, now); problems != nil {
			t.Error(problems)
		}
	}
}

func TestAGateIsNeitherReleasedNorCloned(t *testing.T) {
	e := gated(t, "approval: {}"+officeHours)
	if e.ReleaseDigest() != gated(t, "").ReleaseDigest() {
		t.Error("the gate is part of what is released")
	}
	text, err := e.Clone("copy", nil, v1alpha1.CloneRequest{TTL: "1h"})
	if err != nil {
		t.Fatal(err)
	}
	if clone := parse(t, string(text)).Environments[0]; clone.Approvals != 0 || clone.Windows != nil {
		t.Errorf("the clone is %s", text)
	}
}

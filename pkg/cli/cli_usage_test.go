package cli

import (
	"strings"
	"testing"
)

func TestAFlagIsNotTakenAsAValue(t *testing.T) {
	sh := withParameter(t)
	for line, want := range map[string]string{
		"set preprod tag=7 --reason --dry-run":       "--reason needs a value, but the flag --dry-run follows it",
		"restart preprod api --reason --timeout=5m":  "the flag --timeout follows",
		"set preprod tag=7 --reason -npay":           "the flag --tenant follows",
		"set preprod tag=7 --reason --help":          "the flag --help follows",
		"--reason --dry-run set preprod tag=7":       "the flag --dry-run follows",
		"restart preprod api --timeout --wait":       "--timeout needs a value",
		"rollback preprod --reason -y":               "the flag --yes follows",
		"resume -yl --dry-run":                       "--selector needs a value",
		"apply -f --dry-run":                         "--file needs a value",
		"token create ci --reason --role=viewer":     "the flag --role follows",
		"set preprod tag=7 --reason --token=hunter2": "the flag --token follows",
	} {
		sh.run(2, line).prints().complains(want, "--help' for usage").hides("hunter2")
	}
	sh.run(0, "set preprod tag=2 --reason=--dry-run").mentions("revision 2 requested")
	sh.run(0, "set preprod tag=3 --reason --urgent").mentions("revision 3 requested")
	for _, reason := range []string{"- a list", "-no downtime", "--wait was forgotten", "--server=a was down", "-", "-1", "-ü", ""} {
		var out strings.Builder
		if code := sh.console(&out, &out).run(t.Context(), []string{"set", "preprod", "tag=4", "--reason", reason}); code != exitDone {
			t.Errorf("the reason %q gives %d: %s", reason, code, &out)
		}
	}
}

func TestFlagsThatExcludeEachOtherAreBadUsage(t *testing.T) {
	sh := newShell(t)
	for _, command := range []string{"set prod tag=8", "apply -f -", "rollback prod", "clone prod copy"} {
		sh.run(2, command+" --dry-run --wait").complains("Error: give either --wait or --dry-run\n")
	}
	sh.run(2, "clone prod copy --dry-run -o json").complains("give either --output or --dry-run")
}

func TestAReasonWithoutQuotesGetsAHint(t *testing.T) {
	const hint = "If the reason has several words, put it in quotes."
	sh := withParameter(t)
	for _, command := range []string{"set preprod tag=a", "rollback preprod", "suspend preprod", "apply -f -"} {
		sh.run(2, command+" --reason fix the checkout").complains(hint)
	}
	sh.run(2, "set preprod tag=a --reason=fix it").complains("argument 3 is not PARAMETER=VALUE", hint)
	sh.run(2, "set preprod tag --reason fix --dry-run").hides(hint)
}

package cli

import (
	"net/http"
	"strings"
	"testing"
)

func TestDiffShowsWhatApplyWouldDo(t *testing.T) {
	sh := connected(t)
	sh.run(0, "diff -f -", both).hides("\x1b").mentions(
		"Stack shop would be created (version 1)\n", "preprod: 6 objects to write or delete\n",
		"  + api added\n", `      + HelmRelease.spec.values.code: "004"`, "      + HelmRelease.spec.values.memory: null")
	sh.run(1, "diff -f - --exit-code --color always", both).hides("Error").mentions("\x1b[32m  + api added\x1b[0m")
	sh.run(1, "diff -f - --exit-code -o json -n pay", shop).mentions(`"tenant": "pay"`, `"diffs": []`)
	sh.run(0, "apply -f - --dry-run", both).mentions("Environment preprod would be created", "  + api added", "nothing was stored")
	sh.run(0, "get stacks -o yaml").prints("items: []")

	sh.screen = size{80, 24}
	sh.run(0, "diff -f -", both).mentions("\x1b[32m")
	sh.run(0, "diff -f - --color never", both).hides("\x1b")
	sh.run(0, "apply -f -", both)
	sh.run(0, "diff -f - --exit-code", both).prints("Nothing would change.")
}

func TestDiffAndApplyNameTheOverridesThatAnEditDrops(t *testing.T) {
	sh := connected(t)
	documents := strings.Replace(both, "spec:\n",
		"spec:\n  parameters: {tag: {type: string, default: a}, kept: {type: string, default: a}}\n", 1)
	sh.run(0, "apply -f -", documents)
	sh.run(0, "set preprod tag=b kept=b")
	edited := strings.Replace(preprod, "stack: shop", "stack: shop, parameters: {tag: c}", 1)
	sh.run(0, "diff -f -", edited).mentions("Environment preprod would be updated, which drops what was set beside it: parameters.tag\n")
	sh.run(0, "apply -f -", edited).mentions("Environment preprod updated, which drops what was set beside it: parameters.tag\n")
}

func TestADryRunNamesThePoliciesThatChange(t *testing.T) {
	sh := connected(t)
	sh.run(0, "apply -f -", strings.Replace(both, "stack: shop", "stack: shop, overrides: refuse", 1))
	edited := strings.Replace(preprod, "stack: shop", "stack: shop, lend: false", 1)
	const want = `Environment preprod would be updated; lend: (none) -> false; overrides: "refuse" -> (none)`
	sh.run(0, "diff -f -", edited).prints(want)
	sh.run(0, "apply -f - --dry-run", edited).prints(want, dryRunNote)
	sh.run(0, "diff -f - -o markdown", edited).mentions("refuse")

	withValue := strings.Replace(preprod, "stack: shop", "stack: shop, components: {api: {helm: {values: {a: 1}}}}", 1)
	sh.run(0, "diff -f -", withValue).mentions(`would be updated; overrides: "refuse" -> (none)` + "\n")
	sh.run(0, "apply -f -", edited).mentions("Environment preprod updated\n")
}

func TestDiffRefusesBadInput(t *testing.T) {
	sh := connected(t)
	sh.run(0, "apply -f -", both)
	for line, want := range map[string]string{
		"diff":                           "give either -f",
		"diff preprod":                   "give either -f",
		"diff -f - preprod":              "give either -f",
		"diff preprod --revisions 1":     "as in 11..12",
		"diff preprod --revisions 0..1":  "as in 11..12",
		"diff preprod --revisions 1...2": "as in 11..12",
		"diff preprod --revisions 1..":   "revision 1 of preprod has not been rendered yet",
		"diff preprod --revisions 9..1":  "has no revision 9",
		"diff -f - --color sometimes":    "must be one of auto, always, never",
		"diff -f - --exit-code":          "stdin:9:",
	} {
		sh.run(2, line, strings.Replace(both, "values:", "valeus:", 1)).prints().complains(want)
	}
}

func TestAnAbsentServerIsNoDifference(t *testing.T) {
	sh := serving(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	sh.run(1, "diff -f -", both).complains("no reply from the server")
	sh.run(2, "diff -f - --exit-code", both).complains("no reply from the server")
}

package limits_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Each of these is small, or within most limits, and asks for far more work or memory than its size.
func TestInputThatWouldGrow(t *testing.T) {
	t.Parallel()
	const (
		tooManyValues = "more than 500000 values"
		tooDeep       = "deeper than 64 levels"
		expressionCap = "more than 250000 units"
		totalCap      = "more than 2000000 units"
	)
	costly := expression("lists.range(10000).map(a, lists.range(10000).map(b, lists.range(10000)))")
	for _, test := range []struct{ name, says, input string }{
		{"aliases of aliases", tooManyValues, free("[&a0 [x, x], " + each(50, "&a#+ [*a#, *a#], ") + "]")},
		{"merges of merges", tooManyValues, free("[&a0 {a: x}, " + each(25, "&a#+ {<<: [*a#, *a#]}, ") + "]")},
		{"an alias that holds itself", tooDeep, free("&a [*a, *a]")},
		{"nested JSON", tooDeep, nested(300_000, `{"a":`, "0", "}")},
		{"nested blocks", tooDeep, strings.Repeat("- ", 1_000_000)},
		{"empty documents", tooManyValues, strings.Repeat("---\n", 2*mib)},
		{"anchors beside a List's items", tooManyValues,
			each(4, "---\n{kind: List, items: [], a: &a# ["+strings.Repeat("0,", 1_000_000)+"]}\n")},
		{"loops in loops", expressionCap, costly},
		{"a string that squares", expressionCap, expression("['" + letters(100) + "']" + strings.Repeat(".map(s, s.replace('x', s))", 10))},
		{"strings that double", expressionCap, vars("v0: xx, " + each(60, `v#+: "${{ self.vars.v# + self.vars.v# }}",`))},
		{"texts that double", totalCap, vars("v0: xx, " + each(60, `v#+: "${{ self.vars.v# }}${{ self.vars.v# }}",`))},
		{"text beside an expression", totalCap, copies(500, `helm: {source: s, values: {a: "${{ 1 }}`+letters(1_000_000)+`"}}`)},
		{"expressions that never balance", "syntax error", vars(`a: "` + strings.Repeat("${{ {{{ }}", 100_000) + `"`)},
		{"many environments of a costly stack", expressionCap, costly + each(10_000, environment("e#", ""))},
		{"a long cycle of lenders", "cycle among environments", stack("") +
			each(20_000, environment("e#", "borrow: {from: e#+}")) + environment("e20000", "borrow: {from: e0}")},
		{"every component in a cycle with every other", "dependency cycle", deployed(
			"templates: {t: {" + chart + ", dependsOn: [" + each(500, "c#,") + "]}}, " +
				"components: {" + each(500, "c#: {extends: t},") + "}")},
		{"many stacks too large for AWS", "AWS allows 51200", awsCluster + copies(500, "aws: {buckets: {"+each(250, "b#: {},")+"}}")},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			validate(t, test.input).refuses(t, test.says)
		})
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("#", len(p))), nil }

func TestInputIsCutOffWhileItIsRead(t *testing.T) {
	t.Parallel()
	huge := filepath.Join(t.TempDir(), "huge.yaml")
	if err := os.WriteFile(huge, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	// It is sparse.
	if err := os.Truncate(huge, 8*memoryCap); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"validate", "render", "import", "convert"} {
		for _, path := range []string{"-", huge} {
			run(t, memoryCap, endless{}, command, "-f", path).refuses(t, "larger than 8 MiB")
		}
	}
}

package limits_test

import (
	"fmt"
	"strings"
	"testing"
)

type limit struct {
	name, says string
	// most is the largest size that input is accepted at, and far is one that is about as large as other limits allow, if any is.
	most, far int
	input     func(size int) string
}

var limits = []limit{
	{"one input", "larger than 8 MiB", 8 * mib, 0, func(n int) string {
		return padded(each(7, document("Cluster", "c#", strings.Repeat(" ", mib))), n)
	}},
	{"values", "more than 500000 values", 500_000, 1_000_000, values},
	{"bytes with aliases expanded", "or 16 MiB", 16, 1000, func(n int) string {
		return each(n, document("Cluster", "c#", "parameters: {a: [&a "+letters(1000)+strings.Repeat(",*a", 1000)+"]}"))
	}},
	{"YAML as written", "longer than 2 MiB", 2 * mib, 8 * mib, func(n int) string { return padded(free("1"), n) }},
	{"JSON as written", "longer than 2 MiB", 2 * mib, 8 * mib, func(n int) string {
		const start = `{"apiVersion": "stackbridge.dev/v1alpha1", "kind": "Cluster", "metadata": {"name": "a"}, "spec": {}`
		return start + strings.Repeat(" ", n-len(start)-1) + "}"
	}},
	{"a document as compact JSON", "larger than 1 MiB as JSON", mib, 2*mib - kib, func(n int) string {
		const rest = `{"apiVersion":"stackbridge.dev/v1alpha1","kind":"Cluster","metadata":{"name":"a"},"spec":{"parameters":{"a":""}}}`
		return free(letters(n - len(rest)))
	}},
	{"nesting", "deeper than 64 levels", 64, 1_000_000, func(n int) string { return free(nested(n-3, "[", "0", "]")) }},
	{"components", "the limit is 500", 500, 20_000, func(n int) string { return copies(n, chart) }},
	{"sources", "the limit is 500", 500, 20_000, func(n int) string {
		return stack("sources: {" + each(n, `s#: {oci: {url: "oci://a.b/c"}},`) + "}")
	}},
	{"templates", "the limit is 500", 500, 50_000, func(n int) string { return stack("templates: {" + each(n, "t#: {},") + "}") }},
	{"parameters", "the limit is 500", 500, 50_000, func(n int) string { return stack("parameters: {" + each(n, "p#: {},") + "}") }},
	{"requires", "more than 20 environments", 20, 50_000, func(n int) string {
		return stack("") + environment("dev", "requires: ["+each(n, "e#,")+"]")
	}},
	{"schemas", "more than 10000 values", 10_000, 100_000, func(n int) string {
		return stack("parameters: {a: {examples: [" + each(n-3, "#,") + "]}}")
	}},
	{"patterns", "more than 10000 units", 9, 500, func(n int) string {
		return stack(`parameters: {a: {pattern: "` + strings.Repeat("x{1000}", n) + `"}}`)
	}},
	{"checking a parameter", "more than 1000000 units to check", 999, 100_000, func(n int) string {
		return stack("parameters: {a: {items: {enum: ["+each(997, "#,")+"]}}}") +
			environment("dev", "parameters: {a: ["+strings.Repeat("0,", n)+"]}")
	}},
	{"a fraction", "at most 400 digits", 400, 1_000_000, func(n int) string { return free("0." + strings.Repeat("1", n-1)) }},
	{"a whole number", "at most 400 digits", 400, 1_000_000, func(n int) string { return free(strings.Repeat("1", n)) }},

	{"an expression's bytes", "longer than 4096 bytes", 4096, 1_000_000, func(n int) string {
		return expression("'" + letters(n-2) + "'")
	}},
	{"an expression's terms", "more than 500 terms", 500, 2000, func(n int) string {
		return expression("[" + strings.Repeat("0,", n-2) + "]")
	}},
	{"an expression's levels", "deeper than 64 levels", 64, 2000, func(n int) string { return expression(nested(n-1, "(", "0", ")")) }},
	{"an expression's cost", "more than 250000 units", 24, 10_000, func(n int) string {
		return expression(fmt.Sprintf("lists.range(%d).all(i, lists.range(10000).size() > 0)", n))
	}},
	{"different expressions", "more than 5000 different expressions", 5000, 40_000, func(n int) string {
		return vars("a: [" + each(n, `"${{ # }}",`) + "]")
	}},
	{"the bytes of all expressions", "more than 256 KiB", 64, 200, func(n int) string {
		return vars("a: [" + each(n, `"${{ '#`+letters(4092)+`' }}",`) + "]")
	}},
	{"the terms of all expressions", "50000 terms", 500, 4000, func(n int) string {
		return vars("a: [" + each(n, `"${{ [#`+strings.Repeat(",0", 97)+`] }}",`) + "]")
	}},
	{"values that read one another", "more than 1000 values read one another", 1000, 4900, func(n int) string {
		return vars(each(n-1, `v#: "${{ self.vars.v#+ }}",`) + fmt.Sprintf("v%d: end", n-1))
	}},
	{"an environment's cost", "more than 2000000 units", 19, 500, func(n int) string {
		return copies(n, "helm: {source: s, values: {a: "+letters(800_000)+"}}")
	}},

	{"a name", "up to 63", 63, 500_000, func(n int) string { return document("Cluster", letters(n), "") }},
	{"a release's name", "at most 53 characters", 53, 500_000, func(n int) string {
		return deployed("components: {a: {helm: {source: s, releaseName: " + letters(n) + "}}}")
	}},
	{"a ttl", "between 1s and 365d", 365, 1 << 62, func(n int) string {
		return stack("") + environment("dev", fmt.Sprintf("ttl: %dd", n))
	}},
	{"approvals", "between 1 and 10", 10, 1 << 62, func(n int) string {
		return stack("") + environment("dev", fmt.Sprintf("approval: {count: %d}", n))
	}},
	{"windows", "the limit is 50", 50, 20_000, func(n int) string { return denied(each(n, `{cron: "0 9 * * *", duration: 1h},`)) }},
	{"a window's duration", "between 1m and 365d", 365, 1 << 62, func(n int) string {
		return denied(fmt.Sprintf(`{cron: "0 0 29 2 *", duration: %dd}`, n))
	}},
	{"a cron expression", "longer than 200", 200, 500_000, func(n int) string {
		return denied(`{cron: "0 9 * * ` + strings.Repeat("0", n-len("0 9 * * ")) + `", duration: 1h}`)
	}},
	{"a window's reason", "longer than 200", 200, 500_000, func(n int) string {
		return denied("{from: 2027-12-20, until: 2028-01-03, reason: " + letters(n) + "}")
	}},
	{"a Secret's keys", "the limit is 100", 100, 50_000, func(n int) string {
		return deployed("components: {a: {secret: {generate: {" + each(n, "k#: {},") + "}}}}")
	}},
	{"a prefix in AWS", "up to 16", 16, 500_000, func(n int) string {
		return strings.Replace(awsCluster, "region:", "prefix: "+letters(n)+", region:", 1)
	}},
	{"a template in AWS", "AWS allows 51200", 47, 250, func(n int) string { return aws("buckets: {" + each(n, "b#: {},") + "}") }},
	{"a role's policy", "AWS allows 10240", 10_133, 500_000, func(n int) string {
		return aws(`role: {serviceAccounts: [a], statements: {a: {actions: ["s3:Get*"], resources: ["arn:aws:s3:::` + letters(n) + `"]}}}`)
	}},
	{"a trust policy", "AWS allows 2048", 55, 20_000, func(n int) string {
		return aws("role: {serviceAccounts: [" + each(n, "a#,") + "]}")
	}},
	{"a function's variables", "AWS allows 4096", 4096, 500_000, func(n int) string {
		return aws(`functions: {a: {image: "123456789012.dkr.ecr.eu-west-1.amazonaws.com/a:1", ` +
			`env: {AB: ` + letters(n-len(`{"AB":""}`)) + "}}}")
	}},
}

func TestEachLimit(t *testing.T) {
	t.Parallel()
	for _, l := range limits {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			validate(t, l.input(l.most)).accepts(t)
			validate(t, l.input(l.most+1)).refuses(t, l.says)
			if l.far > 0 {
				validate(t, l.input(l.far)).refuses(t, l.says)
			}
		})
	}
}

func TestAHundredProblemsAreListed(t *testing.T) {
	t.Parallel()
	for _, n := range []int{100, 101, 50_000} {
		o := validate(t, stack(each(n, "field#: 0,")))
		o.refuses(t, "unknown field")
		if strings.Count(o.output, "unknown field") != 100 || strings.Contains(o.output, "more problems than these 100") != (n > 100) {
			t.Errorf("%d problems give:\n%s", n, o.output)
		}
	}
}

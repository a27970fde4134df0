package limits_test

import (
	"fmt"
	"strconv"
	"strings"
)

func document(kind, name, spec string) string {
	return fmt.Sprintf("---\napiVersion: stackbridge.dev/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n", kind, name, spec)
}

// free is a document that holds any value, three levels below its root.
func free(value string) string { return document("Cluster", "a", "parameters: {a: "+value+"}") }

const (
	source = `sources: {s: {oci: {url: "oci://registry.example.com/chart", ref: {tag: 1.0.0}}}}, `
	chart  = "helm: {source: s}"
)

func stack(spec string) string { return document("Stack", "shop", spec) }

func environment(name, spec string) string {
	return document("Environment", name, "stack: shop, "+spec)
}

// deployed is a Stack and an Environment of it.
func deployed(spec string) string { return stack(source+spec) + environment("dev", "") }

// vars are evaluated, and nothing else is done with them.
func vars(fields string) string {
	return deployed("components: {a: {" + chart + ", vars: {" + fields + "}}}")
}

func expression(cel string) string { return vars(`a: "${{ ` + cel + ` }}"`) }

// copies has n components from one template.
func copies(n int, template string) string {
	return deployed("templates: {t: {" + template + "}}, components: {" + each(n, "c#: {extends: t},") + "}")
}

var awsCluster = document("Cluster", "local",
	`tenants: [default], aws: {accountId: "123456789012", region: eu-west-1, oidcProvider: example.com, `+
		`tenants: [default], grants: [{tenants: [default], arnPrefixes: ["*"]}]}`)

func aws(fields string) string {
	return awsCluster + deployed("components: {a: {aws: {"+fields+"}}}")
}

// values has n of them. Its document has eight of its own.
func values(n int) string { return free("[" + strings.Repeat("0,", n-8) + "]") }

// padded fills text up to size bytes with a comment.
func padded(text string, size int) string { return text + strings.Repeat("#", size-len(text)-1) + "\n" }

func nested(n int, opening, core, closing string) string {
	return strings.Repeat(opening, n) + core + strings.Repeat(closing, n)
}

func letters(n int) string { return strings.Repeat("x", n) }

// each repeats text n times, with a count in place of # and the next count in place of #+.
func each(n int, text string) string {
	var out strings.Builder
	for i := range n {
		out.WriteString(strings.ReplaceAll(strings.ReplaceAll(text, "#+", strconv.Itoa(i+1)), "#", strconv.Itoa(i)))
	}
	return out.String()
}

func denied(windows string) string {
	return stack("") + environment("dev", "windows: {deny: ["+windows+"]}")
}

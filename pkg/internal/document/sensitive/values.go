package sensitive

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// placeholder is a variable of a shell, Kubernetes, Flux, Spring or a template.
	placeholder = regexp.MustCompile(`\$\{[^{}]*\}|\$\([^()]*\)|\{\{(?s:.*)\}\}|^\{\{|^\$[A-Z_][A-Z0-9_]*$|^\$__|^%\(?\w+\)?[s%]$|^<[^<>]+>$|^(\{\}|\[\])$`)
	// standing is the name of a variable, or an address in a store, which a tool replaces before it deploys.
	standing = regexp.MustCompile(`^[A-Z]+(_[A-Z]+)+$|^\s*(op|ref\+\w+)://`)
	// fallback is the value of a variable that is not set. One in plain lower case names a provider, as in ${env:NAME}.
	fallback = regexp.MustCompile(`^\$\{[\w.-]*[A-Z_.][\w.-]*:[-=]?([^${}?][^${}]*)\}$`)
	// reference leads to a file, a store or a server, or is encrypted.
	reference = regexp.MustCompile(`^(\.{0,2}|~)/[a-z_.-]+(/[\w.@-]+)*/?$|^[\w./-]+\.(pem|key|crt|json|txt|ya?ml|p12|jks)$|` +
		`^[a-z][a-z0-9+]*://|^(file|classpath|vault|env|arn):|^os\.environ/|^ENC[\[(]|^\{cipher\}|^projects/[^/]+/secrets/`)
	// words are how people name things, and not how they make secrets.
	words = regexp.MustCompile(`^(([a-z]+|\d{1,4}|[a-z0-9]{1,3}|oauth2|auth0|route53|neo4j|x509)([-./]|$))+$`)
	// product is a word with a version or a digit of its own, as in pg16 and log4j. Alone, it is as likely a password.
	product   = regexp.MustCompile(`\b([a-z]+(\d{1,2}|[2-9][a-z]+)|sha256|ed25519)\b`)
	plainWord = regexp.MustCompile(`\b[a-z]{2,}\b`)

	switches = strings.Fields(`true false yes no on off 0 1 null nil none ~ auto enabled disabled required optional read write`)
)

// Most patterns are slow on long text, and no name or path is long.
const longestName = 512

func isPlaceholder(value string) bool {
	return strings.TrimSpace(value) == "" || strings.Contains(value, Mask) || standing.MatchString(value) ||
		strings.ContainsAny(value, "${%<[") && placeholder.MatchString(value)
}

func withFallback(value string) string {
	if match := fallback.FindStringSubmatch(value); match != nil {
		return match[1]
	}
	return value
}

// isReference also holds for a switch.
func isReference(value string) bool {
	value = strings.TrimSpace(value[:min(len(value), longestName)])
	return slices.Contains(switches, strings.ToLower(value)) || reference.MatchString(value)
}

func isName(value string) bool {
	if len(value) > longestName {
		return false
	}
	if plainWord.MatchString(value) {
		value = product.ReplaceAllString(value, "a")
	}
	return words.MatchString(value)
}

func isCount(value string) bool { return len(value) <= 6 && strings.Trim(value, "0123456789") == "" }

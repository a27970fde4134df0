package sensitive

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// placeholder is a variable of a shell, Kubernetes, Flux, Spring or a template.
	placeholder = regexp.MustCompile(
		`\$\{[^{}]*\}|\$\([^()]*\)|\{\{(?s:.*)\}\}|^\{\{|^\$[A-Z_][A-Z0-9_]*$|^\$__|^%\(?\w+\)?[s%]$|^<[^<>]+>$|^(\{\}|\[\])$`)
	// indirection is the name of a variable, or an address in a store, which a tool replaces before it deploys.
	indirection = regexp.MustCompile(`^[A-Z]+(_[A-Z]+)+$|^\s*(op|ref\+\w+)://`)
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
	return strings.TrimSpace(value) == "" || strings.Contains(value, Mask) || indirection.MatchString(value) ||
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

// shape is a secret that is recognised by its form, whatever its key.
type shape struct {
	kind Kind
	// hints spare most texts the pattern, whose first group is the secret.
	hints   []string
	pattern *regexp.Regexp
}

func newShape(kind Kind, hints, pattern string) shape {
	return shape{kind, strings.Split(hints, "|"), regexp.MustCompile(pattern)}
}

var shapes = []shape{
	// Digits before a slash are a port. A user may have an @.
	newShape(KindURL, "@", `://[^\s/:\[]*:(\d+|(?:\d+[^\s\d/@"',]|[^\s\d@"'])[^\s@"']*)@(?:sha256:)?`),
	// Oracle's and Go's drivers have forms without slashes.
	newShape(KindURL, "jdbc:oracle:", `jdbc:oracle:\w+:\w+/([^\s@]+)@`),
	newShape(KindURL, "@tcp(|@unix(", `\w:([^\s@/:][^\s:]*)@(?:tcp|unix)\(`),
	newShape(KindPrivateKey, "PRIVATE KEY", `-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----\s*((?:[\w+/=\s:,\\]|-\w){16,})`),
	// The start of a private key's PEM text, in base64.
	newShape(KindPrivateKey, "LS0tLS1CRUdJTi",
		`(LS0tLS1CRUdJTi(?:BQUklWQVRF|BSU0EgUFJJVkFURS|BFQyBQUklWQVRF|BPUEVOU1NIIFBSSVZBVEUg)[\w+/=]+)`),
	newShape(KindPrivateKey, "AGE-SECRET-KEY-1", `(AGE-SECRET-KEY-1[A-Z0-9]{50,})`),
	newShape(KindToken, "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", `\b(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})`),
	newShape(KindToken, "glpat-|glrt-|gldt-|dckr_pat_|hvs.|sbt_", `\b((?:gl(?:pat|rt|dt)-|dckr_pat_|hvs\.|sbt_)[\w-]{20,})`),
	newShape(KindToken, "npm_|hf_|whsec_|_live_", `\b((?:npm_|hf_|whsec_|[sr]k_live_)[A-Za-z0-9+/]{24,})`),
	newShape(KindToken, "sk-", `(?:^|[^\w-])(sk-(?:(?:ant|proj)-[\w-]{32,}|[A-Za-z0-9]{32,}))`),
	newShape(KindToken, "xox", `\b(xox[abeprs]-\d[\w-]{10,})`),
	newShape(KindToken, "AKIA|ASIA", `\b(A[KS]IA[A-Z0-9]{16})\b`),
	newShape(KindToken, "AIza", `\b(AIza[\w-]{35})`),
	newShape(KindToken, "SG.", `\b(SG\.[\w-]{22}\.[\w-]{43})`),
	newShape(KindToken, "eyJ", `\b(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,})`),
	newShape(KindToken, "Bearer ", `\bBearer ([\w.~+/=-]{20,})`),
	newShape(KindToken, "hooks.slack.com|/api/webhooks/", `(?:hooks\.slack\.com/services/\w+/\w+|/api/webhooks/\d+)/([\w-]{16,})`),
}

// shaped looks for each shape in text.
func (s *search) shaped(text string, at site) {
	at.says = password
	for _, shape := range shapes {
		if !slices.ContainsFunc(shape.hints, func(hint string) bool { return strings.Contains(text, hint) }) {
			continue
		}
		for _, match := range shape.pattern.FindAllStringSubmatch(text, -1) {
			switch {
			case shape.kind != KindURL:
				s.note(strings.TrimSpace(match[1]), shape.kind, at)
			case !strings.HasSuffix(match[0], "@sha256:"):
				s.judge(match[1], KindURL, at)
			}
		}
	}
}

var (
	// everyday are values of Secrets that much other text has too.
	everyday = strings.Fields(`default localhost postgres postgresql mariadb mongodb rabbitmq elastic password secret
		production staging development disable require`)
	shortLower = regexp.MustCompile(`^[a-z]{0,5}$`)
)

// IsEveryday reports whether a Secret's value under key is a word that says nothing where else it stands, such as a user's name.
func IsEveryday(key, value string) bool {
	if len(value) > longestName {
		return false
	}
	word := strings.ToLower(lastWord.FindString(key[max(0, len(key)-longestKey):]))
	names := word != "id" && (slices.Contains(companions, word) || slices.Contains(settings, word))
	return shortLower.MatchString(value) || slices.Contains(everyday, value) || slices.Contains(switches, strings.ToLower(value)) ||
		names && isName(value)
}

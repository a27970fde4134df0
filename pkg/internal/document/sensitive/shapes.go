package sensitive

import (
	"regexp"
	"slices"
	"strings"
)

// shape is a secret that tells by its form, whatever its key.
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

package why

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// rule is a cause that shows in the text of Flux, Helm or Kubernetes. Our own faults come as an [engine.Problem].
// Summary and next can use the pattern's groups, as $1, and the placeholders of a [finding].
// A group that ends up in a command must match only the characters of a name.
type rule struct {
	reason        v1alpha1.Reason
	pattern       *regexp.Regexp
	summary, next string
}

// when starts a rule, so that a table reads as its rows do.
func when(pattern string, reason v1alpha1.Reason, summary, next string) rule {
	return rule{reason, regexp.MustCompile(pattern), summary, next}
}

// These join the tables for each place where a message can come from several.
var (
	sourceRules  = slices.Concat(chartErrors, absences, fetchErrors)
	releaseRules = slices.Concat(templateErrors, valuesErrors, buildErrors, helmErrors, refusals, absences, lastResorts)
	writeRules   = slices.Concat(serverRefusals, refusals)
	removalRules = slices.Concat(remainders, uninstallErrors, refusals)
	startRules   = slices.Concat(startErrors, absences, startFailures)
	setupRules   = slices.Concat(absences, setupErrors)
)

var (
	// joint is where Helm joins the errors of several objects. No rule may read across it.
	joint = regexp.MustCompile(` && (?:server-side|cannot patch|failed to|conflict occurred)`)
	// refusedIn matches the namespace of the object that Helm or Flux could not apply.
	refusedIn = regexp.MustCompile(`(?:apply failed for object |^\w+/)([a-z0-9-]+)/`)
)

// recognize applies the first rule that matches message.
func recognize(message string, rules []rule) finding {
	parts := joint.Split(message, -1)
	for _, r := range rules {
		for _, part := range parts {
			if groups := r.pattern.FindStringSubmatch(part); groups != nil {
				return r.apply(part, groups[1:])
			}
		}
	}
	return finding{}
}

func (r rule) apply(message string, groups []string) finding {
	var pairs []string
	for i, group := range groups {
		pairs = append(pairs, fmt.Sprint("$", i+1), excerpt(group))
	}
	if in := refusedIn.FindStringSubmatch(message); in != nil {
		pairs = append(pairs, "$namespace", in[1])
	}
	return finding{reason: r.reason, summary: r.summary, next: r.next}.fill(pairs...)
}

// longestExcerpt is in bytes.
const longestExcerpt = 200

// excerpt cuts between words, because half a secret value would not be masked.
func excerpt(text string) string {
	if len(text) <= longestExcerpt {
		return strings.TrimSpace(text)
	}
	return text[:strings.LastIndex(text[:longestExcerpt], " ")+1] + "…"
}

// These say whether a release has got as far as its contents.
var (
	// waited matches what Flux says of a release that was applied, and then failed over what it runs.
	waited = regexp.MustCompile(`(?i)health check|failed early|timeout waiting|timed out waiting|deadline exceeded|not ready|` +
		hookFailed.String())

	// unapplied matches an error that can read alike, although the present spec never arrived.
	unapplied = regexp.MustCompile(`dry-run failed|failed calling webhook`)

	hookFailed = regexp.MustCompile(`failed (pre|post)-install|(pre|post)-upgrade hooks failed|Helm test failed`)
)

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

// recognize applies the first rule that matches message.
func recognize(message string, rules []rule) finding {
	for _, r := range rules {
		if groups := r.pattern.FindStringSubmatch(message); groups != nil {
			var pairs []string
			for i, group := range groups[1:] {
				pairs = append(pairs, fmt.Sprint("$", i+1), excerpt(group))
			}
			return finding{reason: r.reason, summary: r.summary, next: r.next}.fill(pairs...)
		}
	}
	return finding{}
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

package cli

import (
	"cmp"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// These keep a comment within what GitHub takes.
const (
	maxCause = 8000
	maxLinks = 50
)

// cloneSummary is what a pipeline needs to know of a clone. Its JSON form is printed.
type cloneSummary struct {
	Name     string         `json:"name"`
	Tenant   string         `json:"tenant"`
	Revision int            `json:"revision,omitempty"`
	Phase    v1alpha1.Phase `json:"phase,omitempty"`
	URLs     []string       `json:"urls"`
	Warnings []string       `json:"warnings,omitempty"`
	// ExpiresAt is zero without a ttl.
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	// Error is the refusal, or the cause of a verdict other than Ready.
	Error string `json:"error,omitempty"`
}

func summarise(tenant, name string, s v1alpha1.EnvironmentStatus, err error) cloneSummary {
	summary := cloneSummary{
		Name: name, Tenant: cmp.Or(tenant, v1alpha1.DefaultTenant), Revision: s.RequestedRevision, Phase: s.Phase,
		URLs: append([]string{}, s.URLs...), Warnings: s.HostWarnings, ExpiresAt: s.ExpiresAt,
	}
	if err != nil {
		summary.Error = err.Error()
	}
	return summary
}

// print adds only the expiry to text, where the progress has said the rest.
func (s cloneSummary) print(w io.Writer, format string) error {
	switch {
	case format == formatJSON:
		return write(w, format, s)
	case format == formatMarkdown:
		say(w, "%s", s.markdown())
	case !s.ExpiresAt.IsZero():
		say(w, "%s: expires at %s", qualified(s.Tenant, s.Name), stamp(s.ExpiresAt))
	}
	return nil
}

// plainURL matches what cannot leave a link. A wildcard host does not, and is no address to follow either.
var plainURL = regexp.MustCompile(`^https?://[\w.:-]+(/[\w./~%-]*)?$`)

// markdown fences all that comes from charts and clusters, so that it can neither format, link nor mention.
func (s cloneSummary) markdown() string {
	outcome := oneLine(string(s.Phase))
	if s.Error != "" && s.Phase != v1alpha1.PhaseFailed && s.Phase != v1alpha1.PhaseTimedOut {
		outcome = "not released"
	}
	blocks := []string{"### Preview `" + qualified(s.Tenant, s.Name) + "`: " + outcome}
	var links, notes []string
	for _, url := range s.URLs[:min(len(s.URLs), maxLinks)] {
		if plainURL.MatchString(url) {
			links = append(links, "- <"+url+">")
		} else {
			notes = append(notes, url)
		}
	}
	if more := len(s.URLs) - maxLinks; more > 0 {
		links = append(links, "- and "+phrase.Count(more, "other"))
	}
	if len(links) > 0 {
		blocks = append(blocks, strings.Join(links, "\n"))
	}
	for _, text := range []string{s.Error, strings.Join(append(notes, s.Warnings...), "\n")} {
		if text != "" {
			blocks = append(blocks, fenced(clip(text, maxCause)))
		}
	}
	if !s.ExpiresAt.IsZero() {
		blocks = append(blocks, "It expires at "+stamp(s.ExpiresAt)+", unless it is updated or extended.")
	}
	return strings.Join(blocks, "\n\n")
}

// fenced makes a block of code, whose fence is longer than any in text. The indent keeps
// GitLab from reading a line that starts with a slash as a quick action.
func fenced(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + "text\n " + hang(text, " ") + "\n" + fence
}

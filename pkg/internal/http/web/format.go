package web

import (
	"fmt"
	"html/template"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/yamltext"
)

func functions() template.FuncMap {
	return template.FuncMap{
		"asset":          func(name string) string { return Root + "assets/" + name + "?" + assetVersion() },
		"environmentURL": EnvironmentPath, "stackURL": stackURL,
		"stateOf": stateOf, "headline": headline, "note": note, "merged": merged, "startOf": startOf,
		"tone": tone, "words": words, "sentence": sentence, "count": phrase.Count, "span": span, "yaml": asYAML, "join": strings.Join,
		"needsAttention": func(s v1alpha1.EnvironmentStatus) bool { return groupOf(s) == problems },
		"instant":        func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"hasSuffix":      strings.HasSuffix,
		"clock":          clock,
		"zoned":          func(t time.Time) string { return t.Format("Mon 2 Jan 15:04 MST") },
		"host": func(address string) string {
			return strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "http://")
		},
		"cores": func(n float64) string { return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%.2f", n), "0"), ".") },
		"bytes": inBytes,
	}
}

// tone gives the colour and the icon of any phase, health, result or action. No two tones share an icon.
func tone(state any) string {
	switch fmt.Sprint(state) {
	case "Ready", "Healthy", "Done", "Passed", "Reachable", "create":
		return "ok"
	case "Progressing", "Deleting", "Running", "Releasing", "Soaking", "update":
		return "busy"
	case "Failed", "TimedOut", "Halted", "Unreachable", "delete", "replace":
		return "bad"
	case "Degraded", "Warning", "Incomplete", "RolledBack":
		return "warn"
	case "Suspended", "Paused":
		return "held"
	case "AwaitingApproval":
		return "review"
	case "Blocked", "Skipped", "Aborted", "Superseded", "Rejected":
		return "off"
	case "Waiting", "Pending", "AwaitingWindow":
		return "wait"
	}
	return "unknown"
}

// words spells a name such as TimedOut as "Timed out".
func words(name any) string {
	var text strings.Builder
	for i, r := range fmt.Sprint(name) {
		if i > 0 && unicode.IsUpper(r) {
			text.WriteByte(' ')
			r = unicode.ToLower(r)
		}
		text.WriteRune(r)
	}
	return sentence(text.String())
}

func sentence(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

func span(d time.Duration) string {
	switch seconds := int(d.Round(time.Second).Seconds()); {
	case d < 10*time.Second:
		return fmt.Sprintf("%.1f s", max(d, 0).Seconds())
	case seconds < 120:
		return fmt.Sprint(seconds, " s")
	case seconds < 2*3600:
		return fmt.Sprint((seconds+30)/60, " min")
	default:
		return fmt.Sprint((seconds+1800)/3600, " h")
	}
}

func inBytes(n float64) string {
	if n >= 1<<30 {
		return fmt.Sprintf("%.1f GiB", n/(1<<30))
	}
	return fmt.Sprintf("%.0f MiB", n/(1<<20))
}

func asYAML(value []byte) string {
	text, err := yamltext.FromJSON(value)
	if err != nil {
		return string(value)
	}
	return strings.TrimSuffix(text, "\n")
}

func clock(t time.Time) string { return t.UTC().Format("2 Jan 15:04 UTC") }

// merged joins updates that are alike under all their names, so that a new tag for twenty components is read once.
func merged(changes []v1alpha1.Change) (fewer []v1alpha1.Change) {
	for _, c := range changes {
		i := slices.IndexFunc(fewer, func(other v1alpha1.Change) bool {
			return c.Action == v1alpha1.ActionUpdate && other.Action == c.Action && reflect.DeepEqual(other.Fields, c.Fields)
		})
		if i < 0 {
			fewer = append(fewer, c)
		} else {
			fewer[i].Name += ", " + c.Name
		}
	}
	return fewer
}

package cli

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func quotedValue(text string) v1alpha1.Value {
	value, _ := v1alpha1.ValueOf(text)
	return value
}

func renderedUpgrade(level string, environments ...string) v1alpha1.RenderedChange {
	change := v1alpha1.RenderedChange{
		Component: "api", Action: v1alpha1.ActionUpdate, From: "6.6.0", To: "6.7.0",
		Record: &v1alpha1.TrackRecord{Ready: 12, Failed: 1, MedianSeconds: 40},
		Notes:  []v1alpha1.Note{{Reason: v1alpha1.NoteRestart, Object: "Deployment/api", Message: "its Pods restart"}},
		Objects: []v1alpha1.RenderedObject{
			{Object: v1alpha1.Object{Kind: "Service", Name: "api"}, Action: v1alpha1.ActionCreate, Content: v1alpha1.Value(`{"spec":{}}`)},
			{Object: v1alpha1.Object{Kind: "ConfigMap", Name: "api"}, Action: v1alpha1.ActionUpdate, Fields: []v1alpha1.RenderedField{
				{Path: "data.level", To: quotedValue(level)},
				{Path: "data.file", From: quotedValue("a\nb\n"), To: quotedValue("a\nc\n")},
			}},
		},
	}
	for _, name := range environments {
		change.Environments = append(change.Environments, v1alpha1.EnvironmentRef{Name: name})
	}
	return change
}

func renderedText(changes ...v1alpha1.RenderedChange) string {
	var text strings.Builder
	diffText{painter{out: &text}}.rendered(changes)
	return text.String()
}

func TestRenderedChangesAreShownOnceWithTheirExceptions(t *testing.T) {
	broken := v1alpha1.RenderedChange{
		Component: "api", Environments: []v1alpha1.EnvironmentRef{{Tenant: "pay", Name: "qa"}}, Problem: "no\nchart",
	}
	got := renderedText(renderedUpgrade("info", strings.Fields("a b c d e f g")...), renderedUpgrade("warn", "prod"), broken)
	const want = `
api in 7 environments (a, b, c, d, e and 2 more): changed from 6.6.0 to 6.7.0
  ! Deployment/api: its Pods restart
  6.7.0 has been Ready in 12 environments, typically after 40s, and has failed in 1
  + Service/api created
      + spec: {}
  ~ ConfigMap/api
      + data.level: "info"
      ~ data.file:
            a
          - b
          + c
  but in prod: changed from 6.6.0 to 6.7.0, with these differences
    ~ ConfigMap/api
        + data.level: "warn"
  but in pay/qa: cannot be rendered: no
      chart
`
	if got != want {
		t.Errorf("got%s", got)
	}
}

// withText has text wherever a chart or a document can put some.
func withText(text string) v1alpha1.Preview {
	change := renderedUpgrade(text, "dev")
	change.To = text
	change.Notes[0].Message = text
	change.Objects[0].Name = text
	change.Objects[1].Fields[1] = v1alpha1.RenderedField{Path: text, To: quotedValue(text)}
	d := v1alpha1.Diff{
		Environment: "dev", Problem: text, Losses: []string{text},
		Components: []v1alpha1.Change{{Name: "api", Action: v1alpha1.ActionUpdate, Fields: []v1alpha1.FieldChange{{Path: text}}}},
	}
	return v1alpha1.Preview{Diffs: []v1alpha1.Diff{d}, Rendered: []v1alpha1.RenderedChange{change, {Component: "db", Problem: text}}}
}

func TestAChartCannotSteerTheTerminal(t *testing.T) {
	changes := withText("\x1b[2J\nforged").Rendered
	if got := renderedText(changes...); strings.Contains(got, "\x1b") || strings.Contains(got, "\nforged") {
		t.Errorf("got %q", got)
	}
}

// markupOf gives what Markdown reads outside of fenced blocks and code spans.
func markupOf(comment string) (markup string) {
	ticks, fence := regexp.MustCompile("`+"), ""
	for line := range strings.Lines(comment) {
		switch bare := strings.TrimSpace(line); {
		case fence != "":
			if strings.HasPrefix(bare, fence) && strings.Trim(bare, "`") == "" {
				fence = ""
			}
		case strings.HasPrefix(bare, "```"):
			fence = ticks.FindString(bare)
		default:
			open, from := "", 0
			for _, run := range ticks.FindAllStringIndex(line, -1) {
				switch open {
				case "":
					markup += line[from:run[0]]
					open = line[run[0]:run[1]]
					from = run[0]
				case line[run[0]:run[1]]:
					open = ""
					from = run[1]
				}
			}
			markup += line[from:]
		}
	}
	return markup
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	for _, text := range []string{
		"@team <img> a|b #1", "` @team and `` <img>", "x\n```\n@team\n````\n</details><img>", "\\` @team <img>\\",
	} {
		comment := markdown(withText(text))
		if markup := markupOf(comment); strings.ContainsAny(markup, "@|`\\") || strings.Contains(markup, "<img>") ||
			strings.Count(markup, "</details>") != 2 || !strings.Contains(comment, "@team") {
			t.Errorf("%q gives\n%s", text, comment)
		}
	}
}

func TestMarkdownShowsEqualPlainDiffsOnce(t *testing.T) {
	var p v1alpha1.Preview
	for _, pair := range [][2]string{{"prod", "1"}, {"dev", "2"}, {"qa", "2"}} {
		fields := []v1alpha1.FieldChange{{Path: "HelmRelease.spec.values.tag", To: v1alpha1.Value(pair[1])}}
		changes := []v1alpha1.Change{{Name: "api", Action: v1alpha1.ActionUpdate, Fields: fields}}
		p.Diffs = append(p.Diffs, v1alpha1.Diff{Environment: pair[0], Components: changes})
	}
	got := markdown(p)
	if !strings.Contains(got, "- dev, qa: api changed\n- prod: api changed\n") ||
		strings.Count(got, "\n+      HelmRelease.spec.values.tag: 2\n") != 1 {
		t.Errorf("got\n%s", got)
	}
	if got := markdown(v1alpha1.Preview{}); !strings.Contains(got, "Nothing would change.") {
		t.Errorf("got\n%s", got)
	}
}

func TestMarkdownKeepsTheGravestOfWhatDoesNotFit(t *testing.T) {
	for _, components := range []int{1, 150, 2000} {
		var changes []v1alpha1.RenderedChange
		for i := range components {
			changes = append(changes, renderedUpgrade(strings.Repeat("é", 300), "dev"))
			changes[i].Component = fmt.Sprint("c", i)
		}
		last := &changes[components-1]
		last.Notes = append(last.Notes, v1alpha1.Note{Reason: v1alpha1.NoteClaim, Message: "loses its data"})
		got := markdown(v1alpha1.Preview{Rendered: changes})
		if len(got) > longestComment || !strings.Contains(got, ":warning: loses its data") ||
			!strings.Contains(got, "`"+last.Component+"`**") || strings.Contains(got, "Left out") != (components > 1) ||
			strings.Count(got, "<details>") != strings.Count(markupOf(got), "</details>") {
			t.Errorf("%d components give %d bytes, which end in\n%s", components, len(got), got[max(0, len(got)-1000):])
		}
		if components == 150 && !strings.Contains(got, "<code>c149 in dev") {
			t.Error("the details of the gravest are left out")
		}
	}
}

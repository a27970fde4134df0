package cli

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/rendered"
)

// The gravity of a [rendered.Part] is well below these.
const (
	gravityOfPlain   = 50
	gravityOfDetails = 100
)

// markdown writes a pull request's comment: a summary, and then the details, folded.
func markdown(p v1alpha1.Preview) string {
	if !differs(p) && len(p.Rendered) == 0 {
		return "### stackbridge diff\n\nNothing would change.\n"
	}
	var summary, details []piece
	for _, document := range p.Documents {
		if document.Action == v1alpha1.ActionNone {
			continue
		}
		text := applied(document, "would be ")
		if document.ManagedBy == v1alpha1.ManagerKubernetes {
			text += "; its Kubernetes resource manages it, so apply needs --take-over"
		}
		summary = append(summary, piece{text: "- " + prose(text) + "\n", about: "a document", gravity: gravityOfPlain})
	}
	for _, env := range p.Overrides {
		for _, f := range env.Fields {
			text := fmt.Sprintf("- :warning: %s keeps an override: %s\n",
				prose(qualified(env.Tenant, env.Name)), codeSpan(describeOverridden(f)))
			summary = append(summary, piece{text: text, about: "an override", gravity: gravityOfPlain})
		}
	}
	for _, env := range p.SetAside {
		for _, f := range env.Fields {
			text := fmt.Sprintf("- :warning: %s does not run what %s has set aside: %s\n",
				prose(qualified(env.Tenant, env.Name)), setAsideBy(env.Fields), codeSpan(f.String()))
			summary = append(summary, piece{text: text, about: "a set-aside field", gravity: gravityOfPlain})
		}
	}
	for _, d := range equalDiffs(p.Diffs) {
		summary = append(summary, d.summary()...)
		details = append(details, d.details()...)
	}
	for _, component := range rendered.Outline(p.Rendered) {
		for i, part := range component.Parts {
			title := "**" + codeSpan(component.Name) + "** in " + prose(part.Where())
			if i > 0 {
				title = "but " + title
			}
			summary = append(summary, partSummary(title, component.Name, part)...)
			details = append(details, partDetails(component.Name, part)...)
		}
	}
	return fitted("### stackbridge diff\n\n", slices.Concat(summary, details))
}

func partSummary(title, component string, part rendered.Part) []piece {
	head := piece{text: "- " + title + ": " + prose(part.Summary()) + "\n", about: component, gravity: part.Gravity()}
	if part.Problem != "" {
		head.text += "  - :x: " + prose(part.Problem) + "\n"
	}
	if part.Record != "" {
		head.text += "  - " + prose(part.Record) + "\n"
	}
	pieces := []piece{head}
	for _, note := range part.Notes {
		text := prose(rendered.NoteText(note))
		if rendered.IsGrave(note.Reason) {
			text = ":warning: " + text
		}
		gravity := rendered.Part{Notes: []v1alpha1.Note{note}}.Gravity()
		pieces = append(pieces, piece{text: "  - " + text + "\n", about: component, gravity: gravity, under: true})
	}
	return pieces
}

func partDetails(component string, part rendered.Part) []piece {
	title := component + " in " + part.Where()
	if part.Relative {
		title += ", where it differs"
	}
	var blocks []string
	for _, entry := range part.Entries {
		blocks = append(blocks, diffBlock(entryLines([]rendered.Entry{entry})))
	}
	for _, text := range part.Without {
		blocks = append(blocks, "  not here: "+oneLine(text)+"\n")
	}
	return folds(title, blocks, piece{about: component, gravity: gravityOfDetails + part.Gravity()})
}

// diffBlock puts the sign first on each line, where it gives the colour.
func diffBlock(lines []rendered.Line) string {
	var block strings.Builder
	for _, line := range lines {
		indent, text, _ := strings.Cut(line.Text, rendered.Sign(line.Action))
		block.WriteString(rendered.Sign(line.Action) + indent + text + "\n")
	}
	return block.String()
}

// plainDiff is the diff of Flux's objects, in the environments where it reads the same.
type plainDiff struct {
	v1alpha1.Diff
	environments []v1alpha1.EnvironmentRef
	body         string
}

func equalDiffs(diffs []v1alpha1.Diff) (groups []*plainDiff) {
	byText := map[string]*plainDiff{}
	for _, d := range diffs {
		ref := v1alpha1.EnvironmentRef{Tenant: d.Tenant, Name: d.Environment}
		d.Tenant = ""
		d.Environment = ""
		var text strings.Builder
		diffText{painter{out: &text}}.diff(d)
		if byText[text.String()] == nil {
			// The first line names the environment, and the summary has its other words.
			_, body, _ := strings.Cut(text.String(), "\n")
			byText[text.String()] = &plainDiff{Diff: d, body: body}
			groups = append(groups, byText[text.String()])
		}
		byText[text.String()].environments = append(byText[text.String()].environments, ref)
	}
	slices.SortStableFunc(groups, func(a, b *plainDiff) int { return cmp.Compare(len(b.environments), len(a.environments)) })
	return groups
}

func (d *plainDiff) summary() []piece {
	where := rendered.Where(d.environments)
	head := piece{text: "- " + prose(where), about: where, gravity: gravityOfPlain}
	if d.Suspended {
		head.text += ", once resumed"
	}
	var changed []string
	for _, change := range slices.Concat(d.Namespace, d.Components) {
		changed = append(changed, change.Name+" "+actionWords[change.Action].word)
	}
	switch {
	case d.Problem != "":
		head.text += ": :x: cannot be rendered, and would fail: " + prose(d.Problem) + "\n"
		head.gravity = -1
	case changed != nil:
		head.text += ": " + prose(phrase.List(changed)) + "\n"
	default:
		head.text += ": " + phrase.Count(len(d.Objects), "object") + " to write or delete\n"
	}
	pieces := []piece{head}
	for _, loss := range d.Losses {
		pieces[0].gravity = -1
		pieces = append(pieces, piece{text: "  - :warning: needs `--allow-replace`: " + prose(loss) + "\n", about: where, under: true})
	}
	return pieces
}

var signed = regexp.MustCompile(`^( +)([-+~!]) `)

func (d *plainDiff) details() []piece {
	var blocks []string
	for line := range strings.Lines(d.body) {
		blocks = append(blocks, signed.ReplaceAllString(line, "$2$1"))
	}
	where := rendered.Where(d.environments)
	return folds("What Flux is given in "+where, blocks, piece{about: where, gravity: gravityOfDetails + gravityOfPlain})
}

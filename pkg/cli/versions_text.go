package cli

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/imageref"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

const (
	// mostColumns is how many environments fit side by side.
	mostColumns = 5
	// sourceSubject stands in the place of a repository for a component's chart or source. It sorts before all of those.
	sourceSubject = "(source)"
	unknown       = "unknown"
)

var (
	useNotes    = map[v1alpha1.ImageUse]string{v1alpha1.ImageOutgoing: "outgoing", v1alpha1.ImageJob: "Job"}
	behindNotes = map[bool]string{true: "behind"}
)

// versionRow is one row of the table: an image's repository, the source, or a workload that cannot be seen.
type versionRow struct{ component, subject string }

// versionsTable has a column for each of a few environments. Of many, it lists together those that run the same.
func versionsTable(v v1alpha1.Versions) string {
	cells := map[versionRow][]string{}
	var names []string
	for x, env := range v.Environments {
		names = append(names, environmentLabel(env))
		for _, c := range env.Components {
			for subject, text := range versionCells(c) {
				line := versionRow{c.Name, subject}
				if cells[line] == nil {
					cells[line] = make([]string, len(v.Environments))
				}
				cells[line][x] = text
			}
		}
	}
	rows := [][]string{append([]string{"COMPONENT", "IMAGE"}, names...)}
	if len(names) > mostColumns {
		rows[0] = strings.Fields("COMPONENT IMAGE VERSION ENVIRONMENTS")
	}
	for _, line := range slices.SortedFunc(maps.Keys(cells), func(a, b versionRow) int {
		return cmp.Or(cmp.Compare(a.component, b.component), cmp.Compare(a.subject, b.subject))
	}) {
		markUnknown(cells[line], v.Environments)
		if len(names) > mostColumns {
			rows = append(rows, groupedRows(line, cells[line], names)...)
			continue
		}
		row := []string{line.component, line.subject}
		for _, text := range cells[line] {
			row = append(row, orDash(text))
		}
		rows = append(rows, row)
	}
	return table(rows...)
}

func environmentLabel(env v1alpha1.EnvironmentVersions) string {
	if env.DeletedAt.IsZero() {
		return env.Name
	}
	return env.Name + " (deleted)"
}

// versionCells gives a component's cells by their subjects.
func versionCells(c v1alpha1.RunningComponent) map[string]string {
	cells := map[string]string{sourceSubject: noted(cmp.Or(c.Version, "none"), behindNotes[c.Behind], releaseNote(c))}
	for _, r := range c.MainImages() {
		reference := imageref.Parse(r.Image)
		if cells[reference.Repository] != "" {
			cells[reference.Repository] += ", "
		}
		cells[reference.Repository] += noted(reference.Version(), imageNote(r))
	}
	for _, workload := range c.Unseen {
		cells[workload] = unknown
	}
	return cells
}

func releaseNote(c v1alpha1.RunningComponent) string {
	var all []string
	if c.Phase != v1alpha1.PhaseReady {
		all = append(all, string(c.Phase))
	}
	if c.ChangedByHand {
		all = append(all, "changed by hand")
	}
	return notes(all...)
}

func imageNote(r v1alpha1.RunningImage) string { return notes(useNotes[r.Use], behindNotes[r.Behind]) }

func notes(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(note string) bool { return note == "" }), ", ")
}

func noted(text string, all ...string) string {
	if joined := notes(all...); joined != "" {
		return text + " (" + joined + ")"
	}
	return text
}

// markUnknown keeps what was last seen of an environment from passing for what ran.
func markUnknown(cells []string, envs []v1alpha1.EnvironmentVersions) {
	for x, env := range envs {
		switch {
		case env.Unknown == "" || cells[x] == unknown:
		case cells[x] == "":
			cells[x] = unknown
		default:
			cells[x] = unknown + ", was " + cells[x]
		}
	}
}

// groupedRows has one for each different cell, the most common first.
func groupedRows(line versionRow, cells, names []string) (rows [][]string) {
	groups := map[string][]string{}
	for x, text := range cells {
		if text != "" {
			groups[text] = append(groups[text], names[x])
		}
	}
	for _, text := range slices.SortedFunc(maps.Keys(groups), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(groups[b]), len(groups[a])), cmp.Compare(a, b))
	}) {
		where := phrase.ListOf(groups[text], 4)
		if len(groups[text]) == len(names) {
			where = fmt.Sprint("all ", len(names))
		}
		rows = append(rows, []string{line.component, line.subject, text, where})
	}
	return rows
}

// imageTable has a row for each place of an image, and for each workload that may have it.
func imageTable(v v1alpha1.Versions) string {
	rows := [][]string{strings.Fields("STACK ENVIRONMENT COMPONENT IMAGE NOTE")}
	for _, env := range v.Environments {
		for _, c := range env.Components {
			for _, r := range c.Images {
				note := notes(imageNote(r), releaseNote(c))
				if env.Unknown != "" {
					note = notes("as last seen", note)
				}
				rows = append(rows, []string{env.Stack, environmentLabel(env), c.Name, r.Image, note})
			}
			if len(c.Unseen) > 0 {
				rows = append(rows, []string{env.Stack, environmentLabel(env), c.Name, unknown, "cannot see " + phrase.List(c.Unseen)})
			}
		}
	}
	return table(rows...)
}

// unknownEnvironments gives a warning for each reason.
func unknownEnvironments(v v1alpha1.Versions) (warnings []string) {
	byReason := map[string][]string{}
	for _, env := range v.Environments {
		if env.Unknown != "" {
			byReason[env.Unknown] = append(byReason[env.Unknown], env.Name)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		warnings = append(warnings, fmt.Sprintf("the versions of %s are unknown: %s", phrase.List(byReason[reason]), reason))
	}
	return warnings
}

// writeVersionsCSV has a row for each image, and one for a component or an environment that has none.
func writeVersionsCSV(w io.Writer, v v1alpha1.Versions) error {
	rows := [][]string{strings.Fields(`at stack environment deleted_at component version version_behind phase changed_by_hand
		image use image_behind since until unknown`)}
	for _, env := range v.Environments {
		for _, c := range atLeastOne(env.Components) {
			for _, r := range atLeastOne(c.Images) {
				row := []string{
					stamp(v.At), env.Stack, env.Name, stamp(env.DeletedAt), c.Name, c.Version, strconv.FormatBool(c.Behind),
					string(c.Phase), strconv.FormatBool(c.ChangedByHand), r.Image, string(r.Use), strconv.FormatBool(r.Behind),
					stamp(c.Since), stamp(c.Until), notes(append([]string{env.Unknown}, c.Unseen...)...),
				}
				for i, cell := range row {
					row[i] = escapeFormula(cell)
				}
				rows = append(rows, row)
			}
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func atLeastOne[T any](items []T) []T {
	if len(items) == 0 {
		return make([]T, 1)
	}
	return items
}

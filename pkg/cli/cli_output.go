package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/yamltext"
)

const (
	formatText = "text"
	formatJSON = "json"
	formatYAML = "yaml"
	// Only usage and versions have CSV, and only clone has Markdown.
	formatCSV      = "csv"
	formatMarkdown = "markdown"
)

// output prints a command's result in the format that -o names.
type output struct {
	console *console
	format  string
}

// outputFlag adds -o, with text, JSON, YAML and any further formats.
func (c *console) outputFlag(cmd *cobra.Command, further ...string) *output {
	o := &output{console: c}
	choiceFlag(cmd, &o.format, "output", "o", "the format", append([]string{formatText, formatJSON, formatYAML}, further...)...)
	return o
}

func (o *output) isText() bool { return o.format == formatText }

// write prints the server's reply, as YAML where text is asked for.
func (o *output) write(reply any) error { return write(o.console.out, o.format, reply) }

// show prints the text if that is asked for, and otherwise the reply.
func (o *output) show(reply any, text string) error {
	if !o.isText() {
		return o.write(reply)
	}
	say(o.console.out, "%s", text)
	return nil
}

// writeUnlessText is for a command whose text is its progress.
func (o *output) writeUnlessText(reply any) error {
	if o.isText() {
		return nil
	}
	return o.write(reply)
}

func (o *output) list(l listing) error { return o.show(l.reply, l.table()) }

// progress is the console for text for people. Any other format has standard output to itself.
func (o *output) progress() *console {
	progress := *o.console
	if !o.isText() {
		progress.out = progress.err
	}
	return &progress
}

// write prints value as JSON, or else as YAML.
func write(w io.Writer, format string, value any) (err error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	text := data.String()
	if format != formatJSON {
		if text, err = yamltext.FromJSON(data.Bytes()); err != nil {
			return err
		}
	}
	_, err = io.WriteString(w, escapeControls(text))
	return err
}

// escapeControls escapes the terminal codes that the encoders leave. In both
// formats they stand between double quotes, where the escape means the same.
func escapeControls(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if yamltext.Steers(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// writeStream prints YAML documents.
func writeStream[T any](w io.Writer, documents []T) error {
	for _, document := range documents {
		if _, err := io.WriteString(w, "---\n"); err != nil {
			return err
		}
		if err := write(w, formatYAML, document); err != nil {
			return err
		}
	}
	return nil
}

func (c *console) warnAll(warnings []string) {
	for _, warning := range warnings {
		say(c.err, "Warning: %s", hang(warning, "  "))
	}
}

// listing is a list in both of its forms.
type listing struct {
	reply  any
	header []string
	// rows start with the item's name.
	rows [][]string
}

func tabulate[T any](items []T, header string, row func(T) []string) listing {
	listed := listing{reply: v1alpha1.List[T]{Items: items}, header: strings.Fields(header)}
	for _, item := range items {
		listed.rows = append(listed.rows, row(item))
	}
	return listed
}

// withColumn adds a column before the last, unless all of its cells would be empty.
func withColumn[T any](listed listing, name string, items []T, cell func(T) string) listing {
	if !slices.ContainsFunc(items, func(item T) bool { return cell(item) != "" }) {
		return listed
	}
	column := len(listed.header) - 1
	listed.header = slices.Insert(listed.header, column, name)
	for i, item := range items {
		listed.rows[i] = slices.Insert(listed.rows[i], column, orDash(cell(item)))
	}
	return listed
}

func (l listing) table() string { return table(append([][]string{l.header}, l.rows...)...) }

// brief shortens a message for a list. The status, and -o json, have all of it.
func brief(message string) string { return clip(oneLine(message), 100) }

// section is a further table, unless that would be empty.
func section[T any](items []T, header string, row func(T) []string) string {
	if len(items) == 0 {
		return ""
	}
	return "\n\n" + tabulate(items, header, row).table()
}

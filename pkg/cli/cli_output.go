package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/yamltext"
)

const (
	formatText = "text"
	formatJSON = "json"
	formatYAML = "yaml"
)

func outputFlag(cmd *cobra.Command, format *string) {
	choiceFlag(cmd, format, "output", "o", "the format", formatText, formatJSON, formatYAML)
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

// progress is where text for people goes. Any other format has standard output to itself.
func (c *console) progress(format string) io.Writer {
	if format == formatText {
		return c.out
	}
	return c.err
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

func (l listing) table() string { return table(append([][]string{l.header}, l.rows...)...) }

func (c *console) showListing(listed listing, format string) error {
	if format != formatText {
		return write(c.out, format, listed.reply)
	}
	say(c.out, "%s", listed.table())
	return nil
}

// brief shortens a message for a list. The status, and -o json, have all of it.
func brief(message string) string { return clip(oneLine(message), 100) }

// section is a further table, unless that would be empty.
func section[T any](items []T, header string, row func(T) []string) string {
	if len(items) == 0 {
		return ""
	}
	return "\n\n" + tabulate(items, header, row).table()
}

package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"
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
		if text, err = toYAML(&data); err != nil {
			return err
		}
	}
	_, err = io.WriteString(w, escapeControls(text))
	return err
}

func toYAML(data io.Reader) (string, error) {
	decoder := json.NewDecoder(data)
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		return "", err
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(yamlNode(tree)), encoder.Close())
	return text.String(), err
}

// escapeControls escapes the terminal codes that the encoders leave. In both
// formats they stand between double quotes, where the escape means the same.
func escapeControls(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if steers(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

// needsQuotes matches the strings that YAML 1.1, which Kubernetes reads, takes
// for something else, and those that a literal block would not keep.
var needsQuotes = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|<<|=|[-+]?\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?)$|^\s|[\x{2028}\x{2029}]`)

// yamlNode converts decoded JSON, and keeps each number's digits.
func yamlNode(value any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch value := value.(type) {
	case map[string]any:
		node.Kind = yaml.MappingNode
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Content = append(node.Content, yamlNode(key), yamlNode(value[key]))
		}
	case []any:
		node.Kind = yaml.SequenceNode
		for _, item := range value {
			node.Content = append(node.Content, yamlNode(item))
		}
	case string:
		node.Tag, node.Value = "!!str", value
		if needsQuotes.MatchString(value) || strings.ContainsFunc(value, steers) {
			node.Style = yaml.DoubleQuotedStyle
		}
	case nil:
		node.Value = "null"
	default:
		node.Value = fmt.Sprint(value)
	}
	return node
}

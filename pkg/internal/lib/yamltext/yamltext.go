// Package yamltext writes YAML that people can read, and that every reader takes to mean the same.
package yamltext

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// FromJSON converts one JSON value. Keys are sorted.
func FromJSON(data []byte) (string, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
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
		node.Tag = "!!str"
		node.Value = value
		if needsQuotes.MatchString(value) || strings.ContainsFunc(value, Steers) {
			node.Style = yaml.DoubleQuotedStyle
		}
	case nil:
		node.Value = "null"
	default:
		node.Value = fmt.Sprint(value)
	}
	return node
}

// Steers reports whether r would steer a terminal or the direction of text.
func Steers(r rune) bool {
	return r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
}

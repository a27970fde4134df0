package sensitive

import (
	"encoding/json"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// longestYAML bounds the memory of parsing. A longer text is read by lines.
const longestYAML = 256 << 10

// readYAML gives the documents of a text that is made of maps and lists. JSON is such a text.
func readYAML(text string) (documents []any, ok bool) {
	if len(text) > longestYAML || !strings.ContainsAny(text, ":[") {
		return nil, false
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			return documents, errors.Is(err, io.EOF) && len(documents) > 0
		}
		switch value := fromYAML(document.Content[0]).(type) {
		case nil:
		case map[string]any, []any:
			documents = append(documents, value)
		default:
			return nil, false
		}
	}
}

// fromYAML follows no alias of a map or a list, which could multiply the work. Its anchor is read where it stands.
func fromYAML(n *yaml.Node) any {
	switch {
	case n.Kind == yaml.MappingNode:
		fields := map[string]any{}
		for i := 0; i+1 < len(n.Content); i += 2 {
			fields[n.Content[i].Value] = fromYAML(n.Content[i+1])
		}
		return fields
	case n.Kind == yaml.SequenceNode:
		items := make([]any, len(n.Content))
		for i, item := range n.Content {
			items[i] = fromYAML(item)
		}
		return items
	case n.Kind == yaml.AliasNode && n.Alias.Kind == yaml.ScalarNode && len(n.Alias.Value) <= longestKey:
		return fromYAML(n.Alias)
	case n.Kind == yaml.AliasNode:
		return nil
	}
	switch n.ShortTag() {
	case "!!str", "!!binary":
		return n.Value
	case "!!int", "!!float":
		return json.Number(n.Value)
	}
	// Booleans are no secrets, and a tag of the application's own, such as !env_var, leads to one.
	return nil
}

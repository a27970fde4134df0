package sensitive

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// deepest bounds texts within texts, each of which is read once more.
const deepest = 3

// text looks at a string: as a whole if its key marks a secret, and else for what is written in it.
func (s *search) text(text string, at site) {
	whole := at.says.secret() && s.judge(text, KindKey, at)
	if !whole {
		at.says = nothing
	}
	if len(text) < len("pw=x") {
		return
	}
	s.shaped(text, at)
	at.says = nothing
	at.each = nothing
	at.depth++
	// Parsing costs far more than a search for the words that mark a secret.
	if at.depth <= deepest && (at.patchesSecret || mentionsSecret(text)) {
		start, widest := len(s.found), oneWord
		if tree, parsed := readYAML(text); parsed {
			s.value(tree, at)
		} else {
			widest = wholeLine
			s.secretData(text, at)
		}
		again := len(s.found)
		s.assignments(text, at, widest)
		s.dropRepeats(start, again)
	}
}

// dropRepeats drops what a second reading of a text has found again. It knows fewer parents, and would need a mark of its own.
func (s *search) dropRepeats(start, again int) {
	first := map[[2]string]bool{}
	for _, f := range s.found[start:again] {
		first[[2]string{f.Key(), f.Value}] = true
	}
	news := slices.DeleteFunc(s.found[again:], func(f Finding) bool { return first[[2]string{f.Key(), f.Value}] })
	s.found = s.found[:again+len(news)]
}

func mentionsSecret(text string) bool {
	text = strings.ToLower(text)
	hints := []string{"pass", "pw", "token", "secret", "key", "credential", "authorization", "dockerconfig"}
	return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(text, hint) })
}

// extent is how far an unquoted value goes.
type extent int

const (
	oneWord extent = iota
	wholeLine
)

// assignments finds KEY=VALUE, "KEY":"VALUE" and --KEY VALUE. With wholeLine, a line of KEY: VALUE counts too,
// which in a message would be taken from "failed to get token: timeout".
func (s *search) assignments(text string, at site, widest extent) {
	label, inURL := "", false
	for line := range strings.Lines(text) {
		for i := 0; i < len(line); i++ {
			switch c := line[i]; {
			case strings.HasPrefix(line[i:], "://"), strings.HasPrefix(line[i:], "jdbc:"):
				inURL = true
			case c == ' ' || c == '\n':
				inURL = false
			}
			key, span, ok := keyBefore(line, i, widest)
			if !ok {
				continue
			}
			if span == wholeLine && key == "name" {
				label, _ = valueAt(line[i+1:], span)
				break
			} else if span == wholeLine && key == "value" {
				key = label
			}
			if here := at.named(key); here.says.secret() {
				value, length := valueAt(line[i+1:], span)
				s.judge(value, map[bool]Kind{false: KindText, true: KindURL}[inURL && !isReference(value)], here)
				i += length
			}
		}
	}
}

// keyBefore gives the key that line[i] assigns to. With wholeLine, the key starts the line, so its value ends it.
func keyBefore(line string, i int, widest extent) (key string, span extent, ok bool) {
	sign := line[i]
	if sign != '=' && sign != ':' && sign != ' ' {
		return "", oneWord, false
	}
	from := max(0, i-2*longestKey)
	before := line[from:i]
	if sign != ' ' {
		before = strings.TrimRight(before, " \t")
	}
	bare := strings.TrimRight(before, `"'\`)
	rest := strings.TrimRightFunc(bare, isKeyLetter)
	key, after := bare[len(rest):], line[i+1:]
	if from == 0 && strings.Trim(rest, " \t-\"'") == "" && !strings.HasPrefix(key, "--") {
		span = widest
	}
	switch {
	case key == "", strings.HasSuffix(rest, "${"):
	case sign == ' ':
		ok = bare == before && isFlag(key) && !strings.HasPrefix(after, "-")
	case sign == '=':
		ok = !strings.HasPrefix(after, "=")
	default:
		// A host has its port right behind the colon.
		ok = span == wholeLine && strings.HasPrefix(after, " ") || bare != before && startsQuoted(after)
	}
	return strings.TrimLeft(key, "-"), span, ok
}

func isKeyLetter(r rune) bool {
	return r == '_' || r == '.' || r == '-' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
}

func startsQuoted(text string) bool {
	return strings.HasPrefix(strings.TrimLeft(text[:min(len(text), 4)], ` \`), `"`)
}

// valueAt gives the value at the start of text, and how much of text that takes.
func valueAt(text string, span extent) (value string, length int) {
	rest := strings.TrimLeft(text, " \t")
	if quoted := strings.TrimLeft(rest, `\`); quoted != "" && (quoted[0] == '"' || quoted[0] == '\'') {
		value, _, _ = strings.Cut(quoted[1:], quoted[:1])
		return strings.TrimRight(value, "\\\n"), len(text) - len(quoted) + len(value)
	}
	// These start a command and a template's action, which may go on behind a space.
	if strings.HasPrefix(rest, "$(") || strings.HasPrefix(rest, "{{") || strings.HasPrefix(rest, "`") {
		return "", len(text) - len(rest)
	}
	end := len(rest)
	if i := strings.IndexAny(rest, " \t\n&;,\"'"); i >= 0 && span == oneWord {
		end = i
	}
	// These start a block or a tag in YAML.
	value = strings.TrimSpace(rest[:end])
	if span == wholeLine && (strings.Trim(value, "|>+-") == "" || yamlTag.MatchString(value)) {
		value = ""
	}
	return value, len(text) - len(rest) + end
}

var (
	yamlTag    = regexp.MustCompile(`^![a-z_]+ `)
	secretKind = regexp.MustCompile(`\bkind["']?\s*:\s*["']?Secret\b`)
)

// secretData reads the data of a Secret by lines, where a template keeps its text from being YAML.
func (s *search) secretData(text string, at site) {
	if !at.patchesSecret && (!strings.Contains(text, "Secret") || !secretKind.MatchString(text)) {
		return
	}
	at.says = data
	within := -1
	for line := range strings.Lines(text) {
		key, value, ok := strings.Cut(strings.TrimSpace(line), ":")
		switch indent := len(line) - len(strings.TrimLeft(line, " ")); {
		case !ok || strings.HasPrefix(key, "{{") || strings.HasPrefix(key, "#"):
		case key == "data" || key == "stringData":
			within = indent
			s.judge(strings.TrimSpace(value), KindData, at.named(key))
		case within >= 0 && indent > within:
			value, _ = valueAt(value, wholeLine)
			s.judge(value, KindData, at.named(key))
		default:
			within = -1
		}
	}
}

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

package springconfig

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

const (
	// maxExpandedBytes bounds a file whose aliases are written out.
	maxExpandedBytes = 2 * maxReplyBytes
	maxDepth         = 100
)

// readObjects reads YAML documents as kubectl does. An error quotes no value.
func readObjects(text, namespace string) (artifact.Set, error) {
	// Files that were joined have a byte order mark each.
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\n\uFEFF", "\n")
	if before, _, found := strings.Cut(text, "\x00"); found {
		return nil, fmt.Errorf("line %d: %w", 1+strings.Count(before, "\n"), errNUL)
	}
	objects, decoder, r := artifact.Set{}, yaml.NewDecoder(strings.NewReader(text)), &reader{}
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, syntaxError(err)
		}
		root := document.Content[0]
		value := r.value(root, 0)
		if r.err != nil {
			return nil, r.err
		}
		if value == nil {
			continue
		}
		object, _ := value.(map[string]any)
		if err := objects.Add(object, namespace); err != nil {
			return nil, fmt.Errorf("line %d: %w", root.Line, err)
		}
	}
}

var (
	errNUL      = fault.New("a NUL character cannot be stored").Fix("remove it, and save the file as UTF-8")
	syntaxFault = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
)

func syntaxError(err error) error {
	const advice = "correct the template, and quote placeholders whose values need it"
	match := syntaxFault.FindStringSubmatch(err.Error())
	switch {
	case match == nil || strings.Contains(match[2], "unknown anchor"):
		// Only this message of the parser quotes the text.
		return fault.New("not valid YAML: an alias has no anchor").Fix("quote a value that starts with *")
	case match[1] == "":
		return fault.New("not valid YAML: %s", match[2]).Fix(advice)
	}
	return fault.New("line %s: not valid YAML: %s", match[1], match[2]).Fix(advice)
}

// reader turns YAML into JSON values, and stops at its first fault.
type reader struct {
	size int
	err  error
}

func (r *reader) fail(n *yaml.Node, err error) any {
	if r.err == nil {
		r.err = fmt.Errorf("line %d: %w", n.Line, err)
	}
	return nil
}

func (r *reader) value(n *yaml.Node, depth int) any {
	r.size += 1 + len(n.Value)
	switch {
	case r.err != nil:
		return nil
	case r.size > maxExpandedBytes:
		return r.fail(n, fault.New("with aliases expanded, the file is larger than %d MiB", maxExpandedBytes>>20).Fix("use fewer"))
	case depth > maxDepth:
		return r.fail(n, fault.New("values are nested deeper than %d levels", maxDepth).Fix("look for an alias inside its own anchor"))
	}
	switch n.Kind {
	case yaml.AliasNode:
		return r.value(n.Alias, depth+1)
	case yaml.MappingNode:
		return r.mapping(n, depth+1)
	case yaml.SequenceNode:
		items := make([]any, len(n.Content))
		for i, item := range n.Content {
			items[i] = r.value(item, depth+1)
		}
		return items
	}
	return r.scalar(n)
}

// mapping lets the last of two keys win, and the first of several merged maps.
func (r *reader) mapping(n *yaml.Node, depth int) any {
	fields := map[string]any{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := r.value(pair[0], depth), r.value(pair[1], depth)
		if pair[0].Tag != "!!merge" {
			switch key.(type) {
			case nil, []any, map[string]any:
				return r.fail(pair[0], fault.New("a key must be text").Fix("quote a value that starts with {"))
			}
			fields[fmt.Sprint(key)] = value
			continue
		}
		merged, ok := value.([]any)
		if !ok {
			merged = []any{value}
		}
		for _, item := range slices.Backward(merged) {
			other, ok := item.(map[string]any)
			if !ok {
				return r.fail(pair[0], fault.New("<< merges only maps").Fix("correct the template"))
			}
			maps.Copy(fields, other)
		}
	}
	return fields
}

var (
	integer = regexp.MustCompile(`^-?[1-9][0-9]*$`)
	// kubectl reads YAML 1.1, which has more words for true and false.
	yes = regexp.MustCompile(`^(y|Y|yes|Yes|YES|on|On|ON)$`)
	no  = regexp.MustCompile(`^(n|N|no|No|NO|off|Off|OFF)$`)
)

func (r *reader) scalar(n *yaml.Node) any {
	switch plain := n.Style == 0; {
	case plain && integer.MatchString(n.Value):
		return json.Number(n.Value)
	case plain && yes.MatchString(n.Value):
		return true
	case plain && no.MatchString(n.Value):
		return false
	}
	var value any = n.Value
	if n.Tag != "!!str" && n.Tag != "!!timestamp" && n.Decode(&value) != nil {
		return r.fail(n, fault.New("a value does not fit its YAML tag").Fix("quote it"))
	}
	if text, ok := value.(string); ok && strings.Contains(text, "\x00") {
		return r.fail(n, errNUL)
	}
	if number, ok := value.(float64); ok && (math.IsInf(number, 0) || math.IsNaN(number)) {
		return r.fail(n, fault.New("JSON has no such number").Fix("quote it"))
	}
	return value
}

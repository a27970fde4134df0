package model

import (
	"cmp"
	"encoding/json"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// floatDigits is the most that every float64 has room for. The parser takes a larger number for a string.
const floatDigits = 308

// treeBuilder turns parsed YAML into nodes, with aliases expanded.
type treeBuilder struct {
	*report
	// values and bytes count all documents so far.
	values, bytes int
	// exhausted says that a limit was met, after which nothing more is built.
	exhausted bool
}

func (b *treeBuilder) build(y *yaml.Node, at place, depth int) *node {
	n := &node{place: at}
	y = cmp.Or(y.Alias, y)
	if !b.charge(n, len(y.Value), depth) {
		return n.with(broken{})
	}
	switch tag := y.ShortTag(); tag {
	case "!!map":
		n.value = mapping{}
		b.fill(n, y, depth)
	case "!!seq":
		items := make(list, len(y.Content))
		for i, item := range y.Content {
			here := place{origin: at.origin, line: item.Line, column: item.Column, parent: n, key: strconv.Itoa(i), inList: true}
			items[i] = b.build(item, here, depth+1)
		}
		n.value = items
	case "!!null":
		n.written = y.Value
	case "!!bool":
		n.value = strings.EqualFold(y.Value, "true")
	case "!!int", "!!float":
		return b.number(n, y.Value)
	case "!!str", "!!timestamp", "!!merge":
		if y.Style == 0 && len(y.Value) > floatDigits && decimal.MatchString(y.Value) {
			return b.number(n, y.Value)
		}
		if strings.ContainsRune(y.Value, 0) {
			return b.refuse(n, fault.New("a NUL character cannot be stored").Fix("encode binary data as base64"))
		}
		n.value = y.Value
	default:
		return b.refuse(n, fault.New("the YAML tag %q is not supported", clip(tag)).Fix("quote a value that starts with !"))
	}
	return n
}

// charge counts one value against the limits.
func (b *treeBuilder) charge(n *node, size, depth int) bool {
	b.values++
	b.bytes += size + len(n.key)
	switch {
	case b.exhausted:
	case depth > maxDepth:
		b.refuse(n, errTooDeep)
	case b.values > maxValues, b.bytes > 2*MaxInputBytes:
		b.refuse(n, errTooMany)
	default:
		return true
	}
	b.exhausted = true
	return false
}

// fill adds the fields of y that n lacks, and then those of y's merge keys.
func (b *treeBuilder) fill(n *node, y *yaml.Node, depth int) {
	fields, lines := n.fields(), map[string]int{}
	var merged []*yaml.Node
	for i := 0; i+1 < len(y.Content) && !b.exhausted; i += 2 {
		key, value := y.Content[i], y.Content[i+1]
		at := place{origin: n.origin, line: key.Line, column: key.Column, parent: n}
		key = cmp.Or(key.Alias, key)
		at.key = key.Value
		field := b.build(value, at, depth+1)
		switch line, repeated := lines[at.key]; {
		case key.Kind != yaml.ScalarNode:
			b.refuse(n, fault.New("a key must be a string").Fix("quote a value that starts with {{"))
		case strings.ContainsRune(at.key, 0):
			b.refuse(field, fault.New("a NUL character cannot be stored").Fix("remove it from the key"))
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case repeated:
			b.refuse(field, fault.New("duplicate key, first given on line %d", line).Fix("keep one of them"))
		default:
			lines[at.key] = at.line
			if fields[at.key] == nil {
				fields[at.key] = field
			}
		}
	}
	for _, other := range merged {
		other = cmp.Or(other.Alias, other)
		if other.Kind != yaml.MappingNode {
			b.add(n, "<< takes a map, or a list of maps")
			continue
		}
		b.fill(n, other, depth+1)
	}
}

var (
	decimal     = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)
	leadingZero = regexp.MustCompile(`^[-+]?0[\d_]`)
	fileMode    = regexp.MustCompile(`^0[0-7]{3}$`)
)

// number writes a number in decimal without an exponent, which PostgreSQL keeps as it is.
func (b *treeBuilder) number(n *node, written string) *node {
	digits := strings.ReplaceAll(written, "_", "")
	switch {
	case len(strings.Replace(strings.TrimLeft(written, "+-"), ".", "", 1)) > maxDigits:
		return b.refuse(n, fault.New("a number has at most %d digits", maxDigits).Fix("quote it"))
	case leadingZero.MatchString(written) && !fileMode.MatchString(written):
		return b.refuse(n, fault.New("%s would lose its leading zero", clip(written)).
			Fix("write %q for a string, or drop the zero", clip(written)))
	case !decimal.MatchString(digits):
		if integer, ok := new(big.Int).SetString(digits, 0); ok {
			digits = integer.String()
		} else if f, err := strconv.ParseFloat(digits, 64); err == nil && !math.IsInf(f, 0) && !math.IsNaN(f) {
			digits = strconv.FormatFloat(f, 'f', -1, 64)
		} else {
			return b.refuse(n, fault.New("JSON has no number %s", clip(written)).Fix("quote it"))
		}
	}
	if strings.Trim(digits, "-0.") == "" {
		digits = strings.TrimPrefix(digits, "-")
	}
	n.value = json.Number(digits)
	n.written = written
	return n
}

// countValues counts those of y as it is written.
func countValues(y *yaml.Node) int {
	count := 1
	if y.Kind == yaml.MappingNode {
		count -= len(y.Content) / 2
	}
	for _, child := range y.Content {
		count += countValues(child)
	}
	return count
}

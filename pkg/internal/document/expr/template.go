// Package expr evaluates the CEL expressions that documents hold in ${{ }}.
//
// Values are those of JSON: nil, bool, string, [json.Number], []any and
// map[string]any. A scope may also hold a [Lazy] in place of any of them.
package expr

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// Template is a string with expressions in it. It is safe for concurrent use.
type Template struct {
	// There is one more text than there are programs, which go between them.
	texts     []string
	programs  []*program
	textBytes int
}

// Contains says whether s needs a Template.
func Contains(s string) bool { return strings.Contains(s, opening) }

// Compiler compiles the expressions of one input, each once. The zero Compiler is ready to use.
type Compiler struct {
	results      map[string]compiled
	bytes, terms int
}

type compiled struct {
	program *program
	err     error
}

// Compile checks the syntax and the functions of every expression in s.
func (c *Compiler) Compile(s string) (*Template, error) {
	texts, sources, err := scan(s)
	if err != nil {
		return nil, err
	}
	t := &Template{texts: texts}
	for _, text := range texts {
		t.textBytes += len(text)
	}
	for _, source := range sources {
		result, ok := c.results[source]
		if !ok {
			c.bytes += min(len(source), maxLength)
			if c.bytes > maxTotalLength || c.terms > maxTotalTerms || len(c.results) == maxExpressions {
				return nil, ErrTooMany
			}
			if c.results == nil {
				c.results = map[string]compiled{}
			}
			result.program, result.err = compile(source)
			c.terms += result.program.terms
			if c.terms > maxTotalTerms {
				return nil, ErrTooMany
			}
			c.results[source] = result
		}
		if result.err != nil {
			return nil, result.err
		}
		t.programs = append(t.programs, result.program)
	}
	return t, nil
}

// References lists the paths that the expressions spell out, such as
// {"params", "domain"}. A path ends before a field that is computed, or that
// the expression allows to be absent.
func (t *Template) References() [][]string {
	var all [][]string
	for _, p := range t.programs {
		all = append(all, p.references...)
	}
	return all
}

// Eval gives the template's value: that of its expression if it is nothing
// else, and otherwise a string. The error of a [Lazy] is wrapped.
func (t *Template) Eval(scope map[string]any, budget *Budget) (any, error) {
	if len(t.programs) == 1 && t.texts[0] == "" && t.texts[1] == "" {
		return t.programs[0].eval(scope, budget)
	}
	if err := budget.Charge(0, t.textBytes); err != nil {
		return nil, err
	}
	var out strings.Builder
	for i, p := range t.programs {
		value, err := p.eval(scope, budget)
		if err != nil {
			return nil, err
		}
		text, err := asText(value)
		if err != nil {
			return nil, p.fail(err)
		}
		out.WriteString(t.texts[i])
		out.WriteString(text)
	}
	out.WriteString(t.texts[len(t.programs)])
	return out.String(), nil
}

func asText(value any) (string, error) {
	switch v := value.(type) {
	case string:
		return v, nil
	case json.Number:
		return v.String(), nil
	case bool:
		return strconv.FormatBool(v), nil
	case nil:
		return "", errors.New("null cannot be part of a string")
	case []any:
		return "", fault.New(`a list cannot be part of a string`).Fix(`use join(",") or json.encode()`)
	default:
		return "", fault.New("a map cannot be part of a string").Fix("pick a field, or use json.encode()")
	}
}

const (
	opening = "${{"
	closing = "}}"
)

// scan splits s into literal texts and the expressions between them.
func scan(s string) (texts, sources []string, err error) {
	var text strings.Builder
	for balanced := true; ; {
		before, after, found := strings.Cut(s, opening)
		if !found {
			return append(texts, text.String()+s), sources, nil
		}
		if literal, escaped := strings.CutSuffix(before, "$"); escaped {
			text.WriteString(literal + opening)
			s = after
			continue
		}
		end := -1
		if balanced {
			end = endOfExpression(after)
		}
		if end < 0 {
			// CEL will say what is wrong. To search to the end again for each further one would take quadratic time.
			balanced = false
			end = strings.Index(after, closing)
		}
		if end < 0 {
			return nil, nil, fault.New("%s has no closing %s", opening, closing).Fix("write $%[1]s for a literal %[1]s", opening)
		}
		texts = append(texts, text.String()+before)
		sources = append(sources, strings.TrimSpace(after[:end]))
		text.Reset()
		s = after[end+len(closing):]
	}
}

// endOfExpression finds the first }} outside CEL's strings and maps, or gives -1.
func endOfExpression(s string) int {
	depth := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '"', '\'':
			i = endOfString(s, i)
		case '{':
			depth++
		case '}':
			if depth == 0 && strings.HasPrefix(s[i:], closing) {
				return i
			}
			depth = max(depth-1, 0)
		}
	}
	return -1
}

// endOfString gives the last byte of the CEL string that opens at start.
func endOfString(s string, start int) int {
	quote := s[start : start+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(s[start:], triple) {
		quote = triple
	}
	raw := start > 0 && (s[start-1] == 'r' || s[start-1] == 'R')
	for i := start + len(quote); i < len(s); i++ {
		if strings.HasPrefix(s[i:], quote) {
			return i + len(quote) - 1
		}
		if s[i] == '\\' && !raw {
			i++
		}
	}
	return len(s)
}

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

	"github.com/stackbridge/stackbridge/pkg/internal/document/fault"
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

// Package promql checks the query of a metric check, and confines it to a namespace. It is pure.
package promql

import (
	"errors"
	"slices"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// maxBytes bounds the work of parsing, which compiles regular expressions.
const maxBytes = 4096

// Check refuses a query that is wrong, or can never give one number.
func Check(query string) error {
	_, err := parse(query)
	return err
}

func parse(query string) (parser.Expr, error) {
	if len(query) > maxBytes {
		return nil, fault.New("has %d bytes, and the limit is %d", len(query), maxBytes).Fix("move a part of it into a recording rule")
	}
	// Experimental functions stay off: info() reads series that no selector names.
	expr, err := parser.NewParser(parser.Options{}).ParseExpr(query)
	if all, ok := errors.AsType[parser.ParseErrors](err); ok && len(all) > 0 {
		err = &all[0]
	}
	switch {
	case err != nil:
		return nil, fault.New("is not PromQL: %.200s", err).Fix("correct the query; that position counts from its start")
	case expr.Type() == parser.ValueTypeMatrix:
		return nil, fault.New("gives a range of samples, and not one number").Fix("wrap it in a function such as rate or max_over_time")
	case expr.Type() == parser.ValueTypeString:
		return nil, fault.New("gives a string, and not a number").Fix("remove the quotes within the query")
	}
	return expr, nil
}

// Confine returns a query that reads only the series whose label has the value of namespace.
// foreign is a matcher that asks for another namespace by name, if there is one. Its selector now matches nothing.
func Confine(query, label, namespace string) (confined, foreign string, err error) {
	expr, err := parse(query)
	if err != nil {
		return "", "", err
	}
	own := &labels.Matcher{Type: labels.MatchEqual, Name: label, Value: namespace}
	parser.Inspect(expr, func(node parser.Node, _ []parser.Node) error {
		selector, ok := node.(*parser.VectorSelector)
		if !ok {
			return nil
		}
		selector.LabelMatchers = slices.DeleteFunc(selector.LabelMatchers, func(m *labels.Matcher) bool {
			named := m.Name == label && m.Type == labels.MatchEqual
			if named && m.Value != namespace {
				foreign = m.String()
			}
			return named && m.Value == namespace
		})
		selector.LabelMatchers = append(selector.LabelMatchers, own)
		return nil
	})
	return expr.String(), foreign, nil
}

package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/document/expr"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// errReported fails an expression that reads a value whose own problem has been reported.
var errReported = errors.New("reads a value that has a problem")

var unreadable = expr.Lazy(func() (any, error) { return nil, errReported })

// evaluator evaluates the expressions of one environment. Variables and
// outputs are worked out when first read, so they may read each other in any order.
type evaluator struct {
	*report
	budget expr.Budget
	// global is the scope outside components.
	global map[string]any
	scopes map[string]*componentScope
	// reading lists the values that are being worked out, outermost first.
	reading []string
	// failed has the expressions that are not tried again for another component.
	failed map[*node]bool
	// awaited collects the components that must exist before what is being worked out is of use.
	awaited map[string]bool
}

type componentScope struct {
	scope map[string]any
	// enabled gives a bool.
	enabled expr.Lazy
	// values has the variables and the outputs, in order.
	values []expr.Lazy
	// outputs is a map, unless they cannot be read.
	outputs any
}

// outputsJSON is for a component without problems.
func (c *componentScope) outputsJSON() []byte {
	outputs, _ := c.outputs.(map[string]any)
	outputs = maps.Clone(outputs)
	for key, value := range outputs {
		if lazy, ok := value.(expr.Lazy); ok {
			outputs[key], _ = lazy()
		}
	}
	return plain.Encode(outputs)
}

func newEvaluator(r *report, at *site, global map[string]any, components *node, failed map[*node]bool) *evaluator {
	e := &evaluator{report: r, global: global, scopes: map[string]*componentScope{}, failed: failed, awaited: map[string]bool{}}
	all := map[string]any{}
	global["components"] = all
	if components.broken() {
		global["components"] = unreadable
	}
	for _, name := range components.keys() {
		component, c := components.get(name), &componentScope{scope: maps.Clone(global)}
		prefix := "components." + name
		c.scope["self"] = map[string]any{"name": name, "vars": e.lazyValues(prefix+".vars", component.get("vars"), c)}
		c.enabled = e.lazy(prefix+".enabled", func() *node {
			enabled := e.final(component.get("enabled"), componentShape.fields["enabled"], c.scope)
			if enabled == nil {
				return component.with(true)
			}
			return enabled
		})
		switch lent, borrowed := at.env.borrows(name); {
		case !borrowed:
			c.outputs = e.lazyValues(prefix+".outputs", outputsOf(at, name, component), c)
		case lent.Outputs == nil:
			c.outputs = unreadable
		default:
			c.outputs = plain.Decode(lent.Outputs)
		}
		provides := slices.ContainsFunc(typesOf(component), func(t componentType) bool { return t.provider })
		all[name] = map[string]any{"outputs": expr.Lazy(func() (any, error) {
			if provides {
				e.awaited[name] = true
			}
			enabled, err := c.enabled()
			if enabled == false {
				err = fault.New("the component %s is disabled, so it has no outputs", name).Fix("enable it, or do not read them")
			}
			return c.outputs, err
		})}
		e.scopes[name] = c
	}
	return e
}

func (e *evaluator) lazyValues(path string, n *node, c *componentScope) any {
	if n.broken() {
		return unreadable
	}
	values := map[string]any{}
	for _, key := range n.keys() {
		value := e.lazy(path+"."+key, func() *node { return e.evaluate(withoutNulls(n.get(key)), c.scope) })
		values[key] = value
		c.values = append(c.values, value)
	}
	return values
}

func withoutNulls(n *node) *node {
	if n.fields() == nil {
		return n
	}
	fields := mapping{}
	for _, key := range n.keys() {
		fields[key] = withoutNulls(n.get(key))
	}
	return n.with(fields)
}

// lazy works a value out once, and fails whatever reads it meanwhile.
func (e *evaluator) lazy(path string, compute func() *node) expr.Lazy {
	var (
		started, done bool
		value         any
		err           error
		awaited       map[string]bool
	)
	return func() (any, error) {
		// Whoever reads a value waits for all that it was made of.
		defer func() { maps.Copy(e.awaited, awaited) }()
		switch {
		case done:
			return value, err
		case started:
			trail := e.reading[slices.Index(e.reading, path):]
			return nil, fault.New("reference cycle: %s -> %s", strings.Join(trail, " -> "), path).Fix("give one of them a value of its own")
		case len(e.reading) == maxReadChain:
			return nil, fault.New("more than %d values read one another in a row", maxReadChain).Fix("shorten the chain")
		}
		started = true
		e.reading = append(e.reading, path)
		var n *node
		awaited = e.awaiting(func() { n = compute() })
		done = true
		e.reading = e.reading[:len(e.reading)-1]
		value = n.plain()
		if !n.sound() {
			err = errReported
		}
		return value, err
	}
}

// awaiting calls work, and gives the components that its expressions have to wait for.
func (e *evaluator) awaiting(work func()) map[string]bool {
	outer := e.awaited
	defer func() { e.awaited = outer }()
	e.awaited = map[string]bool{}
	work()
	return e.awaited
}

// final evaluates n and holds the result to s. It is nil where n is absent or gives null.
func (e *evaluator) final(n *node, s *shape, scope map[string]any) *node {
	n = e.evaluate(n, scope)
	if n == nil || n.value == nil {
		return nil
	}
	return conformer{report: e.report}.conform(n, s)
}

// evaluate gives a copy of n with results in place of expressions. The copy shares no map or list with n.
func (e *evaluator) evaluate(n *node, scope map[string]any) *node {
	if n == nil {
		return nil
	}
	if err := e.budget.Charge(1, len(n.key)+len(n.text())); err != nil {
		return e.fail(n, err)
	}
	switch v := n.value.(type) {
	case list:
		items := make(list, len(v))
		for i, item := range v {
			items[i] = e.evaluate(item, scope)
		}
		return n.with(items)
	case mapping:
		fields := maps.Clone(v)
		for _, key := range n.keys() {
			fields[key] = e.evaluate(v[key], scope)
		}
		return n.with(fields)
	case *expr.Template:
		return e.expression(n, v, scope)
	}
	return n
}

func (e *evaluator) expression(n *node, template *expr.Template, scope map[string]any) *node {
	if e.failed[n] {
		return e.fail(n, errReported)
	}
	value, err := template.Eval(scope, &e.budget)
	if err == nil {
		return fromPlain(&node{computed: true, place: n.place}, value)
	}
	e.failed[n] = true
	if expr.IsMissing(err) && !e.full() {
		err = cmp.Or(missingReference(template, scope), err)
	}
	if self, ok := scope["self"].(map[string]any); ok && !strings.HasPrefix(n.path(), "spec.components.") {
		err = fmt.Errorf("in the component %s: %w", self["name"], err)
	}
	return e.fail(n, err)
}

func (e *evaluator) fail(n *node, err error) *node {
	if errors.Is(err, errReported) || errors.Is(err, expr.ErrBudget) && !e.once(expr.ErrBudget) {
		n = n.with(broken{})
	}
	return e.refuse(n, err)
}

// fromPlain gives n a plain value, and all that is in it n's position.
func fromPlain(n *node, value any) *node {
	switch v := value.(type) {
	case []any:
		items := make(list, len(v))
		for i, item := range v {
			items[i] = fromPlain(n.below(strconv.Itoa(i), nil), item)
			items[i].inList = true
		}
		value = items
	case map[string]any:
		fields := make(mapping, len(v))
		for key, field := range v {
			fields[key] = fromPlain(n.below(key, nil), field)
		}
		value = fields
	}
	n.value = value
	return n
}

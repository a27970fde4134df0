package expr

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/ext"
	"github.com/google/cel-go/interpreter"
	"k8s.io/utils/lru"
)

// Compiling is far slower than reading, so it has limits of its own.
const (
	maxLength      = 4096
	maxTotalLength = 256 << 10
	maxExpressions = 5000
)

// ErrTooMany says that a [Compiler] takes no more.
var ErrTooMany = fmt.Errorf("the input has more than %d different expressions, or more than %d KiB of them; share them through templates, or apply fewer documents at once",
	maxExpressions, maxTotalLength>>10)

// variables are the names that a scope gives values to.
var variables = []string{"cluster", "components", "env", "params", "self", "stack"}

// literalFunction wraps each list and map literal. No user can spell its name.
const literalFunction = "@literal"

var environment = sync.OnceValues(func() (*cel.Env, error) {
	same := cel.TypeParamType("T")
	options := []cel.EnvOption{
		cel.OptionalTypes(),
		cel.CrossTypeNumericComparisons(true),
		cel.ParserRecursionLimit(maxDepth),
		cel.RegexProgramSizeLimit(1000),
		ext.Strings(ext.StringsMaxPrecision(100)),
		ext.Lists(ext.ListsMaxRangeSize(10_000)),
		ext.Math(),
		ext.Encoders(),
		cel.Function(literalFunction, cel.Overload("literal", []*cel.Type{same}, same, cel.UnaryBinding(inOrder))),
	}
	for _, name := range variables {
		options = append(options, cel.Variable(name, cel.MapType(cel.StringType, cel.DynType)))
	}
	env, err := cel.NewEnv(options...)
	if err != nil {
		return nil, err
	}
	return guard(env)
})

// programs holds compiled expressions by their source, since a server parses
// the same stored documents again and again.
var programs = lru.New(1024)

type program struct {
	source     string
	references [][]string
	cel        cel.Program
}

func compile(source string) (*program, error) {
	if cached, ok := programs.Get(source); ok {
		return cached.(*program), nil
	}
	if source == "" {
		return nil, errors.New("the expression is empty; write $${{ for a literal ${{")
	}
	if len(source) > maxLength {
		return nil, fmt.Errorf("the expression is longer than %d bytes; move parts of it into vars", maxLength)
	}
	env, err := environment()
	if err != nil {
		return nil, err
	}
	// The cache must not keep alive the document that source was cut from.
	p := &program{source: strings.Clone(source)}
	parsed, issues := env.Parse(p.source)
	if issues.Err() != nil {
		return nil, p.fail(p.explain(issues))
	}
	p.references = references(parsed.NativeRep())
	rewrite(parsed.NativeRep())
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, p.fail(p.explain(issues))
	}
	if p.cel, err = env.Program(checked, cel.CostTracking(meter{}), cel.CostLimit(maxCost)); err != nil {
		return nil, p.fail(err)
	}
	programs.Add(p.source, p)
	return p, nil
}

// rewrite passes literals through literalFunction, so that they are metered
// and maps are ordered. It also lets the two sides of ?: differ in type, as
// in `params.tls ? "on" : null`.
func rewrite(tree *ast.AST) {
	factory, id := ast.NewExprFactory(), ast.MaxID(tree)
	wrap := func(e ast.Expr, function string) {
		id++
		inner := factory.NewUnspecifiedExpr(id)
		inner.SetKindCase(e)
		e.SetKindCase(factory.NewCall(e.ID(), function, inner))
	}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		switch {
		case e.AsList().Size() > 0, e.AsMap().Size() > 0:
			wrap(e, literalFunction)
		case e.AsCall().FunctionName() == operators.Conditional:
			for _, side := range e.AsCall().Args()[1:] {
				wrap(side, overloads.TypeConvertDyn)
			}
		}
	}))
}

var (
	undeclared = regexp.MustCompile(`^undeclared reference to '([^']*)'`)
	dashed     = regexp.MustCompile(`(\w+)\.(\w+(?:-\w+)+)`)
)

// UnknownNameError is a variable that no scope has.
type UnknownNameError struct {
	Name  string
	Known []string
}

func (e *UnknownNameError) Error() string { return fmt.Sprintf("unknown name %q", e.Name) }

// explain words CEL's first complaint for someone who has not met CEL.
func (p *program) explain(issues *cel.Issues) error {
	message := issues.Errors()[0].Message
	match := undeclared.FindStringSubmatch(message)
	if match == nil {
		message, _, _ = strings.Cut(strings.Replace(message, "Syntax error", "syntax error", 1), " expecting {")
		return errors.New(strings.Replace(message, "mismatched input '<EOF>'", "it ends too early", 1))
	}
	name := match[1]
	if field := dashed.FindStringSubmatch(p.source); field != nil && strings.Contains(field[2], "-"+name) {
		return fmt.Errorf("a name with a dash is written %s[%q]", field[1], field[2])
	}
	if strings.Contains(p.source, name+"(") {
		return fmt.Errorf("unknown function %q", name)
	}
	return &UnknownNameError{Name: name, Known: variables}
}

func (p *program) eval(scope map[string]any, budget *Budget) (any, error) {
	if err := budget.spend(0); err != nil {
		return nil, err
	}
	result, details, err := p.cel.Eval(activation(scope))
	if cost := details.ActualCost(); cost != nil {
		if err := budget.spend(int(min(*cost, maxCost))); err != nil {
			return nil, err
		}
	}
	if errors.As(err, new(interpreter.EvalCancelledError)) {
		err = errTooCostly
	}
	if err != nil {
		return nil, p.fail(err)
	}
	value, err := export(result, budget, 0)
	if err != nil {
		return nil, p.fail(err)
	}
	return value, nil
}

// fail names the expression, since a string may hold several.
func (p *program) fail(err error) error {
	source := []rune(strings.Join(strings.Fields(p.source), " "))
	if len(source) > 80 {
		source = append(source[:77], []rune("...")...)
	}
	return fmt.Errorf("${{ %s }}: %w", string(source), err)
}

// IsMissing says whether evaluation failed on a key or a variable that the scope lacks.
func IsMissing(err error) bool {
	return strings.Contains(err.Error(), "}}: no such key") || strings.Contains(err.Error(), "}}: no such attribute")
}

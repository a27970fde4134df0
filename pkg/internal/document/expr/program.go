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

	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// Compiling is far slower than reading, and checking types takes time with the
// square of an expression's terms, so it has limits of its own.
const (
	maxLength      = 4096
	maxTotalLength = 256 << 10
	maxExpressions = 5000
	maxTerms       = 500
	maxTotalTerms  = 50_000
	// maxCachedTerms bounds the memory that programs holds.
	maxCachedTerms = 50
)

// ErrTooMany says that a [Compiler] takes no more.
var ErrTooMany = fault.New("the input has more than %d different expressions, or more than %d KiB or %d terms in them",
	maxExpressions, maxTotalLength>>10, maxTotalTerms).Fix("share them through templates, or apply fewer documents at once")

// variables are the names that a scope gives values to.
var variables = []string{"cluster", "components", "env", "params", "self", "stack"}

// The functions that rewrite puts in. No user can spell their names.
const (
	literalFunction = "@literal"
	rangeFunction   = "@range"
	matchesFunction = "@matches"
)

var environment = sync.OnceValues(func() (*cel.Env, error) {
	options := []cel.EnvOption{
		cel.OptionalTypes(),
		cel.CrossTypeNumericComparisons(true),
		cel.ParserRecursionLimit(maxDepth),
		ext.Strings(ext.StringsMaxPrecision(100)),
		ext.Lists(ext.ListsMaxRangeSize(10_000)),
		ext.Math(),
		// CEL's own json.encode rounds integers, and fails under any cost limit.
		ext.Encoders(ext.EncodersVersion(0)),
		cel.Function("json.encode", cel.Overload("json_encode", []*cel.Type{cel.DynType}, cel.StringType, cel.UnaryBinding(encodeJSON))),
		cel.Function(literalFunction, cel.Overload("literal", []*cel.Type{cel.DynType}, cel.DynType, cel.UnaryBinding(inOrder))),
		cel.Function(rangeFunction, cel.Overload("range", []*cel.Type{cel.DynType}, cel.DynType, cel.UnaryBinding(inOrder))),
		cel.Function(matchesFunction,
			cel.Overload("guarded_matches", []*cel.Type{cel.StringType, cel.StringType}, cel.BoolType, cel.BinaryBinding(matches))),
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
var programs = lru.New(512)

type program struct {
	source     string
	references [][]string
	terms      int
	cel        cel.Program
}

// compile gives a program even with an error, to tell how many terms it went through.
func compile(source string) (*program, error) {
	if cached, ok := programs.Get(source); ok {
		return cached.(*program), nil
	}
	// The cache must not keep alive the document that source was cut from.
	p := &program{source: strings.Clone(source)}
	if source == "" {
		return p, fault.New("the expression is empty").Fix("write $${{ for a literal ${{")
	}
	if len(source) > maxLength {
		return p, fault.New("the expression is longer than %d bytes", maxLength).Fix("move parts of it into vars")
	}
	env, err := environment()
	if err != nil {
		return p, err
	}
	parsed, issues := env.Parse(p.source)
	if issues.Err() != nil {
		return p, p.fail(p.explain(issues))
	}
	p.terms = int(ast.MaxID(parsed.NativeRep()))
	if p.terms > maxTerms {
		return p, p.fail(fault.New("the expression has more than %d terms", maxTerms).Fix("move parts of it into vars"))
	}
	p.references = references(parsed.NativeRep())
	rewrite(parsed.NativeRep())
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return p, p.fail(p.explain(issues))
	}
	if p.cel, err = env.Program(checked, cel.CostTracking(meter{}), cel.CostLimit(maxCost)); err != nil {
		return p, p.fail(err)
	}
	if p.terms <= maxCachedTerms {
		programs.Add(p.source, p)
	}
	return p, nil
}

// rewrite passes literals, the ranges of loops and regular expressions through
// our own functions, so that they are metered and maps are ordered. It also
// lets the two sides of ?: differ in type, as in `params.tls ? "on" : null`.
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
		case e.Kind() == ast.ComprehensionKind:
			wrap(e.AsComprehension().IterRange(), rangeFunction)
		case e.AsCall().FunctionName() == overloads.Matches:
			args := e.AsCall().Args()
			if e.AsCall().IsMemberFunction() {
				args = append([]ast.Expr{e.AsCall().Target()}, args...)
			}
			e.SetKindCase(factory.NewCall(e.ID(), matchesFunction, args...))
		case e.AsCall().FunctionName() == operators.Conditional:
			for _, side := range e.AsCall().Args()[1:] {
				wrap(side, overloads.TypeConvertDyn)
			}
		}
	}))
}

var (
	undeclared = regexp.MustCompile(`^undeclared reference to '([^']*)'`)
	missing    = regexp.MustCompile(`^no such (key|attribute)`)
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
	message := strings.Replace(issues.Errors()[0].Message, matchesFunction, overloads.Matches, 1)
	if strings.Contains(message, "recursion limit") || strings.Contains(message, "recursion depth") {
		return fault.New("the expression is nested deeper than %d levels", maxDepth).Fix("move parts of it into vars")
	}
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
	if err != nil && strings.HasPrefix(err.Error(), "no such overload") {
		err = fault.New("an operator or function got types that it does not take").Fix("convert with string(), int() or double()")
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
	if missing.MatchString(err.Error()) {
		// CEL has no type for this.
		err = missingError{err}
	}
	return fmt.Errorf("${{ %s }}: %w", string(source), err)
}

type missingError struct{ error }

// IsMissing says whether evaluation failed on a key or a variable that the scope lacks.
func IsMissing(err error) bool { return errors.As(err, new(missingError)) }

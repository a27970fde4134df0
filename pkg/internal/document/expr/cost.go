package expr

import (
	"regexp/syntax"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// A unit of cost is one step of evaluation, one value, or eight bytes of text.
const (
	bytesPerUnit = 8
	maxCost      = 250_000
	maxTotalCost = 2_000_000
	maxDepth     = 64
)

var errTooCostly = fault.New("the expression costs more than %d units", maxCost).Fix("make it loop less or build less")

// ErrBudget says that a [Budget] is used up.
var ErrBudget = fault.New("the environment costs more than %d units to evaluate", maxTotalCost).
	Fix("make its expressions and values smaller, or split the stack")

// Budget limits the work and the output of one environment. The zero Budget is full.
type Budget struct{ spent int }

// Charge counts output that no expression made.
func (b *Budget) Charge(values, bytes int) error { return b.spend(values + bytes/bytesPerUnit) }

// Add counts all that another has spent.
func (b *Budget) Add(other Budget) { b.spent += other.spent }

// Exhausted reports whether more than all of b is spent.
func (b *Budget) Exhausted() bool { return b.spent > maxTotalCost }

func (b *Budget) spend(cost int) error {
	b.spent += cost
	if b.Exhausted() {
		return ErrBudget
	}
	return nil
}

// meter prices a call by the size of what goes in and comes out. CEL's own
// prices need static types, which values from documents lack.
type meter struct{}

func (meter) CallCost(function, _ string, args []ref.Val, result ref.Val) *uint64 {
	cost := uint64(1)
	switch function {
	case overloads.TypeConvertDyn:
		return &cost
	case overloads.Size:
		text, _ := args[0].(types.String)
		return new(cost + uint64(len(text)/bytesPerUnit))
	case rangeFunction:
		// A map's keys are sorted even if the loop ends at the first.
		return new(cost + uint64(length(args[0])))
	case matchesFunction:
		return new(cost + uint64(matchCost(args[0], args[1])))
	}
	// Weighing a map evaluates all that is lazy in it, so only calls that go through all of it do.
	readsMaps := function == literalFunction || function == operators.Equals || function == operators.NotEquals
	for _, v := range append(slices.Clip(args), result) {
		_, isMap := v.(traits.Mapper)
		_, isAccumulator := v.(traits.MutableLister)
		if !isAccumulator && (readsMaps || !isMap) {
			cost += uint64(weigh(v, maxCost))
		}
	}
	return &cost
}

// weigh gives the cost of all that v holds, but stops soon after limit.
func weigh(v ref.Val, limit int) int {
	weight := 0
	switch v := v.(type) {
	case types.String, types.Bytes:
		return length(v) / bytesPerUnit
	case *types.Optional:
		if v.HasValue() {
			return weigh(v.GetValue(), limit)
		}
	case traits.Iterable:
		for it := v.Iterator(); weight <= limit && it.HasNext() == types.True; {
			item := it.Next()
			weight += 1 + weigh(item, limit-weight)
			if m, ok := v.(traits.Mapper); ok {
				weight += weigh(m.Get(item), limit-weight)
			}
		}
	}
	return weight
}

func length(v ref.Val) int {
	switch v := v.(type) {
	case types.String:
		return len(v)
	case traits.Sizer:
		size, _ := v.Size().(types.Int)
		return int(size)
	}
	return 0
}

// products names the functions whose work can be the product of the lengths of
// two arguments: the first, and the one given here.
var products = map[string]int{"distinct": 0, "indexOf": 1, "join": 1, "lastIndexOf": 1, "replace": 2}

// guard makes those functions refuse too much work before they start. The
// meter sees a call only once it has returned.
func guard(env *cel.Env) (*cel.Env, error) {
	var options []cel.EnvOption
	declared := env.Functions()
	for name, other := range products {
		bindings, err := declared[name].Bindings()
		if err != nil {
			return nil, err
		}
		for _, overload := range declared[name].OverloadDecls() {
			if other >= len(overload.ArgTypes()) {
				continue
			}
			original := bindings[slices.IndexFunc(bindings, func(b *functions.Overload) bool { return b.Operator == overload.ID() })]
			guarded := cel.FunctionBinding(func(args ...ref.Val) ref.Val {
				switch {
				case length(args[0])*length(args[other]) > maxTotalCost*bytesPerUnit:
					return types.WrapErr(errTooCostly)
				case original.Unary != nil:
					return original.Unary(args[0])
				case original.Binary != nil:
					return original.Binary(args[0], args[1])
				}
				return original.Function(args...)
			})
			options = append(options,
				cel.Function(name, cel.MemberOverload(overload.ID(), overload.ArgTypes(), overload.ResultType(), guarded)))
		}
	}
	return env.Extend(options...)
}

// matches is CEL's function of that name, which guard cannot replace. CEL's own
// limit on the size of a pattern is no help: it panics on a count such as {1,9}.
func matches(text, pattern ref.Val) ref.Val {
	if matchCost(text, pattern) > maxCost {
		return types.WrapErr(errTooCostly)
	}
	return text.(traits.Matcher).Match(pattern)
}

func matchCost(text, pattern ref.Val) int {
	source, _ := pattern.(types.String)
	return PatternCost(string(source)) * (1 + length(text)/bytesPerUnit)
}

// PatternCost gives the units that a regular expression costs for every eight bytes of text.
func PatternCost(pattern string) int {
	if len(pattern) > maxLength {
		return maxCost + 1
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return len(pattern)
	}
	compiled, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return len(pattern)
	}
	return max(len(pattern), len(compiled.Inst))
}

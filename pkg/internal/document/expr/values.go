package expr

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"

	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// Lazy is a value that is worked out when an expression reads it, each time that one does.
type Lazy func() (any, error)

type activation map[string]any

func (a activation) Parent() interpreter.Activation { return nil }

func (a activation) ResolveName(name string) (any, bool) {
	value, ok := a[name]
	if !ok {
		return nil, false
	}
	return adapter{}.NativeToValue(value), true
}

// adapter shows a scope's values to CEL, one level at a time.
type adapter struct{}

func (a adapter) NativeToValue(value any) ref.Val {
	switch v := value.(type) {
	case Lazy:
		value, err := v()
		if err != nil {
			return types.WrapErr(err)
		}
		return a.NativeToValue(value)
	case map[string]any:
		return orderedMap{types.NewStringInterfaceMap(a, v)}
	case []any:
		return types.NewDynamicList(a, v)
	case json.Number:
		if i, err := v.Int64(); err == nil {
			return types.Int(i)
		}
		if f, err := v.Float64(); err == nil && strings.Contains(v.String(), ".") {
			return types.Double(f)
		}
		return bigInteger(v)
	}
	return types.DefaultTypeAdapter.NativeToValue(value)
}

// orderedMap iterates in the order of its keys, so that results are deterministic.
type orderedMap struct{ traits.Mapper }

func inOrder(v ref.Val) ref.Val {
	if m, ok := v.(traits.Mapper); ok {
		return orderedMap{m}
	}
	return v
}

func (m orderedMap) IsZeroValue() bool { return m.Size() == types.IntZero }

func (m orderedMap) Iterator() traits.Iterator {
	var keys []ref.Val
	for it := m.Mapper.Iterator(); it.HasNext() == types.True; {
		keys = append(keys, it.Next())
	}
	slices.SortFunc(keys, func(a, b ref.Val) int {
		if key, ok := a.(traits.Comparer); ok && a.Type() == b.Type() {
			order, _ := key.Compare(b).(types.Int)
			return int(order)
		}
		return cmp.Compare(a.Type().TypeName(), b.Type().TypeName())
	})
	return types.NewRefValList(adapter{}, keys).Iterator()
}

// bigInteger does not fit in 64 bits. It can be passed on and compared for
// equality, but not computed with, which would round it.
type bigInteger json.Number

var bigIntegerType = types.NewOpaqueType("big integer")

func (b bigInteger) Type() ref.Type              { return bigIntegerType }
func (b bigInteger) Value() any                  { return json.Number(b) }
func (b bigInteger) Equal(other ref.Val) ref.Val { return types.Bool(other == ref.Val(b)) }

func (b bigInteger) ConvertToNative(reflect.Type) (any, error) {
	return nil, fmt.Errorf("%s does not fit in 64 bits", string(b))
}

func (b bigInteger) ConvertToType(ref.Type) ref.Val {
	return types.NewErr("%s does not fit in 64 bits", string(b))
}

// export turns a result into a JSON value, and charges for its size.
func export(v ref.Val, budget *Budget, depth int) (any, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("the result is nested deeper than %d levels", maxDepth)
	}
	if err := budget.spend(1); err != nil {
		return nil, err
	}
	switch v := v.(type) {
	case *types.Err:
		return nil, v
	case types.Null:
		return nil, nil
	case types.Bool, bigInteger:
		return v.Value(), nil
	case types.Int, types.Uint:
		return json.Number(fmt.Sprint(v.Value())), nil
	case types.Double:
		if math.IsInf(float64(v), 0) || math.IsNaN(float64(v)) {
			return nil, errors.New("the result is not a finite number")
		}
		return json.Number(strconv.FormatFloat(float64(v), 'f', -1, 64)), nil
	case types.String:
		if strings.ContainsRune(string(v), 0) {
			return nil, errors.New("the result holds a NUL character")
		}
		return string(v), budget.Charge(0, len(v))
	case types.Duration, types.Timestamp:
		return v.ConvertToType(types.StringType).Value(), nil
	case *types.Optional:
		if !v.HasValue() {
			return nil, nil
		}
		return export(v.GetValue(), budget, depth)
	case traits.Mapper:
		return exportMap(v, budget, depth)
	case traits.Lister:
		items := []any{}
		for it := v.Iterator(); it.HasNext() == types.True; {
			item, err := export(it.Next(), budget, depth+1)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		return items, nil
	}
	return nil, fault.New("a result of type %s cannot be written as JSON", v.Type().TypeName()).Fix("convert it to a string")
}

func exportMap(m traits.Mapper, budget *Budget, depth int) (any, error) {
	fields := map[string]any{}
	for it := m.Iterator(); it.HasNext() == types.True; {
		key, ok := it.Next().(types.String)
		if !ok {
			return nil, errors.New("the keys of a map must be strings")
		}
		if _, err := export(key, budget, depth); err != nil {
			return nil, err
		}
		value, err := export(m.Get(key), budget, depth+1)
		if err != nil {
			return nil, err
		}
		fields[string(key)] = value
	}
	return fields, nil
}

func encodeJSON(v ref.Val) ref.Val {
	value, err := export(v, &Budget{spent: maxTotalCost - maxCost}, 0)
	if errors.Is(err, ErrBudget) {
		err = errTooCostly
	}
	if err != nil {
		return types.WrapErr(err)
	}
	return types.String(plain.Encode(value))
}

package model

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// kind is a type of value, worded for "expected ...".
type kind string

const (
	kindAny      kind = "any value"
	kindString   kind = "a string"
	kindBool     kind = "true or false"
	kindInteger  kind = "a whole number"
	kindNumber   kind = "a number"
	kindQuantity kind = "a quantity such as 2 or 500Mi"
	kindMinutes  kind = "minutes, or a duration such as 90s"
	kindDuration kind = "a duration such as 5m"
	kindList     kind = "a list"
	kindMap      kind = "a map"
)

// shape says what a node may hold.
type shape struct {
	kind kind
	// A map has either fields, or any keys with values of the shape item. A list has an item.
	fields map[string]*shape
	item   *shape
	// check and checkKey judge the text of a scalar and of a map's keys.
	check, checkKey func(string) error
	// checkWhole judges a map or a list, as it is written and as it turns out.
	checkWhole func(*node) error
	// most limits the entries of a map, if it is not zero.
	most int

	required bool
	// refused, if set, says why the field may not be set, and what to use in its place.
	refused error
	// evaluated says that expressions start here. static forbids one all the same.
	evaluated, static bool
	// verbatim says that null is a value in all below.
	verbatim bool
}

// shapeOf derives a new shape from the JSON form of T.
func shapeOf[T any]() *shape { return derive(reflect.TypeFor[T]()) }

func derive(t reflect.Type) *shape {
	switch t {
	case reflect.TypeFor[v1alpha1.Bool]():
		return &shape{kind: kindBool}
	case reflect.TypeFor[v1alpha1.Int]():
		return &shape{kind: kindInteger}
	case reflect.TypeFor[v1alpha1.Duration]():
		return &shape{kind: kindMinutes, check: parses(ParseDuration)}
	case reflect.TypeFor[v1alpha1.Value]():
		return &shape{kind: kindAny}
	case reflect.TypeFor[metav1.Duration]():
		return &shape{kind: kindDuration, check: checkFluxDuration}
	case reflect.TypeFor[resource.Quantity]():
		return &shape{kind: kindQuantity, check: accepts(isQuantity, string(kindQuantity))}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return derive(t.Elem())
	case reflect.String:
		return &shape{kind: kindString}
	case reflect.Bool:
		return &shape{kind: kindBool}
	case reflect.Int, reflect.Int32, reflect.Int64:
		return &shape{kind: kindInteger}
	case reflect.Slice:
		return &shape{kind: kindList, item: derive(t.Elem())}
	case reflect.Map:
		return &shape{kind: kindMap, item: derive(t.Elem())}
	case reflect.Struct:
		return deriveStruct(t)
	}
	return &shape{kind: kindAny}
}

func deriveStruct(t reflect.Type) *shape {
	s := &shape{kind: kindMap, fields: map[string]*shape{}}
	ours := t.PkgPath() == reflect.TypeFor[v1alpha1.Stack]().PkgPath()
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		field := derive(f.Type)
		if name == "" {
			maps.Copy(s.fields, field.fields)
			continue
		}
		field.required = !strings.Contains(options, "omit")
		// The API's Go types must be able to hold every document, and their maps and lists cannot hold a string.
		for part := field; ours && part != nil && (part.kind == kindMap || part.kind == kindList); part = part.item {
			part.static = true
		}
		s.fields[name] = field
	}
	return s
}

// at follows a dotted path, in which * is an item. Shapes are built when the
// program starts, so every test meets the panic of a path that Flux has renamed.
func (s *shape) at(path string) *shape {
	for key := range strings.SplitSeq(path, ".") {
		if key == "*" {
			s = s.item
		} else {
			s = s.fields[key]
		}
		if s == nil {
			panic(fmt.Sprintf("model: no field %q in %q", key, path))
		}
	}
	return s
}

// set replaces the shape at path.
func (s *shape) set(path string, to *shape) { *s.at(path) = *to }

// checks sets the check at each path.
func (s *shape) checks(checks map[string]func(string) error) *shape {
	for path, check := range checks {
		s.at(path).check = check
	}
	return s
}

// refuse forbids each path, and gives the way out.
func (s *shape) refuse(reasons map[string]error) *shape {
	for path, reason := range reasons {
		s.set(path, &shape{refused: reason})
	}
	return s
}

// require marks fields that the Go type leaves optional, because another document may give them.
func (s *shape) require(paths ...string) *shape {
	for _, path := range paths {
		s.at(path).required = true
	}
	return s
}

// optional marks fields that the Go type requires, but that have a default here.
func (s *shape) optional(paths ...string) *shape {
	for _, path := range paths {
		s.at(path).required = false
	}
	return s
}

// names lists the fields that may be set.
func (s *shape) names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.fields)), func(name string) bool { return s.fields[name].refused != nil })
}

// Outline is what a schema can say of a value as it is written. [Parse] checks more.
type Outline struct {
	// Types are JSON Schema's. Without any, every value will do.
	Types []string
	// A map has either Fields, or any keys with values like Item. A list has an Item.
	Fields map[string]Outline
	Item   *Outline
	// Required is never set in what is merged, because another document may give the field.
	Required bool
	// Expression says that one may stand for the whole value.
	Expression bool
}

var jsonTypes = map[kind][]string{
	kindString:   {"string"},
	kindBool:     {"boolean"},
	kindInteger:  {"integer"},
	kindNumber:   {"number"},
	kindQuantity: {"string", "number"},
	kindMinutes:  {"string", "number"},
	kindDuration: {"string"},
	kindList:     {"array"},
	kindMap:      {"object"},
}

// OutlineOf gives the outline of a kind of document.
func OutlineOf(kind string) Outline { return documentShapes[kind].outline(&shape{}) }

// outline describes s. All that lies below an evaluated shape is merged.
func (s *shape) outline(above *shape) Outline {
	here := &shape{evaluated: above.evaluated || s.evaluated}
	o := Outline{Types: jsonTypes[s.kind], Required: s.required && !above.evaluated, Expression: here.evaluated && !s.static}
	if s.item != nil {
		o.Item = new(s.item.outline(here))
	}
	if s.fields != nil {
		o.Fields = map[string]Outline{}
		for _, name := range s.names() {
			o.Fields[name] = s.fields[name].outline(here)
		}
	}
	return o
}

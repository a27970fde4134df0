package model

import (
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

// Overrides are laid over an Environment, and stored apart from it. They are in order of their paths.
type Overrides []v1alpha1.Override

// With returns o with further overrides, which replace those of the same path. One that brings nothing new keeps
// its history. A value from set covers a promoted one, and a promoted value replaces both.
func (o Overrides) With(further ...v1alpha1.Override) Overrides {
	o = slices.Clone(o)
	for _, override := range further {
		i, found := slices.BinarySearchFunc(o, override, func(a, b v1alpha1.Override) int { return slices.Compare(a.Path, b.Path) })
		if !found {
			o = slices.Insert(o, i, override)
			continue
		}
		if override.Cause == v1alpha1.CauseSet && override.Covers == nil {
			override.Covers = o.promotedAt(override.Path)
		}
		if !sameLayers(o[i], override) {
			o[i] = override
		}
	}
	return o
}

// Unset takes the top value off each of o that matches, which lays bare any that it covers.
func (o Overrides) Unset(match func(v1alpha1.Override) bool) (left Overrides) {
	for _, override := range o {
		if !match(override) {
			left = append(left, override)
		} else if override.Covers != nil {
			left = append(left, *override.Covers)
		}
	}
	return left
}

// Promoted gives those from promotions and rollouts, whether or not a value from set covers them.
func (o Overrides) Promoted() Overrides {
	return o.Unset(func(own v1alpha1.Override) bool {
		return own.Cause != v1alpha1.CausePromote && own.Cause != v1alpha1.CauseRollout
	})
}

func (o Overrides) promotedAt(path []string) *v1alpha1.Override {
	for _, promoted := range o.Promoted() {
		if slices.Equal(promoted.Path, path) {
			return &promoted
		}
	}
	return nil
}

// Where gives those of o that match.
func (o Overrides) Where(match func(v1alpha1.Override) bool) Overrides {
	return slices.DeleteFunc(slices.Clone(o), func(override v1alpha1.Override) bool { return !match(override) })
}

// Has reports whether o gives the same value to the same field.
func (o Overrides) Has(override v1alpha1.Override) bool {
	return slices.ContainsFunc(o, func(own v1alpha1.Override) bool {
		return slices.Equal(own.Path, override.Path) && sameValue(own, override)
	})
}

func (o Overrides) sets(path []string) bool {
	return slices.ContainsFunc(o, func(own v1alpha1.Override) bool { return slices.Equal(own.Path, path) })
}

// Differing names the fields that only one of o and other has, or to which they give other values, now or after an unset.
func (o Overrides) Differing(other Overrides) []string {
	var fields []string
	for _, override := range slices.Concat(o, other) {
		same := func(own v1alpha1.Override) bool {
			return slices.Equal(own.Path, override.Path) && sameLayers(own, override)
		}
		if !slices.ContainsFunc(o, same) || !slices.ContainsFunc(other, same) {
			fields = append(fields, override.Field())
		}
	}
	return sortedSet(fields)
}

// sameLayers reports whether a and b are alike to a set and to an unset.
func sameLayers(a, b v1alpha1.Override) bool {
	if !sameValue(a, b) || (a.Cause == v1alpha1.CauseSet) != (b.Cause == v1alpha1.CauseSet) {
		return false
	}
	if a.Covers == nil || b.Covers == nil {
		return a.Covers == b.Covers
	}
	return sameValue(*a.Covers, *b.Covers)
}

func sameValue(a, b v1alpha1.Override) bool {
	return reflect.DeepEqual(plain.Decode(a.Value), plain.Decode(b.Value))
}

// RefusesOverrides reports whether a stored Environment is the only truth. Parsing it would compile every expression.
func RefusesOverrides(document []byte) bool {
	return specField(plain.Decode(document), []string{"overrides"}) == string(v1alpha1.OverridesRefuse)
}

// UntouchedBy gives those of o whose field a new document leaves as it was in the old, and none if that refuses overrides.
func (o Overrides) UntouchedBy(was, is []byte) Overrides {
	if len(o) == 0 {
		return o
	}
	if RefusesOverrides(is) {
		return nil
	}
	before, after := plain.Decode(was), plain.Decode(is)
	return o.Where(func(override v1alpha1.Override) bool {
		return reflect.DeepEqual(specField(before, override.Path), specField(after, override.Path))
	})
}

// StackVersion gives the version that holds, where the document names the given one.
func (o Overrides) StackVersion(written int) int {
	for _, override := range o {
		if override.Field() == "stackVersion" {
			written, _ = strconv.Atoi(string(override.Value))
		}
	}
	return written
}

// With lays overrides over e. Those for a parameter or a component that s lacks have no effect.
func (e *Environment) With(overrides Overrides, s *Stack) (*Environment, Problems) {
	if len(overrides) == 0 {
		return e, nil
	}
	components := (&report{}).components(s.spec(), e.spec())
	overrides = slices.DeleteFunc(slices.Clone(overrides), func(o v1alpha1.Override) bool {
		return o.Path[0] == "parameters" && !s.Declares(o.Path[1]) || o.Path[0] == "components" && components.get(o.Path[1:3]...) == nil
	})
	document := plain.Decode(e.json)
	for _, o := range overrides {
		document = plain.With(document, append([]string{"spec"}, o.Path...), plain.Decode(o.Value))
	}
	laid, problems := e.rewritten(document)
	if len(problems) > 0 {
		return nil, problems
	}
	// What the user wrote keeps its lines, for the problems that resolving finds.
	root := e.root
	for _, o := range overrides {
		root = graft(root, laid.root, append([]string{"spec"}, o.Path...))
	}
	laid.root = root
	return laid, nil
}

// graft returns base with what from has at path.
func graft(base, from *node, path []string) *node {
	if len(path) == 0 || base.fields() == nil {
		return from
	}
	fields, key := maps.Clone(base.fields()), path[0]
	fields[key] = graft(fields[key], from.fields()[key], path[1:])
	if fields[key] == nil {
		delete(fields, key)
	}
	return base.with(fields)
}

func specField(document any, path []string) any {
	return plain.Field(plain.Field(document, "spec"), path...)
}

// Contradicted gives those of wanted whose field has another value once o is laid over document.
func (o Overrides) Contradicted(document []byte, wanted Overrides) Overrides {
	return wanted.Where(func(w v1alpha1.Override) bool {
		if o.sets(w.Path) {
			return !o.Has(w)
		}
		return !reflect.DeepEqual(specField(plain.Decode(document), w.Path), plain.Decode(w.Value))
	})
}

// Present gives each of fields the value that it has once o is laid over document.
func (o Overrides) Present(document []byte, fields Overrides) Overrides {
	present := make(Overrides, len(fields))
	for i, field := range fields {
		present[i] = v1alpha1.Override{Path: field.Path, Value: plain.Encode(specField(plain.Decode(document), field.Path))}
	}
	return present.With(o.Where(func(own v1alpha1.Override) bool { return fields.sets(own.Path) })...)
}

// Reverting takes back the change from before to after, in each field that o still has as that left it.
func (o Overrides) Reverting(before, after Overrides) Overrides {
	restored := before.Where(func(was v1alpha1.Override) bool {
		is := after.Where(func(is v1alpha1.Override) bool { return slices.Equal(is.Path, was.Path) })
		return len(is) == 0 && !o.sets(was.Path) || len(is) == 1 && o.Has(is[0])
	})
	kept := o.Where(func(own v1alpha1.Override) bool { return !after.Has(own) })
	for i, own := range kept {
		// Or an unset would bring the change back.
		dropped := own.Cause == v1alpha1.CauseSet && own.Covers == nil && !after.sets(own.Path)
		if dropped || own.Covers != nil && after.Has(*own.Covers) {
			kept[i].Covers = before.promotedAt(own.Path)
		}
	}
	return kept.With(restored...)
}

package diff

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// objects holds what makes up one component, by kind. Where it may have several of a kind, the name follows.
type objects map[string]engine.Node

// objects gives nodes with the sources that they read.
func (s side) objects(nodes ...engine.Node) objects {
	found := objects{}
	for _, n := range nodes {
		switch kind, name, ok := strings.Cut(string(n.ID), "/"); {
		case (kind == "ServiceAccount" || kind == "Service") && n.Component != "":
			found[fmt.Sprintf("%s[%q]", kind, name)] = n
		case ok:
			found[kind] = n
		}
		for _, id := range n.After {
			source := s[id]
			if served := s.served(source); served != nil {
				maps.Copy(found, served)
			} else if source.Stage == engine.StageSource && !source.Tracker() {
				maps.Copy(found, s.objects(source))
			}
		}
	}
	return found
}

// sourceNames gives a function that reports whether an encoded value is absent, or is the name of one of the sources.
func (o objects) sourceNames() func(v1alpha1.Value) bool {
	names := map[string]bool{}
	for kind, n := range o {
		if n.Stage == engine.StageSource && n.ID.Kind() == kind {
			names[n.ID.Name()] = true
		}
	}
	return func(value v1alpha1.Value) bool { return value == nil || names[strings.Trim(string(value), `"`)] }
}

// changes compares objects of the same kind. A source's name is only a hash of its
// own fields, so wherever that stands it is left out, unless nothing else differs.
func changes(before, after objects) []v1alpha1.FieldChange {
	var all []v1alpha1.FieldChange
	for _, kind := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		if was, is := before[kind], after[kind]; was.Digest != is.Digest {
			c := fieldChanges{plain: was.Kind == nodekind.Artifact || is.Kind == nodekind.Artifact}
			c.add(kind, decode(was), decode(is))
			all = append(all, c.found...)
		}
	}
	wasSource, isSource := before.sourceNames(), after.sourceNames()
	significant := slices.DeleteFunc(slices.Clone(all), func(c v1alpha1.FieldChange) bool { return wasSource(c.From) && isSource(c.To) })
	if len(significant) == 0 {
		return all
	}
	return significant
}

// decode gives an absent field for the zero node.
func decode(n engine.Node) any {
	object, ok := plain.Decode(n.Spec).(map[string]any)
	if !ok {
		return plain.Absent
	}
	if n.Kind != nodekind.Artifact {
		delete(object, "apiVersion")
	}
	delete(object, "kind")
	return object
}

func encoded(value any) v1alpha1.Value {
	if value == plain.Absent {
		return nil
	}
	return plain.Encode(value)
}

var (
	// bookkeeping matches the metadata that every rendered object has.
	bookkeeping = regexp.MustCompile(`^\w+(\["[^"]+"\])?\.metadata\.(name$|namespace$|` +
		`\w+\["(stackbridge\.dev/|app\.kubernetes\.io/managed-by"|kustomize\.toolkit\.fluxcd\.io/substitute"))`)
	simpleKey = regexp.MustCompile(`^[\w-]+$`)
)

type fieldChanges struct {
	// plain is set for an object that a user has written, of which every field counts.
	plain bool
	found []v1alpha1.FieldChange
}

// add goes down through maps, to the values in which was and is differ.
func (c *fieldChanges) add(path string, was, is any) {
	if (c.plain || strings.HasPrefix(path, render.CloudFormationKind+".")) && listsMaps(was) && listsMaps(is) {
		c.addItems(path, was, is)
		return
	}
	keys, _ := plain.Keys(was, is)
	if len(keys) == 0 && (c.plain || !bookkeeping.MatchString(path)) {
		c.found = append(c.found, v1alpha1.FieldChange{Path: path, From: encoded(was), To: encoded(is)})
	}
	for _, key := range keys {
		switch was, is := plain.At(was, key), plain.At(is, key); {
		case reflect.DeepEqual(was, is):
		case simpleKey.MatchString(key):
			c.add(path+"."+key, was, is)
		default:
			c.add(fmt.Sprintf("%s[%q]", path, key), was, is)
		}
	}
}

// addItems compares lists by position. One list may be a whole policy, or all containers, which is too much for a line.
func (c *fieldChanges) addItems(path string, was, is any) {
	for i := 0; item(was, i) != plain.Absent || item(is, i) != plain.Absent; i++ {
		if !reflect.DeepEqual(item(was, i), item(is, i)) {
			c.add(fmt.Sprintf("%s[%d]", path, i), item(was, i), item(is, i))
		}
	}
}

func item(list any, i int) any {
	if items, _ := list.([]any); i < len(items) {
		return items[i]
	}
	return plain.Absent
}

// listsMaps holds for an absent field too.
func listsMaps(value any) bool {
	_, isMap := item(value, 0).(map[string]any)
	return isMap || value == plain.Absent
}

package rendered

import (
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
)

// likeness says which values count as equal.
type likeness struct {
	// alike is set between two environments. It reports whether texts differ only by the own words of each.
	alike func(was, is string) bool
	// anew is set if the chart is rendered again, so that what varies changes.
	anew bool
}

func between(before, after own) func(was, is string) bool {
	fits := func(was, is string) bool {
		_, ok := newPattern(was, before).fit(is, after)
		return ok
	}
	return func(was, is string) bool { return fits(was, is) || fits(decoded(was), decoded(is)) }
}

// decoded gives what text is in base64, or else text.
func decoded(text string) string {
	if data, err := base64.StdEncoding.DecodeString(text); err == nil {
		return string(data)
	}
	return text
}

// under is the likeness of a field's values. An image that is named after its environment is another image.
func (l likeness) under(key string) likeness {
	if key == "image" {
		l.alike = nil
	}
	return l
}

func (l likeness) equal(was, is any) bool {
	is = unwrap(is)
	switch v := unwrap(was).(type) {
	case map[string]any:
		fields, ok := is.(map[string]any)
		for key, field := range v {
			if other, has := fields[key]; !has || !l.under(key).equal(field, other) {
				return false
			}
		}
		return ok && len(fields) == len(v)
	case []any:
		items, ok := is.([]any)
		return ok && slices.EqualFunc(v, items, l.equal)
	case string:
		text, ok := is.(string)
		if ok && text == v {
			return !l.anew || !strings.Contains(v, v1alpha1.Varies)
		}
		return ok && l.alike != nil && l.alike(v, text)
	default:
		return v == is
	}
}

// fieldChanges collects the fields in which one object differs.
type fieldChanges struct {
	likeness
	// unchecked is set if a side has had no decoys to tell its secrets by. What the other hides then goes for both.
	unchecked bool
	found     []v1alpha1.RenderedField
}

func (l likeness) fields(p pair) []v1alpha1.RenderedField {
	c := fieldChanges{likeness: l, unchecked: p.was.unchecked || p.is.unchecked}
	c.add("", p.was.tree, p.is.tree)
	return c.found
}

func (c *fieldChanges) add(path string, was, is any) {
	// The objects are in the same namespace, whether they say so or not.
	if path == "metadata.namespace" || c.equal(was, is) {
		return
	}
	if keys, areMaps := plain.Keys(was, is); areMaps && len(keys) > 0 {
		c.addEntries(path, was, is)
	} else if isList(was) && isList(is) && len(itemsAt(was))+len(itemsAt(is)) > 0 {
		c.addItems(path, itemsAt(was), itemsAt(is))
	} else {
		c.addWhole(path, was, is)
	}
}

func isList(value any) bool {
	_, ok := value.([]any)
	return ok || value == plain.Absent
}

func (c *fieldChanges) addEntries(path string, was, is any) {
	old, _ := was.(map[string]any)
	present, _ := is.(map[string]any)
	oldKeys, keys := slices.Sorted(maps.Keys(old)), slices.Sorted(maps.Keys(present))
	matches := match(oldKeys, keys, c.alike)
	for _, i := range unmatched(len(oldKeys), matches) {
		c.addEntry(path, oldKeys[i], old[oldKeys[i]], plain.Absent)
	}
	for i, key := range keys {
		if matches[i] < 0 {
			c.addEntry(path, key, plain.Absent, present[key])
		} else {
			c.addEntry(path, key, old[oldKeys[matches[i]]], present[key])
		}
	}
}

var simpleKey = regexp.MustCompile(`^[\w-]+$`)

func (c *fieldChanges) addEntry(path, key string, was, is any) {
	defer func(outer likeness) { c.likeness = outer }(c.likeness)
	c.likeness = c.under(key)
	old, _ := was.(hidden)
	present, _ := is.(hidden)
	switch {
	case c.equal(was, is):
	case c.alike != nil && isChecksum(key, realAt(was)) && isChecksum(key, realAt(is)):
		// It may differ by an environment's name alone. Any other cause shows where it is.
	case old.key || present.key:
		c.add(fmt.Sprintf("%s[%q]", path, sensitive.Mask), hideAny(was), hideAny(is))
	case simpleKey.MatchString(key):
		c.add(strings.TrimPrefix(path+"."+key, "."), was, is)
	default:
		c.add(fmt.Sprintf("%s[%q]", path, key), was, is)
	}
}

func hideAny(value any) any {
	if value == plain.Absent {
		return value
	}
	return hide(value)
}

func (c *fieldChanges) addWhole(path string, was, is any) {
	if c.unchecked && (isHidden(was) || isHidden(is)) {
		was = hideLike(was, is)
		is = hideLike(is, was)
	}
	old, _ := was.(hidden)
	present, _ := is.(hidden)
	c.found = append(c.found, v1alpha1.RenderedField{
		Path: path, From: encoded(was), To: encoded(is), Volatile: isVolatile(was) || isVolatile(is),
		Masked: isHidden(was) && isHidden(is) && (old.lines == "" || present.lines == "" || old.withheld != present.withheld),
	})
}

// hideLike hides all of a value that hides nothing, if the other side hides something there.
func hideLike(value, other any) any {
	if isHidden(value) || !isHidden(other) {
		return value
	}
	return hideAny(value)
}

func encoded(value any) v1alpha1.Value {
	if value == plain.Absent {
		return nil
	}
	return plain.Encode(shown(value))
}

// isChecksum holds for the digest of some configuration, with which a chart makes Pods restart. It does not hold for that of an image.
func isChecksum(key, value string) bool {
	if len(value) < 32 || strings.Trim(value, "0123456789abcdef") != "" {
		return false
	}
	key = strings.ToLower(key)
	return strings.Contains(key, "checksum") || strings.Contains(key, "hash") && !strings.Contains(key, "commit")
}

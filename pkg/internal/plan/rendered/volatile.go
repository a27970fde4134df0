package rendered

import (
	"reflect"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

// steady gives a tree with a mark wherever a second rendering differs. Such a value is not the one that Flux will apply,
// and nothing tells whether it is made of a secret too, so it is never shown.
func (o *object) steady(value, again any) any {
	switch v := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(v))
		for key, field := range v {
			other := plain.At(again, key)
			if other == plain.Absent {
				o.unshown = append(o.unshown, key)
				key = v1alpha1.Varies
			}
			fields[key] = o.varying(field, other)
		}
		return fields
	case []any:
		if others, _ := again.([]any); len(others) == len(v) {
			items := make([]any, len(v))
			for i, item := range v {
				items[i] = o.varying(item, others[i])
			}
			return items
		}
	case string:
		if isMultiline(v) {
			rest, picked := replaceLines(v, v1alpha1.Varies, lacks(again))
			o.unshown = append(o.unshown, picked)
			return rest
		}
	}
	o.unshown = append(o.unshown, value)
	return v1alpha1.Varies
}

func (o *object) varying(value, again any) any {
	switch {
	case reflect.DeepEqual(value, again):
		return value
	case reflect.TypeOf(value) == reflect.TypeOf(again):
		return o.steady(value, again)
	}
	o.unshown = append(o.unshown, value)
	return v1alpha1.Varies
}

// steadyName keeps the words that two names start with, up to what may be a part of the time.
func steadyName(name, again string) string {
	n := 0
	for n < min(len(name), len(again)) && name[n] == again[n] {
		n++
	}
	start := strings.TrimRight(name[:strings.LastIndex(name[:n], "-")+1], "0123456789-")
	return strings.TrimPrefix(start+"-"+v1alpha1.Varies, "-")
}

func isVolatile(value any) bool { return strings.Contains(textOf(revealed(value)), v1alpha1.Varies) }

package importer

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/draft"
)

// fields is a map in a document. Its text is as Flux had it until [escape].
type fields map[string]any

// set sets a field, unless the value is empty.
func (f fields) set(key string, value any) fields {
	switch v := reflect.ValueOf(value); {
	case !v.IsValid(), v.IsZero():
	case (v.Kind() == reflect.Map || v.Kind() == reflect.Slice) && v.Len() == 0:
	default:
		f[key] = value
	}
	return f
}

// at follows a dotted path, and gives the map that has or would have its last key.
func (f fields) at(path string) (parent fields, key string) {
	for {
		first, rest, more := strings.Cut(path, ".")
		if !more {
			return f, first
		}
		f, _ = f[first].(fields)
		path = rest
	}
}

// without removes fields, and the maps that are empty without them.
func (f fields) without(paths ...string) fields {
	for _, path := range paths {
		first, rest, more := strings.Cut(path, ".")
		if inner, ok := f[first].(fields); !more || ok && len(inner.without(rest)) == 0 {
			delete(f, first)
		}
	}
	return f
}

// defaults are what the API server fills in, and the interval that stackbridge does.
var defaults = map[string][]string{
	"interval": {"10m", "0s"}, "timeout": {"1m"}, "provider": {"generic"},
	"verify.mode": {"HEAD"}, "uninstall.deletionPropagation": {"background", ""},
}

var durations = []string{
	"interval", "retryInterval", "timeout", "install.timeout", "upgrade.timeout", "test.timeout", "rollback.timeout",
	"uninstall.timeout", "install.strategy.retryInterval", "upgrade.strategy.retryInterval",
}

// fluxFields gives a Flux spec without its defaults and without the fields that are carried in another way.
func fluxFields(spec any, elsewhere ...string) fields {
	f, _ := tree(spec).(fields)
	for _, path := range durations {
		parent, key := f.at(path)
		if text, ok := parent[key].(string); ok {
			d, _ := time.ParseDuration(text) // Go has just written it.
			parent[key] = short(d)
		}
	}
	for path, values := range defaults {
		parent, key := f.at(path)
		if text, _ := parent[key].(string); slices.Contains(values, text) {
			f.without(path)
		}
	}
	// An environment that was handed back to Flux has left stackbridge's keys here.
	for _, path := range []string{"commonMetadata.labels", "commonMetadata.annotations"} {
		parent, key := f.at(path)
		keys, _ := parent[key].(fields)
		maps.DeleteFunc(keys, func(key string, _ any) bool { return strings.HasPrefix(key, "stackbridge.dev/") })
		if len(keys) == 0 {
			f.without(path)
		}
	}
	return f.without(elsewhere...)
}

// short writes 5m for 5m0s.
func short(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

// tree gives the JSON form of a value, with every digit of its numbers.
func tree(value any) any { return mapText(plain.Of(value), func(text string) string { return text }) }

// mapText copies a JSON value, with each string changed and each map as fields.
func mapText(value any, change func(string) string) any {
	switch v := value.(type) {
	case string:
		return change(v)
	case map[string]any:
		return mapText(fields(v), change)
	case fields:
		copied := make(fields, len(v))
		for key, field := range v {
			copied[key] = mapText(field, change)
		}
		return copied
	case []any:
		copied := make([]any, len(v))
		for i, item := range v {
			copied[i] = mapText(item, change)
		}
		return copied
	}
	return value
}

// escape keeps text from being read as an expression.
func escape(f fields) fields {
	escaped, _ := mapText(tree(f), draft.Literal).(fields)
	return escaped
}

package store

import (
	"reflect"
	"slices"
	"strings"
)

// text makes any string fit for PostgreSQL, which takes neither a NUL nor invalid UTF-8.
// No stored name has the replacement, so a lookup by such a string finds nothing.
func text(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", "\uFFFD"), "\uFFFD")
}

// fit passes the strings among a query's arguments through [text].
func fit(args []any) []any {
	args = slices.Clone(args)
	for i, arg := range args {
		if list, ok := arg.([]string); ok && list != nil {
			fitted := make([]string, len(list))
			for j, s := range list {
				fitted[j] = text(s)
			}
			args[i] = fitted
		} else if value := reflect.ValueOf(arg); value.Kind() == reflect.String {
			args[i] = text(value.String())
		}
	}
	return args
}

// searchable wraps a json column for PostgreSQL's operators, which fail if any string in it has an escaped NUL or
// half a surrogate pair. It garbles every \u escape, so it is only for picking out words of our own.
func searchable(column string) string {
	return `replace(` + column + `::text, E'\\u', E'\\n')::json`
}

package model

import "testing"

func TestPromoteMarkThatWouldBeIgnoredIsRefused(t *testing.T) {
	for schema, want := range map[string]string{
		`{type: string, default: a, x-promote: "true"}`:                      "expected true or false",
		`{type: array, default: [], items: {type: string, x-promote: true}}`: "marks a whole parameter",
	} {
		_, problems := Parse("", File{Data: []byte(document("Stack", "name: shop", "parameters: {tag: "+schema+"}"))})
		wantOne(t, problems, want)
	}
}

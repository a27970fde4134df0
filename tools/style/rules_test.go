package main

import (
	"go/parser"
	"go/token"
	"strings"
	"testing"
)

func TestRules(t *testing.T) {
	for code, want := range map[string]string{
		"func f() { if x := g(); x {} }":                                 "",
		"func f() { if s.x, err = g(); err != nil {} }":                  "",
		"func f() { if err = g(); err != nil {} }":                       "",
		"func f() { if s.x = g(); done {} }":                             "header changes state",
		"func f() { switch g(); {} }":                                    "header changes state",
		"func f() { if n++; n > 1 {} }":                                  "header changes state",
		"func f() { a, b := 1, 2; a, b = g() }":                          "",
		"func f() { s[i], s[j] = s[j], s[i] }":                           "",
		"func f() { s.a, s.b = 1, 2 }":                                   "several assignments",
		"func f(on bool) {}":                                             "",
		"func f(name string, force bool) {}":                             "positional bool",
		"// f implements [x.Y].\nfunc (t) f(name string, force bool) {}": "",
	} {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "f.go", "package p\n"+code, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(check(files, file), "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s gives %q, want %q", code, got, want)
		}
	}
}

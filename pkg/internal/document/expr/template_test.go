package expr

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

var errLazy = errors.New("not now")

func testScope() map[string]any {
	return map[string]any{
		"params": map[string]any{
			"name": "shop", "zero": "004", "replicas": json.Number("3"), "ratio": json.Number("0.5"), "tls": true, "none": nil,
			"exact": json.Number("9007199254740993"), "huge": json.Number("123456789012345678901234567890"),
			"hosts":  []any{"a", "b"},
			"ports":  map[string]any{"web": json.Number("80"), "admin": json.Number("81"), "db": json.Number("82")},
			"nested": "${{ params.name }}", "long": strings.Repeat("ab", 250_000),
		},
		"self": map[string]any{
			"good": Lazy(func() (any, error) { return map[string]any{"a-b": "x"}, nil }),
			"bad":  Lazy(func() (any, error) { return nil, errLazy }),
		},
	}
}

func evaluate(s string) (any, error) {
	template, err := new(Compiler).Compile(s)
	if err != nil {
		return nil, err
	}
	return template.Eval(testScope(), &Budget{})
}

func TestEval(t *testing.T) {
	for source, want := range map[string]string{
		`${{ params.replicas }}`:                              `3`,
		`${{params.zero}}`:                                    `"004"`,
		` ${{ params.replicas }}`:                             `" 3"`,
		`${{ params.name }}-${{ params.tls }}`:                `"shop-true"`,
		`${{ params.ratio * 3.0 }}`:                           `1.5`,
		`${{ params.ratio < params.replicas }}`:               `true`,
		`${{ params.exact + 1 }}`:                             `9007199254740994`,
		`${{ params.huge }}`:                                  `123456789012345678901234567890`,
		`${{ params.none }}`:                                  `null`,
		`${{ params.nested }}`:                                `"${{ params.name }}"`,
		`$${{ params.name }} ${X} {{ .Values }}`:              `"${{ params.name }} ${X} {{ .Values }}"`,
		`${{ {"a": {"b": "}}"}} }}`:                           `{"a":{"b":"}}"}}`,
		`${{ {"a": {"b": 1}}}}`:                               `{"a":{"b":1}}`,
		`${{ r'\' + """"}}""" }}`:                             `"\\\"}}"`,
		`${{ params.tls ? "on" : null }}`:                     `"on"`,
		`${{ params.?absent.orValue("x") }}`:                  `"x"`,
		`${{ params.?absent }}`:                               `null`,
		`${{ has(params.absent) }}`:                           `false`,
		`${{ params.ports.map(k, k) }}`:                       `["admin","db","web"]`,
		`${{ {"c": 1, "a": 2, "b": 3}.map(k, k) }}`:           `["a","b","c"]`,
		`${{ params.hosts.map(h, h.upperAscii()).join(",")}}`: `"A,B"`,
		`${{ params.name.replace("o", "i") }}`:                `"ship"`,
		`${{ params.name.matches("^s.{1,9}$") }}`:             `true`,
		`${{ math.greatest(params.replicas, 5) }}`:            `5`,
		`${{ base64.encode(bytes(params.name)) }}`:            `"c2hvcA=="`,
		`${{ json.encode([params.exact, params.ports]) }}`:    `"[9007199254740993,{\"admin\":81,\"db\":82,\"web\":80}]"`,
		`${{ "%s:%d".format([params.name, 80]) }}`:            `"shop:80"`,
		`${{ duration("90s") }}`:                              `"90s"`,
		`${{ self.good["a-b"] }}`:                             `"x"`,
		`${{ size(lists.range(1000).map(i, i * 2)) }}`:        `1000`,
	} {
		value, err := evaluate(source)
		if got, _ := json.Marshal(value); err != nil || string(got) != want {
			t.Errorf("%s = %s, %v; want %s", source, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	const costly = "costs more than 250000 units"
	for source, want := range map[string]string{
		`${{ params.name`:                 "has no closing }}",
		`${{ }}`:                          "is empty",
		`${{ 1 + }}`:                      "${{ 1 + }}: syntax error: it ends too early",
		`${{ parms.name }}`:               `unknown name "parms"`,
		`${{ upper(params.name) }}`:       `unknown function "upper"`,
		`${{ components.my-db.outputs }}`: `a name with a dash is written components["my-db"]`,
		`${{ params.absent }}`:            "no such key: absent",
		`${{ params.name + 1 }}`:          "convert with string()",
		`${{ params.huge + 1 }}`:          "types that it does not take",
		`x${{ params.hosts }}`:            "a list cannot be part of a string",
		`x${{ params.ports }}`:            "a map cannot be part of a string",
		`x${{ params.none }}`:             "null cannot be part of a string",
		`${{ 1.0 / 0.0 }}`:                "not a finite number",
		`${{ "\x00" }}`:                   "NUL",
		`${{ {1: 2} }}`:                   "keys of a map must be strings",
		`${{ b"x" }}`:                     "cannot be written as JSON",

		"${{ " + strings.Repeat("1+", 2048) + "1 }}":                                     "longer than 4096 bytes",
		"${{ " + strings.Repeat("[", 100) + strings.Repeat("]", 100) + " }}":             "deeper than 64 levels",
		"${{ " + strings.Repeat("[1] + ", 50) + "[" + strings.Repeat("1,", 500) + "] }}": "more than 500 terms",
		`${{ lists.range(1000000) }}`:                                                    "exceeds",
		`${{ lists.range(9999).map(a, lists.range(9999).map(b, a)) }}`:                   costly,
		`${{ ["ab"]` + strings.Repeat(".map(a, a + a)", 25) + ` }}`:                      costly,
		`${{ [[1]]` + strings.Repeat(".map(a, [a, a])", 25) + ` }}`:                      costly,
		`${{ [[1]]` + strings.Repeat(".map(a, a + a)", 25) + `.flatten().size()}}`:       costly,
		`${{ params.long.replace("a", params.long) }}`:                                   costly,
		`${{ params.long.split("").join(params.long) }}`:                                 costly,
		`${{ params.long.indexOf(params.long + "x") }}`:                                  costly,
		`${{ params.long.matches("(a|b){1,100}(ab|b){1,50}x") }}`:                        costly,
		`${{ lists.range(9999).map(i, "".matches("a{999}")) }}`:                          costly,
		`${{ [lists.range(999)].map(l, l.map(i, l.exists(j, true))) }}`:                  costly,
		`${{ lists.range(9999).distinct() }}`:                                            costly,
		`${{ lists.range(9999).map(i, params.long.size()) }}`:                            costly,
		`${{ lists.range(999).map(i, json.encode(params).size()) }}`:                     costly,
		`${{ lists.range(999).map(i, "%s".format([[params.long]]).size()) }}`:            costly,
	} {
		t.Run(want, func(t *testing.T) {
			if value, err := evaluate(source); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.80s = %.80s, %v", source, fmt.Sprint(value), err)
			}
		})
	}
}

func TestErrorsCanBeToldApart(t *testing.T) {
	for _, source := range []string{
		`${{ self.bad }}`, `${{ self.bad.x }}`, `${{ self }}`, `a${{ self.bad + "x" }}`, `${{ json.encode(self) }}`,
	} {
		if _, err := evaluate(source); !errors.Is(err, errLazy) || IsMissing(err) {
			t.Errorf("%s: got %v, want the Lazy's error", source, err)
		}
	}
	for _, source := range []string{`${{ params.absent }}`, `${{ env.name }}`} {
		if _, err := evaluate(source); err == nil || !IsMissing(err) {
			t.Errorf("%s: got %v, want something missing", source, err)
		}
	}
}

func TestBudgetIsShared(t *testing.T) {
	template, err := new(Compiler).Compile(`${{ params.long }}`)
	if err != nil {
		t.Fatal(err)
	}
	scope, budget, runs := testScope(), &Budget{}, 0
	for ; err == nil && runs < 100; runs++ {
		_, err = template.Eval(scope, budget)
	}
	if runs != 32 || !errors.Is(err, ErrBudget) {
		t.Errorf("run %d gave %v; want the 32nd half megabyte to be refused", runs, err)
	}
}

func TestCompilerCountsEachExpressionOnce(t *testing.T) {
	var c Compiler
	long := func(i int) string { return fmt.Sprintf(`${{ "%04094d" }}`, i) }
	for i := range 2 * maxTotalLength / maxLength {
		if _, err := c.Compile(long(i / 2)); err != nil {
			t.Fatalf("expression %d: %v", i, err)
		}
	}
	if _, err := c.Compile(long(999)); !errors.Is(err, ErrTooMany) {
		t.Errorf("got %v, want %v", err, ErrTooMany)
	}
}

func TestReferences(t *testing.T) {
	for source, want := range map[string][][]string{
		`${{ params.a.b }}.${{ env.name }}`:                 {{"params", "a", "b"}, {"env", "name"}},
		`${{ components["a-b"].outputs.host }}`:             {{"components", "a-b", "outputs", "host"}},
		`${{ params[self.name].x }}`:                        {{"params"}, {"self", "name"}},
		`${{ has(self.vars.x) ? self.vars.x.y : 1 }}`:       {{"self", "vars"}, {"self", "vars"}},
		`${{ "x" in self.vars && self.vars.x }}`:            {{"self", "vars"}, {"self", "vars"}},
		`${{ self.vars.?x.orValue(1) }}`:                    {{"self", "vars"}},
		`${{ params.envs.map(env, env.region).join(",") }}`: {{"params", "envs"}},
	} {
		template, err := new(Compiler).Compile(source)
		if err != nil {
			t.Fatal(err)
		}
		if got := template.References(); !reflect.DeepEqual(got, want) {
			t.Errorf("%s reads %v, want %v", source, got, want)
		}
	}
}

func FuzzScan(f *testing.F) {
	for _, seed := range []string{
		``, `${{`, `}}${{}}`, `$$${{ a }}`, `$${{ ${{ 1 }} }}`, `a${{ params.name }}b${{ 2 }}`, `${{ {"a": {1: "}}"}} }}`,
		`${{ '}} }}`, `${{ r"\" }}`, `${{ """a"}}""" }}`, `${{ "\`, `${X} {{ .Values }}`, `${{ [1].map(x, x / 0) }}`,
	} {
		f.Add(seed)
	}
	scope := testScope()
	f.Fuzz(func(t *testing.T, s string) {
		// Any text survives being escaped.
		texts, sources, err := scan(strings.ReplaceAll(s, opening, "$"+opening))
		if err != nil || len(sources) != 0 || texts[0] != s {
			t.Fatalf("escaped %q gives %q, %q, %v", s, texts, sources, err)
		}
		if texts, sources, err = scan(s); err != nil {
			return
		}
		// Scanning loses nothing but space around expressions.
		var rebuilt strings.Builder
		for i, text := range texts {
			rebuilt.WriteString(strings.ReplaceAll(text, opening, "$"+opening))
			if i < len(sources) {
				rebuilt.WriteString(opening + sources[i] + closing)
			}
		}
		if squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }; squeeze(rebuilt.String()) != squeeze(s) {
			t.Fatalf("%q was scanned as %q", s, rebuilt.String())
		}
		if template, err := new(Compiler).Compile(s); err == nil {
			value, _ := template.Eval(scope, &Budget{})
			if _, err := json.Marshal(value); err != nil {
				t.Fatalf("%q gives no JSON value: %v", s, err)
			}
		}
	})
}

package rendered

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
)

const mask = `"` + sensitive.Mask + `"`

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func reversed(text string) string {
	letters := []byte(text)
	slices.Reverse(letters)
	return string(letters)
}

// disguises are what a template can make of a value.
var disguises = []func(string) string{
	func(v string) string { return v }, b64, strings.ToUpper, digest,
	reversed,
	func(v string) string { return v[:len(v)/2] },
	func(v string) string { return v[len(v)/2:] },
	func(v string) string { return b64("u:" + v) },
	func(v string) string { return base32.StdEncoding.EncodeToString([]byte(v)) },
}

// places are where a template can put a text.
var places = []func(name, text string) string{
	func(n, v string) string { return configMap(n, "login: '"+v+"'") },
	func(n, v string) string { return configMap(n, "'"+v+"': x") },
	func(n, v string) string { return configMap(n, `file: "a: 1\nlogin: `+v+`\nb: 2\n"`) },
	func(_, v string) string { return configMap("'x-"+v+"'", "") },
	func(n, v string) string { return configMap(n+", namespace: '"+v+"'", "") },
	func(n, v string) string { return doc("v1", "Secret", n, "stringData: {a: '"+v+"'}") },
	func(n, v string) string { return doc("v1", "Secret", n, "data: {'"+v+"': eA==}") },
	func(_, v string) string { return doc("v1", "PersistentVolumeClaim", "'"+v+"'", "") },
	func(_, v string) string { return deployment("image: 'app:" + v + "'") },
	func(_, v string) string {
		return deployment("env: [{name: '" + v + "'}, {name: B}], args: [a, '" + v + "']")
	},
	func(_, v string) string {
		return workload("DaemonSet", "", "containers: [{name: '"+v+"', image: '"+v+"'}]")
	},
	func(_, v string) string {
		return workload("StatefulSet", "volumeClaimTemplates: [{metadata: {name: '"+v+"'}}]", "")
	},
	func(_, v string) string { return hookJob("pre-upgrade,pre-install,pre-delete," + v) },
	func(_, v string) string {
		return doc("batch/v1", "Job", "'"+v+"', annotations: {helm.sh/hook: pre-upgrade}", "")
	},
	func(_, v string) string { return crd("templates", "'"+v+"'") },
}

// planted is one side of a random chart, with the texts that must not show.
func planted(t *testing.T, r *rand.Rand, marker string, chartSeed uint64) (s Side, texts []string) {
	steered, varies := r.IntN(4) == 0, r.IntN(3) == 0
	chart := func(value string) (objects string) {
		r := rand.New(rand.NewPCG(chartSeed, 0))
		for i := range 1 + r.IntN(5) {
			place := places[r.IntN(len(places))]
			objects += place("o"+strconv.Itoa(i), disguises[r.IntN(len(disguises))](value))
		}
		if varies {
			objects += configMap("salted", "a: '"+reversed(value)+strconv.Itoa(len(texts))+"'")
			texts = append(texts, reversed(marker))
		}
		return objects
	}
	s = withSecret(t, marker, chart)
	if varies {
		s.Again = output(t, chart(marker))
	}
	if steered {
		var template strings.Builder
		for i, place := range places {
			template.WriteString(place("o"+strconv.Itoa(i), "{{ . }}"))
		}
		s.Decoyed = &Output{Failure: "wrong value"}
		s.Public = PublicWords(s, strings.NewReader(template.String()))
	}
	if r.IntN(10) == 0 {
		s.Output = Output{Failure: "execution error at (c/templates/a.yaml:1:2): " + disguises[r.IntN(len(disguises))](marker)}
	}
	for _, disguise := range disguises {
		texts = append(texts, disguise(marker))
	}
	return s, texts
}

func TestAPlantedMarkerNeverShows(t *testing.T) {
	masked := 0
	const runs = 600
	for seed := range uint64(runs) {
		r := rand.New(rand.NewPCG(seed, 1))
		marker := func() string { return fmt.Sprintf("m%xk%x", r.Uint64()|1<<63, r.Uint32()) }
		old := marker()
		before, oldTexts := planted(t, r, old, seed)
		after, texts := planted(t, r, []string{old, marker()}[r.IntN(2)], seed+r.Uint64N(2))
		sides := [][2]Side{{before, after}, {before, after}, {{}, after}, {before, {}}}[r.IntN(4)]
		var refusals []Refusal
		for _, o := range Written(sides[0], sides[1]) {
			if r.IntN(2) == 0 {
				refusals = append(refusals, Refusal{o, "Invalid value: " + asJSON(o)})
			}
		}
		got := asJSON(Compare(sides[0], sides[1], refusals))
		for _, text := range slices.Concat(oldTexts, texts) {
			if strings.Contains(got, text) {
				t.Fatalf("seed %d: %s shows in %s", seed, text, got)
			}
		}
		if strings.Contains(got, sensitive.Mask) {
			masked++
		}
	}
	if masked < runs/2 {
		t.Errorf("only %d of the diffs had anything to mask", masked)
	}
}

func TestOnlyWhatIsSecretIsMasked(t *testing.T) {
	chart := func(level string) func(string) string {
		return func(v string) string {
			return configMap("c", `copy: "`+reversed(v)+`", level: `+level+`, file: "level=`+level+`\nlogin=`+reversed(v)+`\n"`)
		}
	}
	before := withSecret(t, "first-value", chart("a"))
	lines := []string{"-level=a", "+level=b", " " + sensitive.Mask, `ConfigMap/c ~ data.level: "a" -> "b"`}
	expect(t, told(partOf(Compare(before, withSecret(t, "first-value", chart("b")), nil))),
		slices.Concat([]string{"ConfigMap/c ~ data.file:"}, lines)...)
	expect(t, told(partOf(Compare(before, withSecret(t, "other-value", chart("b")), nil))), slices.Concat([]string{
		"ConfigMap/c ~ data.copy: " + mask + " (changed)", "ConfigMap/c ~ data.file: (what is masked changes too)",
	}, lines)...)
}

func TestAnObjectThatDecoysDoNotGiveShowsOnlyPublicWords(t *testing.T) {
	chart := func(level, v, number string) string {
		return configMap("app", `copy: "`+v+`", level: `+level+`, pin: `+number+`, port: 8080, file: "level=`+level+`\nlogin=`+v+`\n"`)
	}
	for name, decoyed := range map[string]*Output{"they fail": {Failure: "wrong value"}, "they give another": output(t, deployment(""))} {
		t.Run(name, func(t *testing.T) {
			// It has read no Secret, as where the secret is among the release's values.
			after := sideOf(t, chart("debug", reversed("first-value"), "4711"))
			after.Decoyed = decoyed
			after.Public = PublicWords(after, strings.NewReader(chart("debug", "{{ . }}", "{{ . }}")))
			expect(t, told(partOf(Compare(sideOf(t, configMap("app", "")), after, nil))),
				"ConfigMap/app + data.copy: "+mask, "ConfigMap/app + data.file:", "+level=debug", "+"+sensitive.Mask,
				`ConfigMap/app + data.level: "debug"`, "ConfigMap/app + data.pin: "+mask, "ConfigMap/app + data.port: 8080")
		})
	}
}

// Any large chart has every digit and letter somewhere, and most pairs of digits.
func TestShortPiecesOfASecretAreNotPublic(t *testing.T) {
	inputs := "apiVersion kind metadata name data copy item shop app: 1.2.3 4.7 7.1 ! # a b 47 11 0 1 2 3 4 5 6 7 8 9"
	for value, want := range map[string]string{
		`"4 7 1 1"`:            mask,
		`"4.7.1"`:              mask,
		`"47:11"`:              mask,
		`"item 4, item 7"`:     mask,
		`"! #"`:                mask,
		`[4, a, "!"]`:          "[" + mask + "," + mask + "," + mask + "]",
		`[{item: 4}]`:          `[{"item":` + mask + `}]`,
		`"4\n7\n"`:             strconv.Quote(sensitive.Mask + "\n"),
		`"shop/app:1.2.3"`:     `"shop/app:1.2.3"`,
		`"app.kubernetes.io."`: `"app.kubernetes.io."`,
		`""`:                   `""`,
	} {
		after := sideOf(t, configMap("shop", "copy: "+value))
		after.Decoyed = &Output{Failure: "wrong value"}
		after.Public = PublicWords(after, strings.NewReader(inputs))
		if got := asJSON(Compare(Side{}, after, nil)); !strings.Contains(got, `"copy":`+want) {
			t.Errorf("%s: want %s in %s", value, want, got)
		}
	}
}

func TestSecretsAreKnownByTheirText(t *testing.T) {
	login := doc("v1", "Secret", "s", "stringData: {a: 'true', b: '80', c: admin, d: postgres, username: shop-owner, e: Tr0ub4dor, "+
		`f.yaml: "server:\n  enabled: true\n  word: c0rrect-horse\n"}`)
	for value, secret := range map[string]bool{
		"true": false, "80": false, "/admin": false, "postgres:16": false, "shop-owner": false, "server: enabled: true": false,
		"Tr0ub4dor": true, "x Tr0ub4dor y": true, b64("Tr0ub4dor"): true, b64("u:Tr0ub4dor"): true, "c0rrect-horse": true,
		"fr0m-values": true, "postgres://me:s3cret@db": true,
	} {
		after := sideOf(t, login+configMap("c", "k: '"+value+"'"))
		after.Release = releaseWith(t, "HelmRelease", "values: {auth: {password: fr0m-values}}")
		want := strconv.Quote(value)
		if secret {
			want = mask
		}
		expect(t, told(partOf(Compare(sideOf(t, login+configMap("c", "")), after, nil))), "ConfigMap/c + data.k: "+want)
	}
}

func TestAFalseAlarmCanBeMarked(t *testing.T) {
	before, after := sideOf(t, configMap("c", "")), sideOf(t, configMap("c", "PAGE_TOKEN: next-page"))
	expect(t, told(partOf(Compare(before, after, nil))), "ConfigMap/c + data.PAGE_TOKEN: "+mask)
	after.NotSecret = sensitive.NewMarks("PAGE_TOKEN")
	expect(t, told(partOf(Compare(before, after, nil))), `ConfigMap/c + data.PAGE_TOKEN: "next-page"`)
}

func TestAChecksumCannotBeUsedToGuessASecret(t *testing.T) {
	chart := func(v string) string {
		return doc("v1", "Secret", "s", "stringData: {a: "+v+"}") + configMap("c, annotations: {checksum/secret: "+digest("a: "+v)+"}", "")
	}
	expect(t, told(partOf(Compare(sideOf(t, chart("abc")), sideOf(t, chart("def")), nil))),
		"Secret/s ~ stringData.a: "+mask+" (changed)", `ConfigMap/c ~ metadata.annotations["checksum/secret"]: `+mask+" (changed)")
}

func TestDecoysAreMaskedToo(t *testing.T) {
	decoy := Decoy(secretWith("values.yaml", "word: real\nport: 5432\n"))
	fields, _ := structureOf("values.yaml", dataOf(decoy)["values.yaml"])
	after := sideOf(t, configMap("c", fmt.Sprintf("a: %s, b: %v, c: 'db:%[2]v', d: plain", fields["word"], fields["port"])))
	after.Secrets = append(after.Secrets, decoy)
	expect(t, told(partOf(Compare(sideOf(t, configMap("c", "")), after, nil))),
		"ConfigMap/c + data.a: "+mask, "ConfigMap/c + data.b: "+mask, "ConfigMap/c + data.c: "+mask, `ConfigMap/c + data.d: "plain"`)
}

func TestFailures(t *testing.T) {
	const start = "execution error at (c/templates/a.yaml:3:4): bad "
	const withheld = "; the message is withheld, because it can be made of a Secret's value"
	secret := secretWith("value", "hunter2hunter2")
	decoy := dataOf(Decoy(secret))["value"]
	for name, c := range map[string]struct {
		secret                 *unstructured.Unstructured
		failure, decoyed, want string
	}{
		"no secrets": {nil, start + "value", "", start + "value"},
		"both fail":  {secret, start + "2retnuh", start + decoy, start + sensitive.Mask},
		"only one":   {secret, start + "2retnuh", "", "rendering fails at c/templates/a.yaml:3:4" + withheld},
		"no YAML": {
			secret, "YAML parse error on c/templates/a.yaml: error converting YAML to JSON: yaml: line 7: 2retnuh", "",
			"rendering fails in line 7 of what c/templates/a.yaml renders" + withheld,
		},
		"elsewhere": {
			secret, start, "no such mode",
			"rendering fails at c/templates/a.yaml:3:4" + withheld + ". With other values in its Secrets: no such mode",
		},
		"only decoys": {Decoy(secret), start + decoy, "", start + sensitive.Mask},
		"too long":    {nil, strings.Repeat("so on ", 1<<18), "", strings.Repeat("so on ", 1<<10)[:longestMessage] + "…"},
	} {
		t.Run(name, func(t *testing.T) {
			working := sideOf(t, configMap("c", ""))
			failing := working
			failing.Output = Output{Failure: c.failure}
			if c.secret != nil {
				failing.Secrets = append(failing.Secrets, c.secret)
				failing.Decoyed = &Output{Failure: c.decoyed}
			}
			if got := Compare(working, failing, nil); got.Problem != c.want || got.Objects != nil {
				t.Errorf("got %s", asJSON(got))
			}
			repair := Compare(failing, working, nil)
			if repair.Problem != "" || repair.Notes[0].Reason != v1alpha1.NoteIncomplete ||
				!strings.HasSuffix(repair.Notes[0].Message, c.want) {
				t.Errorf("the repair: %s", asJSON(repair))
			}
		})
	}
}

func TestARefusalKeepsItsOtherWords(t *testing.T) {
	after := withSecret(t, "hunter2hunter2", func(v string) string { return configMap("c, labels: {a: "+reversed(v)+"}", "") })
	got := Compare(Side{}, after, []Refusal{{after.Output.Objects[0], `metadata.labels: Invalid value: "2retnuh2retnuh"`}})
	expect(t, mapItems(got.Notes, NoteText), "ConfigMap/c: the API server refuses it: metadata.labels: Invalid value: "+mask)
}

func TestADecoyTellsOnlyTheStructure(t *testing.T) {
	for _, c := range []struct{ key, one, other, want string }{
		{"password", "", "a very long one", `"D"`},
		{"password", "{braces}", "pass: word", `"D"`},
		{
			"values.yaml", "a: {b: x, c: [1, ''], d: no, e: null}", "a:\n  b: longer\n  c: [2.5, z]\n  d: false\n  e: ~",
			`"a:\n    b: D\n    c:\n        - N\n        - D\n    d: false\n    e: null\n"`,
		},
		{"values", "a: b", "a: c", `"a: D\n"`},
		{"values.yaml", "", "# nothing", `"{}"`},
		{"config", `{"a": "b"}`, `{"a":"other"}`, `"{\"a\":\"D\"}"`},
	} {
		one := secretWith(c.key, c.one)
		one.SetAnnotations(map[string]string{"kubectl.kubernetes.io/last-applied-configuration": c.one})
		decoy := Decoy(one)
		expect(t, []string{asJSON(Decoy(secretWith(c.key, c.other))), asJSON(Decoy(decoy))}, asJSON(decoy), asJSON(decoy))
		text := regexp.MustCompile(`decoy\w+`).ReplaceAllString(dataOf(decoy)[c.key], "D")
		expect(t, []string{strconv.Quote(regexp.MustCompile(`\d+`).ReplaceAllString(text, "N"))}, c.want)
	}
}

package cli

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/yamltext"
)

func FuzzOutputKeepsStringsAndHidesControlCodes(f *testing.F) {
	for _, seed := range []string{
		"", "yes", "N", "004", "1.10", "1e3", "0x1F", "1_000", "12:30:45", "2026-01-02", "~", "null", "=", "<<", "- a", "a: b", "# a",
		"a\nb\n", "\n a", "\ta\nb", " a\nb", "a \nb", "a\n\n", "---\na", "a\r\nb",
		"\x1b[2J", "\u009b2J", "\x7f", "\u202e", "a\u2028b\n", "\U0001F600",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			t.Skip()
		}
		want := map[string]any{text: []any{text}}
		for _, reader := range []struct {
			format string
			read   func([]byte, any) error
		}{
			{formatJSON, json.Unmarshal},
			{formatYAML, yaml.Unmarshal},
			{formatYAML, func(data []byte, v any) error { return kubeyaml.Unmarshal(data, v) }},
		} {
			var out strings.Builder
			if err := write(&out, reader.format, want); err != nil {
				t.Fatal(err)
			}
			var got map[string]any
			err := reader.read([]byte(out.String()), &got)
			if err != nil || !reflect.DeepEqual(got, want) || strings.ContainsFunc(out.String(), yamltext.Steers) {
				t.Errorf("%q is written as %q, and read as %q (%v)", text, out.String(), got, err)
			}
		}
	})
}

func TestYAMLKeepsDigits(t *testing.T) {
	var out strings.Builder
	err := write(&out, formatYAML, json.RawMessage(`{"c":[],"b":1.10,"a":12345678901234567890,"d":{},"e":true}`))
	if want := "a: 12345678901234567890\nb: 1.10\nc: []\nd: {}\ne: true\n"; err != nil || out.String() != want {
		t.Errorf("got %q (%v), want %q", out.String(), err, want)
	}
}

func TestSpan(t *testing.T) {
	for d, want := range map[time.Duration]string{
		-time.Second: "0s", 1400 * time.Millisecond: "1s", 10 * time.Minute: "10m", 610 * time.Second: "10m10s",
		time.Hour: "1h", time.Hour + 5*time.Second: "1h5s", 70 * time.Minute: "1h10m",
	} {
		if got := span(d); got != want {
			t.Errorf("%s is written %s, want %s", d, got, want)
		}
	}
}

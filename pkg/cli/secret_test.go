package cli

import (
	"slices"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestWhatIsNotKnownOfASecretIsADash(t *testing.T) {
	got := secretRow(v1alpha1.StoredSecret{Name: "KEY", Location: "Secret dev/stackbridge-secrets"})
	if want := []string{"KEY", "-", "-", "Secret dev/stackbridge-secrets"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAValueIsTakenAsMeant(t *testing.T) {
	for typed, want := range map[string]string{
		"pass word ":                     "pass word ",
		"word\n":                         "word",
		"word\r\n":                       "word",
		"\xef\xbb\xbfword\r\n":           "word",
		"\xff\xfew\x00\xf6\x00\n\x00":    "wö",
		"\xfe\xff\x00w\x00\xf6":          "wö",
		"\xff\xfew\x00\x00\xd8":          "w\uFFFD",
		"\xff\xfew\x00w":                 "w\uFFFD",
		"\xef\xbb\xbf\xff":               "\xff",
		"\xff":                           "\xff",
		"-----BEGIN\nkey\n-----END\n":    "-----BEGIN\nkey\n-----END\n",
		"\x00\x80 binary, not UTF-8\xff": "\x00\x80 binary, not UTF-8\xff",
	} {
		if got := string(cleanInput([]byte(typed))); got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}

package phrase

import (
	"strings"
	"testing"
)

func TestPhrases(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Clause("", "api", "", "failed", ""), "api: failed"},
		{Clause("", ""), ""},
		{Count(0, "wave"), "0 waves"},
		{Count(1, "wave"), "1 wave"},
		{List(strings.Fields("a b c d e")), "a, b, c, d, e"},
		{List(strings.Fields("a b c d e f g")), "a, b, c, d, e and 2 more"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestCommandNamesAnyTenantButTheDefault(t *testing.T) {
	for tenant, want := range map[string]string{
		"":        "stackbridge rollout abort 7",
		"default": "stackbridge rollout abort 7",
		"shop":    "stackbridge rollout abort 7 -n shop",
	} {
		if got := Command(tenant, "rollout abort", 7); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

package draft

import (
	"strings"
	"testing"
)

func TestTakeGivesLegalNamesThatAreFree(t *testing.T) {
	taken, long := Names{}, strings.Repeat("a", 60)
	for _, c := range []struct{ wanted, want string }{
		{"Shop.API--v2.", "shop-api-v2"},
		{"shop-api-v2", "shop-api-v2-2"},
		{"shop-api-v2 other", "other"},
		{"shop-api-v2 other", "other-2"},
		{long + "-bcd", long + "-bc"},
		{long + "-bcd", long + "-2"},
	} {
		if got := taken.Take(strings.Fields(c.wanted)...); got != c.want {
			t.Errorf("for %s: got %s, want %s", c.wanted, got, c.want)
		}
	}
}

package promql_test

import (
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/document/promql"
)

func TestEverySelectorIsConfined(t *testing.T) {
	for query, want := range map[string]string{
		`vector(1)`:                                 `vector(1)`,
		`up{ns="dev"} # a comment`:                  `up{$}`,
		`up{ns=~".*"}`:                              `up{$,ns=~".*"}`,
		`count({__name__=~".+"})`:                   `count({__name__=~".+",$})`,
		`{"a.b"}`:                                   `{__name__="a.b",$}`,
		`sum(rate(a[5m] offset 1h)) / -b`:           `sum(rate(a{$}[5m] offset 1h)) / -b{$}`,
		`topk(scalar(a), (b @ 100))`:                `topk(scalar(a{$}), (b{$} @ 100.000))`,
		`max_over_time(absent(a)[5m:1m]) or b`:      `max_over_time(absent(a{$})[5m:1m]) or b{$}`,
		`a * on (pod) group_left (x) b{x="\"} or"}`: `a{$} * on (pod) group_left (x) b{$,x="\"} or"}`,
	} {
		want = strings.ReplaceAll(want, "$", `ns="dev"`)
		got, foreign, err := promql.Confine(query, "ns", "dev")
		if got != want || foreign != "" || err != nil {
			t.Errorf("%s gives %s, %q, %v; want %s", query, got, foreign, err, want)
		}
	}
}

func TestAnotherNamespaceIsNamedAndMatchesNothing(t *testing.T) {
	got, foreign, err := promql.Confine(`up{ns="prod"}`, "ns", "dev")
	if got != `up{ns="dev",ns="prod"}` || foreign != `ns="prod"` || err != nil {
		t.Errorf("got %s, %q, %v", got, foreign, err)
	}
}

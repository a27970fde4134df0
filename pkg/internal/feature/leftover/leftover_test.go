package leftover_test

import (
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/leftover"
)

var (
	bucket = engine.DataStore{Name: "bucket", Stays: true}
	queue  = engine.DataStore{Name: "queue"}
)

// step is the stack of the component cloud, as one reconcile finds it. It is gone if it has no verdict.
type step struct {
	verdict          engine.Status
	data             []engine.DataStore
	retain, removing bool
	due              engine.Action
}

func ready(data ...engine.DataStore) step { return step{verdict: engine.Ready, data: data} }

func (s step) on(l leftover.Ledger) leftover.Ledger {
	if s.verdict == "" {
		return l.After(nil, nil)
	}
	node := engine.Node{ID: "Stack/cloud", Component: "cloud", Data: s.data, Retain: s.retain}
	return l.After(engine.Inventory{node.ID: {Node: node, Removing: s.removing, Pending: s.due}},
		engine.Observations{node.ID: {Status: s.verdict}})
}

func TestWhichDataStays(t *testing.T) {
	both, gone := []engine.DataStore{bucket, queue}, step{}
	for name, c := range map[string]struct {
		steps []step
		want  string
	}{
		"living":            {[]step{ready(both...)}, "bucket "},
		"never ready":       {[]step{{verdict: engine.Stalled, data: both}, gone}, ""},
		"never accepted":    {[]step{ready(), {verdict: engine.Ready, data: both, due: engine.Apply}, gone}, ""},
		"dropped":           {[]step{ready(both...), ready(), ready()}, "bucket! "},
		"a drop that fails": {[]step{ready(both...), {verdict: engine.Stalled}}, "bucket "},
		"taken up again":    {[]step{ready(both...), gone, ready(bucket)}, "bucket "},
		"not taken up yet":  {[]step{ready(both...), gone, {verdict: engine.Stalled, data: both}}, "bucket! "},
		"no longer to stay": {[]step{ready(bucket), ready(engine.DataStore{Name: "bucket"}), gone}, ""},
		"removed":           {[]step{ready(both...), {verdict: engine.Ready, data: both, removing: true}, gone}, "bucket! "},
		"retained": {[]step{ready(both...), {verdict: engine.Ready, data: both, removing: true, retain: true}, gone},
			"bucket! queue! "},
		"dropped from a stack that is to be retained": {
			[]step{{verdict: engine.Ready, data: both, retain: true}, {verdict: engine.Ready, retain: true}}, "cloud bucket! ",
		},
	} {
		var estate leftover.Estate
		for _, s := range c.steps {
			estate.Ledger = s.on(estate.Ledger)
		}
		var got strings.Builder
		for _, l := range estate.List() {
			got.WriteString(l.Name + map[bool]string{true: "!"}[l.Dropped] + " ")
		}
		if got.String() != c.want {
			t.Errorf("%s: got %q, want %q", name, &got, c.want)
		}
	}
}

func TestSummary(t *testing.T) {
	estate := leftover.Estate{
		Ledger:    step{verdict: engine.Ready, data: []engine.DataStore{queue}, retain: true}.on(leftover.Ledger{}),
		Addresses: hosts.Addresses{{Host: "a.test", Component: "web"}, {Host: "a.test", Component: "web", URL: "http://a.test/api"}},
		Retained:  []string{"db", "cloud"}, Folder: "/stackbridge/default/dev",
	}
	want := "left behind: host a.test of web; component cloud; component db; data queue of cloud; parameters /stackbridge/default/dev"
	if got := leftover.Summary(estate.List()); got != want {
		t.Errorf("got %q", got)
	}
}

func TestDataIsNotSaidToStayByAPolicyThatFailed(t *testing.T) {
	node := engine.Node{ID: "Stack/cloud", Component: "cloud", Data: []engine.DataStore{{Name: "queue", Stays: true}}}
	ledger := step{verdict: engine.Stalled, data: node.Data}.on(ready(queue).on(leftover.Ledger{}))
	_, got := ledger.Losses(engine.Plan{}, engine.Inventory{node.ID: {Node: node}}, engine.Unprotected).Split()
	if want := "queue of cloud would be deleted, with its data"; len(got) != 1 || got[0] != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

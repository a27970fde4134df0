package service_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func (f fixture) events(name string) []v1alpha1.Event {
	f.Helper()
	page, err := f.Events(f.Context(), service.EventFilter{Tenant: v1alpha1.AllTenants, Name: name, Limit: 100})
	f.must(err)
	return page.Items
}

// eventsOf has a line for each, as in: set ann api (why) parameters.a: 0 -> 1;
func (f fixture) eventsOf(name string) (text string) {
	f.Helper()
	for _, e := range f.events(name) {
		text += fmt.Sprintf("%s %s %s (%s)", e.Action, e.Actor, e.Route, e.Reason)
		for _, c := range e.Changes {
			text += fmt.Sprintf(" %s: %s -> %s;", c.Field(), c.From, c.To)
		}
		text += "\n"
	}
	return text
}

func TestEventsHoldOldAndNewValues(t *testing.T) {
	f := setUp(t)
	f.applies(shop(v1), env("dev", "parameters: {a: 1}"))
	ann := f.asked("ann", "why")
	ann.set("a=2", "b=3")
	f.must(second(ann.Unset(f.Context(), "default", "dev", v1alpha1.UnsetRequest{Fields: []string{"a"}})))
	ann.applies(shop("version: 2.0.0"), env("dev", `parameters: {b: 4}, components: {api: {helm: {values: {c: x}}}}`))
	ann.applies(document("Cluster", "local", "tenants: [default], parameters: {region: eu}"))

	f.contains(f.eventsOf("dev"), "create tester server ()\n", "request ann api (why)\n",
		"set ann api (why) parameters.a: 1 -> 2; parameters.b: 0 -> 3;\n", "unset ann api (why) parameters.a: 2 -> 1;\n",
		`update ann api (why) components.api.helm.values.c:  -> "x"; parameters.a: 1 -> ; parameters.b:  -> 4;`,
		"unset ann api (why) parameters.b: 3 -> 4;\n")
	f.contains(f.eventsOf("shop"), `update ann api (why) components.api.helm.version: "1.0.0" -> "2.0.0";`+"\n")
	f.contains(f.eventsOf("local"), `parameters.region:  -> "eu";`)
}

func TestANULBreaksNoQuery(t *testing.T) {
	f := setUp(t).asked("ann", "a\x00b")
	f.applies(shop(v1), env("dev", ""))
	// No document may have one, but an override is recorded before it is checked.
	f.must(f.store.Edit(f.Context(), func(tx *store.Tx) error {
		change := v1alpha1.ValueChange{Path: []string{"parameters", "\x00"}, To: v1alpha1.Value(`"\u0000"`)}
		return tx.Record(f.Context(), store.Event{
			Kind: v1alpha1.KindEnvironment, Tenant: "default", Name: "dev", Changes: []v1alpha1.ValueChange{change},
		})
	}))
	f.set("a=1")
	f.blames("a", "parameters.a 1 set ann a\x00b, hides 0 stack:1 ann a\x00b")
	f.tearDown("dev")
	f.contains(f.eventsOf("dev"), "set ann api (a\x00b)", "parameters.\x00:  -> "+`"\u0000";`)
}

func TestAnEventsChangesAreBounded(t *testing.T) {
	f := setUp(t)
	f.applies(shop(v1), env("dev", ""))
	last := func(count, length int) v1alpha1.Event {
		values := make([]string, count)
		for i := range values {
			values[i] = fmt.Sprintf("k%02d: %s", i, strings.Repeat("x", length))
		}
		f.applies(env("dev", "components: {api: {helm: {values: {"+strings.Join(values, ", ")+"}}}}"))
		return f.events("dev")[1]
	}
	if e := last(60, 2000); len(e.Changes) != 50 || e.MoreChanges != 10 || string(e.Changes[0].To) != `"(2002 bytes)"` {
		t.Errorf("got %d changes and %d more: %s", len(e.Changes), e.MoreChanges, e.Changes[0].To)
	}
	if e := last(60, 1000); len(e.Changes) != 15 || e.MoreChanges != 45 {
		t.Errorf("got %d changes and %d more", len(e.Changes), e.MoreChanges)
	}
}

func TestNoSecretIsStoredInAnEvent(t *testing.T) {
	t.Parallel()
	st, config := storetest.OpenWithConfig(t)
	f := fixture{T: t, svc: service.New(st, service.Options{Timeout: time.Hour}), store: st}.asked("ann", "")
	stack := func(fallback, lateKey string) string {
		return document("Stack", "shop", `sources: {charts: {oci: {url: "oci://registry.example.com/charts"}}},
  parameters: {x: {type: string, default: `+fallback+`}, late: {type: string, default: none}},
  components: {api: {helm: {source: charts, chart: api, version: 1.0.0,
    values: {password: "${{ params.x }}", `+lateKey+`: "${{ params.late }}"}}}}`)
	}
	values := func(suffix string) string {
		return env("dev", strings.ReplaceAll(`components: {api: {helm: {values: {
  url: "postgres://me:s3cr3t-url#@db", login: {name: DB_PASSWORD, value: s3cr3t-pair#}, copy: s3cr3t-pair#,
  region: "${{ cluster.params.y }}", apiKey: "${{ cluster.params.y }}"}}}}`, "#", suffix))
	}
	cluster := func(y string) string {
		return document("Cluster", "local", "tenants: [default], parameters: {y: "+y+"}")
	}
	stored := func() string { return strings.Join(storetest.Exec(t, config, `SELECT events::text FROM events`), "\n") }

	f.applies(cluster("s3cr3t-cluster1"), stack("s3cr3t-default1", "colour"), values("1"))
	f.applies(cluster("s3cr3t-cluster2"), stack("s3cr3t-default2", "colour"), values("2"))
	f.asked("ann", "it is now s3cr3t-set").set("x=s3cr3t-set")
	f.must(second(f.Unset(f.Context(), "default", "dev", v1alpha1.UnsetRequest{All: true})))
	freeze := v1alpha1.SuspendRequest{Selection: onlyDev, Reason: "s3cr3t-default2 has leaked"}
	f.must(second(f.Suspend(f.Context(), "default", freeze)))
	if text := stored(); strings.Contains(text, "s3cr3t") || !strings.Contains(text, "it is now "+sensitive.Mask) {
		t.Errorf("the events are\n%s", text)
	}
	f.must(second(f.Resume(f.Context(), "default", v1alpha1.ResumeRequest{Selection: onlyDev})))

	// This one becomes a secret only afterwards.
	f.set("late=s3cr3t-late")
	f.contains(stored(), "s3cr3t-late")
	f.applies(stack("s3cr3t-default2", "token"))
	viewer := f
	viewer.Session = f.svc.As(access.With("viewer", v1alpha1.RoleViewer, v1alpha1.AllTenants))
	blame, err := viewer.Blame(f.Context(), "default", "dev", "")
	f.must(err)
	shown, err := json.Marshal(blame)
	f.must(err)
	if text := viewer.eventsOf("") + string(shown); strings.Contains(text, "s3cr3t") {
		t.Errorf("a viewer reads\n%s", text)
	}
	f.tearDown("dev")
	if text := stored(); strings.Contains(text, "s3cr3t") {
		t.Errorf("the events that outlast it are\n%s", text)
	}
}

func (f fixture) lastReason(name string) string {
	f.Helper()
	history, err := f.History(f.Context(), "default", name, v1alpha1.HistoryOptions{})
	f.must(err)
	return history.Items[0].Reason
}

func TestARolloutsReasonReachesItsTargets(t *testing.T) {
	f := setSilos(t, 1)
	f.ok(stage{f.asked("ann", "spring")}.start(v1alpha1.RolloutRequest{StackVersion: 2}))
	f.advance("Running: Releasing")
	f.same(f.lastReason("s1"), "spring")
	f.contains(f.eventsOf("s1"), "rollout ann api (spring) stackVersion: 1 -> 2;")
	f.pin("s1", "1")
	f.ready("s1")
	f.advance("Done: Done")
	f.contains(f.eventsOf("1"), "conclude controller server ()")
}

func TestAReasonInTheBodyEndsUpInTheSamePlace(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", ""), "dev:1+")
	f.end(v1alpha1.PhaseReady)
	f.set("a=1")
	f.end(v1alpha1.PhaseReady)
	ann := f.asked("ann", "header")
	f.must(second(ann.Rollback(f.Context(), "default", "dev", v1alpha1.RollbackRequest{Reason: "body"})))
	f.must(second(ann.Suspend(f.Context(), "default", v1alpha1.SuspendRequest{Selection: onlyDev})))

	f.contains(f.eventsOf("dev"), "suspend ann api (header)\nrequest ann api (body)\nsuspend ann api (body)\n")
	if holds := f.status(0).Holds; f.lastReason("dev") != "body" || holds[0].Reason != "body" || holds[1].Reason != "header" {
		t.Errorf("the revision has %q, and the holds are %v", f.lastReason("dev"), holds)
	}
	long := f.asked("ann", strings.Repeat("x", v1alpha1.MaxReasonBytes+1))
	f.fails(second(long.Set(f.Context(), "default", "dev", setRequest("a=2"))), service.ErrInvalid, "at most 500 bytes")
}

func TestATimeBeforeWhatIsKeptSaysSo(t *testing.T) {
	f := setUp(t)
	f.applies(shop(v1), env("dev", ""))
	then := f.events("dev")[0].At
	between := func(since, until time.Time) (v1alpha1.EventPage, error) {
		return f.Events(f.Context(), service.EventFilter{Tenant: "default", Since: since, Until: until, Limit: 10})
	}
	if page, err := between(then.Add(-time.Hour), then); err != nil || !page.PrunedUntil.IsZero() || len(page.Items) != 3 {
		t.Errorf("before any is pruned, got %v, %v", page, err)
	}
	if count, err := f.store.PruneEvents(f.Context(), 0, 10); err != nil || count != 3 {
		t.Fatal(count, err)
	}
	f.set("a=1")
	if page, err := between(then, time.Time{}); err != nil || !page.PrunedUntil.Equal(then) || len(page.Items) != 2 {
		t.Errorf("got %v, %v", page, err)
	}
	if page, err := between(then.Add(time.Microsecond), time.Time{}); err != nil || !page.PrunedUntil.IsZero() {
		t.Errorf("within what is kept, got %v, %v", page, err)
	}
	f.fails(second(between(time.Time{}, then)), service.ErrPruned, "older than what is kept")
}

func TestADeletionUnmasksNoSecretOfAnOldRevision(t *testing.T) {
	f := setUp(t)
	values := func(values string) string { return env("dev", "components: {api: {helm: {values: {"+values+"}}}}") }
	f.applies(shop(v1), values(""))
	f.applies(values("colour: s3cr3tXy9"))
	f.asked("ann", "s3cr3tXy9").applies(values("colour: s3cr3tXy9, DB_PASSWORD: s3cr3tXy9"))
	f.applies(values(""))
	for i := range 12 {
		f.set(fmt.Sprint("a=", i+1))
	}
	f.tearDown("dev")
	history, err := f.asViewer().History(f.Context(), "default", "dev", v1alpha1.HistoryOptions{})
	f.must(err)
	if text := f.asViewer().eventsOf("dev") + fmt.Sprint(history); strings.Contains(text, "s3cr3t") || !strings.Contains(text, "colour") {
		t.Errorf("a viewer reads\n%s", text)
	}
}

func TestAViewersEventsReadNoWholeRevisions(t *testing.T) {
	t.Parallel()
	const size = 1 << 20
	url, schema := storetest.Database(t)
	relay := storetest.NewRelay(t, url)
	relay.Set(storetest.Up)
	config := store.Config{URL: relay.URL, Schema: schema}
	st, err := storetest.Prepare(t, config)
	f := fixture{T: t, svc: service.New(st, service.Options{Timeout: time.Hour}), store: st}.asked("ann", "")
	f.must(err)
	f.applies(shop(v1), env("dev", ""))
	f.set("a=1")
	storetest.Exec(t, config, fmt.Sprintf(`UPDATE revisions SET message = repeat('x', %d) WHERE number = 1`, size))
	before := relay.Carried()
	f.contains(f.asViewer().eventsOf("dev"), "parameters.a: 0 -> 1")
	if carried := relay.Carried() - before; carried > size {
		t.Errorf("it has read %d bytes", carried)
	}
}

package service_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

// asked is the fixture with another admin, who comes by the API.
func (f fixture) asked(name, reason string) fixture {
	f.Session = f.svc.As(access.With(name, v1alpha1.RoleAdmin, v1alpha1.AllTenants)).Via(v1alpha1.RouteAPI).Because(reason)
	return f
}

func (f fixture) applies(documents ...string) {
	f.Helper()
	f.must(second(f.try(strings.Join(documents, ""), false)))
}

func describeSetting(s v1alpha1.Setting) string {
	text := fmt.Sprintf("%s %s:%d %s %s", s.Value, s.Source, s.StackVersion+s.Revision, s.Actor, s.Reason)
	return strings.Join(strings.Fields(strings.Replace(text, ":0", "", 1)), " ")
}

// blames checks what is said of dev's fields.
func (f fixture) blames(field string, want ...string) {
	f.Helper()
	blame, err := f.Blame(f.Context(), "default", "dev", field)
	f.must(err)
	var got []string
	for _, item := range blame.Items {
		parts := []string{item.Field() + " " + describeSetting(item.Setting)}
		for _, hidden := range item.Hides {
			parts = append(parts, "hides "+describeSetting(hidden))
		}
		if item.SetAside != nil {
			parts = append(parts, "aside "+describeSetting(*item.SetAside))
		}
		if item.Waiting {
			parts = append(parts, "waiting")
		}
		got = append(got, strings.Join(parts, ", "))
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		f.Errorf("blame %s gives\n%s\nwant\n%s", field, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestBlameCreditsWhoeverChangedAValue(t *testing.T) {
	f := setUp(t)
	f.asked("ann", "launch").applies(shop(v1), env("dev", "parameters: {a: 1}, timeout: 5m"))
	f.asked("bob", "slow").applies(shop("version: 2.0.0"), env("dev", "parameters: {a: 1}, timeout: 9m"))
	f.asked("cat", "again").applies(shop("version: 2.0.0"), env("dev", "parameters: {a: 1}, timeout: 9m"))
	f.asked("dan", "load").set("a=7")
	f.asked("eve", "again").set("a=7")
	f.must(second(f.store.PruneEvents(f.Context(), 0, 100)))

	f.blames("parameters", "parameters.a 7 set dan load, hides 1 environment ann launch, hides 0 stack:1 ann launch",
		"parameters.b 0 stack:1 ann launch")
	f.blames("timeout", `timeout "9m" environment bob slow`)
	f.blames("stackVersion", "stackVersion 2 stack:2 bob slow")
	f.blames("components.api.helm.version", `components.api.helm.version "2.0.0" stack:2 bob slow`)
	f.blames("components.api.helm.chart", `components.api.helm.chart "api" stack:1 ann launch`)
	f.fails(second(f.Blame(f.Context(), "default", "dev", "time")), service.ErrNotFound, "no value for")

	f.must(second(f.Unset(f.Context(), "default", "dev", v1alpha1.UnsetRequest{All: true})))
	f.asked("fay", "").applies(env("dev", "stackVersion: 1, parameters: {a: 1, b: null}, components: {api: {helm: {version: 3.0.0}}}"))
	f.blames("a", "parameters.a 1 environment ann launch, hides 0 stack:1 ann launch")
	f.blames("stackVersion", "stackVersion 1 environment fay")
	f.blames("components.api.helm.version", `components.api.helm.version "3.0.0" environment fay, hides "1.0.0" stack:1 ann launch`)

	f.tearDown("dev")
	f.asked("gil", "").applies(env("dev", "parameters: {a: 1}"))
	f.blames("a", "parameters.a 1 environment gil, hides 0 stack:1 ann launch")
}

func TestBlameFollowsTemplates(t *testing.T) {
	f := setUp(t)
	stack := func(replicas int) string {
		return document("Stack", "shop", fmt.Sprintf(`sources: {charts: {oci: {url: "oci://registry.example.com/charts"}}},
  templates: {base: {helm: {source: charts, chart: base, version: 1.0.0, values: {replicas: %d, tag: old}}}},
  components: {api: {extends: base, helm: {values: {tag: new}}}}`, replicas))
	}
	f.asked("ann", "").applies(stack(1), env("dev", ""))
	f.asked("bob", "").applies(stack(2))
	f.blames("components.api.helm.values",
		"components.api.helm.values.replicas 2 stack:2 bob", `components.api.helm.values.tag "new" stack:1 ann`)
}

func TestBlameShowsWhatARollbackHasSetAsideAndWhatWaits(t *testing.T) {
	f := setUp(t)
	f.asked("ann", "").applies(shop(v1), env("dev", ""))
	f.end(v1alpha1.PhaseReady)
	f.asked("bob", "").applies(env("dev", "components: {api: {helm: {values: {c: 1}}}}"))
	f.asked("bob", "load").set("a=7")
	f.end(v1alpha1.PhaseReady)
	f.must(f.asked("cat", "errors").rollBack(1))
	f.end(v1alpha1.PhaseReady)
	f.asked("dan", "").set("b=2")

	f.blames("parameters", "parameters.a 0 rollback:4 cat errors, aside 7 set bob load",
		"parameters.b 2 set dan, hides 0 stack:1 ann, waiting")
	f.blames("components.api.helm.values.c", "components.api.helm.values.c rollback:4 cat errors, aside 1 environment bob")
}

func TestBlameOfAPromotion(t *testing.T) {
	f := setStage(t, release("1.0.0"), env("prod", ""), env("dev", "parameters: {tag: v7}"))
	f.pin("dev", "1")
	f.ready("dev")
	stage{f.asked("ann", "tested")}.promoted(false)
	blame, err := f.Blame(f.Context(), "default", "prod", "tag")
	f.must(err)
	f.same(describeSetting(blame.Items[0].Setting), `"v7" promote ann tested`)
	f.contains(f.eventsOf("prod"), `promote`, `parameters.tag: "1.10" -> "v7"`)

	stage{f.asked("bob", "")}.give("prod", "tag", `"v8"`)
	blame, err = f.Blame(f.Context(), "default", "prod", "tag")
	f.must(err)
	f.same(describeSetting(blame.Items[0].Hides[0]), `"v7" promote ann tested`)
	f.must(second(f.Unset(f.Context(), "default", "prod", v1alpha1.UnsetRequest{Fields: []string{"tag"}})))
	f.contains(f.eventsOf("prod"), `parameters.tag: "v7" -> "v8"`, `parameters.tag: "v8" -> "v7"`)
}

func TestBlameOwnsUpToWhatAnEarlierReleaseHasStored(t *testing.T) {
	t.Parallel()
	st, config := storetest.OpenWithConfig(t)
	f := fixture{T: t, svc: service.New(st, service.Options{Timeout: time.Hour}), store: st}.asked("ann", "")
	f.applies(shop(v1), env("dev", "parameters: {a: 1, b: 1}"))
	storetest.Exec(t, config, `UPDATE environments SET authors = DEFAULT`, `UPDATE stack_versions SET author = NULL`)

	f.asked("bob", "").applies(env("dev", "parameters: {a: 1, b: 2}"))
	f.blames("parameters", "parameters.a 1 environment, hides 0 stack:1", "parameters.b 2 environment bob, hides 0 stack:1")
}

package render_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

func checkedShop(t *testing.T, oldNew ...string) *model.Resolved {
	t.Helper()
	documents := stackOf("shop", `db: {helm: {source: s, values: {v: db1}}}, api: {dependsOn: [db], helm: {source: s}},
  web: {helm: {source: s, values: {v: web1}}}, key: {secret: {generate: {a: {}}}},
  smoke: {dependsOn: [api], check: {job: {image: tests, envFrom: [{secretRef: {name: key}}]}}}`) + environments(1)
	return resolve(t, []byte(strings.NewReplacer(oldNew...).Replace(documents)))
}

func TestACheckChangesWithWhatItDependsOn(t *testing.T) {
	before := plan(t, checkedShop(t))
	for value, want := range map[string]string{"db1": "HelmRelease/db JobCheck/smoke", "web1": "HelmRelease/web"} {
		if got := writes(before, plan(t, checkedShop(t, value, "changed"))); got != want {
			t.Errorf("a change of %s writes %s, want %s", value, got, want)
		}
	}
	if got := node(t, before, "JobCheck/smoke").Producers; !slices.Equal(got, []engine.ID{"Secret/key"}) {
		t.Errorf("the producers are %v", got)
	}
}

func TestACheckChangesWithAPinAndALoan(t *testing.T) {
	env := checkedShop(t, "tag: 1.0.0", "tag: latest")
	db := slices.IndexFunc(env.Components, func(c model.Component) bool { return c.Name == "db" })
	ref, _ := env.Components[db].Floating()
	digests := map[string]bool{}
	note := func(pin string) {
		pinned, err := render.Pinned(env, []v1alpha1.Pin{{FloatingRef: ref, Resolved: "sha256:" + strings.Repeat(pin, 64)}}, nil)
		if err != nil {
			t.Fatal(err)
		}
		digests[node(t, pinned, "JobCheck/smoke").Digest] = true
	}
	note("a")
	note("b")
	for _, outputs := range []string{`{"v":1}`, `{"v":2}`} {
		env.Components[db] = model.Component{Name: "db", Borrowed: &model.Borrowed{From: "dev", Lent: model.Lent{Outputs: []byte(outputs)}}}
		note("b")
	}
	if len(digests) != 4 {
		t.Errorf("four versions give %d digests", len(digests))
	}
}

func TestAnExportSaysThatItLeavesChecksOut(t *testing.T) {
	export, err := render.Standalone(plan(t, checkedShop(t)), kube.DeployerRoles)
	if err != nil || !slices.Contains(export.Warnings, "JobCheck/smoke is left out: only stackbridge runs checks") {
		t.Errorf("the warnings are %q (%v)", export.Warnings, err)
	}
}

package service_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// clone makes dev a clone, and checks its revision as apply does.
func (f fixture) clone(request v1alpha1.CloneRequest, want string) {
	f.Helper()
	result, err := f.Clone(f.Context(), "default", "dev", request)
	f.must(err)
	if r := result.Revisions[0]; fmt.Sprintf("%s:%d%s", r.Environment, r.Revision, map[bool]string{true: "+"}[r.New]) != want {
		f.Fatalf("the revision is %+v, want %s", r, want)
	}
}

func (f fixture) storedDocument(name string) (document string) {
	f.Helper()
	f.must(f.store.View(f.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(f.Context(), "default", name)
		document = string(e.Document)
		return err
	}))
	return document
}

func prodWith(metadata, spec string) string {
	return strings.Replace(env("prod", spec), "name: prod", "name: prod, "+metadata, 1)
}

func TestACloneHasTheValuesOfItsOriginalAndNoneOfItsBonds(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+prodWith(`labels: {stage: prod}, annotations: {team: x, stackbridge.dev/allow-replace: "true"}`,
		"targetNamespace: live, protected: true, stackVersion: 1, parameters: {a: 1, b: 1}"), "prod:1+")
	f.must(second(f.Set(f.Context(), "default", "prod", setRequest("a=2"))))

	f.clone(v1alpha1.CloneRequest{From: "prod", TTL: "2h", Parameters: setRequest("b=3").Parameters}, "dev:1+")
	f.contains(f.storedDocument("dev"),
		`"metadata":{"annotations":{"team":"x"},"labels":{"stackbridge.dev/cloned-from":"prod","stage":"prod"},`+
			`"name":"dev","namespace":"default"}`,
		`"spec":{"parameters":{"a":2,"b":3},"stack":"shop","stackVersion":1,"ttl":"2h","volumes":"delete"}`)
}

func TestTheLastCallDecidesWhatACloneIs(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("base", "ttl: 9h"), "base:1+")
	request := v1alpha1.CloneRequest{From: "base", TTL: "2h", Parameters: setRequest("a=1").Parameters}
	f.clone(request, "dev:1+")
	first := f.status(0).ExpiresAt
	f.clone(request, "dev:1")
	if renewed := f.status(0).ExpiresAt; first.IsZero() || !renewed.After(first) {
		t.Errorf("the expiry goes from %v to %v", first, renewed)
	}

	f.set("a=5", "b=5")
	f.clone(request, "dev:3+")
	f.overrides("b=5")

	f.clone(v1alpha1.CloneRequest{From: "base", DryRun: true}, "dev:4+")
	f.clone(v1alpha1.CloneRequest{From: "base"}, "dev:4+")
	f.contains(f.storedDocument("dev"), `"spec":{"stack":"shop","volumes":"delete"}`)
}

func TestACloneOverwritesNothingElse(t *testing.T) {
	f := setUp(t)
	marked := "labels: {stackbridge.dev/cloned-from: base}"
	f.apply(shop(v1)+env("base", "")+env("other", "")+prodWith(marked, "protected: true, stackVersion: 1"), "base:1+ other:1+ prod:1+")
	f.clone(v1alpha1.CloneRequest{From: "base"}, "dev:1+")
	refused := func(name string, request v1alpha1.CloneRequest, kind error, want string) {
		t.Helper()
		f.fails(second(f.Clone(f.Context(), "default", name, request)), kind, want)
	}
	base := v1alpha1.CloneRequest{From: "base"}
	refused("base", base, service.ErrInvalid, "itself")
	refused("other", base, service.ErrConflict, "no clone of base")
	refused("prod", base, service.ErrConflict, "protected")
	refused("dev", v1alpha1.CloneRequest{From: "other"}, service.ErrConflict, "no clone of other")
	refused("new", v1alpha1.CloneRequest{From: "absent"}, service.ErrNotFound, "absent")
	refused("new", v1alpha1.CloneRequest{From: "base", Parameters: setRequest("z=1").Parameters}, service.ErrInvalid, `no parameter "z"`)
	refused("new", v1alpha1.CloneRequest{From: "base", CopySecrets: []string{"login"}}, service.ErrInvalid, "borrows no secret")

	manage := func(manager v1alpha1.Manager) {
		f.must(f.store.Edit(f.Context(), func(tx *store.Tx) error {
			return tx.SetManager(f.Context(), v1alpha1.KindEnvironment, "default", "dev", manager)
		}))
	}
	manage(v1alpha1.ManagerKubernetes)
	refused("dev", base, service.ErrManaged, "Kubernetes")
	manage(v1alpha1.ManagerAPI)
	f.must(f.Delete(f.Context(), service.Ref{Kind: v1alpha1.KindEnvironment, Tenant: "default", Name: "dev"}, ""))
	refused("dev", base, service.ErrConflict, "being deleted")
}

func TestASelectorPassesOverClonesUnlessItAsksForThem(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+prodWith("labels: {stage: prod}", ""), "prod:1+")
	f.clone(v1alpha1.CloneRequest{From: "prod"}, "dev:1+")
	for selector, want := range map[string]string{"stage=prod": "prod", "stage=prod,stackbridge.dev/cloned-from": "dev"} {
		names, err := f.Suspend(f.Context(), "default", v1alpha1.SuspendRequest{Selection: v1alpha1.Selection{Selector: selector}})
		f.must(err)
		if strings.Join(names, " ") != want {
			t.Errorf("%s selects %v, want %s", selector, names, want)
		}
	}
}

func TestACloneBorrowsAllButItsOwnComponents(t *testing.T) {
	f := setUp(t)
	stack := strings.Replace(shop(v1), "components: {",
		"components: {login: {secret: {generate: {password: {}}}}, web: {helm: {source: charts, chart: web, "+v1+"}}, ", 1)
	f.apply(stack+env("base", ""), "base:1+")
	f.clone(v1alpha1.CloneRequest{From: "base", Only: []string{"web", "api"}, CopySecrets: []string{"login"}}, "dev:1+")
	f.clone(v1alpha1.CloneRequest{From: "base", Only: []string{"api", "web", "api"}, CopySecrets: []string{"login"}}, "dev:1")
	f.must(second(f.Clone(f.Context(), "default", "full", v1alpha1.CloneRequest{From: "dev"})))
	for _, name := range []string{"dev", "full"} {
		f.contains(f.storedDocument(name), `"borrow":{"except":["api","web"],"from":"base","secrets":["login"]}`)
	}
}

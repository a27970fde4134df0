package service_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// refuseClone checks that a clone called new is refused, and not stored.
func (f fixture) refuseClone(request v1alpha1.CloneRequest, wants ...string) {
	f.Helper()
	f.contains(fmt.Sprint(second(f.Clone(f.Context(), "default", "new", request))), wants...)
	f.fails(second(f.Document(f.Context(), service.Ref{
		Kind: v1alpha1.KindEnvironment, Tenant: "default", Name: "new",
	}, 0)), service.ErrNotFound)
}

func TestAProtectedEnvironmentLendsOnlyWhenItSaysSo(t *testing.T) {
	f := setUp(t)
	f.apply(lendable("api", "db")+env("prod", guarded)+env("qa", "lend: false"), "prod:1+ qa:1+")
	only := v1alpha1.CloneRequest{From: "prod", Only: []string{"api"}}
	f.refuseClone(only, "prod is protected", "lend: true")
	f.refuse(env("pr", "borrow: {from: prod, except: [api]}"), "spec.borrow.from: prod is protected", "lend: true")
	f.refuse(env("pr", "borrow: {from: qa}"), "qa lends neither")
	f.clone(v1alpha1.CloneRequest{From: "prod"}, "dev:1+")

	f.apply(env("prod", guarded+", lend: true"), "prod:1")
	f.clone(only, "dev:2+")
	if document := f.storedDocument("dev"); strings.Contains(document, "lend") {
		t.Errorf("the clone is %s", document)
	}
}

func TestALoanOutlastsConsentButDoesNotGrow(t *testing.T) {
	f := setUp(t)
	loan := func(except string) string { return env("pr", "borrow: {from: prod, except: ["+except+"]}") }
	f.apply(lendable("api", "web", "db")+env("prod", "")+loan("api"), "prod:1+ pr:1+")
	f.apply(env("prod", guarded), "prod:2+")
	f.apply(loan("api"), "pr:1")
	f.apply(loan("api, web"), "pr:2+")
	f.must(second(f.Retry(f.Context(), "default", "pr", service.RetryRequest{})))

	f.refuse(loan("api"), "prod is protected")
	f.refuseClone(v1alpha1.CloneRequest{From: "pr"}, "prod is protected")
	f.refuseClone(v1alpha1.CloneRequest{From: "pr", Only: []string{"api"}}, "prod is protected")
	f.clone(v1alpha1.CloneRequest{From: "pr", Only: []string{"db"}}, "dev:1+")
}

func TestACloneOfAProtectedEnvironmentNamesNoneOfItsServices(t *testing.T) {
	f := setUp(t)
	wired := ", components: {api: {helm: {values: {db: db.prod.svc}}}}"
	f.apply(shop(v1)+env("prod", guarded+wired), "prod:1+")
	f.refuseClone(v1alpha1.CloneRequest{From: "prod"}, "api names a Service in the namespace prod", "lend: true")
	f.apply(env("prod", guarded+wired+", lend: true"), "prod:1")
	f.clone(v1alpha1.CloneRequest{From: "prod"}, "dev:1+")
}

func TestACloneStaysInItsNamespace(t *testing.T) {
	f := setUp(t)
	f.apply(document("Cluster", "local", "tenants: [default], privilegedTenants: [default]")+lendable("api", "db")+
		env("base", "access: cluster, components: {db: {targetNamespace: data}}"), "base:1+")
	f.refuseClone(v1alpha1.CloneRequest{From: "base"}, "db deploys to the namespace data", "--only api")
	f.refuseClone(v1alpha1.CloneRequest{From: "base", Only: []string{"db"}}, "db deploys to the namespace data")

	f.clone(v1alpha1.CloneRequest{From: "base", Only: []string{"api"}}, "dev:1+")
	document := f.storedDocument("dev")
	if strings.Contains(document, "access") {
		t.Errorf("the clone is %s", document)
	}
	f.refuse(strings.Replace(document, `"spec":{`, `"spec":{"access":"cluster",`, 1), "spec.access: a clone stays in its own namespace")
}

func TestACloneTakesNoHostThatItsOriginalWasSeenWith(t *testing.T) {
	f := setUp(t)
	f.apply(lendable("api", "web")+env("base", ""), "base:1+")
	f.must(f.store.Edit(f.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(f.Context(), "default", "base")
		f.must(err)
		hosts.Status.Set(&e.Status.Features, hosts.Addresses{{Host: "shop.example.com", Component: "web"}})
		return tx.SetStatus(f.Context(), e, e.Status)
	}))
	f.refuseClone(v1alpha1.CloneRequest{From: "base"}, "web would take the host shop.example.com", "--allow-host shop.example.com")
	f.clone(v1alpha1.CloneRequest{From: "base", Only: []string{"api"}}, "dev:1+")
	f.clone(v1alpha1.CloneRequest{From: "base", AllowHosts: []string{"shop.example.com"}}, "dev:2+")
}

func TestACloneThatKeepsItsVolumesIsNotMadeDisposableAgain(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("base", "volumes: keep"), "base:1+")
	f.clone(v1alpha1.CloneRequest{From: "base"}, "dev:1+")
	f.apply(strings.Replace(f.storedDocument("dev"), `"volumes":"delete"`, `"volumes":"keep"`, 1), "dev:1")
	f.fails(second(f.Clone(f.Context(), "default", "dev", v1alpha1.CloneRequest{From: "base"})), service.ErrConflict, "volumes: keep")
}

func TestARollbackBringsBackNoLoanThatWasGivenUp(t *testing.T) {
	f := setUp(t)
	loan := func(except, more string) string { return env("dev", "borrow: {from: prod, except: ["+except+"]}"+more) }
	rollBack := func(to int) error {
		return second(f.Rollback(f.Context(), "default", "dev", v1alpha1.RollbackRequest{To: to}))
	}
	f.apply(lendable("api", "web", "db")+env("prod", ""), "prod:1+")
	for _, text := range []string{loan("api", ""), loan("api, web", ""), loan("api, web", ", timeout: 5m")} {
		f.applyEach(text)
		f.runs("dev")
	}
	f.apply(env("prod", guarded), "prod:2+")
	f.fails(rollBack(1), service.ErrConflict, "cannot return to revision 1", "prod is protected", "lend: true")
	f.apply(loan("api, web", ", timeout: 5m"), "dev:3")
	if s := f.status(0); s.Suspension != nil {
		t.Errorf("the refusal left it suspended: %+v", s.Suspension)
	}
	f.must(rollBack(2))

	f.applyEach(env("dev", ""))
	f.fails(rollBack(2), service.ErrConflict, "prod is protected")
	f.applyEach(env("prod", guarded+", lend: true"))
	f.must(rollBack(1))
}

// oldClone makes dev a running clone with access: cluster, as only an earlier release would, and gives its document.
func (f fixture) oldClone() string {
	f.Helper()
	f.applyEach(document("Cluster", "local", "tenants: [default], privilegedTenants: [default]") + shop(v1) + env("base", ""))
	f.clone(v1alpha1.CloneRequest{From: "base"}, "dev:1+")
	f.overwrite("dev", `"spec":{`, `"spec":{"access":"cluster",`)
	document := f.storedDocument("dev")
	f.apply(document, "dev:2+")
	f.runs("dev")
	return document
}

func TestARollbackGivesACloneNoAccessBack(t *testing.T) {
	f := setUp(t)
	f.apply(strings.Replace(f.oldClone(), `"spec":{`, `"spec":{"timeout":"5m",`, 1), "dev:3+")
	toOld := v1alpha1.RollbackRequest{To: 2}
	f.must(second(f.Rollback(f.Context(), "default", "dev", toOld)))

	f.must(second(f.Clone(f.Context(), "default", "dev", v1alpha1.CloneRequest{From: "base"})))
	f.fails(second(f.Rollback(f.Context(), "default", "dev", toOld)), service.ErrConflict, "access: cluster")
}

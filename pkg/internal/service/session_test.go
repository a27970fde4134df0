package service_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

func (f fixture) as(role v1alpha1.Role, tenant string) fixture {
	f.Session = f.svc.As(access.With("someone", role, tenant))
	return f
}

// in moves documents to a tenant.
func in(tenant, documents string) string {
	return strings.ReplaceAll(documents, "metadata: {", "metadata: {namespace: "+tenant+", ")
}

func TestAFlawedDocumentRevealsNothingOfAnotherTenant(t *testing.T) {
	f := setUp(t)
	f.apply(shop("version: 1.0.0"), "")
	flawed := env("dev", "parameters: {aa: 1}, onFailure: explode")
	f.refuse(flawed, "explode", "aa")

	_, err := f.as(v1alpha1.RoleAdmin, "other").try(flawed, false)
	if got := lines(err); len(got) != 1 {
		t.Fatalf("an outsider is told: %s", err)
	}
}

func TestAClusterShowsOnlyToItsTenants(t *testing.T) {
	f := setUp(t)
	f.apply(document("Cluster", "prod", "tenants: [default, b], parameters: {domain: hidden.example}")+
		shop("version: 1.0.0")+env("dev", "cluster: prod"), "dev:1+")

	for tenant, want := range map[string]int{"b": 1, "c": 0} {
		clusters, err := f.as(v1alpha1.RoleViewer, tenant).Clusters(t.Context())
		f.must(err)
		if len(clusters) != want || want > 0 && clusters[0].Environments != 0 {
			t.Errorf("tenant %s sees %+v", tenant, clusters)
		}
	}

	outsider := f.as(v1alpha1.RoleDeployer, "c")
	if _, err := outsider.try(in("c", shop("version: 1.0.0")+env("dev", "cluster: prud")), false); strings.Contains(err.Error(), "prod") {
		t.Errorf("a name has leaked: %s", err)
	}
	_, err := outsider.try(in("c", shop(`version: "${{ cluster.params.domain }}"`)+env("dev", "cluster: prod, targetNamespace: dev")),
		false)
	f.contains(err.Error(), "does not admit")
	if strings.Contains(err.Error(), "hidden") || strings.Contains(err.Error(), "belongs") {
		t.Errorf("a parameter or a namespace has leaked: %s", err)
	}
}

func TestListedTenantsAloneExistAndMayUseTheLocalCluster(t *testing.T) {
	f := setUp(t, "plx")
	both := shop("version: 1.0.0") + env("dev", "")
	f.apply(both, "dev:1+")
	f.apply(in("plx", both), "dev:1+")
	f.refuse(in("other", both), `there is no tenant "other"`)

	// The document does not have to repeat the settings, and the controller needs neither.
	f.apply(document("Cluster", "local", "tenants: [default], maxInFlightPerTenant: 3"), "")
	f.activateIn("plx", "dev")
}

func TestEachDocumentHasOneManager(t *testing.T) {
	api := setUp(t)
	lease, err := api.store.Acquire(t.Context(), "local", "holder", time.Hour)
	api.must(err)
	kubernetes := api
	kubernetes.Session = api.svc.AsKubernetes(access.With("kubernetes", v1alpha1.RoleAdmin, v1alpha1.AllTenants), lease)
	stack := service.Ref{Kind: v1alpha1.KindStack, Tenant: "default", Name: "shop"}
	takeOver := func(f fixture) error {
		_, err := f.Apply(t.Context(), service.ApplyRequest{
			Files: []model.File{{Data: []byte(shop("version: 1.0.0"))}}, ForceManager: true,
		})
		return err
	}

	kubernetes.apply(document("Cluster", "local", "tenants: [default]")+shop("version: 1.0.0"), "")
	_, err = api.try(shop("version: 1.0.0"), false)
	api.fails(err, service.ErrManaged, "--take-over")
	api.fails(api.Delete(t.Context(), stack, ""), service.ErrConflict)
	api.fails(takeOver(api.as(v1alpha1.RoleDeployer, "default")), service.ErrForbidden, "admin")

	api.must(takeOver(api.as(v1alpha1.RoleAdmin, "default")))
	api.must(kubernetes.Release(t.Context(), stack))
	api.fails(kubernetes.Delete(t.Context(), stack, ""), service.ErrManaged)

	api.must(api.Release(t.Context(), stack))
	kubernetes.apply(shop("version: 2.0.0"), "")

	_, err = api.store.Acquire(t.Context(), "local", "holder", time.Hour)
	api.must(err)
	_, err = kubernetes.try(shop("version: 3.0.0"), false)
	api.fails(err, store.ErrNotHolder)
}

func TestASessionCannotBecomeAnotherCaller(t *testing.T) {
	svc, session := reflect.TypeFor[*service.Service](), reflect.TypeFor[*service.Session]()
	for field := range session.Elem().Fields() {
		if field.IsExported() || field.Anonymous {
			t.Errorf("a session lays open its field %s", field.Name)
		}
	}
	for method := range session.Methods() {
		if _, shared := svc.MethodByName(method.Name); shared {
			t.Errorf("a session has the service's method %s", method.Name)
		}
		if slices.Contains(slices.Collect(method.Type.Ins()), reflect.TypeFor[access.Caller]()) {
			t.Errorf("%s takes a caller", method.Name)
		}
		if slices.Contains(slices.Collect(method.Type.Outs()), svc) {
			t.Errorf("%s returns the service", method.Name)
		}
	}

	// The sessions that it does return have no more rights.
	f := setUp(t).as(v1alpha1.RoleViewer, "default")
	for _, derived := range []*service.Session{f.DryRun(), f.Expecting("default", "dev", "shop", "")} {
		f.Session = derived
		_, err := f.try(shop(v1), false)
		f.fails(err, service.ErrForbidden)
	}
}

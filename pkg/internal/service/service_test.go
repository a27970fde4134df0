package service_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

// fixture is a service with no controller: requests wait until a test activates them.
type fixture struct {
	*testing.T
	*service.Session
	svc   *service.Service
	store *store.Store
}

func setUp(t *testing.T, tenants ...string) fixture {
	t.Parallel()
	st := storetest.Open(t)
	svc := service.New(st, service.Options{Timeout: time.Hour, Tenants: tenants})
	return fixture{t, svc.As(access.With("tester", v1alpha1.RoleAdmin, v1alpha1.AllTenants)), svc, st}
}

func document(kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: stackbridge.dev/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n---\n", kind, name, spec)
}

// shop is a stack of one component, whose helm has the given further fields.
func shop(helm string) string {
	return document("Stack", "shop", `
  parameters: {a: {type: integer, default: 0}, b: {type: integer, default: 0}},
  sources: {charts: {oci: {url: "oci://registry.example.com/charts"}}},
  components: {api: {helm: {source: charts, chart: api, values: {a: "${{ params.a }}", b: "${{ params.b }}"}, `+helm+`}}}`)
}

func env(name, spec string) string { return document("Environment", name, "stack: shop, "+spec) }

func (f fixture) try(text string, allowReplace bool) (*v1alpha1.ApplyResult, error) {
	return f.Apply(f.Context(), service.ApplyRequest{
		Files: []model.File{{Name: "all.yaml", Data: []byte(text)}}, AllowReplace: allowReplace,
	})
}

// apply checks the revisions that text gives, as NAME:NUMBER with + for a new one.
func (f fixture) apply(text, want string) {
	f.Helper()
	result, err := f.try(text, false)
	f.must(err)
	var got []string
	for _, r := range result.Revisions {
		got = append(got, fmt.Sprintf("%s:%d%s", r.Environment, r.Revision, map[bool]string{true: "+"}[r.New]))
	}
	if strings.Join(got, " ") != want {
		f.Fatalf("revisions are %q, want %q", got, want)
	}
}

func (f fixture) refuse(text string, wants ...string) {
	f.Helper()
	_, err := f.try(text, false)
	if _, ok := errors.AsType[model.Problems](err); !ok {
		f.Fatalf("got %v, want problems", err)
	}
	f.contains(err.Error(), wants...)
}

func (f fixture) contains(got string, wants ...string) {
	f.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			f.Errorf("%q lacks %q", got, want)
		}
	}
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) fails(err, kind error, wants ...string) {
	f.Helper()
	if !errors.Is(err, kind) {
		f.Fatalf("got %v, want %v", err, kind)
	}
	f.contains(err.Error(), wants...)
}

// activate does the controller's part for the newest request, as if all of it had been delivered.
func (f fixture) activate(name string) { f.activateIn("default", name) }

func (f fixture) activateIn(tenant, name string) {
	f.Helper()
	f.must(f.store.Edit(f.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(f.Context(), tenant, name)
		f.must(err)
		revision, err := tx.Revision(f.Context(), e, e.Latest)
		f.must(err)
		in, err := tx.Inputs(f.Context(), e, e.Latest)
		f.must(err)
		plan, err := resolve.Plan(revision, in)
		f.must(err)
		inventory := engine.Inventory{}
		for _, n := range plan.Nodes {
			inventory[n.ID] = engine.Entry{Node: n}
		}
		f.must(tx.SetInventory(f.Context(), e, nil, inventory))
		return tx.Activate(f.Context(), e, e.Latest, plan, time.Now())
	}))
}

// status is that of the environment dev.
func (f fixture) status(revision int) *v1alpha1.EnvironmentStatus {
	f.Helper()
	status, err := f.Status(f.Context(), service.StatusRequest{Tenant: "default", Name: "dev", Revision: revision})
	f.must(err)
	return status
}

func lines(err error) []string { return strings.Split(err.Error(), "\n") }

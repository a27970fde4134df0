package service_test

import (
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// lendable is a stack of charts with the given names, each with the output at.
func lendable(names ...string) string {
	var components []string
	for _, name := range names {
		components = append(components,
			name+`: {helm: {source: charts, chart: app, version: 1.0.0}, outputs: {at: "${{ env.namespace }}"}}`)
	}
	return document("Stack", "shop",
		`sources: {charts: {oci: {url: "oci://registry.example.com/charts"}}}, components: {`+strings.Join(components, ", ")+"}")
}

// lent gives the outputs of a component in an environment's newest loan.
func (f fixture) lent(name, component string) (outputs string) {
	f.Helper()
	f.must(f.store.View(f.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(f.Context(), "default", name)
		f.must(err)
		loan, err := tx.Loan(f.Context(), e, e.Latest)
		f.must(err)
		outputs = string(loan.Components[component].Outputs)
		return nil
	}))
	return outputs
}

func TestOneChangeReachesLenderAndBorrowerInAnyOrder(t *testing.T) {
	f := setUp(t)
	borrower := env("a", "borrow: {from: z, except: [api]}")
	f.apply(lendable("api", "db")+borrower+env("z", ""), "z:1+ a:1+")
	f.apply(lendable("api", "db", "cache"), "a:2+ z:2+")
	f.contains(f.lent("a", "cache"), `{"at":"z"}`)
	f.apply(lendable("api", "db", "queue")+borrower, "a:3+ z:3+")
	f.contains(f.lent("a", "queue"), `{"at":"z"}`)
}

func TestALenderIsOfTheTenantAndOutlastsItsBorrowers(t *testing.T) {
	f := setUp(t, "default", "pay")
	f.apply(lendable("api", "db")+env("dev", "")+env("pr", "borrow: {from: dev}"), "dev:1+ pr:1+")
	_, err := f.try(document("Stack", "shop, namespace: pay", "")+env("qa, namespace: pay", "borrow: {from: dev}"), false)
	if got := lines(err); len(got) != 1 || !strings.Contains(got[0], `spec.borrow.from: there is no environment "dev" in tenant pay`) {
		t.Errorf("got %q", got)
	}
	f.refuse(env("dev", "borrow: {from: pr}"), "dev -> pr -> dev")
	f.refuse(env("pr", "borrow: {from: pr}"), "pr -> pr")
	remove := func() error {
		return f.Delete(t.Context(), service.Ref{Kind: v1alpha1.KindEnvironment, Tenant: "default", Name: "dev"}, "")
	}
	f.fails(remove(), service.ErrConflict, "by environment pr;")

	// What runs counts, too.
	f.activate("pr")
	f.apply(env("pr", ""), "pr:2+")
	f.fails(remove(), service.ErrConflict, "by environment pr;")
	f.activate("pr")
	f.must(f.store.Edit(t.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(t.Context(), "default", "pr")
		f.must(err)
		return tx.SetProcessed(t.Context(), e, e.Latest)
	}))
	f.must(remove())
}

func TestToBorrowAComponentIsToRemoveIt(t *testing.T) {
	f := setUp(t)
	f.apply(lendable("api", "db")+env("dev", "")+env("pr", "borrow: {from: dev, except: [api]}")+
		env("prod", "protected: true, stackVersion: 1"), "dev:1+ prod:1+ pr:1+")
	f.activate("pr")
	f.activate("prod")
	f.apply(env("pr", "borrow: {from: dev, except: [db]}"), "pr:2+")
	f.refuse(env("prod", "protected: true, stackVersion: 1, borrow: {from: dev, except: [api]}"),
		"db would be removed from a protected environment")
}

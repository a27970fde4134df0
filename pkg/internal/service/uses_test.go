package service_test

import (
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

func TestRequirementsMustExistAndCloseNoCycle(t *testing.T) {
	f := setUp(t, "default", "pay")
	f.apply(shop(v1)+env("dev", "requires: [certs]")+env("certs", "requires: [dns]")+env("dns", ""), "dev:1+ certs:1+ dns:1+")

	f.refuse(env("qa", "requires: [dns, cert]"), `spec.requires[1]: there is no environment "cert"`, `did you mean "certs"?`)
	f.refuse(document("Stack", "shop, namespace: pay", "")+env("qa, namespace: pay", "requires: [dns]"),
		`no environment "dns" in tenant pay`)
	f.refuse(env("dns", "requires: [dev]"), "dns -> dev -> certs -> dns")
	f.refuse(env("a", "requires: [b]")+env("b", "requires: [a]"), "a -> b -> a")
	// Only the outcome counts, so one apply can turn an edge round.
	f.apply(env("dns", "requires: [certs]")+env("certs", ""), "dns:2+ certs:2+")
	f.refuse(env("certs", "requires: [dns]"), "certs -> dns -> certs")
}

func TestARequiredEnvironmentOutlastsItsUsers(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("certs", "")+env("dev", "requires: [certs]")+env("qa", "requires: [certs]"), "certs:1+ dev:1+ qa:1+")
	remove := func(name string) error {
		return f.Delete(t.Context(), service.Ref{Kind: v1alpha1.KindEnvironment, Tenant: "default", Name: name}, "")
	}
	f.fails(remove("certs"), service.ErrConflict, "required by environments dev, qa;")
	f.apply(env("qa", ""), "qa:2+")
	f.fails(remove("certs"), service.ErrConflict, "required by environment dev;")
	f.must(remove("dev"))
	f.must(remove("certs"))
	f.refuse(env("qa", "requires: [certs]"), "environment certs is being deleted")

	f.must(f.store.Edit(t.Context(), func(tx *store.Tx) error {
		certs, err := tx.Environment(t.Context(), "default", "certs")
		f.must(err)
		users, err := tx.Dependents(t.Context(), certs)
		f.must(err)
		if len(users) != 1 || users[0].Name != "dev" {
			t.Fatalf("the users are %v", users)
		}
		f.must(tx.DeleteEnvironment(t.Context(), users[0]))
		return tx.DeleteEnvironment(t.Context(), certs)
	}))
}

func TestRequirementsAreDiffedAndExported(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", "")+env("shared", ""), "dev:1+ shared:1+")
	f.activate("dev")
	user := env("dev", "requires: [shared]")
	result, err := f.Apply(t.Context(), service.ApplyRequest{Files: []model.File{{Data: []byte(user)}}, DryRun: true})
	f.must(err)
	if d := result.Diffs[0]; len(d.Components) != 0 || len(d.Namespace) != 1 || d.Namespace[0].Name != "Requirement/shared" {
		t.Errorf("the diff is %+v", d)
	}

	f.apply(user, "dev:2+")
	f.activate("dev")
	flux, err := f.ExportFlux(t.Context(), "default", "dev")
	f.must(err)
	f.contains(strings.Join(flux.Warnings, "\n"), "Requirement/shared is left out: Flux will not wait")

	export, err := f.Export(t.Context(), "default")
	f.must(err)
	var documents []string
	for _, d := range export.Steps[0].Documents {
		documents = append(documents, string(d))
	}
	t.Run("elsewhere", func(t *testing.T) {
		other := setUp(t)
		other.apply(strings.Join(documents, "\n---\n"), "dev:1+ shared:1+")
		other.refuse(env("shared", "requires: [dev]"), "shared -> dev -> shared")
	})
}

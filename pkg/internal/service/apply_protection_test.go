package service_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const guarded = "stackVersion: 1, protected: true"

// holding is f for somebody who has a role in the default tenant alone.
func (f fixture) holding(role v1alpha1.Role) fixture {
	f.Session = f.svc.As(access.With(string(role), role, "default"))
	return f
}

func TestAMissingLineLiftsNoProtection(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("prod", guarded), "prod:1+")
	for _, who := range []fixture{f, f.holding(v1alpha1.RoleDeployer)} {
		for _, spec := range []string{"stackVersion: 1", "protected: null", "ttl: 1s", "volumes: delete"} {
			who.refuse(env("prod", spec), "spec.protected: is missing", "protected: false")
		}
	}
	f.contains(f.storedDocument("prod"), `"protected":true`)
}

func TestOnlyAnAdminWeakensProtection(t *testing.T) {
	f := setUp(t)
	deployer, admin := f.holding(v1alpha1.RoleDeployer), f.holding(v1alpha1.RoleAdmin)
	deployer.apply(shop(v1)+env("prod", guarded), "prod:1+")
	deployer.fails(second(deployer.try(env("prod", "protected: false"), true)), service.ErrForbidden, "lifts its protection", "role admin")
	deployer.fails(second(deployer.try(env("prod", guarded+", lend: true"), true)), service.ErrForbidden, "borrow", "role admin")
	deployer.refuse(env("prod", guarded+", volumes: delete"), "keeps its volumes")

	admin.apply(env("prod", guarded+", lend: true"), "prod:1")
	deployer.apply(env("prod", guarded+", lend: true, parameters: {a: 1}"), "prod:2+")
	deployer.apply(env("prod", guarded+", parameters: {a: 1}"), "prod:2")

	var document v1alpha1.Environment
	f.must(json.Unmarshal([]byte(f.storedDocument("prod")), &document))
	lifted, err := document.MarshalUnprotected()
	f.must(err)
	admin.apply(string(lifted), "prod:3+")
	deployer.apply(env("prod", ""), "prod:4+")
}

func TestALifetimeNeedsAUnit(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("base", "ttl: 1h"), "base:1+")
	const asked = "2 needs a unit; write 2m, 2h or 2d"
	for _, ttl := range []string{`2`, `"2"`} {
		f.refuse(env("dev", "ttl: "+ttl), "spec.ttl: "+asked)
		f.refuse(env("base", "ttl: "+ttl), asked)

		var clone v1alpha1.CloneRequest
		f.must(json.Unmarshal([]byte(`{"from": "base", "ttl": `+ttl+`}`), &clone))
		_, err := f.Clone(f.Context(), "default", "dev", clone)
		f.contains(fmt.Sprint(err), asked)

		var extend v1alpha1.ExtendRequest
		f.must(json.Unmarshal([]byte(`{"duration": `+ttl+`}`), &extend))
		f.fails(second(f.Extend(f.Context(), "default", "base", extend)), service.ErrInvalid, asked)
	}
}

// overwrite stores a change to a document that no apply would take.
func (f fixture) overwrite(name, old, replacement string) {
	f.Helper()
	f.must(f.store.Edit(f.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(f.Context(), "default", name)
		f.must(err)
		f.contains(string(e.Document), old)
		e.Document = bytes.Replace(e.Document, []byte(old), []byte(replacement), 1)
		return second(tx.PutEnvironment(f.Context(), e))
	}))
}

func TestAStoredTTLWithoutAUnitStaysMinutes(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", "ttl: 1m"), "dev:1+")
	f.overwrite("dev", `"1m"`, "600")
	f.apply(env("dev", "ttl: 600, parameters: {a: 1}"), "dev:2+")
	if s := f.status(0); s.ExpiresAt.Sub(s.ObservedAt).Round(time.Hour) != 10*time.Hour {
		t.Errorf("at %v it expires at %v", s.ObservedAt, s.ExpiresAt)
	}
	f.refuse(env("dev", "ttl: 601"), "needs a unit")
}

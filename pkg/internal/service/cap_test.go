package service_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// capped is another server on the same database.
func (f fixture) capped(caps service.Caps) fixture {
	f.svc = service.New(f.store, service.Options{Tenants: []string{"pay"}, Caps: caps})
	f.Session = f.svc.As(access.With("tester", v1alpha1.RoleAdmin, v1alpha1.AllTenants))
	return f
}

func TestTheCapRefusesOnlyCreations(t *testing.T) {
	f := setUp(t).capped(service.Caps{"*": 2, "pay": 0})
	f.apply(document("Stack", "shop, namespace: pay", "")+env("a, namespace: pay", "")+env("b, namespace: pay", "")+
		env("c, namespace: pay", ""), "a:1+ b:1+ c:1+")
	f.apply(shop(v1)+env("dev", ""), "dev:1+")
	_, err := f.try(env("qa", "")+env("uat", ""), false)
	f.fails(err, service.ErrFull, "tenant default has 1 of at most 2 environments", "no room for 2 more", "--max-environments")
	f.apply(env("qa", ""), "qa:1+")

	lowered := f.capped(service.Caps{"*": 9, "default": 1})
	lowered.apply(env("dev", "parameters: {a: 1}"), "dev:2+")
	_, err = lowered.try(env("uat", ""), false)
	f.fails(err, service.ErrConflict, "has 2 of at most 1")

	f.must(f.Delete(t.Context(), service.Ref{Kind: v1alpha1.KindEnvironment, Tenant: "default", Name: "qa"}, ""))
	f.apply(env("uat", ""), "uat:1+")
}

func TestConcurrentAppliesStopAtTheCap(t *testing.T) {
	const applies, most = 12, 3
	f := setUp(t).capped(service.Caps{"*": most})
	f.apply(shop(v1), "")
	outcomes := make(chan error, applies)
	for i := range applies {
		go func() {
			_, err := f.try(env(fmt.Sprint("pr-", i), ""), false)
			outcomes <- err
		}()
	}
	for range applies {
		if err := <-outcomes; err != nil && !errors.Is(err, service.ErrFull) {
			t.Error(err)
		}
	}
	if envs, err := f.Environments(t.Context(), "default"); err != nil || len(envs) != most {
		t.Errorf("there are %d environments, %v", len(envs), err)
	}
}

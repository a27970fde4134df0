package service_test

import (
	"slices"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
)

func TestATokenKnowsItsMakers(t *testing.T) {
	f := setUp(t)
	caller := access.With("user:ada", v1alpha1.RoleAdmin, "default")
	for _, name := range []string{"first", "second", "third"} {
		token, err := f.svc.As(caller).CreateToken(t.Context(), "default", v1alpha1.TokenRequest{Name: name, Role: v1alpha1.RoleAdmin})
		f.must(err)
		caller, err = f.svc.Identify(t.Context(), token.Secret)
		f.must(err)
	}
	if want := []string{"token:default/second", "token:default/first", "user:ada"}; !slices.Equal(caller.Makers, want) {
		t.Errorf("the makers are %q, want %q", caller.Makers, want)
	}
}

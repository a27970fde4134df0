package service_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

func TestOnlyAnAdminLeavesAnEnvironmentRunning(t *testing.T) {
	f := setUp(t)
	f.apply(shop("version: 1.0.0")+env("dev", "")+env("prod", ""), "dev:1+ prod:1+")
	deployer := f.svc.As(access.With("deployer", v1alpha1.RoleDeployer, "default"))
	orphan := func(s *service.Session, name string) error {
		_, err := s.DeleteEnvironment(f.Context(), service.DeleteRequest{Tenant: "default", Name: name, Orphan: true})
		return err
	}
	f.fails(orphan(deployer, "dev"), service.ErrForbidden, "role admin")
	f.must(orphan(f.Session, "dev"))
	f.must(orphan(f.Session, "dev"))

	f.must(deployer.Delete(f.Context(), service.Ref{Kind: v1alpha1.KindEnvironment, Tenant: "default", Name: "prod"}, ""))
	f.fails(orphan(f.Session, "prod"), service.ErrConflict, "being uninstalled already")
}

package service_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// readAbout gives, as JSON, each reply that reports dev's warning or of its cluster.
func (f fixture) readAbout(caller access.Caller) map[string]string {
	s, ctx, replies := f.svc.As(caller), f.Context(), map[string]string{}
	keep := func(name string) func(any, error) {
		return func(reply any, err error) {
			f.must(err)
			text, err := json.Marshal(reply)
			f.must(err)
			replies[name] = string(text)
		}
	}
	all := func(found []v1alpha1.EnvironmentStatus) []v1alpha1.EnvironmentStatus { return found }
	keep("Status")(s.Status(ctx, service.StatusRequest{Tenant: "default", Name: "dev"}))
	keep("Environments")(s.Environments(ctx, "default"))
	keep("Fleet")(s.Fleet(ctx))
	keep("Deployment")(s.Deployment(ctx, "default", "dev"))
	keep("Deployments")(s.Deployments(ctx, "default", "shop", all))
	keep("Why")(s.Why(ctx, "default", "dev", 0))
	keep("Clusters")(s.Clusters(ctx))
	return replies
}

func TestOnlyAnAdministratorOfAllTenantsReadsWhyAClusterFails(t *testing.T) {
	const cause = "dial tcp 192.0.2.7:6443"
	for name, c := range map[string]struct {
		sight  store.Connectivity
		stored store.Status
	}{
		"the cluster": {sight: store.Connectivity{Message: cause}},
		"its branch": {
			sight:  store.Connectivity{Reachable: true, Message: cause},
			stored: store.Status{Warning: "cannot write branch main; an administrator learns why", Cause: cause},
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			f.apply(shop(v1)+env("dev", ""), "dev:1+")
			lease, err := f.store.Acquire(t.Context(), "local", "holder", time.Hour)
			f.must(err)
			f.must(lease.Report(t.Context(), c.sight))
			f.must(lease.Do(t.Context(), func(tx *store.Tx) error {
				e, err := tx.Environment(t.Context(), "default", "dev")
				f.must(err)
				return tx.SetStatus(t.Context(), e, c.stored)
			}))

			for _, reply := range f.readAbout(access.With("operator", v1alpha1.RoleAdmin, v1alpha1.AllTenants)) {
				f.contains(reply, cause)
			}
			for _, caller := range []access.Caller{
				access.With("owner", v1alpha1.RoleAdmin, "default"), access.With("pipeline", v1alpha1.RoleDeployer, v1alpha1.AllTenants),
			} {
				for route, reply := range f.readAbout(caller) {
					if strings.Contains(reply, cause) || !strings.Contains(reply, "an administrator learns why") {
						t.Errorf("%s gives %s: %s", route, caller.Name, reply)
					}
				}
			}

			// Custom resources are written from this, and read by whoever Kubernetes allows.
			survey, err := f.Survey(t.Context(), []service.Ref{
				{Kind: v1alpha1.KindCluster, Name: "local"}, {Kind: v1alpha1.KindEnvironment, Tenant: "default", Name: "dev"},
			})
			f.must(err)
			for ref, document := range survey {
				if said := document.Unreachable + document.Environment.Warning; strings.Contains(said, cause) {
					t.Errorf("the survey of %s says %q", ref, said)
				}
			}
		})
	}
}

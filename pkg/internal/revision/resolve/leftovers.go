package resolve

import (
	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/leftover"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Leftovers lists what stays if env is deleted.
func Leftovers(env store.Environment, cluster store.Cluster) []v1alpha1.Leftover {
	estate := leftover.Estate{Ledger: leftover.LedgerStatus.Get(env.Status.Features), Addresses: hosts.Status.Get(env.Status.Features), Retained: leftover.RetainedStatus.Get(env.Status.Features).Components()}
	if !env.SecretsChanged.IsZero() || estate.ReadSecrets {
		// A Cluster that can no longer be read must not keep a teardown from its end.
		if c, err := Cluster(cluster.Document); err == nil {
			estate.Folder = c.ParameterFolder(env.Tenant, env.Name)
		}
	}
	return estate.List()
}

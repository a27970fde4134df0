package service

import (
	"context"
	"fmt"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/revision"

	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// hostWarnings tells of the hosts that env is not alone in claiming.
func hostWarnings(ctx context.Context, tx *store.Tx, env store.Environment) ([]string, error) {
	if len(hosts.Status.Get(env.Status.Features)) == 0 {
		return nil, nil
	}
	others, err := tx.Claimants(ctx, env)
	var warnings []string
	for _, r := range others {
		warnings = append(warnings, fmt.Sprintf("host %s is also claimed by %s", r.Host, revision.OwnerFor(env.Tenant, r.Tenant, r.Name)))
	}
	return slices.Compact(warnings), err
}

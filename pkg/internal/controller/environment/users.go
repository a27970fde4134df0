package environment

import (
	"context"
	"fmt"

	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// heldByUsers reports whether a teardown must wait for those of the environments that use this one, and tells so.
// None can be added by now, and each wakes this one when it is forgotten.
func (p *pass) heldByUsers(ctx context.Context) (bool, error) {
	if !p.env.Deleting() {
		return false, nil
	}
	var users []store.Environment
	err := p.store.View(ctx, func(tx *store.Tx) (err error) {
		users, err = tx.Dependents(ctx, p.env)
		return err
	})
	if err != nil || len(users) == 0 {
		return false, err
	}
	standing := p.env.Status
	standing.Report.Notice = fmt.Sprintf("waiting for the teardown of environment %s, which needs this one", users[0].Name)
	// No pass will release anything here, so it must not keep the tenant's other environments in line.
	standing.Report.InFlight, standing.Report.Queued = 0, false
	if same(standing, p.env.Status) {
		return true, nil
	}
	return true, p.lease.Do(ctx, func(tx *store.Tx) error { return tx.SetStatus(ctx, p.env, standing) })
}

package environment

import (
	"context"
	"fmt"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// checkExposures repeats the service's check for secrets, which a request by the controller itself has not met.
// A fault is that revision's failure.
func (p *pass) checkExposures(ctx context.Context, r request, plan engine.Plan) (fault, err error) {
	cluster, err := resolve.Cluster(r.inputs.Cluster)
	if err != nil || cluster.Spec.Git == nil {
		return nil, err
	}
	err = p.store.View(ctx, func(tx *store.Tx) error {
		found, err := resolve.Exposures(ctx, tx, p.env, plan, r.inputs)
		if len(found) > 0 {
			e := found[0]
			fault = fmt.Errorf("%s: %.300s: holds %s, which would be committed to Git; %s", e.Object, e.Field(), e.Kind, e.Remedy())
		}
		return err
	})
	return fault, err
}

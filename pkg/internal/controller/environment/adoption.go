package environment

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/secrets"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/takeover"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Adoption compares an environment's namespace with what the plan would make of it, and gives what adopting would
// agree to. Its Reason is empty if there is nothing to adopt. It only reads, and so needs no lease.
func (c *Controller) Adoption(ctx context.Context, env store.Environment, plan engine.Plan) (adoption *v1alpha1.Adoption, consent store.Adoption, err error) {
	r, err := load(ctx, c.store, env.Cluster, env.Namespace)
	if err != nil {
		return nil, consent, err
	}
	live, err := c.client(ctx, env.Cluster)
	if err != nil {
		return nil, consent, err
	}
	ns, err := delivery.Namespace(ctx, live, env.Namespace)
	if err != nil {
		return nil, consent, err
	}
	if adoption, err = r.compare(ctx, c.store, live, ns, plan); err != nil {
		return nil, consent, err
	}
	world, err := takeover.Survey(ctx, live, r.heir(plan))
	if err != nil {
		return nil, consent, err
	}
	proposal := takeover.Propose(world)
	all := r.env.Status.Takeover.With(proposal.Handovers)
	adoption.Handovers, adoption.Obstacles, adoption.Warnings, adoption.OldFiles = all.Status(), proposal.Obstacles, proposal.Warnings, proposal.Files
	if adoption.Reason == "" && !env.Deleting() && (!all.Complete() || !r.env.Status.Takeover.Complete() || len(proposal.Obstacles) > 0) {
		adoption.Reason = "not all that runs as its components is taken over"
	}
	return adoption, store.Adoption{Owner: delivery.Owner(ns), Handovers: proposal.Handovers}, nil
}

// compare says how the namespace, which may be nil, and the objects in it differ from a plan.
func (r record) compare(ctx context.Context, st *store.Store, live client.Client, ns *corev1.Namespace, plan engine.Plan) (adoption *v1alpha1.Adoption, err error) {
	adoption = &v1alpha1.Adoption{Namespace: r.env.Namespace}
	if adoption.Reason, err = r.conflict(ctx, st, ns); err != nil {
		return nil, err
	}
	var foreign []string
	if adoption.Changes, foreign, err = delivery.Preview(ctx, live, r.target(st), plan, r.inventory); err != nil {
		return nil, err
	}
	taken, err := secrets.Foreign(ctx, live, plan, r.inventory)
	if err != nil {
		return nil, err
	}
	for _, id := range taken {
		foreign, adoption.Changes = append(foreign, id), append(adoption.Changes, v1alpha1.ObjectChange{Object: id, Action: v1alpha1.ActionUpdate})
	}
	if adoption.Reason == "" && len(foreign) > 0 {
		adoption.Reason = fmt.Sprintf("namespace %s holds %s, which stackbridge did not make", r.env.Namespace, strings.Join(foreign, ", "))
	}
	if adoption.Reason == "" {
		adoption.Reason, err = r.restoreReason(ctx, st)
	}
	return adoption, err
}

// Pins reads what the components of a model are pinned to in the cluster.
func (c *Controller) Pins(ctx context.Context, env store.Environment, resolved *model.Resolved) ([]v1alpha1.Pin, error) {
	live, err := c.client(ctx, env.Cluster)
	if err != nil {
		return nil, err
	}
	return delivery.LivePins(ctx, live, resolved)
}

func (c *Controller) client(ctx context.Context, name string) (client.Client, error) {
	access, err := c.accessTo(ctx, name)
	if err != nil {
		return nil, err
	}
	return kube.Client(access.Config)
}

func (c *Controller) accessTo(ctx context.Context, name string) (none kube.Access, err error) {
	var stored store.Cluster
	err = c.store.View(ctx, func(tx *store.Tx) (err error) {
		stored, err = tx.Cluster(ctx, name)
		return err
	})
	if err != nil {
		return none, err
	}
	cluster, err := resolve.Cluster(stored.Document)
	if err != nil {
		return none, err
	}
	return c.home.Access(ctx, cluster.Spec.KubeconfigSecretRef)
}

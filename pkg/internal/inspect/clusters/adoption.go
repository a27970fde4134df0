package clusters

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/secrets"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/takeover"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/snapshot"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Adoption compares an environment's namespace with what the plan would make of it, and gives what adopting would
// agree to. Its Reason is empty if there is nothing to adopt.
func (c Clusters) Adoption(
	ctx context.Context, env store.Environment, plan engine.Plan,
) (_ *v1alpha1.Adoption, none handover.Consent, _ error) {
	s, err := snapshot.Load(ctx, c.Store, env.Cluster, env.Namespace)
	if err != nil {
		return nil, none, err
	}
	live, err := c.client(ctx, env.Cluster)
	if err != nil {
		return nil, none, err
	}
	ns, err := driver.Namespace(ctx, live, env.Namespace)
	if err != nil {
		return nil, none, err
	}
	changes, reason, err := compare(ctx, s, live, ns, plan)
	if err != nil {
		return nil, none, err
	}
	facts, err := takeover.Survey(ctx, live, s.Takeover(plan))
	if err != nil {
		return nil, none, err
	}
	proposal, present := takeover.Propose(facts), handover.Status.Get(s.Features())
	all := present.With(proposal.Handovers)
	if reason == "" && !env.Deleting() && (!all.Complete() || !present.Complete() || len(proposal.Obstacles) > 0) {
		reason = "not all that runs as its components is taken over"
	}
	return &v1alpha1.Adoption{
		Namespace: s.Env.Namespace, Reason: reason, Changes: changes,
		Handovers: all.Status(), Obstacles: proposal.Obstacles, Warnings: proposal.Warnings, OldFiles: proposal.Files,
	}, handover.Consent{Owner: driver.Owner(ns), Handovers: proposal.Handovers}, nil
}

// compare says how the objects in ns, which may be nil, differ from a plan, and why that needs adopting.
func compare(
	ctx context.Context, s snapshot.Snapshot, live client.Client, ns *corev1.Namespace, plan engine.Plan,
) (changes []v1alpha1.ObjectChange, reason string, err error) {
	conflict, err := s.Conflict(ctx, ns)
	if err != nil {
		return nil, "", err
	}
	changes, foreign, err := delivery.Preview(ctx, live, s.Target(), plan, s.Inventory)
	if err != nil {
		return nil, "", err
	}
	foreignSecrets, err := secrets.Foreign(ctx, live, plan, s.Inventory)
	if err != nil {
		return nil, "", err
	}
	for _, id := range foreignSecrets {
		foreign = append(foreign, id)
		changes = append(changes, v1alpha1.ObjectChange{Object: id, Action: v1alpha1.ActionUpdate})
	}
	if conflict != "" {
		return changes, conflict, nil
	}
	if len(foreign) > 0 {
		reason = fmt.Sprintf("namespace %s holds %s, which stackbridge did not make", s.Env.Namespace, strings.Join(foreign, ", "))
		return changes, reason, nil
	}
	if restore, err := s.FromBackup(ctx); err != nil || restore == nil {
		return changes, "", err
	}
	return changes, "the database knows it only from a restored backup", nil
}

package delivery

import (
	"context"
	"encoding/json"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// Preview lists what would change if the cluster were held to plan, and which
// of the objects that the plan would overwrite are not ours.
func Preview(
	ctx context.Context, from client.Reader, t driver.Target, plan engine.Plan, inventory engine.Inventory,
) (changes []v1alpha1.ObjectChange, foreign []string, err error) {
	changes = []v1alpha1.ObjectChange{}
	nodes, kept := slices.Clone(plan.Nodes), plan.RollbackSources(inventory)
	for _, e := range inventory.Entries() {
		if !kept[e.ID] && !slices.ContainsFunc(plan.Nodes, func(n engine.Node) bool { return n.ID == e.ID }) {
			nodes = append(nodes, e.Node)
		}
	}
	for i, n := range nodes {
		if n.Kind != nodekind.Object {
			continue
		}
		want, err := wanted(n)
		if err != nil {
			return nil, nil, err
		}
		live, err := want.read(ctx, from)
		if err != nil {
			return nil, nil, err
		}
		planned := i < len(plan.Nodes)
		action := removalOf(t, live)
		if planned {
			action = changeTo(n, live)
		}
		if action != v1alpha1.ActionNone {
			changes = append(changes, v1alpha1.ObjectChange{Object: string(n.ID), Action: action})
		}
		if planned && live != nil && !isOurs(live) {
			foreign = append(foreign, string(n.ID))
		}
	}
	return changes, foreign, nil
}

// changeTo says what becomes of live, which may be nil, when n is released.
func changeTo(n engine.Node, live client.Object) v1alpha1.Action {
	switch {
	case live == nil:
		return v1alpha1.ActionCreate
	case reinstalls(n, live):
		return v1alpha1.ActionReplace
	case digestOf(live) != n.Digest:
		return v1alpha1.ActionUpdate
	}
	return v1alpha1.ActionNone
}

// removalOf says what becomes of live, which may be nil, when its node is removed.
func removalOf(t driver.Target, live client.Object) v1alpha1.Action {
	if ns, _ := live.(*corev1.Namespace); live == nil || !isOurs(live) || ns != nil && t.Keeps(ns) {
		return v1alpha1.ActionNone
	}
	return v1alpha1.ActionDelete
}

// reinstalls reports whether live is a HelmRelease that Flux would uninstall on getting n's spec.
func reinstalls(n engine.Node, live client.Object) bool {
	var next helmv2.HelmRelease
	old, ok := live.(*helmv2.HelmRelease)
	return ok && json.Unmarshal(n.Spec, &next) == nil && (old.GetReleaseName() != next.GetReleaseName() ||
		old.GetReleaseNamespace() != next.GetReleaseNamespace() || old.GetStorageNamespace() != next.GetStorageNamespace())
}

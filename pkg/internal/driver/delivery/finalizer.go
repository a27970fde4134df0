package delivery

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

const (
	// fluxFinalizer is that of all Flux's controllers.
	fluxFinalizer = sourcev1.SourceFinalizer
	// finalizerManager owns it on an object that has been let go.
	finalizerManager = render.Manager + "-finalizer"
)

// finalized returns m with Flux's finalizer. Flux would add that in a run of its own, and start the real one 0.7 s later.
func (m manifest) finalized() manifest {
	if m.served() {
		m.Finalizers = []string{fluxFinalizer}
	}
	return m
}

// served reports whether a Flux controller will see to m, and so to its finalizer.
// A shard may not run at all: only a source that is Ready shows that it does.
func (m manifest) served() bool {
	var spec struct{ Type string }
	static := m.Kind == sourcev1.HelmRepositoryKind && json.Unmarshal(m.Spec, &spec) == nil && spec.Type == sourcev1.HelmRepositoryTypeOCI
	unproven := m.Labels[render.LabelShard] != "" && m.GroupVersionKind().Group == sourcev1.GroupVersion.Group
	return strings.Contains(m.APIVersion, ".toolkit.fluxcd.io/") && !static && !unproven
}

// stuck reports whether live, which may be nil, is a Flux object that only others' finalizers keep from going.
// The cluster would refuse Flux's finalizer for it, and with that the whole folder.
func stuck(live client.Object) bool {
	_, isFlux := live.(meta.ObjectWithConditions)
	return isFlux && live.GetDeletionTimestamp() != nil && !controllerutil.ContainsFinalizer(live, fluxFinalizer)
}

// keepFinalizer gives Flux's finalizer an owner of its own. The next owner's file has none, so
// applying it would take the finalizer off, and a deletion before Flux's next run would uninstall nothing.
func keepFinalizer(ctx context.Context, c client.Client, live client.Object) error {
	if !controllerutil.ContainsFinalizer(live, fluxFinalizer) {
		return nil
	}
	kind, err := c.GroupVersionKindFor(live)
	if err != nil {
		return err
	}
	m := manifest{ObjectMeta: metav1.ObjectMeta{
		Name: live.GetName(), Namespace: live.GetNamespace(), UID: live.GetUID(), Finalizers: []string{fluxFinalizer},
	}}
	m.SetGroupVersionKind(kind)
	_, err = m.apply(ctx, client.WithFieldOwner(c, finalizerManager))
	return err
}

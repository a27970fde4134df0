package delivery

import (
	"context"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

func (d *Driver) remove(ctx context.Context, t driver.Target, e engine.Entry, live client.Object) error {
	if live.GetDeletionTimestamp() != nil || !isOurs(live) {
		return nil
	}
	if ns, ok := live.(*corev1.Namespace); ok && (t.Keeps(ns) || e.Orphan) {
		return d.unmark(ctx, ns)
	}
	switch {
	case e.Orphan:
		return client.IgnoreNotFound(d.orphan(ctx, live))
	case !contents.IsRelease(e.ID) && e.Retain:
		return client.IgnoreNotFound(d.unmark(ctx, live))
	case contents.IsRelease(e.ID) && suspended(live) != e.Retain:
		// Flux uninstalls exactly if the object that it loses is not suspended.
		if err := merge(ctx, d.Live, live, fields{"spec": fields{"suspend": e.Retain}}); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	if hr, ok := live.(*helmv2.HelmRelease); ok && len(t.Spared[e.ID].Objects) > 0 {
		if err := d.spare(ctx, hr, t.Spared[e.ID]); err != nil {
			return err
		}
	}
	return client.IgnoreNotFound(d.Live.Delete(ctx, live, client.Preconditions{UID: new(live.GetUID())}))
}

// orphan leaves an object to Flux. Our fields pass to kustomize-controller, because a file
// in Git could otherwise never take one away.
func (d *Driver) orphan(ctx context.Context, live client.Object) error {
	var entries []metav1.ManagedFieldsEntry
	for _, entry := range live.GetManagedFields() {
		if entry.Manager == render.Manager && setsSpec(entry) {
			// It takes over what it once wrote by an update, and merges that with what it has applied.
			entry.Manager = syncManager
			entry.Operation = metav1.ManagedFieldsOperationUpdate
		}
		entries = append(entries, entry)
	}
	metadata := fields{"resourceVersion": live.GetResourceVersion(), "managedFields": entries}
	if err := merge(ctx, d.Live, live, fields{"metadata": metadata}); err != nil {
		return err
	}
	return d.unmark(ctx, live)
}

func suspended(live client.Object) bool { return specOf(live)["suspend"] == true }

// terminating says what the deletion of live waits for.
func terminating(id engine.ID, live client.Object) string {
	var reasons []string
	if ns, ok := live.(*corev1.Namespace); ok {
		for _, c := range ns.Status.Conditions {
			if c.Status == corev1.ConditionTrue {
				reasons = append(reasons, c.Message)
			}
		}
	} else if complaint := complaintOf(live); complaint != "" {
		reasons = append(reasons, complaint)
	}
	if finalizers := live.GetFinalizers(); len(finalizers) > 0 {
		reasons = append(reasons, "waiting for finalizer "+strings.Join(finalizers, ", "))
	}
	return strings.Join(append([]string{fmt.Sprintf("%s is being deleted", id)}, reasons...), "; ")
}

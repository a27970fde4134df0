package delivery

import (
	"context"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// MarkNamespace gives t's namespace t's mark and Pod Security level, and creates it if ns is nil.
// It fails if ns is no longer as it was read.
func (d *Driver) MarkNamespace(ctx context.Context, t driver.Target, ns *corev1.Namespace) error {
	exists := ns != nil
	if !exists {
		ns = &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: t.Namespace}}
	}
	labels, annotations := podSecurityChanges(t.Plan, ns)
	if exists && driver.MarkOf(ns) == t.Mark && len(annotations) == 0 {
		return nil
	}
	maps.Copy(annotations, t.Mark.Annotations())
	if !exists {
		annotations[driver.AnnotationCreator] = t.Mark.Installation
		ns.Labels = labels
		ns.Annotations = annotations
		return d.Live.Create(ctx, ns)
	}
	metadata := fields{"resourceVersion": ns.ResourceVersion, "labels": patchOf(labels), "annotations": patchOf(annotations)}
	return merge(ctx, d.Live, ns.DeepCopy(), fields{"metadata": metadata})
}

// patchOf makes an empty value remove its key.
func patchOf(changes map[string]string) fields {
	patch := fields{}
	for key, value := range changes {
		patch[key] = value
		if value == "" {
			patch[key] = nil
		}
	}
	return patch
}

// unmark takes our labels and annotations off an object that stays.
func (d *Driver) unmark(ctx context.Context, obj client.Object) error {
	if err := keepFinalizer(ctx, d.Live, obj); err != nil {
		return err
	}
	drop := func(entries map[string]string) fields {
		dropped := fields{}
		for key := range entries {
			if strings.HasPrefix(key, driver.Prefix) || key == render.LabelManagedBy || Shielded(obj) && Shield()[key] != "" {
				dropped[key] = nil
			}
		}
		return dropped
	}
	return merge(ctx, d.Live, obj, fields{"metadata": fields{"labels": drop(obj.GetLabels()), "annotations": drop(obj.GetAnnotations())}})
}

package delivery

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

const (
	prefix                 = "stackbridge.dev/"
	annotationInstallation = prefix + "installation"
	annotationEnvironment  = prefix + "environment-uid"
	annotationRevision     = prefix + "revision-id"
	// annotationCreator names the installation that made the namespace, which alone may delete it.
	annotationCreator = prefix + "created-by"
)

// Mark says whose a namespace is, and which revision last wrote to it.
type Mark struct{ Installation, Environment, Revision string }

// MarkOf reads a namespace's mark.
func MarkOf(ns *corev1.Namespace) Mark {
	return Mark{ns.Annotations[annotationInstallation], ns.Annotations[annotationEnvironment], ns.Annotations[annotationRevision]}
}

// Complete reports whether no part is missing.
func (m Mark) Complete() bool { return m.Installation != "" && m.Environment != "" && m.Revision != "" }

// Made reports whether stackbridge created ns.
func Made(ns *corev1.Namespace) bool { return ns.Annotations[annotationCreator] != "" }

// Owner stands for a namespace, which may be nil, and its present mark.
func Owner(ns *corev1.Namespace) string {
	if ns == nil {
		return "absent"
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", ns.UID, MarkOf(ns)))
	return fmt.Sprintf("%x", sum[:12])
}

// Namespace reads a namespace, which is nil if there is none.
func Namespace(ctx context.Context, from client.Reader, name string) (*corev1.Namespace, error) {
	var ns corev1.Namespace
	if err := from.Get(ctx, client.ObjectKey{Name: name}, &ns); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return &ns, nil
}

// MarkNamespace gives t's namespace t's mark and Pod Security level, and creates it if ns is nil.
// It fails if ns is no longer as it was read.
func (o *Driver) MarkNamespace(ctx context.Context, t Target, ns *corev1.Namespace) error {
	exists := ns != nil
	if !exists {
		ns = &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: t.Namespace}}
	}
	labels, annotations := guard(t.Plan, ns)
	if exists && MarkOf(ns) == t.Mark && len(annotations) == 0 {
		return nil
	}
	annotations[annotationInstallation] = t.Mark.Installation
	annotations[annotationEnvironment] = t.Mark.Environment
	annotations[annotationRevision] = t.Mark.Revision
	if !exists {
		annotations[annotationCreator] = t.Mark.Installation
		ns.Labels, ns.Annotations = labels, annotations
		return o.Live.Create(ctx, ns)
	}
	metadata := fields{"resourceVersion": ns.ResourceVersion, "labels": patchOf(labels), "annotations": patchOf(annotations)}
	return merge(ctx, o.Live, ns.DeepCopy(), fields{"metadata": metadata})
}

// patchOf makes an empty value remove its key.
func patchOf(changes map[string]string) fields {
	patch := fields{}
	for key, value := range changes {
		if patch[key] = value; value == "" {
			patch[key] = nil
		}
	}
	return patch
}

// Keeps reports whether ns outlasts its environment.
func (t Target) Keeps(ns *corev1.Namespace) bool {
	return t.KeepNamespace() || ns.Annotations[annotationCreator] != t.Mark.Installation
}

// release takes our labels and annotations off an object that stays.
func (o *Driver) release(ctx context.Context, obj client.Object) error {
	if err := keepFinalizer(ctx, o.Live, obj); err != nil {
		return err
	}
	drop := func(entries map[string]string) fields {
		dropped := fields{}
		for key := range entries {
			if strings.HasPrefix(key, prefix) || key == render.LabelManagedBy || Shielded(obj) && Shield()[key] != "" {
				dropped[key] = nil
			}
		}
		return dropped
	}
	return merge(ctx, o.Live, obj, fields{"metadata": fields{"labels": drop(obj.GetLabels()), "annotations": drop(obj.GetAnnotations())}})
}

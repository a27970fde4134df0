package node

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A warning is an event. It has a field path if it is about a container.
type warning struct{ reason, message, fieldPath string }

func fieldPath(pod *corev1.Pod, container string) string {
	if slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool { return c.Name == container }) {
		return "spec.initContainers{" + container + "}"
	}
	return "spec.containers{" + container + "}"
}

// warn records the warnings, once for an object's version.
func (n node) warn(ctx context.Context, kind string, object metav1.Object, warnings ...warning) error {
	for i, w := range warnings {
		name := fmt.Sprintf("%s.%s.%d", object.GetUID(), object.GetResourceVersion(), i)
		if err := n.record(ctx, name, kind, object, w); err != nil {
			return err
		}
	}
	return nil
}

func (n node) record(ctx context.Context, name, kind string, object metav1.Object, w warning) error {
	now := metav1.Now()
	event := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: "v1", Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(),
			FieldPath: w.fieldPath,
		},
		Type: corev1.EventTypeWarning, Reason: w.reason, Message: w.message, Count: 1, FirstTimestamp: now, LastTimestamp: now,
	}
	_, err := n.CoreV1().Events(object.GetNamespace()).Create(ctx, event, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return err
}

package externalsecrets

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
)

// reconcile refreshes one ExternalSecret if that is due, and says when to look again, or 0.
func (o operator) reconcile(ctx context.Context, name cache.ObjectName) (time.Duration, error) {
	client := o.custom.Resource(externalSecrets).Namespace(name.Namespace)
	object, err := client.Get(ctx, name.Name, metav1.GetOptions{})
	if err != nil || object.GetDeletionTimestamp() != nil {
		return 0, unlessGone(err)
	}
	es, refusal := decode(object)
	secret, err := o.core.CoreV1().Secrets(es.Namespace).Get(ctx, es.target(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		secret = &corev1.Secret{}
	} else if err != nil {
		return 0, err
	}
	start := metav1.Now()
	if left, fresh := es.fresh(start.Time); fresh && intact(secret) {
		return left, nil
	}

	var message string
	if err = refusal; err == nil {
		message, err = o.refresh(ctx, es, secret)
	}
	if apierrors.IsConflict(err) {
		return 0, err
	} else if errors.Is(err, errNotImplemented) {
		message = err.Error()
	}
	status := es.Status
	status.Conditions = append([]metav1.Condition(nil), status.Conditions...)
	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: "SecretSynced", Message: message}
	if err != nil {
		ready.Status = metav1.ConditionFalse
		ready.Reason = "SecretSyncedError"
		o.events.Event(object, corev1.EventTypeWarning, "UpdateFailed", err.Error())
	} else {
		status.RefreshTime = start
		status.SyncedResourceVersion = es.version()
		status.Binding.Name = es.target()
	}
	meta.SetStatusCondition(&status.Conditions, ready)
	if !equality.Semantic.DeepEqual(status, es.Status) {
		var writing error
		if object.Object["status"], writing = runtime.DefaultUnstructuredConverter.ToUnstructured(&status); writing == nil {
			_, writing = client.UpdateStatus(ctx, object, metav1.UpdateOptions{})
		}
		err = errors.Join(err, writing)
	}
	return es.Spec.RefreshInterval.Duration, err
}

// refresh returns the message of the Ready condition, which is vague: the cause is only in an event.
func (o operator) refresh(ctx context.Context, es externalSecret, secret *corev1.Secret) (string, error) {
	data, err := o.fetch(ctx, es)
	if err != nil {
		return "could not get secret data from provider", err
	}
	switch owner := metav1.GetControllerOf(secret); {
	case owner != nil && owner.Kind != es.Kind:
		return "failed to take ownership of target secret", errors.New("the secret is controlled by " + owner.Kind + " " + owner.Name)
	case owner != nil && owner.Name != es.Name:
		return "target is owned by another ExternalSecret", errors.New("secret is owned by another ExternalSecret: " + owner.Name)
	}
	if err := o.write(ctx, es, secret, data); err != nil {
		return "could not update secret", err
	}
	return "secret synced", nil
}

func unlessGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

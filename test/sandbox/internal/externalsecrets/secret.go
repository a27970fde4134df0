package externalsecrets

import (
	"cmp"
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"
)

const (
	managedLabel   = "reconcile.external-secrets.io/managed"
	createdByLabel = "reconcile.external-secrets.io/created-by"
	hashAnnotation = "reconcile.external-secrets.io/data-hash"
)

// intact reports whether the Secret exists, with the data that was last written.
func intact(secret *corev1.Secret) bool {
	return secret.Labels[managedLabel] == "true" && secret.Annotations[hashAnnotation] == hash(secret.Data)
}

// write makes the Secret, which is empty if there is none, hold exactly the data.
// Those that the ExternalSecret made under other names go.
func (o operator) write(ctx context.Context, es externalSecret, current *corev1.Secret, data map[string][]byte) error {
	secrets := o.core.CoreV1().Secrets(es.Namespace)
	creator := hash(es.Namespace + "/" + es.Name)
	err := secrets.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{
		LabelSelector: createdByLabel + "=" + creator, FieldSelector: "metadata.name!=" + es.target(),
	})
	if err != nil {
		return err
	}

	manager := "externalsecrets.external-secrets.io/" + es.Name
	secret := current.DeepCopy()
	secret.Namespace = es.Namespace
	secret.Name = es.target()
	secret.Data = data
	wanted := metadata{es.Labels, es.Annotations}
	if t := es.Spec.Target.Template; t != nil {
		secret.Type = cmp.Or(t.Type, secret.Type)
		wanted = t.Metadata
	}
	ours, err := writtenBy(current, manager)
	if err != nil {
		return err
	}
	secret.Labels = replace(secret.Labels, ours.Labels, wanted.Labels)
	secret.Annotations = replace(secret.Annotations, ours.Annotations, wanted.Annotations)
	secret.Labels[managedLabel] = "true"
	secret.Labels[createdByLabel] = creator
	secret.Annotations[hashAnnotation] = hash(data)
	secret.OwnerReferences = append(
		slices.DeleteFunc(secret.OwnerReferences, func(owner metav1.OwnerReference) bool {
			return owner.Kind == es.Kind && owner.Name == es.Name
		}),
		*metav1.NewControllerRef(&es.ObjectMeta, api.WithKind(es.Kind)))

	if current.UID == "" {
		_, err = secrets.Create(ctx, secret, metav1.CreateOptions{FieldManager: manager})
	} else if !equality.Semantic.DeepEqual(secret, current) {
		_, err = secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: manager})
	}
	return err
}

// writtenBy returns the labels and annotations that the manager set.
func writtenBy(secret *corev1.Secret, manager string) (metadata, error) {
	secret = secret.DeepCopy()
	for i := range secret.ManagedFields {
		secret.ManagedFields[i].Operation = metav1.ManagedFieldsOperationApply // ExtractSecret skips updates
	}
	owned, err := applycore.ExtractSecret(secret, manager)
	if err != nil {
		return metadata{}, err
	}
	return metadata{owned.Labels, owned.Annotations}, nil
}

// replace swaps the old entries for the wanted ones, and keeps those of others.
func replace(all, old, wanted map[string]string) map[string]string {
	result := map[string]string{}
	for key, value := range all {
		if _, ours := old[key]; !ours {
			result[key] = value
		}
	}
	maps.Copy(result, wanted)
	return result
}

package secrets

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// marked holds for what stackbridge has made, even if it has let go of it since.
func marked(obj metav1.Object) bool { return obj.GetLabels()[v1alpha1.LabelEnvironment] != "" }

// digestOf is empty for an object that no node holds.
func digestOf(obj metav1.Object) string { return obj.GetAnnotations()[v1alpha1.AnnotationDigest] }

// letGo leaves an object in place, and no longer held.
func letGo(ctx context.Context, c client.Client, obj client.Object) error {
	labels, annotations := obj.GetLabels(), obj.GetAnnotations()
	delete(labels, render.LabelManagedBy)
	delete(annotations, v1alpha1.AnnotationDigest)
	obj.SetLabels(labels)
	obj.SetAnnotations(annotations)
	return c.Update(ctx, obj)
}

func erase(ctx context.Context, c client.Client, obj client.Object) error {
	return client.IgnoreNotFound(c.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID())}))
}

func terminating(obj metav1.Object) string {
	return fmt.Sprintf("%s is being deleted; waiting for finalizers %v", obj.GetName(), slices.Sorted(slices.Values(obj.GetFinalizers())))
}

// read returns nil if there is no such Secret.
func read(ctx context.Context, from client.Reader, key client.ObjectKey) (*corev1.Secret, error) {
	return driver.Get(ctx, from, key, &corev1.Secret{})
}

// save creates a Secret, or updates it if it is as it was read. So two writers never both generate.
func save(ctx context.Context, c client.Client, secret *corev1.Secret) error {
	if secret.ResourceVersion == "" {
		return scrub(c.Create(ctx, secret.DeepCopy()), secret.Data)
	}
	return scrub(c.Update(ctx, secret.DeepCopy()), secret.Data)
}

// scrub takes the values out of a refusal: an admission policy may quote what it refuses.
func scrub(err error, data values) error {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return err
	}
	// Shorter ones are in any text.
	const shortest = 4
	clean := *refusal
	for _, value := range data {
		quoted := strconv.Quote(string(value))
		for _, form := range []string{base64.StdEncoding.EncodeToString(value), string(value), quoted[1 : len(quoted)-1]} {
			if len(value) >= shortest {
				clean.ErrStatus.Message = strings.ReplaceAll(clean.ErrStatus.Message, form, "[secret]")
			}
		}
	}
	return &clean
}

func dataOf(secret *corev1.Secret) values {
	if secret == nil {
		return nil
	}
	return secret.Data
}

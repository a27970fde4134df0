package takeover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
)

// The owners of a release's Secrets. Helm sees only its own.
const (
	ownerHelm   = "helm"
	ownerHidden = "stackbridge"
)

func stored(ctx context.Context, live client.Reader, at handover.History, owner string) ([]corev1.Secret, error) {
	var list corev1.SecretList
	err := live.List(ctx, &list, client.InNamespace(at.Namespace), client.MatchingLabels{"owner": owner, "name": at.Release})
	return slices.DeleteFunc(list.Items, func(s corev1.Secret) bool {
		return !strings.HasPrefix(s.Name, "sh.helm.release.v1."+at.Release+".v")
	}), err
}

// moveIn copies a release's history to the environment's namespace, and then hides the originals from
// Helm, so that an old owner that is resumed and deleted finds nothing to uninstall.
func (c Cluster) moveIn(ctx context.Context, from handover.History) error {
	originals, err := stored(ctx, c.Live, from, ownerHelm)
	if err != nil {
		return err
	}
	for _, secret := range originals {
		copied := &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: c.Namespace, Name: secret.Name, Labels: secret.Labels, Annotations: secret.Annotations,
			},
			Type: secret.Type, Data: secret.Data,
		}
		if err := c.Live.Create(ctx, copied); err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("copying Helm's history to %s: %w", c.Namespace, err)
		}
	}
	return c.relabel(ctx, originals, ownerHidden)
}

// moveOut shows the originals to Helm again, and then deletes the copies. Those never travel
// back: the tenant can write them, and the old owner may act on them with wider rights.
func (c Cluster) moveOut(ctx context.Context, to handover.History) error {
	hidden, err := stored(ctx, c.Live, to, ownerHidden)
	if err == nil {
		err = c.relabel(ctx, hidden, ownerHelm)
	}
	if err != nil {
		return err
	}
	if originals, err := stored(ctx, c.Live, to, ownerHelm); err != nil || len(originals) == 0 {
		return err
	}
	return c.erase(ctx, handover.History{Namespace: c.Namespace, Release: to.Release}, ownerHelm)
}

func (c Cluster) relabel(ctx context.Context, secrets []corev1.Secret, owner string) error {
	for _, secret := range secrets {
		secret.Labels["owner"] = owner
		if err := c.Live.Update(ctx, &secret); err != nil {
			return fmt.Errorf("relabelling Helm's history in %s: %w", secret.Namespace, err)
		}
	}
	return nil
}

func (c Cluster) erase(ctx context.Context, at handover.History, owner string) error {
	secrets, err := stored(ctx, c.Live, at, owner)
	for _, secret := range secrets {
		if err := c.Live.Delete(ctx, &secret); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting Helm's history in %s: %w", at.Namespace, err)
		}
	}
	return err
}

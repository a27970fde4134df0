package delivery

import (
	"context"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/helmstore"
)

// spare takes objects out of Helm's record of a release, which is all that an uninstall reads.
// The HelmRelease must be deleted next, or Flux would upgrade it to mend the record.
func (d *Driver) spare(ctx context.Context, hr *helmv2.HelmRelease, spared contents.Spared) error {
	account := d.Accounts.In(hr.Namespace)
	stored, err := helmRecords(ctx, account, hr)
	if apierrors.IsForbidden(err) && !spared.Vital {
		return nil
	} else if err != nil {
		return fmt.Errorf("reading what Helm would uninstall: %w", err)
	}
	record, err := helmstore.Omit(stored, func(obj helmstore.Object) bool {
		return slices.ContainsFunc(spared.Objects, func(o v1alpha1.Object) bool {
			return o.Group == obj.GroupVersionKind().Group && o.Kind == obj.Kind && o.Name == obj.Metadata.Name &&
				(o.Namespace == obj.Metadata.Namespace || o.Namespace == "" || obj.Metadata.Namespace == "")
		})
	})
	if err != nil {
		return err
	}

	// Helm writes the record as an attempt begins, and again, whole, as it ends.
	switch begun := slices.ContainsFunc(stored, pending); {
	case begun && record != nil && attempting(hr):
		// A request cuts Flux's wait short, where it has the gate for that.
		if err := request(ctx, d.Live, hr, NewToken()); err != nil {
			return err
		}
		return driver.Refuse(engine.Unready, "waiting for Helm to end its attempt, which has taken up objects that must stay")
	case !begun && spared.Vital && attempting(hr):
		return driver.Refuse(engine.Unready, "waiting for helm-controller to show what it is about to apply")
	case record == nil:
		return nil
	}
	return account.Update(ctx, record)
}

func pending(record corev1.Secret) bool {
	return strings.HasPrefix(record.Labels["status"], "pending-")
}

// attempting reports whether Flux may be working on a release, or about to.
func attempting(hr *helmv2.HelmRelease) bool {
	ready := apimeta.FindStatusCondition(hr.Status.Conditions, meta.ReadyCondition)
	asked, _ := meta.ReconcileAnnotationValue(hr.Annotations)
	return ready == nil || ready.Status == metav1.ConditionUnknown || ready.ObservedGeneration != hr.Generation ||
		asked != hr.Status.LastHandledReconcileAt
}

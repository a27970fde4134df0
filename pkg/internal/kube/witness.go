package kube

import (
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// WitnessRules lists what a [Witness] does in the server's own namespace.
func WitnessRules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{allow(coordinationv1.GroupName, "leases", "get", "create", "update")}
}

// Witness is a [store.Witness]. It keeps one time for each installation, as a Lease in the server's own namespace.
type Witness struct{ leases coordination.LeaseInterface }

// Witness connects to nothing.
func (h *Home) Witness() (Witness, error) {
	c, err := coordination.NewForConfig(tuned(h.config))
	if err != nil {
		return Witness{}, err
	}
	return Witness{c.Leases(h.Namespace)}, nil
}

func witnessName(installation string) string { return "stackbridge-" + installation }

// Read gives zeros if there is no Lease.
func (w Witness) Read(ctx context.Context, installation string) (at time.Time, version string, err error) {
	lease, err := w.leases.Get(ctx, witnessName(installation), metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return at, "", nil
	case apierrors.IsForbidden(err):
		return at, "", fmt.Errorf("%w: %w", store.ErrWitnessRefused, err)
	case err != nil:
		return at, "", err
	case lease.Spec.RenewTime != nil:
		at = lease.Spec.RenewTime.Time
	}
	return at, lease.ResourceVersion, nil
}

// Write creates the Lease if version is empty, and otherwise replaces that version.
func (w Witness) Write(ctx context.Context, installation string, at time.Time, version string) (err error) {
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: witnessName(installation), ResourceVersion: version},
		Spec:       coordinationv1.LeaseSpec{RenewTime: new(metav1.NewMicroTime(at))},
	}
	if version == "" {
		_, err = w.leases.Create(ctx, lease, metav1.CreateOptions{})
	} else {
		_, err = w.leases.Update(ctx, lease, metav1.UpdateOptions{})
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return store.ErrWitnessChanged
	}
	return err
}

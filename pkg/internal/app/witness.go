package app

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// witness puts the errors of Kubernetes in the store's terms.
type witness struct{ lease kube.Witness }

func (w witness) Read(ctx context.Context, installation string) (time.Time, string, error) {
	checkpoint, version, err := w.lease.Read(ctx, installation)
	if apierrors.IsForbidden(err) {
		err = fmt.Errorf("%w: %w", store.ErrWitnessRefused, err)
	}
	return checkpoint, version, err
}

func (w witness) Write(ctx context.Context, installation string, checkpoint time.Time, version string) error {
	err := w.lease.Write(ctx, installation, checkpoint, version)
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return store.ErrWitnessChanged
	}
	return err
}

func restoreGauge(st *store.Store) prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "stackbridge_restore_unconfirmed", Help: "Whether the database is a restored backup that no admin has confirmed.",
	}, func() float64 {
		if st.LastRestore().Unconfirmed {
			return 1
		}
		return 0
	})
}

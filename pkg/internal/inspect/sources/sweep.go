package sources

import (
	"context"
	"errors"
	"time"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	sweepEvery = 15 * time.Minute
	// sweepAgain is the least time between two sweeps, and what Flux has to let go of a source.
	sweepAgain = time.Minute
)

var temporaryKinds = []schema.GroupVersionKind{
	sourcev1.GroupVersion.WithKind(sourcev1.HelmChartKind),
	sourcev1.GroupVersion.WithKind(sourcev1.HelmRepositoryKind),
	sourcev1.GroupVersion.WithKind(sourcev1.GitRepositoryKind),
	sourcev1.GroupVersion.WithKind(sourcev1.OCIRepositoryKind),
	corev1.SchemeGroupVersion.WithKind("Namespace"),
}

// Sweeper removes the temporary objects of servers that were killed during a diff.
type Sweeper struct {
	Live client.Client
	// Taken reports whether a namespace is an environment's. A tenant can choose any name for that.
	Taken func(ctx context.Context, namespace string) (bool, error)
}

// Sweep removes those that have expired, and says when to sweep again. It does both despite an error.
func (s Sweeper) Sweep(ctx context.Context) (next time.Duration, err error) {
	next = sweepEvery
	for _, kind := range temporaryKinds {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(kind)
		// The API server answers this from its cache.
		cached := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
		err = errors.Join(err, s.Live.List(ctx, &list, cached, client.HasLabels{labelExpires}))
		for _, obj := range list.Items {
			expires := expiry(&obj)
			if expires.IsZero() {
				continue
			}
			next = min(next, max(time.Until(expires), sweepAgain))
			if time.Now().After(expires) {
				obj.SetGroupVersionKind(kind)
				err = errors.Join(err, client.IgnoreNotFound(s.remove(ctx, &obj)))
			}
		}
	}
	return next, err
}

func (s Sweeper) remove(ctx context.Context, obj *metav1.PartialObjectMetadata) error {
	if deleted := obj.DeletionTimestamp; deleted != nil {
		if time.Since(deleted.Time) < sweepAgain {
			return nil
		}
		return dropFinalizer(ctx, s.Live, obj)
	}
	if obj.Namespace == "" {
		if taken, err := s.Taken(ctx, obj.Name); taken || err != nil {
			return err
		}
	}
	return s.Live.Delete(ctx, obj, client.Preconditions{UID: &obj.UID})
}

package delivery

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
)

// Workloads lists those in the namespaces from the cache. Jobs and CronJobs are missing where they cannot be watched.
func (d *Driver) Workloads(ctx context.Context, namespaces []string) (all []contents.Live, err error) {
	for _, list := range workloadKinds() {
		found, err := listLive(ctx, d.Cache, list, namespaces)
		if err != nil && !uncached(err) {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func workloadKinds() []client.ObjectList {
	return []client.ObjectList{
		&appsv1.DeploymentList{}, &appsv1.StatefulSetList{}, &appsv1.DaemonSetList{}, &batchv1.JobList{}, &batchv1.CronJobList{},
	}
}

// CachedClaims lists the volume claims in the namespaces from the cache, unless they cannot be watched.
func (d *Driver) CachedClaims(ctx context.Context, namespaces []string) ([]contents.Live, error) {
	if claims, err := Claims(ctx, d.Cache, namespaces); !uncached(err) {
		return claims, err
	}
	return Claims(ctx, d.Live, namespaces)
}

// Claims lists the volume claims in the namespaces.
func Claims(ctx context.Context, from client.Reader, namespaces []string) ([]contents.Live, error) {
	return listLive(ctx, from, &corev1.PersistentVolumeClaimList{}, namespaces)
}

func uncached(err error) bool {
	_, is := errors.AsType[*cache.ErrResourceNotCached](err)
	return is
}

func listLive(ctx context.Context, from client.Reader, empty client.ObjectList, namespaces []string) (found []contents.Live, err error) {
	for _, namespace := range namespaces {
		objects, err := driver.List(ctx, from, empty.DeepCopyObject().(client.ObjectList), client.InNamespace(namespace))
		if err != nil {
			return nil, err
		}
		for _, obj := range objects {
			if l, ok := contents.Read(obj); ok {
				found = append(found, l)
			}
		}
	}
	return found, nil
}

package clusters

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/usage"
)

// These bound the Pods of a cluster that are in memory at once.
const (
	namespacesAtOnce = 8
	podsPerPage      = 100
)

// Count fills the tallies of environments on one cluster.
func (c Clusters) Count(ctx context.Context, cluster string, tallies []*usage.Tally) (err error) {
	defer func() {
		if err != nil {
			c.Log.Warn("cannot read the usage", "cluster", cluster, "error", err)
		}
	}()
	live, err := c.client(ctx, cluster)
	if err != nil {
		return err
	}
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.SetLimit(namespacesAtOnce)
	for _, t := range tallies {
		tasks.Go(func() error { return count(ctx, live, c.Store.Installation(), t) })
	}
	return tasks.Wait()
}

func count(ctx context.Context, live client.Reader, installation string, t *usage.Tally) error {
	ns, err := driver.Namespace(ctx, live, t.Namespace)
	if err != nil || ns == nil {
		return err
	}
	if mark := driver.MarkOf(ns); mark.Installation != installation || mark.Environment != t.UID {
		t.Foreign = true
		return nil
	}
	var quotas corev1.ResourceQuotaList
	if err := live.List(ctx, &quotas, client.InNamespace(t.Namespace)); err != nil {
		return err
	}
	for _, quota := range quotas.Items {
		t.AddQuota(quota.Spec)
	}
	for next := ""; ; {
		var page corev1.PodList
		if err := live.List(ctx, &page, client.InNamespace(t.Namespace), client.Limit(podsPerPage), client.Continue(next)); err != nil {
			return err
		}
		for i := range page.Items {
			t.AddPod(&page.Items[i], time.Now())
		}
		next = page.Continue
		if next == "" {
			return nil
		}
	}
}

package main

import (
	"context"
	"slices"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/cli-utils/pkg/kstatus/polling/clusterreader"
	"github.com/fluxcd/cli-utils/pkg/kstatus/polling/engine"
	"github.com/fluxcd/cli-utils/pkg/object"
	"github.com/fluxcd/pkg/runtime/statusreaders"
	"github.com/fluxcd/pkg/ssa"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	"helm.sh/helm/v4/pkg/kube"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// pollInterval is a tenth of the real controller's, to keep tests short.
const pollInterval = 500 * time.Millisecond

// pollingClient has Helm wait with Flux's library, whose verdicts and messages users see.
type pollingClient struct {
	*kube.Client
	ctx     context.Context
	manager *ssa.ResourceManager
}

func newPollingClient(ctx context.Context, cluster *cluster) (*pollingClient, error) {
	reader, err := client.New(cluster.config, client.Options{Mapper: cluster.mapper})
	if err != nil {
		return nil, err
	}
	poller := polling.NewStatusPoller(reader, cluster.mapper, polling.Options{
		CustomStatusReaders:  []engine.StatusReader{statusreaders.NewCustomJobStatusReader(cluster.mapper)},
		ClusterReaderFactory: engine.ClusterReaderFactoryFunc(clusterreader.NewDirectClusterReader),
	})
	return &pollingClient{kube.New(cluster), ctx, ssa.NewResourceManager(reader, poller, ssa.Owner{})}, nil
}

// GetWaiterWithOptions leaves the other strategies to Helm. As in the real
// controller, nothing interrupts a legacy wait.
func (c *pollingClient) GetWaiterWithOptions(strategy kube.WaitStrategy, options ...kube.WaitOption) (kube.Waiter, error) {
	waiter, err := c.Client.GetWaiterWithOptions(strategy, options...)
	if err != nil || strategy != kube.StatusWatcherStrategy {
		return waiter, err
	}
	return pollingWaiter{waiter, c}, nil
}

// pollingWaiter keeps Helm's own wait for hooks.
type pollingWaiter struct {
	kube.Waiter
	client *pollingClient
}

func (w pollingWaiter) WaitWithJobs(resources kube.ResourceList, timeout time.Duration) error {
	objects := slices.DeleteFunc(unstructuredObjects(resources), pausedDeployment)
	return w.client.manager.WaitForSetWithContext(interruptible(w.client.ctx), object.UnstructuredSetToObjMetadataSet(objects),
		ssa.WaitOptions{Interval: pollInterval, Timeout: timeout, FailFast: true, JobsWithTTL: ssautils.ExtractJobsWithTTL(objects)})
}

func (w pollingWaiter) WaitForDelete(resources kube.ResourceList, timeout time.Duration) error {
	return w.client.manager.WaitForTermination(unstructuredObjects(resources), ssa.WaitOptions{Interval: pollInterval, Timeout: timeout})
}

// pausedDeployment is what neither Helm nor the real controller waits for.
func pausedDeployment(object *unstructured.Unstructured) bool {
	paused, _, _ := unstructured.NestedBool(object.Object, "spec", "paused")
	return paused && object.GetKind() == "Deployment"
}

func unstructuredObjects(resources kube.ResourceList) (objects []*unstructured.Unstructured) {
	for _, resource := range resources {
		objects = append(objects, resource.Object.(*unstructured.Unstructured)) // Helm builds no other kind
	}
	return objects
}

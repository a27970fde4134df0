package main

import (
	"context"
	"slices"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/cli-utils/pkg/kstatus/polling/clusterreader"
	"github.com/fluxcd/cli-utils/pkg/kstatus/polling/engine"
	kstatusreaders "github.com/fluxcd/cli-utils/pkg/kstatus/polling/statusreaders"
	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/fluxcd/cli-utils/pkg/object"
	"github.com/fluxcd/pkg/runtime/statusreaders"
	"github.com/fluxcd/pkg/ssa"
	ssautils "github.com/fluxcd/pkg/ssa/utils"
	"helm.sh/helm/v4/pkg/kube"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// pollInterval is a tenth of the real controller's, to keep tests short.
const pollInterval = 500 * time.Millisecond

// pollingClient has Helm wait with Flux's library, whose verdicts and messages users see.
type pollingClient struct {
	*kube.Client
	ctx            context.Context
	manager, hooks *ssa.ResourceManager
}

func newPollingClient(ctx context.Context, cluster *cluster) (*pollingClient, error) {
	reader, err := client.New(cluster.config, client.Options{Mapper: cluster.mapper})
	if err != nil {
		return nil, err
	}
	manager := func(statusReaders ...engine.StatusReader) *ssa.ResourceManager {
		return ssa.NewResourceManager(reader, polling.NewStatusPoller(reader, cluster.mapper, polling.Options{
			CustomStatusReaders:  statusReaders,
			ClusterReaderFactory: engine.ClusterReaderFactoryFunc(clusterreader.NewDirectClusterReader),
		}), ssa.Owner{})
	}
	jobs := statusreaders.NewCustomJobStatusReader(cluster.mapper)
	otherHooks := kstatusreaders.NewGenericStatusReader(cluster.mapper, hookStatus)
	return &pollingClient{kube.New(cluster), ctx, manager(jobs), manager(jobs, otherHooks)}, nil
}

// hookStatus has a Pod run to its end. Any other hook but a Job only has to exist.
func hookStatus(hook *unstructured.Unstructured) (*status.Result, error) {
	phase, _, _ := unstructured.NestedString(hook.Object, "status", "phase")
	switch {
	case hook.GetKind() != "Pod", phase == string(corev1.PodSucceeded):
		return &status.Result{Status: status.CurrentStatus}, nil
	case phase == string(corev1.PodFailed):
		return &status.Result{Status: status.FailedStatus}, nil
	}
	return &status.Result{Status: status.InProgressStatus}, nil
}

// GetWaiterWithOptions leaves a legacy wait to Helm. As in the real controller, nothing interrupts that.
func (c *pollingClient) GetWaiterWithOptions(strategy kube.WaitStrategy, options ...kube.WaitOption) (kube.Waiter, error) {
	waiter, err := c.Client.GetWaiterWithOptions(strategy, options...)
	switch {
	case err != nil, strategy == kube.LegacyStrategy:
		return waiter, err
	case strategy == kube.HookOnlyStrategy:
		return hookWaiter{waiter, c}, nil
	}
	return pollingWaiter{hookWaiter{waiter, c}}, nil
}

// hookWaiter polls only for hooks and tests.
type hookWaiter struct {
	kube.Waiter
	client *pollingClient
}

// WatchUntilReady is not interrupted by a new spec, because a hook may be a migration.
func (w hookWaiter) WatchUntilReady(resources kube.ResourceList, timeout time.Duration) error {
	objects := unstructuredObjects(resources)
	return w.client.hooks.WaitForSetWithContext(w.client.ctx, object.UnstructuredSetToObjMetadataSet(objects),
		ssa.WaitOptions{Interval: pollInterval, Timeout: timeout, JobsWithTTL: ssautils.ExtractJobsWithTTL(objects)})
}

// pollingWaiter polls for the release's objects too.
type pollingWaiter struct{ hookWaiter }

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

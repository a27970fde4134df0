// Package node stands in for a kubelet, a scheduler and a storage provisioner. It runs no
// container: it only writes the status and the warnings that Pods and volume claims would have.
package node

import (
	"context"
	"fmt"
	"log"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
)

// lookAgain is how often a Pod that lacks something is tried.
const lookAgain = time.Second

// A handler acts on an object that was first seen age ago, and says when to look again, or 0.
type handler[T metav1.Object] func(ctx context.Context, object T, age time.Duration) (time.Duration, error)

type node struct{ kubernetes.Interface }

// Start runs the node until stop is called.
func Start(client kubernetes.Interface, logPath string) (stop func(), err error) {
	return run(logPath, func(ctx context.Context, logger *log.Logger) {
		watch(ctx, logger, coreinformers.NewPodInformer(client, "", 0, nil), node{client}.runPod)
	}, func(ctx context.Context, logger *log.Logger) {
		watch(ctx, logger, coreinformers.NewPersistentVolumeClaimInformer(client, "", 0, nil), node{client}.bindClaim)
	})
}

// run runs the loops until stop is called.
func run(logPath string, loops ...func(context.Context, *log.Logger)) (stop func(), err error) {
	file, err := proc.OpenLog(logPath)
	if err != nil {
		return nil, err
	}
	logger := log.New(file, "", log.LstdFlags|log.Lmicroseconds)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for _, loop := range loops {
		running.Go(func() { loop(ctx, logger) })
	}
	return func() {
		cancel()
		running.Wait()
		_ = file.Close()
	}, nil
}

func (n node) runPod(ctx context.Context, pod *corev1.Pod, age time.Duration) (time.Duration, error) {
	pods := n.CoreV1().Pods(pod.Namespace)
	if pod.DeletionTimestamp != nil {
		// The API server waits for a kubelet's word only if the Pod names a node.
		if pod.Spec.NodeName == "" {
			return 0, nil
		}
		return 0, pods.Delete(ctx, pod.Name, metav1.DeleteOptions{
			GracePeriodSeconds: new(int64), Preconditions: metav1.NewUIDPreconditions(string(pod.UID)),
		})
	}
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return 0, nil
	}
	state, wait := stateOf(pod, age)
	if pod.Status.Phase != corev1.PodRunning && wait == 0 {
		// It is looked for only now, because what a Pod needs is often applied just after it.
		switch obstacle, err := n.obstacle(ctx, pod); {
		case err != nil:
			return 0, err
		case obstacle != nil:
			state = *obstacle
			wait = lookAgain
		}
	}
	updated := pod.DeepCopy()
	state.writeTo(updated)
	if equality.Semantic.DeepEqual(pod.Status, updated.Status) {
		return wait, n.warn(ctx, "Pod", pod, state.warnings...)
	}
	_, err := pods.UpdateStatus(ctx, updated, metav1.UpdateOptions{})
	return wait, err
}

func (n node) bindClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim, _ time.Duration) (time.Duration, error) {
	if claim.Status.Phase == corev1.ClaimBound {
		return 0, nil
	}
	if unprovidable(claim) {
		return 0, n.warn(ctx, "PersistentVolumeClaim", claim, warning{
			reason: "ProvisioningFailed", message: fmt.Sprintf("storageclass.storage.k8s.io %q not found", *claim.Spec.StorageClassName),
		})
	}
	claim = claim.DeepCopy()
	claim.Status = corev1.PersistentVolumeClaimStatus{
		Phase: corev1.ClaimBound, AccessModes: claim.Spec.AccessModes, Capacity: claim.Spec.Resources.Requests,
	}
	_, err := n.CoreV1().PersistentVolumeClaims(claim.Namespace).UpdateStatus(ctx, claim, metav1.UpdateOptions{})
	return 0, err
}

func unprovidable(claim *corev1.PersistentVolumeClaim) bool {
	return strings.Contains(ptr.Deref(claim.Spec.StorageClassName, ""), "broken")
}

// watch calls handle for each new or changed object until the context ends.
func watch[T metav1.Object](ctx context.Context, logger *log.Logger, informer cache.SharedIndexInformer, handle handler[T]) {
	queue := workqueue.NewTypedDelayingQueue[string]()
	context.AfterFunc(ctx, queue.ShutDown)
	enqueue := func(object any) {
		if key, err := cache.DeletionHandlingMetaNamespaceKeyFunc(object); err == nil {
			queue.Add(key)
		}
	}
	// Registering fails only on an informer that has been stopped.
	_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, object any) { enqueue(object) }})
	go informer.RunWithContext(ctx)

	// Creation timestamps are whole seconds, too coarse for delays of about one.
	firstSeen := map[types.UID]time.Time{}
	for {
		key, ended := queue.Get()
		if ended {
			return
		}
		if item, exists, _ := informer.GetStore().GetByKey(key); exists {
			object := item.(T)
			if firstSeen[object.GetUID()].IsZero() {
				firstSeen[object.GetUID()] = time.Now()
			}
			wait, err := handle(ctx, object, time.Since(firstSeen[object.GetUID()]))
			// After a conflict or a deletion, the watch brings the news by itself.
			if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
				logger.Printf("%s: %v", key, err)
				wait = time.Second
			}
			if wait > 0 {
				queue.AddAfter(key, wait)
			}
		}
		queue.Done(key)
	}
}

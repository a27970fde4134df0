package bench_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/stackbridge/stackbridge/test/harness"
)

var (
	instantReleases  = schema.GroupVersionResource{Group: "helm.toolkit.fluxcd.io", Version: "v2", Resource: "helmreleases"}
	instantSources   = schema.GroupVersionResource{Group: "source.toolkit.fluxcd.io", Version: "v1", Resource: "ocirepositories"}
	instantWorkloads = appsv1.SchemeGroupVersion.WithResource("deployments")
)

// The statuses have the fields and the size of Flux's own. Their arguments are
// the generation, the time, the namespace, the name and a digest.
const (
	instantReady = `{"type": "Ready", "status": "True", "observedGeneration": %[1]d, "lastTransitionTime": %[2]q,
		"reason": "UpgradeSucceeded", "message": "Helm upgrade succeeded for release %[3]s/%[4]s.v%[1]d with chart app@1.0.0+%.12[5]s"}`
	instantReleased = `{"type": "Released", "status": "True", "observedGeneration": %[1]d, "lastTransitionTime": %[2]q,
		"reason": "UpgradeSucceeded", "message": "Helm upgrade succeeded for release %[3]s/%[4]s.v%[1]d with chart app@1.0.0+%.12[5]s"}`
	instantLooking = `{"type": "Reconciling", "status": "True", "observedGeneration": %[1]d, "lastTransitionTime": %[2]q,
		"reason": "Progressing", "message": "Fulfilling prerequisites"}`
	instantSnapshot = `{"namespace": %[3]q, "name": %[4]q, "chartName": "app", "chartVersion": "1.0.0+%.12[5]s", "appVersion": "1.0.0",
		"digest": "sha256:%[5]s", "configDigest": "sha256:%[5]s", "ociDigest": "sha256:%[5]s", ` +
		`"firstDeployed": %[2]q, "lastDeployed": %[2]q, `
	instantRelease = `{"status": {"observedGeneration": %[1]d, "lastAttemptedGeneration": %[1]d, "storageNamespace": %[3]q,
		"lastAttemptedConfigDigest": "sha256:%[5]s", "lastAttemptedRevision": "1.0.0+%.12[5]s", ` +
		`"lastAttemptedRevisionDigest": "sha256:%[5]s",
		"lastAttemptedReleaseAction": "upgrade", "lastAttemptedReleaseActionDuration": "5.1s",
		"conditions": [` + instantReady + `, ` + instantReleased + `],
		"history": [` + instantSnapshot + `"version": %[1]d, "status": "deployed"}, ` +
		instantSnapshot + `"version": 0, "status": "superseded"}],
		"inventory": {"entries": [{"id": "%[3]s_%[4]s_apps_Deployment", "v": "v1"}, {"id": "%[3]s_%[4]s__Service", "v": "v1"},
			{"id": "%[3]s_%[4]s__ConfigMap", "v": "v1"}]}}}`
	instantWorkload = `{"status": {"observedGeneration": %[1]d}}`
	instantSource   = `{"status": {"observedGeneration": %[1]d,
		"artifact": {"revision": "1.0.0@sha256:%[5]s", "digest": "sha256:%[5]s", "lastUpdateTime": %[2]q, "size": 4096,
			"path": "ocirepository/%[3]s/%[4]s/%[5]s.tar.gz", "url": "http://source-controller/ocirepository/%[3]s/%[4]s/%[5]s.tar.gz"},
		"conditions": [{"type": "Ready", "status": "True", "observedGeneration": %[1]d, "lastTransitionTime": %[2]q,
			"reason": "Succeeded", "message": "stored artifact for digest '1.0.0@sha256:%[5]s'"}]}}`
)

// instantFlux stands in for Flux and the Deployment controller on a stripped control plane. It makes each new spec of
// a HelmRelease, an OCIRepository or a Deployment ready at once, and gives each release the objects of its inventory.
type instantFlux struct {
	tb     testing.TB
	names  metadata.Interface
	client kubernetes.Interface
	began  string
	// onRelease is told of each new spec of a HelmRelease.
	onRelease func(namespace string)
	// done counts the specs of the fleet's HelmReleases that have been made Ready.
	done atomic.Int64
}

type instantSpec struct {
	resource        schema.GroupVersionResource
	namespace, name string
	generation      int64
}

func newInstantFlux(tb testing.TB, config *rest.Config, onRelease func(namespace string)) *instantFlux {
	return &instantFlux{
		tb: tb, names: metadata.NewForConfigOrDie(config), client: kubernetes.NewForConfigOrDie(config),
		began: time.Now().UTC().Format(time.RFC3339), onRelease: onRelease,
	}
}

// run returns when ctx has ended.
func (f *instantFlux) run(ctx context.Context) {
	queue := workqueue.NewTyped[instantSpec]()
	context.AfterFunc(ctx, queue.ShutDown)
	var tasks sync.WaitGroup
	for _, resource := range []schema.GroupVersionResource{instantReleases, instantSources, instantWorkloads} {
		add := func(item any) {
			obj := item.(metav1.Object)
			queue.Add(instantSpec{resource, obj.GetNamespace(), obj.GetName(), obj.GetGeneration()})
			if resource == instantReleases {
				f.onRelease(obj.GetNamespace())
			}
		}
		informer := metadatainformer.NewFilteredMetadataInformer(f.names, resource, "", 0, nil, nil).Informer()
		_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: add, UpdateFunc: func(old, item any) {
			if old.(metav1.Object).GetGeneration() != item.(metav1.Object).GetGeneration() {
				add(item)
			}
		}})
		f.check(ctx, err)
		tasks.Go(func() { informer.RunWithContext(ctx) })
	}
	for range 4 {
		tasks.Go(func() {
			for spec, over := queue.Get(); !over; spec, over = queue.Get() {
				f.serve(ctx, spec)
				queue.Done(spec)
			}
		})
	}
	tasks.Wait()
}

func (f *instantFlux) serve(ctx context.Context, spec instantSpec) {
	switch spec.resource {
	case instantSources:
		f.patch(ctx, spec, instantSource)
	case instantWorkloads:
		f.patch(ctx, spec, instantWorkload)
	case instantReleases:
		if spec.generation == 1 {
			f.install(ctx, spec)
		}
		f.patch(ctx, spec, instantRelease)
		if spec.namespace != urgent {
			f.done.Add(1)
		}
	}
}

// install makes a Deployment without Pods, a Service and a ConfigMap.
func (f *instantFlux) install(ctx context.Context, spec instantSpec) {
	_, err := f.client.AppsV1().Deployments(spec.namespace).Create(ctx, spec.deployment(), metav1.CreateOptions{})
	f.check(ctx, err)
	// It is headless, because a fleet has more Services than the sandbox has addresses.
	service := &corev1.Service{ObjectMeta: spec.metadata(), Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}}
	_, err = f.client.CoreV1().Services(spec.namespace).Create(ctx, service, metav1.CreateOptions{})
	f.check(ctx, err)
	_, err = f.client.CoreV1().ConfigMaps(spec.namespace).
		Create(ctx, &corev1.ConfigMap{ObjectMeta: spec.metadata()}, metav1.CreateOptions{})
	f.check(ctx, err)
}

// look writes what helm-controller does when a Ready release's interval has passed.
func (f *instantFlux) look(ctx context.Context, namespace, name string, generation int64) {
	spec := instantSpec{instantReleases, namespace, name, generation}
	f.patch(ctx, spec, `{"status": {"conditions": [`+instantLooking+`, `+instantReady+`, `+instantReleased+`]}}`)
	f.patch(ctx, spec, instantRelease)
}

func (f *instantFlux) patch(ctx context.Context, spec instantSpec, status string) {
	body := fmt.Appendf(nil, status, spec.generation, f.began, spec.namespace, spec.name, strings.Repeat("5b", 32))
	_, err := f.names.Resource(spec.resource).Namespace(spec.namespace).
		Patch(ctx, spec.name, types.MergePatchType, body, metav1.PatchOptions{}, "status")
	f.check(ctx, err)
}

func (f *instantFlux) check(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		f.tb.Error(err)
	}
}

// await returns once n specs of HelmReleases have been made Ready. It has no limit while there is progress.
func (f *instantFlux) await(n int64) {
	for seen := f.done.Load(); seen < n && !f.tb.Failed(); seen = f.done.Load() {
		harness.Eventually(f.tb, "the next release", func() bool { return f.done.Load() > seen })
	}
}

func (s instantSpec) metadata() metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: s.name, Labels: map[string]string{
		"app.kubernetes.io/name": s.name, "app.kubernetes.io/managed-by": "Helm", "helm.sh/chart": "app-1.0.0",
		"helm.toolkit.fluxcd.io/name": s.name, "helm.toolkit.fluxcd.io/namespace": s.namespace,
	}}
}

func (s instantSpec) deployment() *appsv1.Deployment {
	selector := map[string]string{"app.kubernetes.io/name": s.name}
	return &appsv1.Deployment{
		ObjectMeta: s.metadata(),
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(0)), Selector: &metav1.LabelSelector{MatchLabels: selector},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: selector},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}},
			},
		},
	}
}

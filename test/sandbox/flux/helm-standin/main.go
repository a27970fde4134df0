// Command helm-standin takes the place of Flux's helm-controller, which has no package.
//
// It releases charts with Helm and reports HelmRelease status in the real controller's
// terms, for the fields that unsupported.go lists. docs/sandbox.md has the differences.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	fluxcontroller "github.com/fluxcd/pkg/runtime/controller"
	"github.com/fluxcd/pkg/runtime/predicates"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"github.com/go-logr/logr"
	"helm.sh/helm/v4/pkg/kube"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

const fieldManager = "helm-controller"

// These are the real controller's flags, so that the sandbox starts both alike.
var (
	metricsAddr   = flag.String("metrics-addr", "0", "address for metrics; 0 serves none")
	healthAddr    = flag.String("health-addr", "0", "address for health checks; 0 serves none")
	concurrent    = flag.Int("concurrent", 4, "number of workers")
	sameNamespace = flag.Bool("no-cross-namespace-refs", false, "refuse sources in other namespaces")
	featureGates  = flag.String("feature-gates", "", "empty, or "+cancelGate)
)

// "flux install" gives it these too. They change nothing: it runs alone, sends no events and watches every namespace.
var (
	_ = flag.String("events-addr", "", "ignored")
	_ = flag.String("log-level", "", "ignored")
	_ = flag.String("log-encoding", "", "ignored")
	_ = flag.Bool("watch-all-namespaces", true, "ignored")
	_ = flag.Bool("enable-leader-election", false, "ignored")
)

const cancelGate = "CancelHealthCheckOnNewRevision=true"

func main() {
	flag.Parse()
	ctrl.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil)))
	kube.ManagedFieldsManager = fieldManager
	if err := run(ctrl.SetupSignalHandler()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	if *featureGates != "" && *featureGates != cancelGate {
		return fmt.Errorf("the only feature gate is %s", cancelGate)
	}
	kinds := runtime.NewScheme()
	if err := errors.Join(scheme.AddToScheme(kinds), helmv2.AddToScheme(kinds), sourcev1.AddToScheme(kinds)); err != nil {
		return err
	}
	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Scheme: kinds, Metrics: metrics.Options{BindAddress: *metricsAddr}, HealthProbeBindAddress: *healthAddr,
	})
	if err != nil {
		return err
	}
	// Reads bypass the cache, so that a pass never acts on status older than its predecessor's.
	live, err := client.New(config, client.Options{Scheme: kinds})
	if err != nil {
		return err
	}
	r := &reconciler{Client: live, config: config}
	probes := errors.Join(manager.AddReadyzCheck("ping", healthz.Ping), manager.AddHealthzCheck("ping", healthz.Ping))
	if err := errors.Join(watch(manager, r), probes); err != nil {
		return err
	}
	return manager.Start(ctx)
}

func watch(manager ctrl.Manager, r *reconciler) error {
	// The wrapper interrupts a pass when its object is queued again; interruptible says who listens.
	wrapped := fluxcontroller.WrapReconciler(r)
	users := func(kind string) handler.EventHandler {
		return wrapped.EnqueueRequestsFromMapFunc(kind, usersOf(manager.GetCache(), kind))
	}
	newArtifact := builder.WithPredicates(predicate.Funcs{
		CreateFunc: func(e event.CreateEvent) bool { return revision(e.Object) != "" },
		UpdateFunc: func(e event.UpdateEvent) bool { return revision(e.ObjectOld) != revision(e.ObjectNew) },
		DeleteFunc: func(event.DeleteEvent) bool { return false },
	})
	labelled := builder.WithPredicates(predicate.ResourceVersionChangedPredicate{},
		predicate.NewPredicateFuncs(func(o client.Object) bool {
			return strings.EqualFold(o.GetLabels()["reconcile.fluxcd.io/watch"], "Enabled")
		}))
	return fluxcontroller.NewControllerManagedBy(manager, wrapped).
		For(&helmv2.HelmRelease{}, predicate.Or(predicate.GenerationChangedPredicate{}, predicates.ReconcileRequestedPredicate{})).
		Watches(&sourcev1.OCIRepository{}, users(sourcev1.OCIRepositoryKind), newArtifact).
		Watches(&sourcev1.HelmChart{}, users(sourcev1.HelmChartKind), newArtifact).
		WatchesMetadata(&corev1.ConfigMap{}, users("ConfigMap"), labelled).
		WatchesMetadata(&corev1.Secret{}, users("Secret"), labelled).
		WithOptions(controller.Options{
			MaxConcurrentReconciles: *concurrent,
			RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](
				750*time.Millisecond, 15*time.Minute),
		}).
		Complete(wrapped)
}

// interruptible is the context for a wait that a newer request may cut short.
func interruptible(ctx context.Context) context.Context {
	if *featureGates != cancelGate {
		return ctx
	}
	return fluxcontroller.GetInterruptContext(ctx)
}

// usersOf finds the HelmReleases that take their chart or values from an object of that kind.
func usersOf(cache client.Reader, kind string) handler.MapFunc {
	return func(ctx context.Context, object client.Object) (requests []ctrl.Request) {
		var all helmv2.HelmReleaseList
		if err := cache.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "listing HelmReleases")
		}
		for _, hr := range all.Items {
			chart := hr.HasChartRef() && hr.Spec.ChartRef.Kind == kind && sourceKey(&hr) == client.ObjectKeyFromObject(object)
			values := hr.Namespace == object.GetNamespace() && slices.ContainsFunc(hr.Spec.ValuesFrom, func(ref meta.ValuesReference) bool {
				return ref.Kind == kind && ref.Name == object.GetName()
			})
			if chart || values {
				requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&hr)})
			}
		}
		return requests
	}
}

func revision(source client.Object) string {
	if artifact := source.(sourcev1.Source).GetArtifact(); artifact != nil {
		return artifact.Revision
	}
	return ""
}

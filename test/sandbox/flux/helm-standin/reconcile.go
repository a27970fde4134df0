package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/chartutil"
	"github.com/fluxcd/pkg/runtime/conditions"
	"github.com/fluxcd/pkg/runtime/patch"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

type reconciler struct {
	client.Client
	config *rest.Config
}

// A pass is one reconciliation of one HelmRelease.
type pass struct {
	*reconciler
	hr      *helmv2.HelmRelease
	patcher *patch.SerialPatcher
}

// A setback ends a pass with Ready=False. Unless it stalls or names a delay, the pass is repeated with backoff.
type setback struct {
	reason, message string
	stalled         bool
	delay           time.Duration
}

func notReady(reason, format string, args ...any) setback {
	return setback{reason: reason, message: fmt.Sprintf(format, args...)}
}

func (s setback) Error() string { return s.message }

func (s setback) stall() setback { s.stalled = true; return s }

func (s setback) after(delay time.Duration) setback { s.delay = delay; return s }

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	hr := &helmv2.HelmRelease{}
	if err := r.Get(ctx, request.NamespacedName, hr); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	p := &pass{reconciler: r, hr: hr, patcher: patch.NewSerialPatcher(hr, r.Client)}
	next, err := p.run(ctx)

	// A generation counts as observed once a pass has a verdict on it, good or bad.
	observed := err == nil
	if s, ok := errors.AsType[setback](err); ok {
		conditions.MarkFalse(hr, meta.ReadyCondition, s.reason, "%s", s)
		if s.stalled {
			conditions.MarkStalled(hr, s.reason, "%s", s)
			observed = true
		}
		if s.stalled || s.delay > 0 {
			next = s.delay
			err = nil
		}
	}
	if observed {
		hr.Status.ObservedGeneration = hr.Generation
	}
	if requestedAt, ok := meta.ReconcileAnnotationValue(hr.Annotations); ok {
		hr.Status.SetLastHandledReconcileRequest(requestedAt)
	}
	return ctrl.Result{RequeueAfter: next}, errors.Join(err, utilerrors.FilterOut(p.save(ctx), apierrors.IsNotFound))
}

// run returns the time until the next pass, or 0 if only a change can bring one.
func (p *pass) run(ctx context.Context) (time.Duration, error) {
	hr := p.hr
	if !hr.DeletionTimestamp.IsZero() {
		return 0, p.finalize(ctx)
	}
	controllerutil.AddFinalizer(hr, helmv2.HelmReleaseFinalizer)
	if hr.Spec.Suspend {
		return 0, nil
	}
	if err := checkImplemented(hr); err != nil {
		return 0, err
	}
	conditions.MarkReconciling(hr, meta.ProgressingReason, "Fulfilling prerequisites")
	if err := p.save(ctx); err != nil {
		return 0, err
	}

	chart, ociDigest, err := p.loadChart(ctx)
	if err != nil {
		return 0, err
	}
	values, err := chartutil.ChartValuesFromReferences(ctx, ctrl.LoggerFrom(ctx), p.Client,
		hr.Namespace, hr.GetValues(), hr.Spec.ValuesFrom...)
	if err != nil {
		return 0, notReady("ValuesError", "%s", err)
	}
	if last := hr.Status.History.Latest(); last != nil && (last.ChartName != chart.Name() || last.Name != releaseName(hr) ||
		last.Namespace != hr.GetReleaseNamespace() || hr.Status.StorageNamespace != hr.GetStorageNamespace()) {
		if err := p.uninstall(ctx); err != nil {
			return 0, err
		}
	}
	return p.release(ctx, desired{chart: chart, values: values, ociDigest: ociDigest})
}

func (p *pass) finalize(ctx context.Context) error {
	uninstall := !p.hr.Spec.Suspend && p.hr.Status.StorageNamespace != ""
	if name := p.hr.Spec.ServiceAccountName; uninstall && name != "" {
		err := p.Get(ctx, client.ObjectKey{Namespace: p.hr.Namespace, Name: name}, &corev1.ServiceAccount{})
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		uninstall = err == nil
	}
	if uninstall {
		if err := p.uninstall(ctx); err != nil {
			return err
		}
	}
	controllerutil.RemoveFinalizer(p.hr, helmv2.HelmReleaseFinalizer)
	return nil
}

func (p *pass) save(ctx context.Context) error {
	return p.patcher.Patch(ctx, p.hr, patch.WithFieldOwner(fieldManager), patch.WithOwnedConditions{Conditions: []string{
		meta.ReadyCondition, meta.ReconcilingCondition, meta.StalledCondition, helmv2.ReleasedCondition, helmv2.TestSuccessCondition,
	}})
}

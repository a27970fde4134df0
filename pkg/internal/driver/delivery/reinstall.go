package delivery

import (
	"context"
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/helmstore"
)

// recordTimeout is how long Helm may take from the start of an attempt to its record.
const recordTimeout = 10 * time.Second

// forgetInstall makes the next attempt at live an install, if no install has succeeded.
// Flux would upgrade, and so skip the install's hooks.
//
// Only Helm's records go. Nothing is uninstalled, and the next install takes up the objects that are there.
// An install that still waits for its objects is forgotten too, because the write that follows cuts it short.
func forgetInstall(ctx context.Context, accounts *kube.Accounts, e engine.Entry, live client.Object) error {
	records, err := unfinishedInstall(ctx, accounts, e, live)
	if err != nil || len(records) == 0 {
		return err
	}
	account := accounts.In(live.GetNamespace())
	attempts, err := helmstore.All(records)
	if err != nil {
		return err
	}
	// Under some policies Helm leaves a failed hook, and would take that for the next one's result.
	first, last := attempts[0], attempts[len(attempts)-1]
	for _, failed := range slices.Concat(first.HooksIn(helmstore.HookFailed), last.HooksIn(helmstore.HookFailed)) {
		err := account.Delete(ctx, hookObject(failed), client.PropagationPolicy(metav1.DeletePropagationBackground))
		// One that may not be deleted was not created either.
		if client.IgnoreNotFound(err) != nil && !apierrors.IsForbidden(err) {
			return fmt.Errorf("deleting the failed hook %s: %w", failed.Metadata.Name, err)
		}
	}
	// The install's record goes last. Without it, what a fault leaves would pass for a good release.
	for _, record := range slices.Backward(helmstore.Sorted(records)) {
		err := account.Delete(ctx, &record, client.Preconditions{ResourceVersion: &record.ResourceVersion})
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting Helm's record of the failed install: %w", err)
		}
	}
	return nil
}

// unfinishedInstall lists the records of a release of ours that has never been deployed, or only without its install's hooks.
// It fails while it is too early to tell.
func unfinishedInstall(ctx context.Context, accounts *kube.Accounts, e engine.Entry, live client.Object) ([]corev1.Secret, error) {
	hr, ok := live.(*helmv2.HelmRelease)
	if !ok || digestOf(hr) == "" {
		return nil, nil
	}
	if !readiness.NeverDeployed(hr) {
		return upgradedInstall(ctx, accounts, e, hr)
	}
	account := accounts.In(hr.Namespace)
	records, err := helmRecords(ctx, account, hr)
	switch {
	case apierrors.IsForbidden(err) && len(hr.Status.History) == 0:
		// Helm has the same rights, and tells of no record.
		return nil, nil
	case apierrors.IsForbidden(err):
		return nil, driver.Refuse(engine.Failing, "Helm's record of the failed install cannot be read, because the cluster refuses that; "+
			"an admin finds a missing permission with: stackbridge check")
	case err != nil:
		return nil, fmt.Errorf("reading Helm's record of the install: %w", err)
	case len(records) == 0 && starting(hr):
		return nil, driver.Refuse(engine.Unready, "waiting for helm-controller to record the install that it has begun")
	case !helmstore.NeverDeployed(records):
		return nil, nil
	}
	hooks, err := runningHooks(ctx, account, records)
	if err == nil && len(hooks) > 0 {
		// It may yet succeed, and must then not run again.
		err = driver.Refuse(engine.Unready, "waiting for the hook %s of the first install to end", hooks[0].GetName())
	}
	return records, err
}

// starting reports whether Flux has just begun an attempt.
func starting(hr *helmv2.HelmRelease) bool {
	c := apimeta.FindStatusCondition(hr.Status.Conditions, meta.ReconcilingCondition)
	failed := apimeta.IsStatusConditionFalse(hr.Status.Conditions, meta.ReadyCondition)
	return c != nil && !failed && time.Since(c.LastTransitionTime.Time).Abs() < recordTimeout
}

// Installing lists the objects of a node's first install, without its hooks.
func (d *Driver) Installing(ctx context.Context, t driver.Target, id engine.ID) (objects []v1alpha1.Object, err error) {
	records, err := d.recordsOf(ctx, t, id)
	if err != nil || !helmstore.NeverDeployed(records) {
		return nil, err
	}
	release, err := helmstore.Latest(records)
	if err != nil {
		return nil, err
	}
	release.Hooks = nil
	for _, obj := range release.Objects() {
		if m := obj.Metadata; m.Name != "" {
			group := obj.GroupVersionKind().Group
			objects = append(objects, v1alpha1.Object{Group: group, Kind: obj.Kind, Namespace: m.Namespace, Name: m.Name})
		}
	}
	return objects, nil
}

// ForgetInstall is for a release that Flux is about to try again by itself, because a Secret that it reads changes.
func (d *Driver) ForgetInstall(ctx context.Context, t driver.Target, e engine.Entry) error {
	live, err := read(ctx, d.Live, e.ID.Kind(), t.Namespace, e.ID.Name())
	if err != nil {
		return err
	}
	return forgetInstall(ctx, d.Accounts, e, live)
}

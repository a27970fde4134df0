package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/release"
	"helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
)

// helm runs Helm's actions for one HelmRelease, as its ServiceAccount.
type helm struct {
	hr     *helmv2.HelmRelease
	config *action.Configuration
	// created is the release that an action has stored, if it got that far. Its record may be gone when the action ends.
	created *releasev1.Release
}

// watchedStorage tells h what is stored.
type watchedStorage struct {
	driver.Driver
	h *helm
}

func (s watchedStorage) Create(key string, r release.Releaser) error {
	err := s.Driver.Create(key, r)
	if err == nil {
		s.h.created = r.(*releasev1.Release)
	}
	return err
}

func (p *pass) helm(ctx context.Context, namespace string) (*helm, error) {
	cluster, err := newCluster(p.config, p.hr, namespace)
	if err != nil {
		return nil, err
	}
	config := action.NewConfiguration()
	if err := config.Init(cluster, p.hr.Status.StorageNamespace, "secret"); err != nil {
		return nil, err
	}
	h := &helm{hr: p.hr, config: config}
	config.Releases.Driver = watchedStorage{config.Releases.Driver, h}
	config.KubeClient, err = newPollingClient(ctx, cluster)
	return h, err
}

// releaseName fits the release's name into Helm's 53 characters.
func releaseName(hr *helmv2.HelmRelease) string {
	name := hr.GetReleaseName()
	if len(name) <= 53 {
		return name
	}
	return fmt.Sprintf("%.40s-%.6x", name, sha256.Sum256([]byte(name)))
}

// last returns the newest release, or nil. One that a killed process left
// pending is marked as failed first, or Helm would refuse to go on.
func (h *helm) last() (*releasev1.Release, error) {
	found, err := h.config.Releases.Last(releaseName(h.hr))
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	last := found.(*releasev1.Release)
	if last.Info.Status.IsPending() {
		last.SetStatus(common.StatusFailed, "interrupted")
		err = h.config.Releases.Update(last)
	}
	return last, err
}

func (h *helm) install(ctx context.Context, want desired, timeout time.Duration) error {
	spec, install := h.hr.GetInstall(), action.NewInstall(h.config)
	install.ReleaseName = releaseName(h.hr)
	install.Namespace = h.hr.GetReleaseNamespace()
	install.CreateNamespace = spec.CreateNamespace && h.hr.Spec.TargetNamespace != ""
	install.Timeout = timeout
	install.WaitStrategy = h.waitStrategy(spec.DisableWait)
	install.WaitForJobs = true
	install.ServerSideApply = true
	install.ForceConflicts = true
	install.TakeOwnership = true
	install.SkipCRDs = spec.CRDs == helmv2.Skip
	install.PostRenderer = postRenderer{h.hr}
	_, err := install.RunWithContext(ctx, want.chart, want.values)
	return err
}

func (h *helm) upgrade(ctx context.Context, want desired, timeout time.Duration) error {
	upgrade := action.NewUpgrade(h.config)
	upgrade.Namespace = h.hr.GetReleaseNamespace()
	upgrade.MaxHistory = h.hr.GetMaxHistory()
	upgrade.ResetValues = true
	upgrade.Timeout = timeout
	upgrade.WaitStrategy = h.waitStrategy(h.hr.GetUpgrade().DisableWait)
	upgrade.WaitForJobs = true
	upgrade.ServerSideApply = "true"
	upgrade.ForceConflicts = true
	upgrade.TakeOwnership = true
	upgrade.PostRenderer = postRenderer{h.hr}
	_, err := upgrade.RunWithContext(ctx, releaseName(h.hr), want.chart, want.values)
	return err
}

// uninstall removes the release that the status names, which may not be the one in the spec.
func (p *pass) uninstall(ctx context.Context) error {
	hr, latest := p.hr, p.hr.Status.History.Latest()
	if latest == nil {
		return nil
	}
	h, err := p.helm(ctx, latest.Namespace)
	if err != nil {
		return err
	}
	spec, uninstall := hr.GetUninstall(), action.NewUninstall(h.config)
	uninstall.Timeout = spec.GetTimeout(hr.GetTimeout()).Duration
	uninstall.WaitStrategy = h.waitStrategy(false)
	uninstall.DeletionPropagation = spec.GetDeletionPropagation()
	uninstall.DisableHooks = spec.DisableHooks
	if _, err := uninstall.Run(latest.Name); err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
		return notReady(helmv2.UninstallFailedReason, "Helm uninstall failed for release %s with chart %s: %s",
			latest.FullReleaseName(), latest.VersionedChartName(), err)
	}
	hr.Status.ClearHistory()
	hr.Status.ClearFailures()
	hr.Status.StorageNamespace = ""
	hr.Status.Inventory = nil
	return nil
}

func (h *helm) waitStrategy(disabled bool) kube.WaitStrategy {
	if disabled {
		return kube.HookOnlyStrategy
	}
	if h.hr.GetWaitStrategy() == helmv2.WaitStrategyLegacy {
		return kube.LegacyStrategy
	}
	return kube.StatusWatcherStrategy
}

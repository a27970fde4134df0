package delivery

import (
	"context"
	"encoding/json"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/lru"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/helmstore"
)

// skippedBy holds the hooks that each Helm revision has skipped, so that its records are read once.
var skippedBy = lru.New(1 << 10)

// judgeInstall takes back Flux's Ready for a release that lacks its install's hooks. The next attempt is an install.
func (d *Driver) judgeInstall(ctx context.Context, s liveEntry, result readiness.Result) readiness.Result {
	hr, ok := s.live.(*helmv2.HelmRelease)
	if !ok || result.Status != engine.Ready || !mayLackHooks(s.Entry, hr) {
		return result
	}
	revision := string(hr.UID) + hr.Status.History[0].Digest
	known, found := skippedBy.Get(revision)
	skipped, _ := known.(helmstore.Skipped)
	if !found {
		var err error
		if skipped, _, err = skippedHooks(ctx, d.Accounts, hr); err != nil {
			return readiness.Result{Status: engine.Unready, Message: err.Error()}
		}
		skippedBy.Add(revision, skipped)
	}
	if len(skipped.Hooks) == 0 {
		return result
	}
	hook := skipped.Hooks[0]
	const cause = " was not seen to succeed, and Flux has tried the failed install again as an upgrade; a retry installs it again"
	status := engine.Stalled
	if skipped.Untried {
		// Flux may start an install between forgetInstall and the write that follows. That one is not this spec's attempt.
		status = engine.Expired
	}
	return readiness.Result{Status: status, Message: "the hook " + hook + cause, Problem: readiness.HookSkipped.Of(engine.ID(hook))}
}

// upgradedInstall lists the records of a release that runs without its install's hooks.
// It refuses an install that Flux would undo by an uninstall, because the release may have data by now.
func upgradedInstall(ctx context.Context, accounts *kube.Accounts, e engine.Entry, hr *helmv2.HelmRelease) ([]corev1.Secret, error) {
	if !mayLackHooks(e, hr) {
		return nil, nil
	}
	skipped, records, err := skippedHooks(ctx, accounts, hr)
	if len(skipped.Hooks) == 0 {
		return nil, err
	}
	var next helmv2.HelmRelease
	if err := json.Unmarshal(e.Spec, &next); err != nil {
		return nil, fmt.Errorf("reading the stored %s: %w", e.ID, err)
	}
	if remediation := next.GetInstall().GetRemediation(); remediation.GetRetries() != 0 || remediation.MustRemediateLastFailure() {
		return nil, driver.Refuse(engine.Stalled, "it must be installed again for its hook %s, and if that failed, "+
			"Flux would uninstall what runs now; take out release.install.remediation", skipped.Hooks[0])
	}
	return records, nil
}

// mayLackHooks leaves alone a release that has been ready, or that ran before it was ours.
func mayLackHooks(e engine.Entry, hr *helmv2.HelmRelease) bool {
	return !e.NoWait && !hr.GetInstall().DisableHooks && !e.UnverifiedSince.IsZero() && readiness.UpgradedInstall(hr, e.UnverifiedSince)
}

// skippedHooks names the hooks that Flux has skipped by upgrading a failed install of its own accord, and lists Helm's records.
func skippedHooks(ctx context.Context, accounts *kube.Accounts, hr *helmv2.HelmRelease) (helmstore.Skipped, []corev1.Secret, error) {
	records, err := helmRecords(ctx, accounts.In(hr.Namespace), hr)
	if apierrors.IsForbidden(err) {
		// As for any hook that cannot be seen, Helm's word counts.
		return helmstore.Skipped{}, nil, nil
	} else if err != nil {
		return helmstore.Skipped{}, nil, fmt.Errorf("reading Helm's record of the install: %w", err)
	}
	skipped, err := helmstore.SkippedHooks(records)
	return skipped, records, err
}

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/runtime/conditions"
	"helm.sh/helm/v4/pkg/action"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// test runs the newest release's tests, unless they have passed, and makes their result the HelmRelease's.
func (p *pass) test(ctx context.Context, h *helm) (time.Duration, error) {
	hr, latest := p.hr, p.hr.Status.History.Latest()
	subject := fmt.Sprintf("release %s with chart %s", latest.FullReleaseName(), latest.VersionedChartName())
	outcome := []string{helmv2.TestSuccessCondition, meta.ReadyCondition}
	if !latest.HasBeenTested() {
		timeout := hr.GetTest().GetTimeout(hr.GetTimeout()).Duration
		conditions.MarkReconciling(hr, meta.ProgressingReason, "Running 'test' action with timeout of %s", timeout)
		for _, condition := range outcome {
			conditions.MarkUnknown(hr, condition, "AwaitingTests", "Helm %s is awaiting tests", subject)
		}
		if err := p.save(ctx); err != nil {
			return 0, err
		}
		if failure := h.test(latest, timeout); failure != nil {
			for _, condition := range outcome {
				conditions.MarkFalse(hr, condition, helmv2.TestFailedReason,
					"Helm test failed for %s: %s", subject, strings.TrimSpace(failure.Error()))
			}
			hr.Status.Failures++
			hr.GetActiveRemediation().IncrementFailureCount(hr)
			return p.retryOrGiveUp(), nil
		}
	}
	for _, condition := range outcome {
		conditions.MarkTrue(hr, condition, helmv2.TestSucceededReason,
			"Helm test succeeded for %s: %s", subject, passed(len(latest.GetTestHooks())))
	}
	conditions.Delete(hr, meta.ReconcilingCondition)
	return hr.GetRequeueAfter(), nil
}

func passed(hooks int) string {
	switch hooks {
	case 0:
		return "no test hooks"
	case 1:
		return "1 test hook completed successfully"
	}
	return fmt.Sprintf("%d test hooks completed successfully", hooks)
}

// test runs Helm's tests, and notes in the snapshot how each has ended.
func (h *helm) test(snapshot *helmv2.Snapshot, timeout time.Duration) error {
	test := action.NewReleaseTesting(h.config)
	test.Namespace = h.hr.GetReleaseNamespace()
	test.Timeout = timeout
	tested, removeHooks, failure := test.Run(snapshot.Name)
	_ = removeHooks() // the real controller passes over this error too
	release, ok := tested.(*releasev1.Release)
	if !ok || release == nil {
		return errors.Join(failure, errors.New("the release has gone from Helm's storage"))
	}
	results := map[string]*helmv2.TestHookStatus{}
	for _, hook := range release.Hooks {
		if run := hook.LastRun; slices.Contains(hook.Events, releasev1.HookTest) {
			results[hook.Name] = &helmv2.TestHookStatus{
				LastStarted: metav1.NewTime(run.StartedAt), LastCompleted: metav1.NewTime(run.CompletedAt), Phase: run.Phase.String(),
			}
		}
	}
	snapshot.SetTestHooks(results)
	return failure
}

// failedTests reports whether the newest release has failed tests that the HelmRelease asks for.
func failedTests(hr *helmv2.HelmRelease) bool {
	return hr.GetTest().Enable && hr.Status.History.Latest().HasTestInPhase(releasev1.HookPhaseFailed.String())
}

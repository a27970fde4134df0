package service_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

var onlyDev = v1alpha1.Selection{Environments: []string{"dev"}}

// end activates dev's newest revision, and gives it a verdict.
func (f fixture) end(phase v1alpha1.Phase) {
	f.Helper()
	f.activate("dev")
	f.must(f.store.Edit(f.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(f.Context(), "default", "dev")
		f.must(err)
		state := engine.State{Phase: phase, FinishedAt: time.Now()}
		if phase == v1alpha1.PhaseReady {
			state.ReadyAt = state.FinishedAt
		}
		f.must(tx.SetProcessed(f.Context(), e, e.Latest))
		return tx.SetState(f.Context(), e, e.Latest, state)
	}))
}

func (f fixture) rollBack(to int) error {
	return second(f.Rollback(f.Context(), "default", "dev", v1alpha1.RollbackRequest{To: to}))
}

func (f fixture) stands(want string) {
	f.Helper()
	s := f.status(0)
	got := fmt.Sprint(s.RequestedRevision, " ", s.Phase)
	if s.Rollback != nil {
		got += fmt.Sprintf(", %d restores %d", s.Rollback.Revision, s.Rollback.Restores)
	}
	if got != want {
		f.Fatalf("the status is %q, want %q", got, want)
	}
}

func TestRollbackFindsTheLastReadyRevisionThatDiffers(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", ""), "dev:1+")
	f.end(v1alpha1.PhaseReady)
	f.fails(f.rollBack(0), service.ErrConflict, "no earlier revision")
	f.set("a=1")
	f.end(v1alpha1.PhaseFailed)
	f.set("a=2")
	f.end(v1alpha1.PhaseReady)
	f.apply(document("Cluster", "local", "tenants: [default], parameters: {region: eu}"), "dev:4+")
	f.end(v1alpha1.PhaseReady)

	f.fails(f.rollBack(2), service.ErrConflict, "never ready")
	f.fails(f.rollBack(9), service.ErrNotFound, "its newest is 4")
	if s := f.status(0); s.Suspension != nil {
		t.Fatal("a refused rollback suspends")
	}
	f.must(f.rollBack(0))
	f.stands("4 RolledBack, 5 restores 1")
	f.fails(second(f.Retry(f.Context(), "default", "dev", service.RetryRequest{})), service.ErrConflict,
		"stackbridge resume dev --keep-aside")
	f.fails(f.rollBack(0), service.ErrConflict, "already")
	f.end(v1alpha1.PhaseFailed)
	f.must(f.rollBack(0))
	f.end(v1alpha1.PhaseReady)
	f.stands("4 RolledBack, 6 restores 1")

	// What ran before the next change was the rollback, and not what that undid.
	f.set("a=3")
	f.must(second(f.Resume(f.Context(), "default", v1alpha1.ResumeRequest{Selection: onlyDev})))
	f.end(v1alpha1.PhaseFailed)
	f.must(f.rollBack(0))
	f.stands("7 Failed, 8 restores 1")
}

func TestRollbackNeedsConsentToUninstall(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", ""), "dev:1+")
	f.end(v1alpha1.PhaseReady)
	f.must(second(f.try(shop(v1+", releaseName: other"), true)))
	f.end(v1alpha1.PhaseReady)
	f.contains(fmt.Sprint(f.rollBack(0)), "--allow-replace")
	f.stands("2 Ready")
}

func local(privileged string) string {
	return document("Cluster", "local", "tenants: [default], privilegedTenants: ["+privileged+"]")
}

func TestARightStaysWhileAnAutomaticRollbackMayNeedIt(t *testing.T) {
	f := setUp(t)
	f.apply(local("default")+shop(v1)+env("dev", "access: cluster"), "dev:1+")
	f.end(v1alpha1.PhaseReady)
	f.apply(env("dev", "onFailure: rollback"), "dev:2+")
	f.activate("dev")
	f.must(second(f.Suspend(f.Context(), "default", v1alpha1.SuspendRequest{Selection: onlyDev})))
	f.refuse(local(""), "needs a right that this takes away")
	f.end(v1alpha1.PhaseReady)
	f.apply(local(""), "dev:2")
}

func TestRollbackRegainsNoRightAndKeepsNone(t *testing.T) {
	f := setUp(t)
	f.apply(local("default")+shop(v1)+env("dev", "access: cluster"), "dev:1+")
	f.end(v1alpha1.PhaseReady)
	f.apply(env("dev", ""), "dev:2+")
	f.end(v1alpha1.PhaseReady)
	f.must(f.rollBack(1))
	f.refuse(local(""), "needs a right that this takes away")
	f.end(v1alpha1.PhaseReady)
	f.refuse(local(""), "needs a right that this takes away")

	f.must(second(f.Resume(f.Context(), "default", v1alpha1.ResumeRequest{Selection: onlyDev})))
	f.apply(local(""), "dev:5+")
	f.fails(f.rollBack(1), service.ErrConflict, "privileged")
}

func TestASuspensionHoldsEveryChange(t *testing.T) {
	f := setUp(t)
	labelled := func(spec string) string {
		return strings.Replace(env("dev", spec), "name: dev", "name: dev, labels: {stage: test}", 1)
	}
	f.apply(shop(v1)+labelled("")+env("other", ""), "dev:1+ other:1+")
	f.end(v1alpha1.PhaseReady)
	suspend := func(selection v1alpha1.Selection) ([]string, error) {
		return f.Suspend(f.Context(), "default", v1alpha1.SuspendRequest{Selection: selection, Reason: "freeze"})
	}
	f.fails(second(suspend(v1alpha1.Selection{Selector: " "})), service.ErrInvalid, "either")
	f.fails(second(suspend(v1alpha1.Selection{Selector: "stage=prod"})), service.ErrNotFound, "stage=prod")
	f.fails(second(suspend(v1alpha1.Selection{Environments: []string{"other", "typo"}})), service.ErrNotFound, "typo")
	f.must(second(suspend(v1alpha1.Selection{Selector: "stage in (test)"})))
	f.stands("1 Ready")

	f.apply(labelled("parameters: {a: 1}"), "dev:1")
	f.stands("1 Suspended")
	f.apply(labelled(""), "dev:1")
	f.stands("1 Ready")
	f.apply(shop("version: 2.0.0"), "dev:1 other:2+")
	f.contains(f.status(0).Message, "suspended by tester (freeze)")
	f.fails(second(f.Retry(f.Context(), "default", "dev", service.RetryRequest{})), service.ErrConflict, "stackbridge resume dev")
	f.fails(second(f.Refresh(f.Context(), "default", "dev")), service.ErrConflict, "stackbridge resume dev")

	resume := v1alpha1.ResumeRequest{Selection: onlyDev, ChangeOptions: v1alpha1.ChangeOptions{DryRun: true}}
	shown, err := f.Resume(f.Context(), "default", resume)
	f.must(err)
	f.set("b=1")
	resume.ChangeOptions = v1alpha1.ChangeOptions{Expect: shown.Digest}
	f.fails(second(f.Resume(f.Context(), "default", resume)), service.ErrPrecondition)
	f.stands("1 Suspended")
	resume.Expect = ""
	f.must(second(f.Resume(f.Context(), "default", resume)))
	f.stands("2 Progressing")
}

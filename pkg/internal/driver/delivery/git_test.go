package delivery

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

func TestGitAcceptsAWriteAfterCommitFetchAndApply(t *testing.T) {
	f := newDeliveredGitFixture(t)
	f.want("B")
	f.refused(engine.Working, "waiting to be committed")
	f.check(!f.askedToFetch(ownSync), "Flux was asked to fetch before the branch had the files")
	f.check(f.news.Commit == "", "a commit is named before there is one")

	f.runWriter()
	f.check(f.onBranch("B"), "the branch lacks B")
	f.waitsForFlux()
	f.check(f.askedToFetch(ownSync), "Flux was not asked to fetch")
	f.check(f.token(f.kustomization(ownSync)) == "", "the Kustomization was asked, though a new commit starts it")
	f.check(f.news.Commit == f.head(), "the commit is not named")

	token := f.token(f.repository(ownSync))
	f.waitsForFlux()
	f.fetch(ownSync, f.head())
	f.waitsForFlux()
	f.check(digestOf(f.app()) == "A", "the object was written past Flux")

	f.apply(ownSync)
	f.accepted()
	f.accepted()
	f.check(f.token(f.repository(ownSync)) == token, "Flux was asked more than once")
}

func TestGitHasTheRootCreateTheSyncOfANewEnvironment(t *testing.T) {
	f := newGitFixture(t)
	f.want("A")
	f.commit()
	f.check(f.askedToFetch(rootSource), "the root was not asked to fetch")
	f.waitsForFlux()
	f.fetch(rootSource, f.head())
	f.refused(engine.Unready, "waiting for Flux to read ./stackbridge on branch prod")
	f.syncRoot()
	f.waitsForFlux()
	f.syncOwn()
	f.accepted()
}

func TestGitHasTheRootRestoreALostSync(t *testing.T) {
	f := newDeliveredGitFixture(t)
	f.must(f.cluster.Delete(t.Context(), f.kustomization(ownSync)))
	f.want("B")
	f.commit()
	f.check(f.askedToFetch(rootSource) && f.token(f.kustomization(rootSync)) != "", "the root was not asked")
	f.syncRoot()
	f.syncOwn()
	f.accepted()
}

func TestGitDoesNotTakeTheFirstAForTheSecond(t *testing.T) {
	f := newDeliveredGitFixture(t)
	f.want("B")
	f.commit()
	commitB := f.head()
	f.fetch(ownSync, commitB)

	// The live object has the digest of A, and Flux is about to apply B.
	f.want("A")
	f.waitsForFlux()
	f.runWriter()
	f.waitsForFlux()
	f.apply(ownSync)
	f.check(digestOf(f.app()) == "B", "Flux has not applied B")
	f.waitsForFlux()
	f.syncOwn()
	f.accepted()
}

func TestGitDoesNotCountAFetchFromBeforeTheCommit(t *testing.T) {
	f := newDeliveredGitFixture(t)
	f.want("B")
	f.reconcile()
	f.runWriter()
	// Flux is Ready at A and so is the live object, but the branch has had B.
	f.want("A")
	f.commit()
	f.waitsForFlux()
	f.syncOwn()
	f.accepted()
}

func TestGitDoesNotCountTheRunForAnEarlierWrite(t *testing.T) {
	f := newDeliveredGitFixture(t)
	f.want("B")
	f.commit()
	f.syncOwn()
	f.want("C")
	f.refused(engine.Working, "waiting to be committed")
}

func TestGitAcceptsALaterCommitThanItsOwn(t *testing.T) {
	f := newDeliveredGitFixture(t)
	f.want("B")
	f.commit()
	f.remote("update-ref", "refs/heads/prod", f.remote("commit-tree", "-p", "prod", "-m", "By hand", "prod^{tree}"))
	f.syncOwn()
	f.accepted()
}

func TestGitRepairsWithARunAndNoCommit(t *testing.T) {
	f := newDeliveredGitFixture(t)
	head := f.head()
	f.must(f.cluster.Delete(t.Context(), f.app()))
	f.want("A")
	f.commit()
	f.check(f.head() == head, "equal files were committed")
	f.fetch(ownSync, head)
	f.waitsForFlux()
	f.apply(ownSync)
	f.accepted()
}

func TestGitAsksFluxAgainAfterARestart(t *testing.T) {
	f := newDeliveredGitFixture(t)
	f.want("B")
	f.commit()
	f.syncOwn()
	head := f.head()

	f.restart()
	f.refused(engine.Working, "waiting to be committed")
	f.runWriter()
	f.waitsForFlux()
	f.syncOwn()
	f.accepted()
	f.check(f.head() == head, "the commit was repeated")
}

func TestGitRepeatsAWriteThatHadNoEffect(t *testing.T) {
	f := newDeliveredGitFixture(t)
	lagging := f.head()
	f.want("B")
	f.commit()
	f.fetch(ownSync, lagging)
	f.refused(engine.Unready, "is not as committed")

	f.commit()
	f.check(f.askedToFetch(ownSync), "Flux was not asked again")
	f.syncOwn()
	f.accepted()
}

func TestGitUndoesAChangeBySomeoneElse(t *testing.T) {
	f := newDeliveredGitFixture(t)
	commitA := f.head()
	f.want("B")
	f.commit()
	f.syncOwn()
	f.accepted()

	f.remote("update-ref", "refs/heads/prod", commitA)
	f.commit()
	f.check(f.onBranch("B") && f.askedToFetch(ownSync), "B was not restored and fetched")
	f.check(strings.Contains(f.news.Warning, "someone else changed its files"), "there is no warning")
}

func TestGitWithholdsWhyAPushFailsAndLosesNothing(t *testing.T) {
	f := newDeliveredGitFixture(t)
	hook := filepath.Join(f.dir, "hooks", "pre-receive")
	f.must(os.MkdirAll(filepath.Dir(hook), 0o700))
	f.must(os.WriteFile(hook, []byte("#!/bin/sh\necho 'prod is protected'\nexit 1\n"), 0o700))
	f.want("B")
	f.commit()
	f.refused(engine.Unready, "cannot write branch prod")
	f.check(strings.Contains(f.news.Cause, "prod is protected"), "the cause is lost")
	f.check(f.news.Warning != "" && !strings.Contains(f.news.Warning+f.reconcile().Message, "protected"),
		"tenants see the cause, or nothing")
	f.check(!f.askedToFetch(ownSync), "Flux was asked to fetch")

	f.must(os.Remove(hook))
	f.commit()
	f.syncOwn()
	f.accepted()
	f.check(f.news == News{Commit: f.head()}, "the warning stays")
}

func TestGitWithholdsWhyFluxCannotFetch(t *testing.T) {
	f := newDeliveredGitFixture(t)
	f.want("B")
	f.commit()
	f.fetch(ownSync, f.head())
	failed := metav1.Condition{Type: meta.ReadyCondition, Status: "False", Message: "Secret deploy-key is missing"}
	f.patchAs("flux-status", f.repository(ownSync), fields{"status": fields{"conditions": []metav1.Condition{failed}}})
	f.refused(engine.Unready, "Flux cannot fetch the cluster's branch")
	f.check(strings.Contains(f.news.Cause, "deploy-key") && !strings.Contains(f.news.Warning, "deploy-key"), "the cause is lost, or shown")
}

func TestGitKeepsAnInvalidObjectOffTheBranch(t *testing.T) {
	f := newDeliveredGitFixture(t)
	f.dryRunErr = apierrors.NewBadRequest("the url is invalid")
	f.want("B")
	f.commit()
	f.refused(engine.Stalled, "the url is invalid")
	f.check(!f.onBranch("B"), "the branch has it")

	f.dryRunErr = nil
	f.commit()
	f.syncOwn()
	f.accepted()
}

func TestGitReplacesAnEditedSpecBetweenCommitAndFetch(t *testing.T) {
	f := newDeliveredGitFixture(t)
	f.want("B")
	f.commit()
	f.patchAs("kubectl", f.app(), fields{"spec": fields{"insecure": true}})
	f.want("C")
	f.reconcile()
	f.check(f.app().Spec.Insecure, "the spec was written before the branch had it")
	f.runWriter()
	f.reconcile()
	f.check(!f.app().Spec.Insecure && strings.HasSuffix(f.app().Spec.URL, "/C"), "the spec was left to Flux")
}

func TestGitRemovesAnObjectOnceFluxWouldNotPutItBack(t *testing.T) {
	f := newDeliveredGitFixture(t)
	lagging := f.head()
	f.wantRemoved()
	f.refused(engine.Working, "waiting to be committed")
	f.runWriter()
	f.check(!f.onBranch("A"), "the branch still has it")
	f.waitsForFlux()
	f.fetch(ownSync, lagging)
	f.refused(engine.Unready, "is not as committed")
	f.check(f.app() != nil, "it was deleted while Flux still applies it")

	f.commit()
	f.syncOwn()
	f.accepted()
	f.check(f.app() == nil, "it was not deleted")
}

func TestGitDeletesAnEnvironmentsSyncBeforeItsObjects(t *testing.T) {
	f := newDeliveredGitFixture(t)
	lagging := f.head()
	f.target.Deleting = true
	f.wantRemoved()
	f.refused(engine.Working, "waiting to be committed")
	f.runWriter()
	f.check(!strings.Contains(f.remote("ls-tree", "-r", "--name-only", "prod"), "dev"), "the branch still has its files")
	// A fetch from before the reconciler asks proves nothing.
	f.fetch(rootSource, lagging)
	f.waitsForFlux()
	f.fetch(rootSource, lagging)
	f.refused(engine.Unready, "Flux still syncs it")

	f.syncRoot()
	f.refused(engine.Unready, "which synced it, to go")
	f.check(f.kustomization(ownSync) == nil && f.repository(ownSync) != nil, "the Kustomization did not go first")
	f.refused(engine.Unready, "which synced it, to go")
	f.check(f.repository(ownSync) == nil && f.app() != nil, "the GitRepository did not go next")
	f.accepted()
	f.check(f.app() == nil, "the object was not deleted")
}

func TestGitSuspendsAfterTheLastWriteAndResumesWithoutTheRoot(t *testing.T) {
	f := newDeliveredGitFixture(t)
	f.target.Suspended = true
	f.target.Finished = true
	f.want("B")
	f.commit()
	f.syncRoot()
	f.check(!f.kustomization(ownSync).Spec.Suspend, "it was suspended with a write under way")
	f.syncOwn()
	f.accepted()

	f.commit()
	f.check(!f.askedToFetch(ownSync), "a fetch could start one last run")
	f.syncRoot()
	f.reconcile()
	f.check(f.kustomization(ownSync).Spec.Suspend, "it is not suspended")

	f.target.Suspended = false
	f.want("C")
	f.commit()
	f.check(!f.kustomization(ownSync).Spec.Suspend, "the resumption waits for the root")
	f.syncOwn()
	f.accepted()
}

func TestGitLeavesASuspensionByAPerson(t *testing.T) {
	f := newDeliveredGitFixture(t)
	f.patchAs("flux", f.kustomization(ownSync), fields{"spec": fields{"suspend": true}})
	f.want("B")
	f.commit()
	f.fetch(ownSync, f.head())
	f.refused(engine.Unready, "flux resume kustomization "+ownSync)
	f.check(f.kustomization(ownSync).Spec.Suspend, "the suspension was lifted")
}

func TestGitDisownsAnEnvironmentWithoutTouchingIt(t *testing.T) {
	f := newDeliveredGitFixture(t)
	f.want("B")
	f.reconcile()
	f.git.Disown(f.target)
	f.check(f.git.state(f.target).phaseOf(gitNode) == writeUntracked, "its write is remembered")

	// Another environment's commit shows that the writer has been by.
	f.target.Name = "other"
	f.target.Namespace = "other"
	f.target.Mark.Environment = "other"
	f.inventory = engine.Inventory{}
	f.commit()
	f.check(f.onBranch("A") && digestOf(f.app()) == "A", "what was delivered has changed")
}

package writer

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const app = "clusters/prod/ours/environments/t/a/app.yaml"

func TestWaitingRequestsShareOneCommitOnANewBranch(t *testing.T) {
	r := newRemote(t)
	w := r.writer()
	w.Submit("a", request("a", "one", true))
	w.Submit("b", request("b", "two", true))
	r.must(w.attempt(t.Context()))

	equal(t, r.server("log", "--format=%B", "prod"),
		"Update 2 environments\n\nRelease a, requested by a test\nRelease b, requested by a test")
	equal(t, w.Submit("a", request("a", "one", false)),
		Progress{Submitted: 1, Landed: 1, Needed: 1, Committed: true, Commit: r.server("rev-parse", "prod")})
	equal(t, r.server("show", "prod:"+app), "one")
	r.server("fsck", "--strict")
}

func TestOtherPeoplesFilesStayAsTheyAre(t *testing.T) {
	r := newRemote(t)
	// Git sorts a folder as if its name ended in a slash, which puts these two around ours.
	r.push(file("clusters/prod/ours.sh", "\r\n", 0o700))
	r.push(file("clusters/prod/ours0", "", 0o600))
	r.push(file("clusters/prod/ours/environments/t/a/NOTES", "mine", 0o600))
	r.push(func(dir string) error { return os.Symlink("elsewhere", filepath.Join(dir, "clusters/link")) })
	before := r.server("rev-parse", "prod")

	w := r.writer()
	for _, content := range []string{"one", ""} {
		w.Submit("a", request("a", content, true))
		r.must(w.attempt(t.Context()))
	}
	equal(t, r.server("diff", "--name-status", before, "prod"),
		"A\tclusters/prod/ours/kustomization.yaml\nA\tclusters/prod/ours/sync.yaml\nA\tclusters/prod/ours/sync/kustomization.yaml")
	r.server("fsck", "--strict")
}

func TestAPushThatLosesARaceIsBuiltAgain(t *testing.T) {
	r := newRemote(t)
	w := r.writer()
	rivals := []string{"first", "second"}
	w.MayPush = func(context.Context) error {
		if len(rivals) > 0 {
			r.push(file(rivals[0], "", 0o600))
			rivals = rivals[1:]
		}
		return nil
	}
	w.Submit("a", request("a", "one", true))
	r.must(w.attempt(t.Context()))
	equal(t, r.subjects(), "By hand\nBy hand\nRelease a")
	equal(t, r.server("ls-tree", "--name-only", "prod"), "clusters\nfirst\nsecond")
}

func TestACommitOnOurOwnTakesOneConversation(t *testing.T) {
	r := newRemote(t)
	w := r.writer()
	for _, content := range []string{"one", "two"} {
		r.conversations.Store(0)
		w.Submit("a", request("a", content, true))
		r.must(w.attempt(t.Context()))
	}
	equal(t, r.conversations.Load(), 1)
	equal(t, r.server("show", "prod:"+app), "two")
}

func TestNothingLandsOnAHeadThatIsOnlyRemembered(t *testing.T) {
	r := newRemote(t)
	w := r.writer()
	// The second request is as the remembered head has it, and the third is not.
	for i, content := range []string{"one", "one", "two"} {
		w.Submit("a", request("a", content, true))
		r.must(w.attempt(t.Context()))
		equal(t, r.server("show", "prod:"+app), content)
		equal(t, w.Submit("a", request("a", content, false)).Restored != "", i > 0)
		r.push(file(app, "edited", 0o600))
	}
}

func TestAnObstacleThatHasGoneIsNotRemembered(t *testing.T) {
	r := newRemote(t)
	r.push(file(app+"/notes", "", 0o600))
	w := r.writer()
	r.must(w.attempt(t.Context()))
	w.Submit("a", request("a", "one", true))
	fails(t, w.attempt(t.Context()), "is a folder")

	r.push(func(dir string) error { return os.RemoveAll(filepath.Join(dir, app)) })
	r.must(w.attempt(t.Context()))
	equal(t, r.server("show", "prod:"+app), "one")
}

func TestARestartRepeatsNoCommitAndDropsNoEnvironment(t *testing.T) {
	r := newRemote(t)
	w := r.writer()
	w.Submit("a", request("a", "one", true))
	w.Submit("b", request("b", "two", true))
	r.must(w.attempt(t.Context()))
	head := r.server("rev-parse", "prod")

	w = r.writer()
	r.must(w.attempt(t.Context()))
	w.Submit("a", request("a", "one", true))
	r.must(w.attempt(t.Context()))
	equal(t, r.server("rev-parse", "prod"), head)
	equal(t, w.Submit("a", request("a", "one", false)), Progress{Submitted: 1, Landed: 1, Needed: 1, Commit: head})

	w.Submit("b", request("b", "two", false))
	r.must(w.attempt(t.Context()))
	equal(t, w.Submit("b", request("b", "two", false)).Needed, 0)
}

func TestAChangeBySomeoneElseIsUndoneAndReported(t *testing.T) {
	r := newRemote(t)
	w := r.writer()
	w.Submit("a", request("a", "one", true))
	r.must(w.attempt(t.Context()))
	r.push(file(app, "edited", 0o600))
	r.must(w.attempt(t.Context()))

	equal(t, r.server("show", "prod:"+app), "one")
	equal(t, r.subjects(), "Release a\nBy hand\nRestore a")
	progress := w.Submit("a", request("a", "one", false))
	if progress.Needed != 2 || !strings.Contains(progress.Restored, r.server("rev-parse", "--short=7", "prod")) {
		t.Errorf("got %+v", progress)
	}
	next := request("a", "one", false)
	next.Revision = "next"
	equal(t, w.Submit("a", next).Restored, "")
}

func TestNobodyIsBlamedForWhatDiffersAtTheStart(t *testing.T) {
	r := newRemote(t)
	r.push(file(app, "as an older version wrote it", 0o600))
	w := r.writer()
	w.Submit("a", request("a", "one", false))
	r.must(w.attempt(t.Context()))
	reason, _, _ := strings.Cut(w.Submit("a", request("a", "one", false)).Restored, ";")
	equal(t, reason, "its files on the branch differed when the server began to watch it")
}

func TestARefusedPushGivesTheRemotesReasonAndLosesNothing(t *testing.T) {
	r := newRemote(t)
	r.must(file("state.git/hooks/pre-receive", "#!/bin/sh\necho 'prod is protected'\nexit 1\n", 0o700)(r.dir))
	w := r.writer()
	w.Submit("a", request("a", "one", true))
	w.report(w.attempt(t.Context()))
	fails(t, w.Submit("a", request("a", "one", false)).Err, "pre-receive hook declined: prod is protected")

	r.must(os.Remove(filepath.Join(r.dir, "state.git/hooks/pre-receive")))
	w.report(w.attempt(t.Context()))
	r.must(w.Err())
	equal(t, r.subjects(), "Release a")
}

func TestWhatStandsInTheWayIsRefused(t *testing.T) {
	link := func(name string) func(string) error {
		return func(dir string) error {
			path := filepath.Join(dir, name)
			return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.Symlink("../..", path))
		}
	}
	for want, change := range map[string]func(string) error{
		`"clusters/prod" is a symbolic link`:                   link("clusters/prod"),
		`"clusters/prod/ours" is a symbolic link`:              link("clusters/prod/ours"),
		`"clusters/prod/ours/deep/down" is a symbolic link`:    link("clusters/prod/ours/deep/down"),
		"clusters/prod/ours/sync is a file, where a folder":    file("clusters/prod/ours/sync", "", 0o600),
		"clusters/prod/ours/sync.yaml is a folder, where a fi": file("clusters/prod/ours/sync.yaml/x", "", 0o600),
	} {
		t.Run(want, func(t *testing.T) {
			r := newRemote(t)
			r.push(change)
			fails(t, r.writer().attempt(t.Context()), want)
			equal(t, r.subjects(), "By hand")
		})
	}
}

func TestNothingIsPushedWithoutLeave(t *testing.T) {
	r := newRemote(t)
	w := r.writer()
	w.MayCreate = func(context.Context) error { return errors.New("no branch") }
	fails(t, w.attempt(t.Context()), "no branch")
	equal(t, r.server("branch"), "")

	r.push(file("README", "", 0o600))
	w.MayPush = func(context.Context) error { return errors.New("no lease") }
	fails(t, w.attempt(t.Context()), "no lease")
	equal(t, r.subjects(), "By hand")
}

func TestARepositoryThatCannotBeReadIsNotTakenForEmpty(t *testing.T) {
	r := newRemote(t)
	r.url += "-mistyped"
	fails(t, r.writer().attempt(t.Context()), "repository not found")
}

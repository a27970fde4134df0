package e2e_test

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

func TestRevertAndForcePushAreUndoneWithoutARestart(t *testing.T) {
	eachLayout(t, func(t *testing.T, env *harness.Env, branch *harness.Branch) {
		env.Components["app"] = chart("")
		env.Deploy()
		env.Components["app"] = chart("tag: v2")
		env.Deploy()
		deployment := env.Live("deployment/app")
		folder := func() string { return branch.Git("rev-parse", branch.Ref()+":"+branch.Path) }
		want, told := folder(), ""
		awaitRestored := func() {
			branch.Reconcile()
			told = env.Await("a restoration", func(s harness.Status) bool {
				return strings.Contains(s.Warning, "restored") && s.Warning != told
			}).Warning
			contains(t, "warning", told, branch.Head()[:7])
			equal(t, "the folder", folder(), want)
		}

		branch.Push(func(clone harness.Repo) { clone.Git("revert", "--no-commit", "HEAD") })
		awaitRestored()

		// A history that never had the folder. The root prunes what it got from there.
		clone := branch.Clone()
		clone.Git("checkout", "--orphan", "rewritten")
		clone.Git("rm", "-r", "--force", branch.Path)
		clone.Git("commit", "--message=Start again")
		clone.Git("push", "--force", "origin", "HEAD:"+branch.Ref())
		awaitRestored()
		parent := regexp.MustCompile(`name: (stackbridge-\S+)`).FindStringSubmatch(branch.Read(branch.Path + "/sync.yaml"))[1]
		branch.Kubectl("wait", "--for=create", "--timeout=2m", "kustomization/"+parent)

		// A further release shows that Flux has caught up with the restored branch.
		env.Components["web"] = overlay("")
		env.Deploy()
		live := env.Live("deployment/app")
		equal(t, "the Deployment", live.GetUID(), deployment.GetUID())
		equal(t, "its generation", live.GetGeneration(), deployment.GetGeneration())
		equal(t, "the release's generation", env.Live("helmrelease/app").GetGeneration(), 2)
	})
}

func TestVanishedBranchIsNotReplacedWhilePeopleNeedIt(t *testing.T) {
	eachLayout(t, func(t *testing.T, env *harness.Env, branch *harness.Branch) {
		env.Components["app"] = overlay("")
		env.Deploy()

		head := branch.Head()
		branch.Git("update-ref", "-d", branch.Ref())
		change := changeUnder(env, "vanished")
		equal(t, "the head", branch.Head(), "")
		env.Live("deployment/app")

		branch.Git("update-ref", branch.Ref(), head)
		change.Exits(harness.Done)
		env.Never("deployment/app", harness.Deleted)
	})
}

func TestMissingBranchIsCreated(t *testing.T) {
	env := parallelEnv(t)
	branch := env.UseOwnBranch(sandbox.Root{})
	equal(t, "commits", len(branch.Commits("")), 1)
	env.Components["app"] = overlay("")
	env.Deploy()

	// Nobody else has anything on it, so it may be made again.
	branch.Git("update-ref", "-d", branch.Ref())
	env.Components["web"] = overlay("")
	env.Deploy()
	equal(t, "files", branch.Files(env), []string{"_namespace.yaml", "_sources.yaml", "app.yaml", "kustomization.yaml", "web.yaml"})
	env.Untouched("kustomization/app")
	branch.CheckBuilds()
}

func TestSymlinkInTheFolderIsRefused(t *testing.T) {
	env := parallelEnv(t)
	branch := env.UseOwnBranch(sandbox.Root{})
	env.Components["app"] = overlay("")
	env.Deploy()

	link := path.Join(branch.Path, "environments/link")
	branch.Push(func(clone harness.Repo) { harness.Check(t, os.Symlink("../..", filepath.Join(clone.Dir, link))) })
	head := branch.Head()
	change := changeUnder(env, `"`+link+`" is a symbolic link`)
	equal(t, "the head", branch.Head(), head)

	branch.Push(func(clone harness.Repo) { clone.Git("rm", link) })
	change.Exits(harness.Done)
}

func TestPathThatLeavesTheRepositoryIsRefused(t *testing.T) {
	env := parallelEnv(t)
	for _, folder := range []string{"../outside", "inside/../../outside", "/outside", ".git/hooks"} {
		git := `{url: "` + rig.Git + "/" + env.Name + `", path: ` + folder + "}"
		env.ApplyText(rig.ClusterDocument(env.Name, harness.Fields{"git": git})).Exits(harness.BadInput).Says("spec.git.path")
	}
	equal(t, "stored", listed(env, "clusters"), false)
}

func TestNothingIsDeletedWhileFluxReadsAnotherBranch(t *testing.T) {
	env := parallelEnv(t)
	branch := env.UseOwnBranch(sandbox.Root{})
	env.Components = harness.Fields{"api": overlay(""), "web": overlay("")}
	env.Deploy()
	env.Configure(harness.Fields{"git": fmt.Sprintf("{url: %q, branch: unread, sourceRef: {namespace: %s}}",
		rig.URL(branch.Root), branch.Namespace)}).Exits(harness.Done)
	harness.Eventually(t, "the new branch", func() bool { return branch.Git("branch", "--list", "unread") != "" })
	awaitStuck := func(component, words string) {
		env.Await(words, func(s harness.Status) bool { return strings.Contains(s.Component(component).Message, words) })
		env.Live("kustomization/" + component)
	}

	delete(env.Components, "web")
	env.Apply().Exits(harness.Done)
	awaitStuck("web", "is not as committed")
	deletion := env.Delete()
	awaitStuck("api", "Flux still syncs it")

	env.Configure(nil).Exits(harness.Done)
	deletion.Exits(harness.Done)
	equal(t, "files", branch.Files(env), nil)
}

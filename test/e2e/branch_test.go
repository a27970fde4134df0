package e2e_test

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// eachLayout runs a test on a branch of its own that people use too, once for each kind of root.
// Each root has a postBuild, to which the fragile strings would fall.
func eachLayout(t *testing.T, test func(*testing.T, *harness.Env, *harness.Branch)) {
	t.Parallel()
	for name, bootstrap := range map[string]string{"plain": "", "bootstrap": harness.Git.Cluster} {
		t.Run(name, func(t *testing.T) {
			env := parallelEnv(t)
			branch := env.UseOwnBranch(sandbox.Root{Bootstrap: bootstrap, Substitute: map[string]string{"X": "replaced"}})
			files := peoplesFiles(branch)
			branch.Push(func(clone harness.Repo) {
				for name, content := range files {
					clone.Write(name, content)
				}
			})
			if bootstrap != "" {
				sync := path.Join(branch.Folder(), "flux-system/gotk-sync.yaml")
				files[sync] = branch.Read(sync)
			}
			branch.Reconcile()
			theirs := func() string { return branch.Kubectl("get", "configmap/theirs", "-o", "jsonpath={.metadata.uid}") }
			before := theirs()

			test(t, env, branch)

			for name, content := range files {
				equal(t, name, branch.Read(name), content)
			}
			branch.Reconcile()
			equal(t, "people's ConfigMap", theirs(), before)
			branch.CheckBuilds()
		})
	}
}

// peoplesFiles would not survive being parsed and written again.
func peoplesFiles(branch *harness.Branch) map[string]string {
	return map[string]string{
		"README.md":     "# State \r\n\r\nNo line end here",
		"docs/logo.bin": "\x00\xff\xfe\r\n",
		path.Join(branch.Folder(), "team/theirs.yaml"): "kind:   ConfigMap # ours\napiVersion: 'v1'\n\n" +
			"metadata: {namespace: " + branch.Namespace + ", name: theirs}\n",
	}
}

func TestBranchCarriesAnEnvironmentFromFirstCommitToLast(t *testing.T) {
	eachLayout(t, func(t *testing.T, env *harness.Env, branch *harness.Branch) {
		note := path.Join(branch.Path, "sync/NOTES.md")
		branch.Push(func(clone harness.Repo) { clone.Write(note, "Among stackbridge's files.") })

		env.Components["app"] = chart("memory: 128Mi, " + fragileStrings)
		env.Deploy()
		equal(t, "strings", env.Values("app")["text"], fragileStringsIntact)
		equal(t, "memory", env.Values("app")["memory"], "128Mi")
		equal(t, "files", branch.Files(env), []string{"_namespace.yaml", "_sources.yaml", "app.yaml", "kustomization.yaml"})

		env.Components["app"] = chart("memory: null, " + fragileStrings)
		env.Deploy()
		equal(t, "memory", env.Values("app")["memory"], nil)

		env.Delete().Exits(harness.Done)
		env.Absent("helmrelease/app", "namespace/"+env.Name)
		equal(t, "files", branch.Files(env), nil)
		equal(t, "what synced it", branch.Syncs(), map[string]string{})
		equal(t, note, branch.Read(note), "Among stackbridge's files.")
	})
}

func TestNobodyLosesARaceForTheBranch(t *testing.T) {
	eachLayout(t, func(t *testing.T, first *harness.Env, branch *harness.Branch) {
		envs := []*harness.Env{first, first.Sibling(), first.Sibling(), first.Sibling()}
		applyAll := func(tag string) (applies []*harness.Command) {
			for _, env := range envs {
				env.Components["app"] = overlay("tag: " + tag)
				applies = append(applies, env.Apply("--wait"))
			}
			return applies
		}
		for _, apply := range applyAll("v1") {
			apply.Exits(harness.Done)
		}

		var theirs []string
		push := func() {
			name := fmt.Sprint("notes/", len(theirs))
			branch.Push(func(clone harness.Repo) { clone.Write(name, name) })
			theirs = append(theirs, name)
		}
		// stackbridge is sure to lose the first race. The others are left to chance.
		var applies []*harness.Command
		release := branch.Hold("pre-receive", func() { applies = applyAll("v2") })
		push()
		release()
		for range 10 {
			push()
		}

		for i, env := range envs {
			applies[i].Exits(harness.Done)
			contains(t, "image", env.Kubectl("get", "deployment/app", "-o", "jsonpath={..image}"), ":v2")
			contains(t, "file", branch.Read(branch.FolderOf(env)+"/app.yaml"), "tag: v2")
		}
		for _, name := range theirs {
			equal(t, name, branch.Read(name), name)
		}
	})
}

func TestOneChangeIsOneCommitAndWakesNoOtherEnvironment(t *testing.T) {
	env := parallelEnv(t)
	branch := env.UseOwnBranch(sandbox.Root{})
	env.Components = harness.Fields{"api": overlay(""), "web": overlay("")}
	other := env.Sibling()
	apply := other.Apply("--wait")
	env.Deploy()
	apply.Exits(harness.Done)

	head, before := branch.Head(), branch.Syncs()
	env.Components["api"] = overlay("tag: v2")
	env.Deploy()
	commit, after := branch.Head(), branch.Syncs()
	equal(t, "commits", branch.Commits(head), []string{commit})
	equal(t, "changed files", branch.Git("diff", "--name-only", head, commit), branch.FolderOf(env)+"/api.yaml")
	maps.DeleteFunc(after, func(name, versions string) bool { return before[name] == versions })
	equal(t, "woken", slices.Collect(maps.Keys(after)), []string{env.Name})

	for _, words := range []string{"default/" + env.Name, "revision 2", "admin"} {
		contains(t, "message", branch.Git("log", "-1", "--format=%B", commit), words)
	}
	equal(t, "the status's commit", env.Status().Commit, commit)
	equal(t, "the revision's commit", env.History()[0].Commit, commit)
	for _, command := range []string{"status", "history"} {
		env.Stackbridge(command, env.Name).Exits(harness.Done).Says(commit[:7])
	}
}

func TestASyncThatCannotGoBlocksNoOtherEnvironment(t *testing.T) {
	env := parallelEnv(t)
	branch := env.UseOwnBranch(sandbox.Root{})
	env.Components["app"] = overlay("")
	env.Deploy()

	sync := strings.TrimSpace(branch.Kubectl("get", "gitrepositories", "-l", "stackbridge.dev/environment="+env.Name, "-o", "name"))
	branch.Kubectl("patch", sync, "--type=json", "-p", `[{"op": "add", "path": "/metadata/finalizers/-", "value": "example.com/stuck"}]`)
	branch.Kubectl("delete", sync, "--wait=false")
	branch.Kubectl("wait", sync, "--for=jsonpath={.metadata.finalizers[0]}=example.com/stuck")
	env.Sibling().Deploy()

	branch.Kubectl("patch", sync, "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
	env.Components["app"] = overlay("tag: v2")
	env.Deploy()
}

func TestServerKilledAfterAPushRepeatsAndLosesNothing(t *testing.T) {
	env := parallelEnv(t)
	branch := env.UseOwnBranch(sandbox.Root{})
	env.Components["app"] = overlay("")
	env.Deploy()
	head := branch.Head()

	env.Components["app"] = overlay("tag: v2")
	release := branch.Hold("post-receive", func() { env.Apply().Exits(harness.Done) })
	env.Server.Kill()
	release()
	pushed := branch.Head()

	harness.Check(t, env.Server.Start(t.Context()))
	env.Stackbridge("wait", env.Name).Exits(harness.Done)
	env.First("kustomization/app", harness.Generation(2), harness.Ready)
	equal(t, "commits", branch.Commits(head), []string{pushed})
	status := env.Status()
	equal(t, "the status's commit", status.Commit, pushed)
	equal(t, "warning", status.Warning, "")
}

package harness

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/stackbridge/stackbridge/test/sandbox"
)

// Branch is the one that an environment is delivered through, as people with git see it.
type Branch struct {
	sandbox.Root
	// Repo is the bare repository on the Git server.
	Repo
	// Path is stackbridge's folder.
	Path string
}

// UseOwnBranch moves an environment that is not applied yet to a server and a branch that the test
// may disturb. The root needs no names. It returns when stackbridge has set up its folder.
func (e *Env) UseOwnBranch(root sandbox.Root) *Branch {
	e.tb.Helper()
	e.Spec["cluster"] = Direct.Cluster
	e.UseOwnServer(sandbox.ServerOptions{})
	e.Spec["cluster"] = Git.Cluster
	return e.useBranch(root)
}

func (e *Env) useBranch(root sandbox.Root) *Branch {
	e.tb.Helper()
	Check(e.tb, e.Server.addGit(e.tb.Context(), e.plane, root))
	b := e.Branch()
	Eventually(e.tb, "stackbridge's first commit", func() bool {
		_, err := b.try("cat-file", "-e", b.Ref()+":"+b.Path)
		return err == nil
	})
	return b
}

// Branch returns that of the environment's server.
func (e *Env) Branch() *Branch {
	root := *e.Server.gitRoot
	return &Branch{Root: root, Repo: Repo{Dir: e.rig.GitDir(root.Repository), env: e}, Path: folderUnder(root)}
}

// Ref is the branch's full name.
func (b *Branch) Ref() string { return "refs/heads/" + b.Branch }

// Head is the newest commit, or "" if the branch does not exist.
func (b *Branch) Head() string { return b.Git("for-each-ref", "--format=%(objectname)", b.Ref()) }

// Commits lists those that came after the given one, or all for "", oldest first.
func (b *Branch) Commits(after string) []string {
	if after != "" {
		after += ".."
	}
	return strings.Fields(b.Git("rev-list", "--reverse", after+b.Ref()))
}

// Read returns a file's exact content.
func (b *Branch) Read(name string) string {
	b.env.tb.Helper()
	content, err := b.try("cat-file", "blob", b.Ref()+":"+name)
	Check(b.env.tb, err)
	return content
}

// Files lists the names in an environment's folder.
func (b *Branch) Files(e *Env) (names []string) {
	for name := range strings.FieldsSeq(b.Git("ls-tree", "--name-only", b.Ref(), b.FolderOf(e)+"/")) {
		names = append(names, path.Base(name))
	}
	return names
}

// FolderOf is the folder that holds an environment's objects.
func (b *Branch) FolderOf(e *Env) string { return path.Join(b.Path, "environments/default", e.Name) }

// Clone returns a fresh working copy.
func (b *Branch) Clone() Repo {
	clone := Repo{Dir: b.env.tb.TempDir(), env: b.env}
	clone.Git("clone", "--branch", b.Branch, b.Dir, ".")
	return clone
}

// Push commits what change does to a clone. Like a person, it starts again if it loses a race.
func (b *Branch) Push(change func(Repo)) {
	b.env.tb.Helper()
	Eventually(b.env.tb, "a push to be accepted", func() bool {
		clone := b.Clone()
		change(clone)
		clone.Git("add", "--all")
		clone.Git("commit", "--message=Change something")
		_, err := clone.try("push")
		return err == nil
	})
}

// Reconcile has the root fetch and apply the branch, and waits until it has.
func (b *Branch) Reconcile() {
	b.env.tb.Helper()
	b.env.Start("flux", "reconcile", "kustomization", "flux-system", "--with-source", "--namespace", b.Namespace).Exits(0)
}

// Kubectl runs kubectl in the root's namespace. It must succeed.
func (b *Branch) Kubectl(args ...string) string {
	b.env.tb.Helper()
	return b.env.Start("kubectl", append(args, "--namespace", b.Namespace)...).Exits(0).Stdout()
}

// Syncs maps each environment to the versions of the GitRepository and Kustomization
// that sync it. These change whenever Flux works on one of them.
func (b *Branch) Syncs() map[string]string {
	b.env.tb.Helper()
	const columns = `custom-columns=E:.metadata.labels.stackbridge\.dev/environment,V:.metadata.resourceVersion`
	syncs := map[string]string{}
	objects := b.Kubectl("get", "gitrepositories,kustomizations", "-l", "stackbridge.dev/environment", "--no-headers", "-o", columns)
	for line := range strings.Lines(objects) {
		if fields := strings.Fields(line); len(fields) == 2 {
			syncs[fields[0]] += fields[1] + " "
		}
	}
	return syncs
}

// Hook gives the repository a hook, such as pre-receive, until remove is called.
func (b *Branch) Hook(name, script string) (remove func()) {
	b.env.tb.Helper()
	file := filepath.Join(b.Dir, "hooks", name)
	Check(b.env.tb, errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte("#!/bin/sh\n"+script+"\n"), 0o700)))
	return func() { Check(b.env.tb, os.Remove(file)) }
}

// Hold stops the next push in the named hook. It calls cause, and returns when a push has got there.
func (b *Branch) Hold(hook string, cause func()) (release func()) {
	tb := b.env.tb
	tb.Helper()
	pipe := filepath.Join(tb.TempDir(), "pipe")
	Check(tb, syscall.Mkfifo(pipe, 0o600))
	b.Hook(hook, `rm "$0"; cat '`+pipe+`'`)
	cause()
	var end *os.File
	Eventually(tb, "a push to reach "+hook, func() bool {
		// This fails for as long as nobody reads the pipe.
		var err error
		end, err = os.OpenFile(pipe, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return err == nil
	})
	release = func() { _ = end.Close() }
	tb.Cleanup(release)
	return release
}

// CheckBuilds fails the test unless kustomize builds each of stackbridge's folders at every commit.
func (b *Branch) CheckBuilds() {
	b.env.tb.Helper()
	clone, built := b.Clone(), map[string]bool{}
	for _, commit := range b.Commits("") {
		clone.Git("checkout", commit)
		for entry := range strings.Lines(clone.Git("ls-tree", "-r", "-d", commit)) {
			_, folder, _ := strings.Cut(strings.TrimSpace(entry), "\t")
			environment, _ := path.Match(b.Path+"/environments/*/*", folder) // the pattern is well-formed
			// An entry has the hash of the folder's content.
			if !built[entry] && (environment || folder == b.Path || folder == b.Path+"/sync") {
				b.env.Start("kustomize", "build", filepath.Join(clone.Dir, folder)).Exits(0)
				built[entry] = true
			}
		}
	}
	if len(built) == 0 {
		b.env.tb.Errorf("no commit has the folder %s", b.Path)
	}
}

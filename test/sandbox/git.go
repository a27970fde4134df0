package sandbox

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/stackbridge/stackbridge/test/sandbox/internal/proc"
)

// pushing keeps parallel tests that share a branch from rejecting each other's commits.
var pushing sync.Mutex

// PushGit makes the files in dir the whole content of a branch of <Git>/<repository>, and
// returns the commit. Unchanged content makes no new one. A tag other than "" is moved to it.
func (s Sources) PushGit(ctx context.Context, dir, repository, branch, tag string) (string, error) {
	pushing.Lock()
	defer pushing.Unlock()
	work := newScratch(ctx)
	defer work.remove()
	git := func(args ...string) string {
		return work.run("git", append([]string{"--git-dir=git", "--work-tree=files",
			"-c", "user.name=Sandbox", "-c", "user.email=sandbox@example.com"}, args...)...)
	}
	url, ref := s.Git+"/"+repository, "refs/heads/"+branch

	work.add("files", dir)
	git("init", "--initial-branch="+branch)
	// The first request of a push creates the repository, so that there is one to fetch.
	work.do(func() error { return proc.Answers(http.DefaultClient, url+"/info/refs?service=git-receive-pack")(ctx) })
	git("fetch", "--update-head-ok", url, "refs/heads/*:refs/heads/*")
	git("add", "--all", "--force")
	if git("for-each-ref", "--format=%(tree)", ref) != git("write-tree") {
		git("commit", "--allow-empty", "--message=Publish "+filepath.Base(dir))
	}
	refs := []string{"push", "--atomic", url, ref}
	if tag != "" {
		refs = append(refs, "+"+ref+":refs/tags/"+tag)
	}
	git(refs...)
	commit := git("rev-parse", ref)
	return commit, work.err
}

// GitDir is the folder of one of the Git server's bare repositories, for reading it and for setting hooks.
func (s *Sandbox) GitDir(repository string) string {
	return filepath.Join(s.git.root, repository+".git")
}

// gitRequest splits the path of a request in Git's smart protocol into repository and service.
var gitRequest = regexp.MustCompile(`^((?:/\w[\w.-]*?)+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)$`)

// gitServer serves the repositories under root, and creates one when it is first pushed to.
type gitServer struct {
	mu        sync.Mutex
	git, root string
}

func newGitServer(root string) (*gitServer, error) {
	git, err := exec.LookPath("git")
	if err != nil {
		return nil, err
	}
	return &gitServer{git: git, root: root}, os.Mkdir(root, 0o700)
}

func (g *gitServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	match := gitRequest.FindStringSubmatch(r.URL.Path)
	if match == nil {
		http.NotFound(w, r)
		return
	}
	repository := match[1] + ".git"
	// CGI needs the length, and git sends large pushes in chunks.
	body, err := io.ReadAll(r.Body)
	if err == nil && r.URL.Query().Get("service") == "git-receive-pack" {
		err = g.create(r.Context(), repository)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	r = r.Clone(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.ContentLength = int64(len(body))
	r.TransferEncoding = nil
	r.URL.Path = repository + "/" + match[2]
	backend := cgi.Handler{
		Path: g.git, Dir: g.root, Stderr: io.Discard,
		Args: []string{
			"-c", "http.receivepack=true", "-c", "uploadpack.allowAnySHA1InWant=true", "-c", "receive.autogc=false", "http-backend",
		},
		Env: isolated(g.root, "GIT_PROJECT_ROOT="+g.root, "GIT_HTTP_EXPORT_ALL=1"),
	}
	backend.ServeHTTP(w, r)
}

func (g *gitServer) create(ctx context.Context, repository string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	dir := filepath.Join(g.root, repository)
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	work := newScratch(ctx)
	defer work.remove()
	work.run("git", "init", "--bare", "--initial-branch=main", dir)
	return work.err
}

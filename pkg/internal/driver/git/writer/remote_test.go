package writer

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/git/branch"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/gitlayout"
)

// remote is a repository that Git itself serves, and a person's checkout of it.
type remote struct {
	*testing.T
	url, dir string
	// conversations counts the times that a client has asked for the branches.
	conversations *atomic.Int32
}

func newRemote(t *testing.T) remote {
	t.Parallel()
	r := remote{T: t, dir: t.TempDir(), conversations: new(atomic.Int32)}
	r.git("init", "--bare", "state.git")
	r.git("init", "--initial-branch=prod", "work")
	program, err := exec.LookPath("git")
	r.must(err)
	backend := &cgi.Handler{
		Path: program, Args: []string{"-c", "http.receivepack=true", "http-backend"}, Stderr: io.Discard,
		Env: append(r.environ(), "GIT_PROJECT_ROOT="+r.dir, "GIT_HTTP_EXPORT_ALL=1"),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if strings.HasSuffix(request.URL.Path, "/info/refs") {
			r.conversations.Add(1)
		}
		backend.ServeHTTP(w, request)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL + "/state.git"
	return r
}

func (r remote) environ() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.dir, "GIT_CONFIG_NOSYSTEM=1"}
}

func (r remote) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r remote) git(args ...string) string {
	r.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir = r.dir
	cmd.Env = r.environ()
	output, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("git %s: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// server runs git in the served repository.
func (r remote) server(args ...string) string {
	r.Helper()
	return r.git(append([]string{"-C", "state.git"}, args...)...)
}

func (r remote) subjects() string { return r.server("log", "--reverse", "--format=%s", "prod") }

// push has a person change the branch's files.
func (r remote) push(change func(dir string) error) {
	r.Helper()
	if r.server("branch", "--list", "prod") != "" {
		r.git("-C", "work", "pull", "../state.git", "prod")
	}
	r.must(change(filepath.Join(r.dir, "work")))
	r.git("-C", "work", "add", "--all")
	r.git("-C", "work", "commit", "--message=By hand")
	r.git("-C", "work", "push", "../state.git", "prod")
}

func file(name, content string, mode os.FileMode) func(string) error {
	return func(dir string) error {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		return os.WriteFile(path, []byte(content), mode)
	}
}

// writer returns a Writer for clusters/prod/ours, whose attempts the test makes.
func (r remote) writer() *Writer {
	allow := func(context.Context) error { return nil }
	return New(Options{
		Layout: gitlayout.Layout{Cluster: "prod", Git: v1alpha1.GitDelivery{
			URL: r.url, Branch: "prod", Path: "clusters/prod/ours", SourceRef: &v1alpha1.ObjectRef{Name: "root", Namespace: "flux"},
		}},
		Credentials: func(context.Context) (branch.Credentials, error) { return nil, nil },
		MayPush:     allow, MayCreate: allow, SyncChanged: allow, Wake: func(string) {}, Log: slog.New(slog.DiscardHandler),
	})
}

// request has one file with the given content, or none if that is empty.
func request(name, content string, due bool) Request {
	files := gitlayout.Files{"sync/t--" + name + ".yaml": nil, "environments/t/" + name + "/app.yaml": nil}
	for path := range files {
		if content != "" {
			files[path] = []byte(content)
		}
	}
	return Request{Files: Files(files), Due: due, Verb: "Release", Subject: name, Detail: "requested by a test"}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%v\nwant:\n%v", got, want)
	}
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

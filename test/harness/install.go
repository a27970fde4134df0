package harness

import (
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/stackbridge/stackbridge/test/sandbox"
)

// StateBranch is a platform team's branch, with examples/flux-install in it.
type StateBranch struct {
	// Dir is the example's folder in the branch, and Token the administrator's.
	Dir, Token string

	root sandbox.Root
	// flux is the namespace whose Kustomization reads the branch.
	flux *Env
}

// PrepareInstallation follows docs/install.md up to the Push, for a Kustomization in the environment's namespace.
func (e *Env) PrepareInstallation(dist Dist) StateBranch {
	e.tb.Helper()
	s := StateBranch{
		Dir: filepath.Join(e.tb.TempDir(), "stackbridge"), Token: rand.Text(), flux: e,
		root: sandbox.Root{Repository: "platform", Branch: "main", Namespace: e.Name, Substitute: map[string]string{"cluster": "hub"}},
	}
	s.PushChart(dist)
	database, err := url.Parse(e.rig.DatabaseURL)
	Check(e.tb, err)
	login := database.User
	database.User = nil

	Check(e.tb, os.CopyFS(s.Dir, os.DirFS("../../examples/flux-install")))
	s.Edit("source.yaml", "url: oci://registry.example.com/charts/", "insecure: true\n  url: oci://"+e.rig.Registry+"/platform/")
	s.Edit("values.yaml", "postgres://db.example.com:5432/stackbridge?sslmode=verify-full", database.String())
	s.Edit("values.yaml", "DB_USERNAME\n    value: stackbridge", "DB_USERNAME\n    value: "+login.Username())
	s.Edit("values.yaml", "DB_SCHEMA_NAME\n    value: stackbridge", "DB_SCHEMA_NAME\n    value: installed")

	Check(e.tb, e.plane.CreateRoot(e.tb.Context(), s.root))
	e.Kubectl("create", "namespace", "stackbridge")
	password, _ := login.Password()
	Check(e.tb, e.plane.PutSecret(e.tb.Context(), "stackbridge", "stackbridge",
		map[string]string{"DB_PASSWORD": password, "STACKBRIDGE_TOKEN": s.Token}))
	return s
}

// PushChart puts a release's chart where the example looks for it.
func (s StateBranch) PushChart(dist Dist) {
	tb := s.flux.tb
	tb.Helper()
	Check(tb, s.flux.rig.PushChart(tb.Context(), dist.Chart(tb), "platform", ""))
}

// Edit replaces text in one of the example's files.
func (s StateBranch) Edit(file, old, changed string) {
	tb := s.flux.tb
	tb.Helper()
	path := filepath.Join(s.Dir, file)
	text, err := os.ReadFile(path)
	Check(tb, err)
	if !strings.Contains(string(text), old) {
		tb.Fatalf("the example's %s lacks %q", file, old)
	}
	Check(tb, os.WriteFile(path, []byte(strings.Replace(string(text), old, changed, 1)), 0o600))
}

// Push returns when Flux has applied the branch, and all in it is ready.
func (s StateBranch) Push() {
	tb := s.flux.tb
	tb.Helper()
	commit, err := s.flux.rig.PushGit(tb.Context(), filepath.Dir(s.Dir), s.root.Repository, s.root.Branch, "")
	Check(tb, err)
	s.flux.Kubectl("annotate", "--overwrite", "gitrepository/flux-system", "reconcile.fluxcd.io/requestedAt="+commit)
	s.flux.First("kustomization/flux-system", Ready, Has("status.lastAppliedRevision", s.root.Branch+"@sha1:"+commit))
}

package e2e_test

import (
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// stateRepository is a platform team's branch, with examples/flux-install in it.
type stateRepository struct {
	t    *testing.T
	dir  string
	root sandbox.Root
	// flux is the namespace flux-system of the cluster that reads the branch.
	flux *harness.Env
}

// edit replaces text in one of the example's files.
func (s stateRepository) edit(file, old, changed string) {
	s.t.Helper()
	path := filepath.Join(s.dir, "stackbridge", file)
	text, err := os.ReadFile(path)
	harness.Check(s.t, err)
	if !strings.Contains(string(text), old) {
		s.t.Fatalf("the example's %s lacks %q", file, old)
	}
	harness.Check(s.t, os.WriteFile(path, []byte(strings.Replace(string(text), old, changed, 1)), 0o600))
}

// push returns when Flux has applied the branch, and all in it is ready.
func (s stateRepository) push() {
	s.t.Helper()
	commit, err := rig.PushGit(s.t.Context(), s.dir, s.root.Repository, s.root.Branch, "")
	harness.Check(s.t, err)
	s.flux.Kubectl("annotate", "--overwrite", "gitrepository/flux-system", "reconcile.fluxcd.io/requestedAt="+commit)
	s.flux.First("kustomization/flux-system", harness.Ready, harness.Has("status.lastAppliedRevision", s.root.Branch+"@sha1:"+commit))
}

// installExample follows docs/install.md.
func installExample(t *testing.T, dist harness.Dist, plane *sandbox.ControlPlane, flux *harness.Env) stateRepository {
	t.Helper()
	harness.Check(t, rig.PushChart(t.Context(), dist.Chart(t), "platform", ""))
	database, err := url.Parse(rig.DatabaseURL)
	harness.Check(t, err)
	login := database.User
	database.User = nil

	state := stateRepository{t: t, dir: t.TempDir(), flux: flux,
		root: sandbox.Root{Repository: "platform", Branch: "main", Substitute: map[string]string{"cluster": "hub"}}}
	harness.Check(t, os.CopyFS(filepath.Join(state.dir, "stackbridge"), os.DirFS("../../examples/flux-install")))
	state.edit("source.yaml", "url: oci://registry.example.com/charts/", "insecure: true\n  url: oci://"+rig.Registry+"/platform/")
	state.edit("values.yaml", "postgres://db.example.com:5432/stackbridge?sslmode=verify-full", database.String())
	state.edit("values.yaml", "DB_USERNAME\n    value: stackbridge", "DB_USERNAME\n    value: "+login.Username())
	state.edit("values.yaml", "DB_SCHEMA_NAME\n    value: stackbridge", "DB_SCHEMA_NAME\n    value: installed")

	harness.Check(t, plane.CreateRoot(t.Context(), state.root))
	flux.Kubectl("create", "namespace", "stackbridge")
	password, _ := login.Password()
	harness.Check(t, plane.PutSecret(t.Context(), "stackbridge", "stackbridge",
		map[string]string{"DB_PASSWORD": password, "STACKBRIDGE_TOKEN": rand.Text()}))
	state.push()
	return state
}

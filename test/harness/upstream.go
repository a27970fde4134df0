package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Upstream is what one environment's floating references point at. No other test reads it.
type Upstream struct{ env *Env }

// UseUpstream points the sources oci, http and git, and a new one, artifact, at
// repositories of the environment's own. They are empty until Publish. git follows the branch main.
func (e *Env) UseUpstream(interval string) Upstream {
	r, spec := e.rig, "spec: {interval: "+interval+"}"
	e.Sources["oci"] = fmt.Sprintf(`{oci: {url: "oci://%s/%s", insecure: true, %s}}`, r.Registry, e.Name, spec)
	e.Sources["artifact"] = fmt.Sprintf(`{oci: {url: "oci://%s/%s/deploy", ref: {tag: latest}, insecure: true, %s}}`,
		r.Registry, e.Name, spec)
	e.Sources["http"] = fmt.Sprintf(`{helmRepository: {url: "%s/%s", %s}}`, r.Charts, e.Name, spec)
	e.Sources["git"] = fmt.Sprintf(`{git: {url: "%s/%s", ref: {branch: main}, %s}}`, r.Git, e.Name, spec)
	return Upstream{e}
}

// Publish releases the chart in the given version, which is also the default
// tag of the kustomize folders that the branch and the tag latest move to.
func (u Upstream) Publish(version string) (commit, digest string) {
	e, r := u.env, u.env.rig
	e.tb.Helper()
	ctx := e.tb.Context()
	Check(e.tb, r.PushChart(ctx, r.Chart, e.Name, version))
	Check(e.tb, r.PublishChart(ctx, r.Chart, e.Name, version))
	digest, err := r.PushArtifact(ctx, u.folders(version), e.Name+"/deploy", "latest")
	Check(e.tb, err)
	return u.Commit(version), digest
}

// Commit moves only the branch.
func (u Upstream) Commit(tag string) string {
	e := u.env
	e.tb.Helper()
	commit, err := e.rig.PushGit(e.tb.Context(), u.folders(tag), e.Name, "main", "")
	Check(e.tb, err)
	return commit
}

// Repo is the Git server's own copy of the repository.
func (u Upstream) Repo() Repo { return Repo{Dir: u.env.rig.GitDir(u.env.Name), env: u.env} }

func (u Upstream) folders(tag string) string {
	e := u.env
	e.tb.Helper()
	copied := Repo{Dir: e.tb.TempDir(), env: e}
	Check(e.tb, os.CopyFS(copied.Dir, os.DirFS(filepath.Join(e.rig.Dir, "testdata", "deploy"))))
	for _, name := range []string{"app/deployment.yaml", "config/configmap.yaml"} {
		text, err := os.ReadFile(filepath.Join(copied.Dir, name))
		Check(e.tb, err)
		copied.Write(name, strings.ReplaceAll(string(text), "${tag:=v1}", "${tag:="+tag+"}"))
	}
	return copied.Dir
}

package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
)

// editions publishes content that tells its edition, under tags and versions that stay the same.
type editions struct {
	t   *testing.T
	env *harness.Env
	// remote is the Git server's own copy.
	remote harness.Repo
}

func useEditions(t *testing.T, env *harness.Env, interval string) editions {
	return editions{t, env, env.UseUpstream(interval).Repo()}
}

func (e editions) folder(files map[string]string) string {
	dir := e.t.TempDir()
	for name, text := range files {
		harness.Check(e.t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o700))
		harness.Check(e.t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

const editionMap = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\ndata:\n  edition: %s\n"

// chart publishes to the registry and to the Helm repository.
func (e editions) chart(version, edition string) {
	dir := e.folder(map[string]string{
		"Chart.yaml":         "{apiVersion: v2, name: app, version: 0.0.0}",
		"templates/map.yaml": fmt.Sprintf(editionMap, "{{ .Release.Name }}", edition),
	})
	harness.Check(e.t, rig.PushChart(e.t.Context(), dir, e.env.Name, version))
	harness.Check(e.t, rig.PublishChart(e.t.Context(), dir, e.env.Name, version))
}

// commit adds to a branch, and moves a tag there unless that is empty.
func (e editions) commit(branch, tag, edition string) string {
	dir := e.folder(map[string]string{"app/map.yaml": fmt.Sprintf(editionMap, "${name}", edition)})
	commit, err := rig.PushGit(e.t.Context(), dir, e.env.Name, branch, tag)
	harness.Check(e.t, err)
	return commit
}

// forcePush leaves main with one commit, which has no parent.
func (e editions) forcePush(tag, edition string) string {
	commit := e.commit(edition, tag, edition)
	e.remote.Git("branch", "-M", edition, "main")
	return commit
}

func (e editions) run(edition string, components ...string) {
	e.t.Helper()
	for _, name := range components {
		equal(e.t, "the edition of "+name, e.env.Live("configmap/"+name).Field("data.edition"), edition)
	}
}

// fetchAgain has Flux fetch each repository as it does when it starts, and waits for that.
func (e editions) fetchAgain() {
	const kinds = "gitrepositories,ocirepositories"
	token := time.Now().UTC().Format(time.RFC3339Nano)
	e.env.Kubectl("annotate", "--overwrite", "--all", kinds, "reconcile.fluxcd.io/requestedAt="+token)
	e.env.Kubectl("wait", "--all", kinds, "--for=jsonpath={.status.lastHandledReconcileAt}="+token, "--timeout=90s")
}

// allFetched waits for the trackers, which no revision does once it has its pins.
func (e editions) allFetched() {
	e.env.Kubectl("wait", "--all", "gitrepositories,ocirepositories,helmcharts", "--for=condition=Ready", "--timeout=90s")
	fluxReady(e.t, e.env)
}

func atRef(ref string) string { return "{extends: overlay, kustomize: {ref: {" + ref + "}}}" }

func TestAMovedTagWaitsForARefreshAndCanBeRolledBack(t *testing.T) {
	anyDelivery(t, func(t *testing.T, env *harness.Env) {
		up := useEditions(t, env, "2s")
		up.chart("1.0.0", "tested")
		up.commit("main", "v1.0.0", "tested")
		env.Components = harness.Fields{"tag": atRef("tag: v1.0.0"), "range": atRef("semver: 1.x"), "chart": chart("")}
		env.Deploy()
		all := []string{"tag", "range", "chart"}

		up.chart("1.0.0", "untested")
		moved := up.forcePush("v1.0.0", "untested")
		env.Await("three moves", func(s harness.Status) bool {
			return len(s.Pins) == 3 && !slices.ContainsFunc(s.Pins, func(pin harness.Pin) bool { return pin.Available == "" })
		})
		env.Stackbridge("status", env.Name).Exits(harness.Done).Says("tag v1.0.0 of", "v1.0.0@"+moved, "tag 1.0.0 of oci://")
		env.Stackbridge("suspend", env.Name).Exits(harness.Done)
		env.Stackbridge("resume", env.Name, "--wait").Exits(harness.Done)
		equal(t, "the revisions", len(env.History()), 1)
		up.run("tested", all...)
		up.allFetched()

		env.Stackbridge("refresh", env.Name, "--wait").Exits(harness.Done).Says("revision 2 requested")
		up.run("untested", all...)
		up.allFetched()

		env.Stackbridge("rollback", env.Name, "--wait").Exits(harness.Done)
		up.run("tested", all...)
		up.allFetched()
	})
}

func TestARollbackOutlastsAForcedPush(t *testing.T) {
	env := parallelEnv(t)
	up := useEditions(t, env, "1h")
	first := up.commit("main", "", "first")
	env.Components["app"] = overlay("")
	env.Spec["updates"] = "manual"
	env.Deploy()
	for _, edition := range []string{"good", "bad"} {
		up.forcePush("", edition)
		env.Stackbridge("refresh", env.Name, "--wait").Exits(harness.Done)
	}
	equal(t, "the tracker, the source and the one that is kept", fluxReady(t, env)-1, 3)

	up.fetchAgain()
	env.Stackbridge("rollback", env.Name, "--wait").Exits(harness.Done)
	up.run("good", "app")

	env.Stackbridge("rollback", env.Name, "--to", "1", "--wait").Exits(harness.Failed).Says(first, "Flux no longer holds it")
	up.run("good", "app")
}

func TestATagOnNoBranchIsReadByItsName(t *testing.T) {
	env := parallelEnv(t)
	up := useEditions(t, env, "2s")
	up.commit("main", "", "trunk")
	up.commit("release", "v1", "tested")
	up.remote.Git("branch", "-D", "release")
	env.Components["app"] = atRef("tag: v1")
	env.Deploy()
	up.run("tested", "app")
	up.allFetched()

	moved := up.commit("main", "v1", "untested")
	status := env.Await("the move", func(s harness.Status) bool { return s.Pins[0].Available == moved })
	contains(t, "the warning", status.Pins[0].Message, "on no branch")
	up.run("tested", "app")
}

func TestWhatHasVanishedBlocksNoOtherChange(t *testing.T) {
	env := parallelEnv(t)
	up := useEditions(t, env, "2s")
	up.chart("1.0.0", "old")
	up.commit("main", "v1", "old")
	env.Components = harness.Fields{"tag": atRef("tag: v1"), "indexed": "{extends: chart, helm: {source: http}}"}
	env.Deploy()

	up.remote.Git("tag", "--delete", "v1")
	up.forcePush("", "new")
	harness.Check(t, os.Remove(filepath.Join(rig.Dir, "charts", env.Name, "app-1.0.0.tgz")))
	up.chart("2.0.0", "new")
	env.Await("both to be missed", func(s harness.Status) bool { return s.Pins[0].Message != "" && s.Pins[1].Message != "" })
	env.Components["more"] = "{extends: chart, helm: {version: 2.0.0}}"
	env.Deploy()

	// Now Flux loses the commit, and both releases find out.
	source := env.Live("kustomization/tag").Field("spec.sourceRef.name")
	uid := env.Kubectl("get", "gitrepository", source, "-o", "jsonpath={.metadata.uid}")
	env.Kubectl("delete", "gitrepository", source, "--wait=false")
	harness.Eventually(t, "the source to be put back", func() bool {
		current := env.Kubectl("get", "gitrepository", source, "--ignore-not-found", "-o", "jsonpath={.metadata.uid}")
		return !slices.Contains([]string{"", uid}, current)
	})
	env.Kubectl("annotate", "kustomization/tag", "helmrelease/indexed", "reconcile.fluxcd.io/requestedAt=now")
	env.Kubectl("wait", "kustomization/tag", "helmrelease/indexed", "--for=condition=Ready=false", "--timeout=90s")
	env.Components["most"] = env.Components["more"]
	env.Deploy()
	up.run("old", "tag", "indexed")
	up.run("new", "more", "most")
}

func TestOtherContentInAHelmRepositoryIsReported(t *testing.T) {
	env := parallelEnv(t)
	up := useEditions(t, env, "2s")
	up.chart("1.0.0", "tested")
	env.Components["app"] = "{extends: chart, helm: {source: http}}"
	env.Deploy()
	equal(t, "the repository, the chart and the release", fluxReady(t, env), 3)

	up.chart("1.0.0", "untested")
	// Flux downloads a version again only once it has lost it.
	env.Kubectl("delete", "helmcharts", "--all", "--wait=false")
	status := env.Await("the report", func(s harness.Status) bool { return s.Pins[0].Available != "" })
	contains(t, "the report", status.Pins[0].Message, "other content")
	up.run("tested", "app")

	env.Stackbridge("refresh", env.Name, "--wait").Exits(harness.Done)
	up.run("untested", "app")
}

func TestAChartWhoseVersionIsSpeltOtherwiseThanItsTag(t *testing.T) {
	env := parallelEnv(t)
	up := useEditions(t, env, "1h")
	up.chart("v1.0.0", "tested")
	manifests := fmt.Sprintf("http://%s/v2/%s/app/manifests/", rig.Registry, env.Name)
	send := func(method, tag string, body io.Reader) io.Reader {
		request, err := http.NewRequestWithContext(t.Context(), method, manifests+tag, body)
		harness.Check(t, err)
		request.Header.Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
		response, err := http.DefaultClient.Do(request)
		harness.Check(t, err)
		defer response.Body.Close()
		reply, err := io.ReadAll(response.Body)
		harness.Check(t, err)
		return strings.NewReader(string(reply))
	}
	send(http.MethodPut, "1.0.0", send(http.MethodGet, "v1.0.0", nil))

	env.Sources["helm-oci"] = fmt.Sprintf(`{helmRepository: {url: "oci://%s/%s", insecure: true}}`, rig.Registry, env.Name)
	env.Components = harness.Fields{"direct": chart(""), "listed": "{extends: chart, helm: {source: helm-oci}}"}
	env.Deploy()
	up.run("tested", "direct", "listed")
	equal(t, "the version that Helm has",
		env.Kubectl("get", "helmrelease/listed", "-o", "jsonpath={.status.history[0].chartVersion}"), "v1.0.0")
}

// failingGit gives the base URL of a way to the Git server, which answers with a status while down is set.
func failingGit(t *testing.T, status int, down *atomic.Bool) string {
	target, err := url.Parse(rig.Git)
	harness.Check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(status)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAnOutageOfAGitHostIsWaitedOut(t *testing.T) {
	env := parallelEnv(t)
	var down atomic.Bool
	down.Store(true)
	statuses := []int{http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusTooManyRequests}
	for _, status := range statuses {
		name := fmt.Sprint("s", status)
		env.Sources[name] = fmt.Sprintf(`{git: {url: "%s/deploy", ref: {tag: v1.0.0}}}`, failingGit(t, status, &down))
		env.Components[name] = "{extends: overlay, kustomize: {path: ./config, source: " + name + "}}"
	}
	apply := env.Apply("--wait")
	env.Await("each error", func(s harness.Status) bool {
		return !slices.ContainsFunc(statuses, func(status int) bool {
			return !strings.Contains(s.Component(fmt.Sprint("s", status)).Message, fmt.Sprint("status code: ", status))
		})
	})

	// A tag that does not exist fails after the grace, which for the outage began earlier.
	typo := env.Sibling()
	typo.Components = harness.Fields{"app": atRef("tag: v1.0.O")}
	typo.Apply("--wait").Exits(harness.Failed).Says("app Failed", "v1.0.O", "no such repository or ref")
	equal(t, "the phase", env.Status().Phase, "Progressing")

	down.Store(false)
	// This only spares Flux's backoff.
	env.Kubectl("annotate", "--all", "gitrepositories", "reconcile.fluxcd.io/requestedAt=now")
	apply.Exits(harness.Done)
}

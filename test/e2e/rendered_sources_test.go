package e2e_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

const (
	temporaryLabel = "stackbridge.dev/temporary-until"
	sourceKinds    = "gitrepositories,ocirepositories,helmrepositories,helmcharts"
)

func diffSources(env *harness.Env) *harness.Command {
	return env.Stackbridge("diff", "-f", env.File(), "--rendered")
}

// sourcesMade counts the temporary sources that the server has made in the environment's namespace.
func sourcesMade(env *harness.Env, since time.Time) (count int) {
	for _, w := range env.Writes(since) {
		if w.Verb == "create" && strings.HasPrefix(w.Name, "stackbridge-diff-") {
			count++
		}
	}
	return count
}

func awaitNoCopies(t *testing.T, env *harness.Env) {
	t.Helper()
	harness.Eventually(t, "the temporary sources to go", func() bool {
		return env.Kubectl("get", sourceKinds, "--selector", temporaryLabel, "--output=name") == ""
	})
}

func awaitNoNamespace(t *testing.T, env *harness.Env, name string) {
	t.Helper()
	harness.Eventually(t, "the namespace "+name+" to go", func() bool {
		return env.Kubectl("get", "namespace", name, "--ignore-not-found", "--output=name") == ""
	})
}

func TestRenderedDiffCopiesOnlyTheSourcesThatAreNew(t *testing.T) {
	eachDelivery(t, func(t *testing.T, env *harness.Env) {
		env.Components = harness.Fields{"app": "{extends: chart, helm: {source: http}}", "site": overlay("")}
		env.Deploy()
		began := time.Now()

		env.Components = harness.Fields{"app": "{extends: chart, helm: {source: http, values: {tag: v2}}}", "site": overlay("tag: v3")}
		diffSources(env).Exits(harness.Done).Says("example.com/app:v2", "example.com/app:v3")
		equal(t, "sources made for new values", sourcesMade(env, began), 0)

		env.Components["app"] = "{extends: chart, helm: {source: http, version: 2.0.0, values: {tag: v2}}}"
		diffSources(env).Exits(harness.Done).Says("example.com/app:v2")
		equal(t, "sources made for a new version", sourcesMade(env, began), 2)
		awaitNoCopies(t, env)
		env.Untouched("helmrelease/app", "kustomization/site")
	})
}

func TestRenderedDiffSaysWhatFluxCannotFetch(t *testing.T) {
	env := parallelEnv(t)
	env.Components["app"] = chart("")
	env.Deploy()

	// A door that is shut is an address of the test's own, at which nothing answers.
	door, err := rig.BasicDoor()
	harness.Check(t, err)
	door.Shut()
	env.Sources["away"] = fmt.Sprintf(`{helmRepository: {url: "%s/stable"}}`, door.URL)
	env.Components = harness.Fields{
		"app":         chart("tag: v2"),
		"chart":       "{extends: chart, helm: {source: http, chart: absent}}",
		"version":     "{extends: chart, helm: {source: http, version: 9.9.9}}",
		"oci-version": "{extends: chart, helm: {source: helm-oci, version: 9.9.8}}",
		"oci-tag":     "{extends: chart, helm: {version: 9.9.7}}",
		"git-tag":     "{extends: overlay, kustomize: {ref: {tag: v9.9.6}}}",
		"host":        "{extends: chart, helm: {source: away}}",
	}
	diffSources(env).Exits(harness.Failed).Says(
		"example.com/app:v2",
		"no chart name found",
		"no 'app' chart with version matching '9.9.9' found",
		"charts/app:9.9.8: not found",
		"manifests/9.9.7: MANIFEST_UNKNOWN",
		`couldn't find remote ref "refs/tags/v9.9.6"`,
		"connection refused",
	)
	awaitNoCopies(t, env)
}

func TestRenderedDiffUsesTheEnvironmentsLogin(t *testing.T) {
	env := parallelEnv(t)
	door, err := rig.BasicDoor()
	harness.Check(t, err)
	guarded := func(spec string) string {
		return fmt.Sprintf(`{git: {url: "%s/deploy", ref: {tag: v1.0.0}, secretRef: {name: login}, spec: {%s}}}`, door.URL, spec)
	}
	const private = "{extends: overlay, kustomize: {source: guarded, substitute: {tag: v2}}}"
	env.Sources["guarded"] = guarded("")
	env.Components["app"] = private
	diffSources(env).Exits(harness.Failed).Says("needs the Secret login, which does not exist before the environment's first release")

	env.Components["app"] = overlay("")
	env.Deploy()
	env.Components["app"] = private
	harness.Check(t, rig.PutSecret(t.Context(), env.Name, "login", door.Secret))
	diffSources(env).Exits(harness.Done).Says("example.com/app:v2")

	// The server has that artifact by now, which must not stand in for Flux's answer.
	env.Sources["guarded"] = guarded("verify: {mode: HEAD, secretRef: {name: login}}")
	diffSources(env).Exits(harness.Failed).Says("signature verification of commit")
	env.Sources["guarded"] = guarded("")
	wrong := maps.Clone(door.Secret)
	wrong["password"] = "outdated"
	harness.Check(t, rig.PutSecret(t.Context(), env.Name, "login", wrong))
	diffSources(env).Exits(harness.Failed).Says("authentication required")
	awaitNoCopies(t, env)
}

// holdFetch starts a diff of a chart whose repository keeps Flux waiting until let is called. It returns the namespace of Flux's source.
func holdFetch(t *testing.T, env *harness.Env) (diff *harness.Command, namespace string, let func()) {
	charts, err := url.Parse(rig.Charts)
	harness.Check(t, err)
	gate := make(chan struct{})
	let = sync.OnceFunc(func() { close(gate) })
	held := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-gate
		httputil.NewSingleHostReverseProxy(charts).ServeHTTP(w, r)
	}))
	t.Cleanup(held.Close)
	t.Cleanup(let)

	env.Sources["held"] = fmt.Sprintf(`{helmRepository: {url: "%s/stable"}}`, held.URL)
	env.Components["held"] = "{extends: chart, helm: {source: held}}"
	diff = diffSources(env)
	harness.Eventually(t, "a temporary source", func() bool {
		namespace = env.Kubectl("get", "helmrepositories", "--all-namespaces",
			fmt.Sprintf(`--output=jsonpath={.items[?(@.spec.url=="%s/stable")].metadata.namespace}`, held.URL))
		return namespace != ""
	})
	return diff, namespace, let
}

func TestRenderedDiffOfANewEnvironmentLeavesNoNamespace(t *testing.T) {
	env := parallelEnv(t)
	diff, namespace, let := holdFetch(t, env)
	let()
	diff.Exits(harness.Done).Says("Deployment/held created")
	awaitNoNamespace(t, env, namespace)
	env.Absent("namespace/" + env.Name)
}

func TestWhatAKilledDiffLeavesIsSwept(t *testing.T) {
	env := parallelEnv(t)
	env.UseOwnServer(sandbox.ServerOptions{})
	fresh := env.Sibling()
	env.Components["app"] = chart("")
	env.Deploy()
	_, _, let := holdFetch(t, env)
	_, temporary, letFresh := holdFetch(t, fresh)
	env.Server.Kill()
	let()
	letFresh()

	own := env.Kubectl("get", "ocirepositories", "--output=jsonpath={..uid}")
	contains(t, "what is left", env.Kubectl("get", "helmrepositories", "--output=name"), "stackbridge-diff-")

	// From here on, any server may sweep them.
	// This stands for the minutes until they expire. The environment's own source and namespace get the same label.
	expired := temporaryLabel + "=1"
	env.Kubectl("label", "--overwrite", "helmrepositories,ocirepositories", "--all", expired)
	env.Kubectl("label", "--overwrite", "namespace", temporary, env.Name, expired)

	harness.Check(t, env.Server.Start(t.Context()))
	awaitNoNamespace(t, env, temporary)
	harness.Eventually(t, "the copy to go", func() bool { return env.Kubectl("get", "helmrepositories", "--output=name") == "" })
	env.Live("namespace/" + env.Name)
	equal(t, "the environment's sources", env.Kubectl("get", "ocirepositories", "--output=jsonpath={..uid}"), own)
}

func TestChartMakesARoleOnlyInANamespaceThatExists(t *testing.T) {
	env := parallelEnv(t)
	folder, err := filepath.Abs("../../charts/stackbridge")
	harness.Check(t, err)
	for namespace, want := range map[string]bool{"": true, "kube-public": true, "absent": false} {
		objects := env.Start("helm", "template", "other", folder, "--dry-run=server", "--set",
			"existingSecret=settings,crds.install=false,rbac.deployer=false,rbac.fluxNamespace="+namespace).Exits(0).Stdout()
		equal(t, "a Role for rbac.fluxNamespace="+namespace, strings.Contains(objects, "pods/portforward"), want)
	}
}

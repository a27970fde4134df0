package harness

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackbridge/stackbridge/test/sandbox"
)

// Installation is the label by which each test's server picks its own custom resources.
const Installation = "sharding.fluxcd.io/key"

const tenant = "default"

// Resources are an environment's documents as custom resources, in the namespace of the default tenant.
type Resources struct {
	// Stack and Environment name the two, as in stack/NAME.
	Stack, Environment string

	env *Env
	// home has the journal of the tenant's namespace.
	home *Env
}

// UseResources moves an environment that is not applied yet to a server of its own that serves custom resources.
func (e *Env) UseResources() *Resources {
	e.tb.Helper()
	selector := Installation + "=" + e.Name
	e.tb.Cleanup(func() { e.letGo(selector) })
	e.UseOwnServer(sandbox.ServerOptions{Args: []string{"--resources", "--resource-selector", selector}})
	Check(e.tb, e.plane.InstallCRDs(e.tb.Context()))

	watched := map[string]schema.GroupVersionResource{"kustomization": kinds["kustomization"]}
	for _, kind := range []string{"stack", "environment", "cluster"} {
		watched[kind] = schema.GroupVersionResource{Group: "stackbridge.dev", Version: "v1alpha1", Resource: kind + "s"}
	}
	home := &Env{tb: e.tb, journal: record(e.tb, e.client, tenant, watched)}
	return &Resources{Stack: "stack/" + e.Name, Environment: "environment/" + e.Name, env: e, home: home}
}

// letGo removes the finalizers that a server which has stopped would leave for ever.
func (e *Env) letGo(selector string) {
	left, _ := e.plane.Kubectl(context.Background(), "", "get", "stackbridge", "--selector", selector, "-o", "yaml") // the CRDs may be gone
	if e.tb.Failed() {
		e.tb.Logf("The custom resources:\n%s", left)
	}
	// All of the resources may be gone too.
	_, _ = e.plane.Kubectl(context.Background(), left, "patch", "-f", "-", "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
}

var metadataLine = regexp.MustCompile(`(?m)^metadata: \{(name: [\w-]+)\}`)

// labelled gives documents the label of the environment's server.
func (r *Resources) labelled(documents string) string {
	return metadataLine.ReplaceAllString(documents, fmt.Sprintf("metadata: {$1, labels: {%s: %s}}", Installation, r.env.Name))
}

// Documents returns the Stack and the Environment as they are now.
func (r *Resources) Documents() (stack, environment string) {
	r.env.tb.Helper()
	text, err := os.ReadFile(r.env.File())
	Check(r.env.tb, err)
	stack, environment, _ = strings.Cut(string(text), "---\n")
	return stack, environment
}

// Apply runs a client-side "kubectl apply" on the documents.
func (r *Resources) Apply(documents ...string) {
	r.env.tb.Helper()
	r.Kubectl("apply", "-f", r.env.write(r.labelled(strings.Join(documents, "---\n"))))
}

// Kubectl runs kubectl in the tenant's namespace. It must succeed.
func (r *Resources) Kubectl(args ...string) string {
	r.env.tb.Helper()
	return r.env.Start("kubectl", append(args, "--namespace", tenant)...).Exits(0).Stdout()
}

const parent = `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: %[1]s}
spec: {url: "%[2]s/%[1]s", ref: {commit: %[3]q}, interval: 1h}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %[1]s}
spec:
  sourceRef: {kind: GitRepository, name: %[1]s}
  targetNamespace: %[4]s
  wait: true
  prune: true
  interval: 1h
`

// Commit has a Flux Kustomization with wait, which is named after the environment, apply the documents.
// It returns the condition under which that Kustomization has finished with the commit.
func (r *Resources) Commit(documents ...string) Condition {
	e := r.env
	e.tb.Helper()
	commit, err := e.rig.PushGit(e.tb.Context(), filepath.Dir(e.write(r.labelled(strings.Join(documents, "---\n")))), e.Name, "main", "")
	Check(e.tb, err)
	r.Kubectl("apply", "-f", e.write(fmt.Sprintf(parent, e.Name, e.rig.Git, commit, tenant)))
	return func(k Event) bool {
		return Ready(k) && strings.HasSuffix(k.Field("status.lastAppliedRevision"), commit)
	}
}

// First is [Env.First] for a stack, environment, cluster or kustomization of the tenant.
func (r *Resources) First(object string, conditions ...Condition) Event {
	r.env.tb.Helper()
	return r.home.First(object, conditions...)
}

// Never is [Env.Never] for the same.
func (r *Resources) Never(object string, conditions ...Condition) {
	r.env.tb.Helper()
	r.home.Never(object, conditions...)
}

// Writes lists stackbridge's requests since the given time to change the Stack or the Environment.
func (r *Resources) Writes(since time.Time) []sandbox.Write {
	r.env.tb.Helper()
	writes, err := r.env.plane.Writes()
	Check(r.env.tb, err)
	return slices.DeleteFunc(writes, func(w sandbox.Write) bool {
		return w.Namespace != tenant || w.Name != r.env.Name || w.Time.Before(since)
	})
}

// Is holds when a condition such as Stalled is true for the present spec, and its reason and message have the phrases.
func Is(condition string, phrases ...string) Condition {
	return func(e Event) bool {
		conditions, _, _ := unstructured.NestedSlice(e.Object, "status", "conditions")
		return slices.ContainsFunc(conditions, func(item any) bool {
			c, _ := item.(map[string]any)
			said := fmt.Sprint(c["reason"], ": ", c["message"])
			return c["type"] == condition && c["status"] == "True" && c["observedGeneration"] == e.GetGeneration() &&
				!slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(said, phrase) })
		})
	}
}

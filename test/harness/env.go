package harness

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/dynamic"

	"github.com/stackbridge/stackbridge/test/sandbox"
)

// Fields maps keys to values in one line of YAML each.
type Fields map[string]string

// Env is one test's Stack, Environment and namespace, which share a name.
// A test edits the fields, and calls Apply. Its methods are for the test's own goroutine.
type Env struct {
	Name   string
	Server *Server
	// Sources are the Stack's. At first there are oci, helm-oci and http,
	// which hold the chart, and git, which holds the kustomize folders.
	Sources Fields
	// Parameters are the Stack's.
	Parameters Fields
	// Components are the Stack's. They can extend the templates chart and overlay.
	Components Fields
	// Spec is the Environment's.
	Spec Fields
	// Variables, as NAME=value, win over those that its commands would get.
	Variables []string

	tb      testing.TB
	rig     *Rig
	plane   *sandbox.ControlPlane
	client  dynamic.Interface
	journal *journal
	// started holds the Pods that LetStart has dealt with.
	started map[string]bool
	notes   []string
	// ownsServer is set if Server ends with the environment's test.
	ownsServer bool
}

const documents = `apiVersion: stackbridge.dev/v1alpha1
kind: Stack
metadata: {name: %[5]s}
spec:
  parameters:%[6]s
  sources:%[2]s
  templates:
    chart:
      helm: {source: oci, chart: app, version: 1.0.0}
    overlay:
      kustomize: {source: git, path: ./app, substitute: {name: "${{ self.name }}"}}
  components:%[3]s
---
apiVersion: stackbridge.dev/v1alpha1
kind: Environment
metadata: {name: %[1]s}
spec:%[4]s
`

// NewEnv returns an environment on the shared server that is not applied yet, named after the test.
func (r *Rig) NewEnv(tb testing.TB, delivery Delivery) *Env {
	tb.Helper()
	return r.NamedEnv(tb, delivery, uniqueName(tb))
}

// NamedEnv is NewEnv for documents that already have a name.
func (r *Rig) NamedEnv(tb testing.TB, delivery Delivery, name string) *Env {
	tb.Helper()
	e := &Env{
		Name: name, Server: r.Server,
		Sources: Fields{
			"oci":      fmt.Sprintf(`{oci: {url: "oci://%s/charts", insecure: true}}`, r.Registry),
			"helm-oci": fmt.Sprintf(`{helmRepository: {url: "oci://%s/charts", insecure: true}}`, r.Registry),
			"http":     fmt.Sprintf(`{helmRepository: {url: "%s/stable"}}`, r.Charts),
			"git":      fmt.Sprintf(`{git: {url: "%s/deploy", ref: {tag: v1.0.0}}}`, r.Git),
		},
		Parameters: Fields{},
		Components: Fields{},
		Spec:       Fields{"stack": name, "cluster": delivery.Cluster, "timeout": Unhurried},
		tb:         tb, rig: r, started: map[string]bool{},
	}
	e.UsePlane(r.ControlPlane)
	tb.Cleanup(e.quiet)
	tb.Cleanup(e.explainFailure)
	e.addCluster()
	return e
}

func (e *Env) addCluster() {
	e.tb.Helper()
	if e.Spec["cluster"] == Git.Cluster {
		e.useBranch(sandbox.Root{})
	}
}

// Unhurried is an environment's timeout where a test does not mean it to expire.
const Unhurried = "150s"

var (
	names    atomic.Int32
	wordHead = regexp.MustCompile(`([a-z])([A-Z])`)
	nonLabel = regexp.MustCompile(`[^a-z0-9]+`)
)

func uniqueName(tb testing.TB) string {
	words := wordHead.ReplaceAllString(strings.TrimPrefix(tb.Name(), "Test"), "$1-$2")
	words = nonLabel.ReplaceAllString(strings.ToLower(words), "-")
	return fmt.Sprintf("%s-%d", strings.Trim(fmt.Sprintf("%.30s", words), "-"), names.Add(1))
}

// UseOwnServer moves an environment that is not applied yet to a server that the test may kill.
func (e *Env) UseOwnServer(options sandbox.ServerOptions) {
	e.tb.Helper()
	server, err := e.rig.StartServer(e.tb.Context(), options)
	Check(e.tb, err)
	e.tb.Cleanup(server.Stop)
	e.Server = server
	e.ownsServer = true
	e.addCluster()
}

// Sibling returns a further environment with the same server, Cluster and components.
func (e *Env) Sibling() *Env {
	e.tb.Helper()
	sibling := e.rig.NewEnv(e.tb, Direct)
	sibling.Server = e.Server
	sibling.Components = maps.Clone(e.Components)
	sibling.Spec["cluster"] = e.Spec["cluster"]
	if sibling.plane != e.plane {
		sibling.UsePlane(e.plane)
	}
	return sibling
}

// File writes the Stack and the Environment as they are now, and returns the path.
func (e *Env) File() string {
	e.tb.Helper()
	return e.write(e.Text())
}

// Text gives the Stack and the Environment as they are now.
func (e *Env) Text() string {
	return fmt.Sprintf(documents,
		e.Name, e.Sources.yaml("    "), e.Components.yaml("    "), e.Spec.yaml("  "),
		e.Spec["stack"], cmp.Or(e.Parameters.yaml("    "), " {}"))
}

func (e *Env) write(text string) string {
	e.tb.Helper()
	path := filepath.Join(e.tb.TempDir(), "documents.yaml")
	Check(e.tb, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (f Fields) yaml(indent string) string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(f)) {
		fmt.Fprintf(&text, "\n%s%s: %s", indent, key, f[key])
	}
	return text.String()
}

// Apply starts "stackbridge apply" on File.
func (e *Env) Apply(flags ...string) *Command {
	e.tb.Helper()
	return e.Stackbridge(append([]string{"apply", "-f", e.File()}, flags...)...)
}

// ApplyText starts "stackbridge apply" on other documents.
func (e *Env) ApplyText(text string, flags ...string) *Command {
	e.tb.Helper()
	return e.Stackbridge(append([]string{"apply", "-f", e.write(text)}, flags...)...)
}

// Deploy applies the documents, and ends the test unless they become Ready.
func (e *Env) Deploy() {
	e.tb.Helper()
	e.Apply("--wait").Exits(Done)
}

// Delete starts "stackbridge delete environment --wait".
func (e *Env) Delete(flags ...string) *Command {
	e.tb.Helper()
	return e.Stackbridge(append([]string{"delete", "environment", e.Name, "--wait"}, flags...)...)
}

// note keeps a line of the test's story, which is told only if it fails.
func (e *Env) note(format string, args ...any) {
	e.notes = append(e.notes, time.Now().Format("15:04:05.000 ")+fmt.Sprintf(format, args...))
}

func (e *Env) explainFailure() {
	if !e.tb.Failed() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	objects, err := e.plane.Kubectl(ctx, "", "get", "--namespace", e.Name,
		"ocirepositories,gitrepositories,helmrepositories,helmcharts,helmreleases,kustomizations,deployments,pods")
	if err != nil {
		objects = err.Error()
	}
	if root := e.Server.gitRoot; root != nil {
		// The rest is worth showing even if this fails.
		syncs, _ := e.plane.Kubectl(ctx, "", "get", "--namespace", root.Namespace, "gitrepositories,kustomizations")
		for line := range strings.Lines(syncs) {
			if !strings.Contains(line, Git.Cluster+"--") || strings.Contains(line, e.Name) {
				objects += "\n" + strings.TrimSpace(line)
			}
		}
	}
	var log strings.Builder
	text, _ := os.ReadFile(e.Server.Log) // the rest is worth showing without it
	for line := range strings.Lines(string(text)) {
		if e.Server != e.rig.Server || strings.Contains(line, e.Name) {
			log.WriteString(line)
		}
	}
	e.tb.Logf("\nCommands, as they ended:\n%s\n\nThe namespace:\n%s\n\nThe server's log:\n%s", strings.Join(e.notes, "\n"), objects, &log)
}

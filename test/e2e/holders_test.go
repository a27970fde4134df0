package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/test/harness"
)

// holderTypes are the ways in which a component can deploy objects.
var holderTypes = []string{"chart", "overlay", "manifests"}

// holders makes components of any type from objects, each in one line of YAML.
type holders struct {
	t   *testing.T
	env *harness.Env
	// tags holds the Git tag of each overlay's text.
	tags map[string]string
}

func newHolders(t *testing.T, env *harness.Env) holders { return holders{t, env, map[string]string{}} }

// of returns a component with the objects, and one of its own that is named like it.
func (h holders) of(kind string, objects []string, dependsOn ...string) string {
	h.t.Helper()
	after := "dependsOn: [" + strings.Join(dependsOn, ", ") + "]"
	switch kind {
	case "chart":
		return chart("replicas: 0, objects: ["+strings.Join(objects, ", ")+"]", dependsOn...)
	case "overlay":
		return fmt.Sprintf("{extends: overlay, %s, kustomize: {source: own, ref: {tag: %s}}}", after, h.push(objects))
	}
	entries := []string{"own: " + configMap(`"${{ self.name }}"`)}
	for _, object := range objects {
		entries = append(entries, fmt.Sprintf("o%d: %s", len(entries), object))
	}
	return fmt.Sprintf("{%s, manifests: {objects: {%s}}}", after, strings.Join(entries, ", "))
}

// push gives the tag of an overlay with the objects.
func (h holders) push(objects []string) string {
	h.t.Helper()
	text := strings.Join(append([]string{configMap(`"${name}"`)}, objects...), "\n---\n")
	if h.tags[text] == "" {
		h.tags[text] = fmt.Sprint("t", len(h.tags))
		h.commit(text, h.tags[text])
	}
	return h.tags[text]
}

// commit moves the branch main of the source own to an overlay with the given text.
func (h holders) commit(text, tag string) {
	h.t.Helper()
	dir := h.t.TempDir()
	harness.Check(h.t, os.Mkdir(filepath.Join(dir, "app"), 0o700))
	harness.Check(h.t, os.WriteFile(filepath.Join(dir, "app", "objects.yaml"), []byte("---\n"+text+"\n"), 0o600))
	_, err := rig.PushGit(h.t.Context(), dir, h.env.Name+"-own", "main", tag)
	harness.Check(h.t, err)
	h.env.Sources["own"] = fmt.Sprintf(`{git: {url: "%s/%s-own", ref: {branch: main}}}`, rig.Git, h.env.Name)
}

func configMap(name string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}, data: {a: b}}"
}

const claimSpec = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"

func volumeClaim(name string) string {
	return "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: " + name + "}, " + claimSpec + "}"
}

// statefulSet has the claim data-NAME-0, and the given policy for when it is deleted.
func statefulSet(name, whenDeleted string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: %[1]s}, "+
		"spec: {serviceName: %[1]s, selector: {matchLabels: {set: %[1]s}}, "+
		"persistentVolumeClaimRetentionPolicy: {whenDeleted: %[2]s}, volumeClaimTemplates: [{metadata: {name: data}, %[3]s}], "+
		"template: {metadata: {labels: {set: %[1]s}}, spec: {containers: [{name: main, image: 'example.com/db:1'}]}}}}",
		name, whenDeleted, claimSpec)
}

// lasted fails the test if one of the objects is going, or is not the first of its name.
func lasted(t *testing.T, env *harness.Env, objects ...string) {
	t.Helper()
	for _, object := range objects {
		equal(t, "the UID of "+object, env.Live(object).GetUID(), env.First(object).GetUID())
	}
}

func unusedClaims(s harness.Status) (names []string) {
	for _, claim := range s.UnusedClaims {
		names = append(names, claim.Name)
	}
	return names
}

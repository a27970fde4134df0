package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"time"
)

// Root is how a cluster's Flux reads a branch of the Git server: a GitRepository
// and a pruning Kustomization, both named flux-system.
type Root struct {
	Repository, Branch string
	// Namespace holds the two objects. It is flux-system by default, and created if need be.
	Namespace string
	// Interval is how often the branch is fetched unasked, by default every minute.
	Interval time.Duration
	// Bootstrap names a cluster, for the layout of "flux bootstrap": the root applies
	// ./clusters/NAME, where it is kept itself. Otherwise it applies the whole branch, and waits.
	Bootstrap string
	// Substitute holds the variables of the Kustomization's postBuild.
	Substitute map[string]string
	// Door leads to the repository, if not the open Git server.
	Door *Door
}

// Folder is the one that the root applies.
func (r Root) Folder() string {
	if r.Bootstrap == "" {
		return "."
	}
	return path.Join("clusters", r.Bootstrap)
}

// URL is the address of a root's repository.
func (s Sources) URL(r Root) string {
	if r.Door != nil {
		return r.Door.URL + "/" + r.Repository
	}
	return s.Git + "/" + r.Repository
}

const rootObjects = `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: %[1]s}
spec:
  url: %[2]s
  ref: {branch: %[3]s}
  interval: %[4]s%[5]s
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: %[1]s}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  interval: 10m
  prune: true
  %[6]s
`

// CreateRoot points the cluster's Flux at a branch, which need not exist yet.
// With Bootstrap it first makes that layout the branch's whole content.
func (c *ControlPlane) CreateRoot(ctx context.Context, r Root) error {
	namespace := cmp.Or(r.Namespace, fluxNamespace)
	if err := c.apply(ctx, "{apiVersion: v1, kind: Namespace, metadata: {name: "+namespace+"}}"); err != nil {
		return err
	}
	secretRef, applying := "", "wait: true"
	if r.Door != nil {
		secretRef = "\n  secretRef: {name: flux-system}"
		if err := c.PutSecret(ctx, namespace, "flux-system", r.Door.Secret); err != nil {
			return err
		}
	}
	if r.Bootstrap != "" {
		applying = "path: ./" + r.Folder()
	}
	if r.Substitute != nil {
		applying += "\n  postBuild: {substitute: " + flow(r.Substitute) + "}"
	}
	objects := fmt.Sprintf(rootObjects, namespace, c.sandbox.URL(r), r.Branch, cmp.Or(r.Interval, time.Minute), secretRef, applying)
	if r.Bootstrap != "" {
		if err := c.sandbox.pushBootstrap(ctx, r, objects); err != nil {
			return err
		}
	}
	return c.apply(ctx, objects)
}

// pushBootstrap leaves out gotk-components.yaml, because the sandbox's Flux runs outside the cluster.
func (s Sources) pushBootstrap(ctx context.Context, r Root, objects string) error {
	work := newScratch(ctx)
	defer work.remove()
	folder := filepath.Join(work.dir, r.Folder(), "flux-system")
	work.do(func() error { return os.MkdirAll(folder, 0o700) })
	for name, content := range map[string]string{
		"gotk-sync.yaml":     objects,
		"kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:\n- gotk-sync.yaml\n",
	} {
		work.do(func() error { return os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600) })
	}
	work.do(func() error {
		_, err := s.PushGit(ctx, work.dir, r.Repository, r.Branch, "")
		return err
	})
	return work.err
}

// PutSecret creates a Secret, or replaces its data. A server's own namespace is "default".
func (c *ControlPlane) PutSecret(ctx context.Context, namespace, name string, data map[string]string) error {
	encoded := map[string][]byte{}
	for key, value := range data {
		encoded[key] = []byte(value)
	}
	return c.apply(ctx, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: %s}, data: %s}",
		name, namespace, flow(encoded)))
}

func (c *ControlPlane) apply(ctx context.Context, objects string) error {
	// Without the marker, kubectl takes a leading brace for JSON.
	_, err := c.Kubectl(ctx, "---\n"+objects, "apply", "--server-side", "--force-conflicts", "--validate=false", "-f", "-")
	return err
}

// flow writes a map as one line of YAML.
func flow[V string | []byte](values map[string]V) string {
	text, _ := json.Marshal(values) // these types cannot fail
	return string(text)
}

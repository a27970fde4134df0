package sources

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// cluster has a Flux that answers each source as it is made. The end-to-end tests have the real one.
type cluster struct {
	*testing.T
	client.Client
	fetcher *Fetcher
	// answer gives Flux's complaint about a source, which is empty for a success. If it is nil, Flux does not run.
	answer func(client.Object) string
	// storage is the address that Flux shows, and serve what answers there.
	storage string
	serve   http.HandlerFunc

	downloads atomic.Int32
	mu        sync.Mutex
	made      []client.Object
}

func newCluster(t *testing.T) *cluster {
	t.Cleanup(recent.empty)
	c := &cluster{T: t, answer: func(client.Object) string { return "" }}
	c.serve = func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, content) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.downloads.Add(1)
		c.serve(w, r)
	}))
	t.Cleanup(server.Close)
	c.storage = server.URL

	scheme := runtime.NewScheme()
	c.must(corev1.AddToScheme(scheme))
	c.must(sourcev1.AddToScheme(scheme))
	plain := fake.NewClientBuilder().WithScheme(scheme).Build()
	c.Client = plain
	c.fetcher = newFetcher(&rest.Config{}, interceptor.NewClient(plain, interceptor.Funcs{Create: c.create, Delete: c.delete}),
		slog.New(slog.DiscardHandler))
	t.Cleanup(c.fetcher.Close)
	return c
}

const content = "a chart"

var contentDigest = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content)))

func (c *cluster) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) create(ctx context.Context, plain client.WithWatch, obj client.Object, _ ...client.CreateOption) error {
	c.mu.Lock()
	c.made = append(c.made, obj.DeepCopyObject().(client.Object))
	c.mu.Unlock()
	obj.SetGeneration(1)
	stored := obj.DeepCopyObject().(client.Object)
	if c.answer != nil && obj.GetNamespace() != "" {
		c.report(stored, c.answer(stored))
	}
	return plain.Create(ctx, stored)
}

func (c *cluster) delete(ctx context.Context, plain client.WithWatch, obj client.Object, _ ...client.DeleteOption) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := plain.Delete(ctx, obj); err != nil || c.answer == nil {
		return err
	}
	return dropFinalizer(ctx, plain, obj)
}

// report gives a source the status that Flux would.
func (c *cluster) report(obj client.Object, complaint string) {
	status := sourcev1.HelmChartStatus{ObservedGeneration: obj.GetGeneration()}
	ready := metav1.Condition{Type: meta.ReadyCondition, Status: "False", Message: complaint, ObservedGeneration: obj.GetGeneration()}
	if complaint == "" {
		ready.Status = metav1.ConditionTrue
		address := fmt.Sprintf("%s/source/%s/%s/file.tgz", c.storage, obj.GetNamespace(), obj.GetName())
		status.Artifact = &meta.Artifact{URL: address, Digest: contentDigest, Revision: "1.0.0"}
	}
	status.Conditions = []metav1.Condition{ready}
	text, err := json.Marshal(map[string]any{"status": status})
	c.must(err)
	c.must(json.Unmarshal(text, obj))
}

// release puts nodes in their namespace, as Flux has them after a release.
func (c *cluster) release(nodes []engine.Node, complaint string) {
	for _, n := range nodes {
		obj, err := kube.New(n.ID.Kind())
		c.must(err)
		c.must(json.Unmarshal(n.Spec, obj))
		obj.SetGeneration(1)
		c.report(obj, complaint)
		c.must(c.Create(c.Context(), obj))
	}
}

// chartOf is the chain of a chart in a Helm repository. login may be empty.
func chartOf(tenant, namespace, login string) []engine.Node {
	repository := sourcev1.HelmRepositorySpec{URL: "https://charts.example.com"}
	if login != "" {
		repository.SecretRef = &meta.LocalObjectReference{Name: login}
	}
	node := func(kind, name string, spec any) engine.Node {
		digest := "sha256:" + namespace + login
		text, _ := json.Marshal(map[string]any{"spec": spec, "metadata": metav1.ObjectMeta{
			Name: name, Namespace: namespace, Annotations: map[string]string{v1alpha1.AnnotationDigest: digest},
			Labels: map[string]string{render.LabelManagedBy: render.Manager, render.LabelShard: "blue", v1alpha1.LabelTenant: tenant},
		}})
		return engine.Node{ID: engine.ID(kind + "/" + name), Digest: digest, Spec: text}
	}
	return []engine.Node{
		node(sourcev1.HelmRepositoryKind, "charts-1", repository),
		node(sourcev1.HelmChartKind, "charts-2", sourcev1.HelmChartSpec{
			Chart: "web", Version: "1.0.0", SourceRef: sourcev1.LocalHelmChartSourceReference{Kind: "HelmRepository", Name: "charts-1"},
		}),
	}
}

func (c *cluster) fetch(tenant, namespace, login string) error {
	artifact, err := c.fetcher.Fetch(c.Context(), namespace, chartOf(tenant, namespace, login))
	if err == nil && (string(artifact.Data) != content || artifact.Digest != contentDigest || artifact.Revision != "1.0.0") {
		c.Errorf("got the artifact %+v", artifact)
	}
	return err
}

// fetchMany fetches for 100 environments of one tenant at once.
func (c *cluster) fetchMany(login string) []error {
	errs := make([]error, 100)
	var tasks sync.WaitGroup
	for i := range errs {
		tasks.Go(func() { errs[i] = c.fetch("shop", fmt.Sprint("env-", i), login) })
	}
	tasks.Wait()
	return errs
}

func (c *cluster) fails(err error, words string) {
	c.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		c.Fatalf("want an error with %q, got %v", words, err)
	}
}

func (c *cluster) hasMade(want int) {
	c.Helper()
	if len(c.made) != want {
		c.Errorf("want %d objects made, got %d", want, len(c.made))
	}
}

// holds checks the names of all sources and namespaces.
func (c *cluster) holds(want ...string) {
	c.Helper()
	var got []string
	for _, kind := range temporaryKinds {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(kind)
		c.must(c.List(c.Context(), &list))
		for _, obj := range list.Items {
			got = append(got, obj.Name)
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		c.Errorf("want the cluster to hold %q, got %q", want, got)
	}
}

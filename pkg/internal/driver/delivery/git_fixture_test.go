package delivery

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/git/branch"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/git/writer"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/gitlayout"
)

const (
	// The environment has one node, an OCIRepository.
	gitNode engine.ID = "OCIRepository/app"
	// rootSource and rootSync are the cluster's GitRepository and the parent Kustomization. ownSync names the environment's two.
	rootSource = "root"
	rootSync   = "stackbridge-prod"
	ownSync    = "stackbridge-prod--dev"
)

// gitFixture delivers one environment through a real Git remote on loopback, to a fake cluster.
// The test plays the reconciler and Flux, and says when the writer may act, so it sees every state in between.
type gitFixture struct {
	*testing.T
	dir     string
	layout  gitlayout.Layout
	cluster client.Client
	git     *Git
	woken   wake.Signal

	target    driver.Target
	inventory engine.Inventory
	news      News
	// dryRunErr is the cluster's answer to a dry run.
	dryRunErr error
}

func newGitFixture(t *testing.T) *gitFixture {
	t.Parallel()
	f := &gitFixture{T: t, dir: t.TempDir(), inventory: engine.Inventory{}}
	f.target = driver.Target{Tenant: "shop", Name: "dev", Namespace: "dev", Mark: driver.Mark{Environment: "uid"}, RequestedBy: "alice"}

	f.remote("init", "--bare")
	program, err := exec.LookPath("git")
	f.must(err)
	server := httptest.NewServer(&cgi.Handler{
		Path: program, Args: []string{"-c", "http.receivepack=true", "http-backend"}, Stderr: io.Discard,
		Env: append(f.environ(), "GIT_PROJECT_ROOT="+f.dir, "GIT_HTTP_EXPORT_ALL=1"),
	})
	t.Cleanup(server.Close)
	f.layout = gitlayout.Layout{Cluster: "prod", Git: v1alpha1.GitDelivery{
		URL: server.URL, Branch: "prod", Path: "stackbridge", SourceRef: &v1alpha1.ObjectRef{Name: rootSource, Namespace: "flux"},
	}}

	scheme := runtime.NewScheme()
	f.must(sourcev1.AddToScheme(scheme))
	f.must(kustomizev1.AddToScheme(scheme))
	patch := func(ctx context.Context, c client.WithWatch, obj client.Object, p client.Patch, options ...client.PatchOption) error {
		if slices.Contains(options, client.PatchOption(client.DryRunAll)) {
			return f.dryRunErr
		}
		return c.Patch(ctx, obj, p, options...)
	}
	f.cluster = fake.NewClientBuilder().WithScheme(scheme).WithReturnManagedFields().
		WithInterceptorFuncs(interceptor.Funcs{Patch: patch}).Build()
	f.must(f.cluster.Create(t.Context(), &sourcev1.GitRepository{
		ObjectMeta: metav1.ObjectMeta{Namespace: "flux", Name: rootSource}, Spec: sourcev1.GitRepositorySpec{URL: server.URL},
	}))
	f.restart()
	return f
}

// newDeliveredGitFixture starts with version A accepted.
func newDeliveredGitFixture(t *testing.T) *gitFixture {
	f := newGitFixture(t)
	f.want("A")
	f.commit()
	f.syncRoot()
	f.syncOwn()
	f.accepted()
	return f
}

// restart loses all that Git remembers.
func (f *gitFixture) restart() {
	woken := wake.NewSignal()
	f.woken = woken
	f.git = NewGit(f.cluster, f.cluster, nil, f.layout, writer.Options{
		Credentials: func(context.Context) (branch.Credentials, error) { return nil, nil },
		MayPush:     func(context.Context) error { return nil },
		Wake:        func(string) { woken.Send() }, Log: slog.New(slog.DiscardHandler),
	})
}

func (f *gitFixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *gitFixture) check(ok bool, complaint string) {
	f.Helper()
	if !ok {
		f.Fatal(complaint)
	}
}

func (f *gitFixture) environ() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + f.dir, "GIT_CONFIG_NOSYSTEM=1"}
}

// remote runs git in the served repository.
func (f *gitFixture) remote(args ...string) string {
	f.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Dir = f.dir
	cmd.Env = f.environ()
	output, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("git %s: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (f *gitFixture) head() string { return f.remote("rev-parse", "prod") }

// onBranch reports whether the branch has that version of the node.
func (f *gitFixture) onBranch(version string) bool {
	return slices.ContainsFunc(f.objectsIn(f.head(), "environments/shop/dev"), func(obj *unstructured.Unstructured) bool {
		return digestOf(obj) == version
	})
}

// The reconciler's part.

// want makes a version of the node due.
func (f *gitFixture) want(version string) {
	spec := fmt.Sprintf(`{"apiVersion": %q, "kind": "OCIRepository",
		"metadata": {"namespace": "dev", "name": "app", "annotations": {%q: %q}},
		"spec": {"url": "oci://registry.example.com/%s"}}`, sourcev1.GroupVersion, v1alpha1.AnnotationDigest, version, version)
	node := engine.Node{ID: gitNode, Component: "app", Digest: version, Spec: []byte(spec)}
	f.inventory[gitNode] = engine.Entry{Node: node, Pending: engine.Apply}
	f.target.Revision++
}

func (f *gitFixture) wantRemoved() {
	f.inventory[gitNode] = engine.Entry{Node: f.inventory[gitNode].Node, Pending: engine.Remove, Removing: true}
}

// reconcile prepares, and writes the node if that is due. It returns the refusal, if any.
func (f *gitFixture) reconcile() *engine.Refusal {
	f.Helper()
	steps := slices.DeleteFunc(f.inventory.Entries(), func(e engine.Entry) bool { return e.Pending == "" })
	var err error
	f.news, err = f.git.Prepare(f.Context(), f.target, f.inventory, steps)
	f.must(err)
	objects := &Driver{Live: f.cluster, Cache: f.cluster, Delivery: f.git}
	for _, e := range steps {
		f.inventory[e.ID] = objects.Write(f.Context(), f.target, e)
	}
	return f.inventory[gitNode].Refusal
}

func (f *gitFixture) accepted() {
	f.Helper()
	if refusal := f.reconcile(); refusal != nil {
		f.Fatalf("refused: %+v", *refusal)
	}
}

func (f *gitFixture) refused(status engine.Status, text string) {
	f.Helper()
	if refusal := f.reconcile(); refusal == nil || refusal.Status != status || !strings.Contains(refusal.Message, text) {
		f.Fatalf("got the refusal %+v, want %s with %q", refusal, status, text)
	}
}

func (f *gitFixture) waitsForFlux() {
	f.Helper()
	f.refused(engine.Unready, "waiting for Flux to apply the branch")
}

// runWriter runs the writer until it wakes the environment.
func (f *gitFixture) runWriter() {
	f.Helper()
	stop := wake.Start(f.Context(), f.git.Writer().Run)
	defer func() {
		stop()
		select {
		case <-f.woken:
		default:
		}
	}()
	select {
	case <-f.woken:
	case <-time.After(time.Minute):
		f.Fatal("the writer has not woken the environment")
	}
}

// commit submits the inventory, has it land, and reconciles again.
func (f *gitFixture) commit() {
	f.Helper()
	f.reconcile()
	f.runWriter()
	f.reconcile()
}

// Flux's part.

// get returns nil for an object that does not exist.
func (f *gitFixture) get(kind, namespace, name string) client.Object {
	f.Helper()
	obj, err := read(f.Context(), f.cluster, kind, namespace, name)
	f.must(err)
	return obj
}

func (f *gitFixture) repository(name string) *sourcev1.GitRepository {
	obj, _ := f.get(sourcev1.GitRepositoryKind, "flux", name).(*sourcev1.GitRepository)
	return obj
}

func (f *gitFixture) kustomization(name string) *kustomizev1.Kustomization {
	obj, _ := f.get(kustomizev1.KustomizationKind, "flux", name).(*kustomizev1.Kustomization)
	return obj
}

func (f *gitFixture) app() *sourcev1.OCIRepository {
	obj, _ := f.get(gitNode.Kind(), "dev", gitNode.Name()).(*sourcev1.OCIRepository)
	return obj
}

func (f *gitFixture) token(obj client.Object) string {
	return obj.GetAnnotations()[meta.ReconcileRequestAnnotation]
}

func (f *gitFixture) askedToFetch(name string) bool {
	repository := f.repository(name)
	return f.token(repository) != repository.Status.LastHandledReconcileAt
}

// patchAs merges a patch in the name of a field manager.
func (f *gitFixture) patchAs(manager string, obj client.Object, patch fields) {
	f.Helper()
	f.must(merge(f.Context(), client.WithFieldOwner(f.cluster, manager), obj, patch))
}

// setReady ends a run of Flux on obj.
func (f *gitFixture) setReady(obj client.Object, status fields) {
	f.Helper()
	status["observedGeneration"] = obj.GetGeneration()
	status["lastHandledReconcileAt"] = f.token(obj)
	status["conditions"] = []metav1.Condition{{Type: meta.ReadyCondition, Status: "True", ObservedGeneration: obj.GetGeneration()}}
	f.patchAs("flux-status", obj, fields{"status": status})
}

// fetch has a GitRepository fetch a commit.
func (f *gitFixture) fetch(name, commit string) {
	f.Helper()
	f.setReady(f.repository(name), fields{"artifact": fields{"revision": "prod@sha1:" + commit}})
}

// apply has a Kustomization apply what its GitRepository has fetched.
func (f *gitFixture) apply(name string) {
	f.Helper()
	k := f.kustomization(name)
	revision := f.repository(k.Spec.SourceRef.Name).Status.Artifact.Revision
	entries := []kustomizev1.ResourceRef{}
	for _, obj := range f.objectsIn(strings.TrimPrefix(revision, "prod@sha1:"), strings.TrimPrefix(k.Spec.Path, "./stackbridge/")) {
		id := inventoryID(obj.GroupVersionKind().GroupKind(), obj.GetNamespace(), obj.GetName())
		entries = append(entries, kustomizev1.ResourceRef{ID: id})
		f.applyObject(obj)
	}
	f.setReady(k, fields{"lastAppliedRevision": revision, "inventory": fields{"entries": entries}})
}

func (f *gitFixture) applyObject(obj *unstructured.Unstructured) {
	f.Helper()
	// No controller would take them off.
	obj.SetFinalizers(nil)
	f.must(f.cluster.Apply(f.Context(), client.ApplyConfigurationFromUnstructured(obj),
		client.FieldOwner(syncManager), client.ForceOwnership))
}

// objectsIn reads the objects in a file or a folder below the Cluster's path.
func (f *gitFixture) objectsIn(commit, name string) (objects []*unstructured.Unstructured) {
	f.Helper()
	for file := range strings.FieldsSeq(f.remote("ls-tree", "-r", "--name-only", commit, path.Join("stackbridge", name))) {
		if path.Base(file) == "kustomization.yaml" {
			continue
		}
		for document := range strings.SplitSeq(f.remote("show", commit+":"+file), "---\n") {
			obj := &unstructured.Unstructured{}
			f.must(yaml.Unmarshal([]byte(document), obj))
			objects = append(objects, obj)
		}
	}
	return objects
}

// syncRoot has Flux fetch the head through the cluster's GitRepository, and apply the parent Kustomization and its folder.
func (f *gitFixture) syncRoot() {
	f.Helper()
	f.fetch(rootSource, f.head())
	f.applyObject(f.objectsIn(f.head(), "sync.yaml")[0])
	f.apply(rootSync)
}

// syncOwn has Flux fetch the head, and apply the environment's folder.
func (f *gitFixture) syncOwn() {
	f.Helper()
	f.fetch(ownSync, f.head())
	f.apply(ownSync)
}

package delivery

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/git/writer"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/gitlayout"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

const (
	// rootSpecTTL is how long the root's spec is cached. It is not ours, and so not watched.
	rootSpecTTL = 5 * time.Second
	// shardTimeout is how long a shard has to clear away what it has fetched.
	shardTimeout = 5 * time.Second
)

// flux is the cluster's side of Git delivery. The root is the Cluster's sourceRef.
type flux struct {
	live   client.Client
	cache  client.Reader
	layout gitlayout.Layout

	mu   sync.Mutex
	spec sourcev1.GitRepositorySpec
	read time.Time
}

// syncPair is a GitRepository, and the Kustomization that applies what it fetches. Each may be nil.
type syncPair struct {
	repository, kustomization client.Object
	// shared is set for the root, which applies what is not one environment's.
	shared bool
}

func (r syncPair) complete() bool { return r.repository != nil && r.kustomization != nil }

func (r syncPair) suspended() bool {
	k, ok := r.kustomization.(*kustomizev1.Kustomization)
	return ok && k.Spec.Suspend
}

func (f *flux) readPair(ctx context.Context, from client.Reader, repository, kustomization string) (r syncPair, err error) {
	namespace := f.layout.Git.SourceRef.Namespace
	if r.repository, err = read(ctx, from, sourcev1.GitRepositoryKind, namespace, repository); err == nil {
		r.kustomization, err = read(ctx, from, kustomizev1.KustomizationKind, namespace, kustomization)
	}
	return r, err
}

// own reads the two objects that sync an environment.
func (f *flux) own(ctx context.Context, from client.Reader, t driver.Target) (syncPair, error) {
	name := f.layout.Sync(environmentOf(t))
	return f.readPair(ctx, from, name, name)
}

// cached is what the cache has of an environment's object, or nil.
func (f *flux) cached(ctx context.Context, t driver.Target, id engine.ID) client.Object {
	obj, _ := read(ctx, f.cache, id.Kind(), t.Namespace, id.Name())
	return obj
}

func (f *flux) root(ctx context.Context) (syncPair, error) {
	root, err := f.readPair(ctx, f.live, f.layout.Git.SourceRef.Name, f.layout.Parent())
	root.shared = true
	return root, err
}

// settled succeeds if each of the two that exists has done what it was last asked. No
// fault here ends a revision early: the branch is tried again until the deadline.
func (r syncPair) settled() error {
	source := readiness.SourceOf(r.repository)
	if source != nil {
		if result := source.Result(); result.Status != engine.Ready {
			return withholding(unsettled(sourcev1.GitRepositoryKind, r.repository, result), result, "fetch")
		}
	}
	if k, ok := r.kustomization.(*kustomizev1.Kustomization); ok && source != nil {
		switch result := readiness.Kustomization(k, source); {
		case result.Status == engine.Ready:
		case r.shared:
			return withholding(unsettled(kustomizev1.KustomizationKind, k, result), result, "apply")
		default:
			return unsettled(kustomizev1.KustomizationKind, k, result)
		}
	}
	return nil
}

func unsettled(kind string, obj client.Object, result readiness.Result) error {
	if result.Status == engine.Working {
		return errNotApplied
	}
	return driver.RefuseFor(result.Problem, engine.Unready, "%s %s/%s: %s", kind, obj.GetNamespace(), obj.GetName(), result.Message)
}

// withholding keeps Flux's account of a fault from tenants: it names the remote, its Secret, or the objects of others.
func withholding(err error, result readiness.Result, verb string) error {
	if result.Status == engine.Working || result.Status == engine.Suspended {
		return err
	}
	return refuseDiscreetly(err,
		"Flux cannot %s the cluster's branch; an administrator sees why in the status, or in the server's log", verb)
}

// follow has Flux fetch the files that have landed, and succeeds once they are applied.
func (f *flux) follow(ctx context.Context, t driver.Target, s *gitState, progress writer.Progress) error {
	// The cache is believed only when it says to wait: whatever changes that wakes the environment.
	if cached, _ := f.own(ctx, f.cache, t); s.phase(progress) == syncAsked && cached.complete() && !cached.suspended() {
		if err := cached.settled(); err != nil {
			return err
		}
	}
	own, err := f.own(ctx, f.live, t)
	if err != nil {
		return err
	}
	if err := f.resume(ctx, own); err != nil {
		return err
	}
	if s.phase(progress) == syncCommitted {
		if err := f.askToFetch(ctx, own, progress); err != nil {
			return err
		}
		s.asked = progress.Landed
	}
	if own.complete() {
		s.appliedObjects = InventoryOf(own.kustomization)
		return own.settled()
	}
	root, err := f.root(ctx)
	if err != nil {
		return err
	}
	return cmp.Or(root.settled(), driver.Refuse(engine.Unready,
		"waiting for Flux to read ./%s on branch %s; if this lasts, run: stackbridge check", f.layout.Git.Path, f.layout.Git.Branch))
}

func (f *flux) askToFetch(ctx context.Context, own syncPair, progress writer.Progress) error {
	switch {
	case !own.complete():
		// The root creates the environment's own pair, which may be new or lost.
		root, err := f.root(ctx)
		if err != nil {
			return err
		}
		return f.ask(ctx, own.repository, root.repository, root.kustomization)
	case !progress.Committed:
		// There may be nothing new to fetch, and then a repair needs a run of its own.
		return f.ask(ctx, own.repository, own.kustomization)
	}
	return f.ask(ctx, own.repository)
}

// ask has Flux reconcile each of the objects that is not nil.
func (f *flux) ask(ctx context.Context, objects ...client.Object) error {
	for _, obj := range objects {
		if obj == nil {
			continue
		}
		if err := request(ctx, f.live, obj, NewToken()); err != nil {
			return err
		}
	}
	return nil
}

// resume lifts the suspension that an earlier commit has given an environment's Kustomization. The commit that
// ends it arrives through the cluster's own GitRepository, which may not see it before its next interval.
// A suspension by a person stays.
func (f *flux) resume(ctx context.Context, own syncPair) error {
	fromBranch := func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == syncManager && managedSpec(entry)["f:suspend"] != nil
	}
	if !own.suspended() || !slices.ContainsFunc(own.kustomization.GetManagedFields(), fromBranch) {
		return nil
	}
	return merge(ctx, f.live, own.kustomization, fields{"spec": fields{"suspend": nil}})
}

// removeSync deletes an environment's own GitRepository and Kustomization, once the parent would not put them back.
func (f *flux) removeSync(ctx context.Context, t driver.Target, s *gitState, progress writer.Progress) error {
	own, err := f.own(ctx, f.live, t)
	if err != nil {
		return err
	}
	root, err := f.root(ctx)
	if err != nil {
		return err
	}
	// A root that has never fetched anything can put nothing back.
	if readiness.SourceOf(root.repository).Revision() != "" {
		if s.phase(progress) == syncCommitted {
			if err := f.ask(ctx, root.repository); err != nil {
				return err
			}
			s.asked = progress.Landed
		}
		if err := root.settled(); err != nil {
			return err
		}
	}
	if slices.Contains(InventoryOf(root.kustomization), f.heldAs(f.layout.Sync(environmentOf(t)))) {
		return driver.Refuse(engine.Unready,
			"Flux still syncs it, and so is not reading branch %s as committed; if this lasts, run: stackbridge check", f.layout.Git.Branch)
	}
	for _, obj := range []client.Object{own.kustomization, own.repository} {
		if obj != nil {
			if err := f.discard(ctx, obj); client.IgnoreNotFound(err) != nil {
				return err
			}
			return driver.Refuse(engine.Unready, "waiting for %s/%s, which synced it, to go", obj.GetNamespace(), obj.GetName())
		}
	}
	return nil
}

// discard deletes an object that syncs an environment. One that its shard does not let go is
// handed to the main controllers, because it moved to that shard without proof that it runs.
func (f *flux) discard(ctx context.Context, obj client.Object) error {
	since := obj.GetDeletionTimestamp()
	if since != nil && time.Since(since.Time) > shardTimeout && obj.GetLabels()[render.LabelShard] != "" {
		return merge(ctx, f.live, obj, fields{"metadata": fields{"labels": fields{render.LabelShard: nil}}})
	}
	return f.live.Delete(ctx, obj)
}

func (f *flux) rootRepository(ctx context.Context) (*sourcev1.GitRepository, error) {
	ref := f.layout.Git.SourceRef
	return driver.Get(ctx, f.live, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &sourcev1.GitRepository{})
}

// rootSpec returns the spec that each environment's GitRepository copies.
func (f *flux) rootSpec(ctx context.Context) (sourcev1.GitRepositorySpec, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.read) < rootSpecTTL {
		return f.spec, nil
	}
	root, err := f.rootRepository(ctx)
	if ref := f.layout.Git.SourceRef; err == nil && root == nil {
		err = driver.Refuse(engine.Unready,
			"the cluster has no GitRepository %s/%s; set the Cluster's git.sourceRef to the one that reads branch %s",
			ref.Namespace, ref.Name, f.layout.Git.Branch)
	}
	if err == nil {
		f.spec = root.Spec
		f.read = time.Now()
	}
	return f.spec, err
}

func (f *flux) fetchRoot(ctx context.Context) error {
	root, err := f.rootRepository(ctx)
	if err != nil || root == nil {
		return err
	}
	return f.ask(ctx, root)
}

// mayCreateBranch refuses to replace a branch that has vanished with one that
// holds our files alone, if Flux would then prune what others had there.
func (f *flux) mayCreateBranch(ctx context.Context) error {
	git := f.layout.Git
	readers, err := Readers(ctx, f.live, *git.SourceRef)
	if err != nil {
		return err
	}
	parent := f.heldAs(f.layout.Parent())
	for _, k := range readers {
		hadIt := strings.HasPrefix(strings.TrimPrefix(k.Status.LastAppliedRevision, "refs/heads/"), git.Branch+"@")
		if holds := InventoryOf(&k); hadIt && k.Spec.Prune && slices.ContainsFunc(holds, func(id string) bool { return id != parent }) {
			return fmt.Errorf(
				"it has vanished, and with a new one Kustomization %s/%s would prune what it had there; push the old branch again",
				k.Namespace, k.Name)
		}
	}
	return nil
}

// heldAs names one of our own Kustomizations as Flux's inventories do.
func (f *flux) heldAs(name string) string {
	return inventoryID(kustomizev1.GroupVersion.WithKind(kustomizev1.KustomizationKind).GroupKind(), f.layout.Git.SourceRef.Namespace, name)
}

// Readers lists the Kustomizations that apply the given GitRepository.
func Readers(ctx context.Context, from client.Reader, repository v1alpha1.ObjectRef) ([]kustomizev1.Kustomization, error) {
	var list kustomizev1.KustomizationList
	err := from.List(ctx, &list)
	return slices.DeleteFunc(list.Items, func(k kustomizev1.Kustomization) bool {
		ref := k.Spec.SourceRef
		return ref.Kind != sourcev1.GitRepositoryKind || ref.Name != repository.Name ||
			cmp.Or(ref.Namespace, k.Namespace) != repository.Namespace
	}), err
}

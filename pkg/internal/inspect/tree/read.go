package tree

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/helmstore"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

const (
	mostNamespaces = 5
	// MostObjects are in one page of a list, which covers one kind in one namespace.
	MostObjects = 1000
	// mostCustomLists bounds the lists of custom resources, of which each covers one kind in one namespace.
	mostCustomLists = 30
)

// builtIn are the kinds that are always read.
var builtIn = []struct {
	schema.GroupVersionKind
	list client.ObjectList
}{
	{appsv1.SchemeGroupVersion.WithKind("Deployment"), &appsv1.DeploymentList{}},
	{appsv1.SchemeGroupVersion.WithKind("ReplicaSet"), &appsv1.ReplicaSetList{}},
	{appsv1.SchemeGroupVersion.WithKind("StatefulSet"), &appsv1.StatefulSetList{}},
	{appsv1.SchemeGroupVersion.WithKind("DaemonSet"), &appsv1.DaemonSetList{}},
	{batchv1.SchemeGroupVersion.WithKind("Job"), &batchv1.JobList{}},
	{batchv1.SchemeGroupVersion.WithKind("CronJob"), &batchv1.CronJobList{}},
	{corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"), &corev1.PersistentVolumeClaimList{}},
	{corev1.SchemeGroupVersion.WithKind("Pod"), &corev1.PodList{}},
}

// Scope is an environment, and the ways into its cluster.
type Scope struct {
	Namespace string
	// ClusterWide is set for access: cluster. Without it, nothing outside Namespace is read, whatever a release claims to hold.
	ClusterWide bool
	Contents    contents.Contents
	// Pages is how many of each list are read. One always is.
	Pages int
	// Server has the server's own rights, and Account those of the environment.
	Server, Account client.Client
}

// Read reads the given releases and checks, and what they have made. It never fails: what is refused, or not read when ctx ends, is noted.
func (s Scope) Read(ctx context.Context, releases []engine.ID) Tree {
	r := &reader{Scope: s, tree: Tree{Releases: map[engine.ID]*Release{}}}
	for _, id := range releases {
		if id.Kind() == render.JobCheckKind {
			r.tree.checks = true
		} else {
			r.tasks.Go(func() { r.release(ctx, id) })
		}
	}
	r.tasks.Wait()

	namespaces := s.Namespaces(r.tree)
	for _, namespace := range namespaces {
		for _, kind := range builtIn {
			r.tasks.Go(func() { r.needed(kind.Kind+"s", r.list(ctx, s.Server, kind.GroupVersionKind, kind.list, namespace)) })
		}
	}
	r.tasks.Wait()

	// An operator can make custom resources in its turn, which only the owners of what they make tell of.
	var done []customList
	for next := r.customLists(namespaces, done); len(next) > 0; next = r.customLists(namespaces, done) {
		for _, one := range next {
			r.tasks.Go(func() { r.note(one.Kind+" objects", r.custom(ctx, one)) })
		}
		r.tasks.Wait()
		done = append(done, next...)
	}
	slices.SortFunc(r.tree.Objects, NewestFirst)
	slices.Sort(r.tree.Unread)
	r.tree.Unread = slices.Compact(r.tree.Unread)
	return r.tree
}

// Namespaces lists where the releases of a tree deploy, the environment's own first.
func (s Scope) Namespaces(t Tree) []string {
	if len(t.Releases) == 0 && !t.checks {
		return nil
	}
	if !s.ClusterWide {
		return []string{s.Namespace}
	}
	var others []string
	for _, release := range t.Releases {
		others = append(others, release.TargetNamespace())
		for _, o := range release.Listed {
			others = append(others, o.Namespace)
		}
	}
	slices.Sort(others)
	others = slices.DeleteFunc(slices.Compact(others), func(name string) bool { return name == s.Namespace || name == "" })
	return append([]string{s.Namespace}, others[:min(len(others), mostNamespaces-1)]...)
}

// reader reads side by side.
type reader struct {
	Scope
	tasks sync.WaitGroup

	mu   sync.Mutex
	tree Tree
}

func (r *reader) release(ctx context.Context, id engine.ID) {
	obj, err := kube.New(id.Kind())
	if err == nil {
		err = r.Server.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: id.Name()}, obj)
	}
	if err != nil {
		r.needed(string(id), client.IgnoreNotFound(err))
		return
	}
	known := r.Contents.Nodes[id]
	release := &Release{Object: obj, ID: id, Listed: slices.Concat(known.Objects, known.Hooks)}
	if hr, ok := obj.(*helmv2.HelmRelease); ok {
		record, err := r.record(ctx, hr)
		r.note("Helm's record of "+hr.Name, err)
		release.Listed = append(release.Listed, recorded(record)...)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tree.Releases[id] = release
}

// record is nil if Helm has none.
func (r *reader) record(ctx context.Context, hr *helmv2.HelmRelease) (*helmstore.Release, error) {
	current, err := labels.Parse("owner=helm,status!=superseded,name=" + helmstore.Name(hr))
	if err != nil {
		return nil, err
	}
	var stored corev1.SecretList
	if err := r.Account.List(ctx, &stored, &client.ListOptions{Namespace: hr.GetStorageNamespace(), LabelSelector: current}); err != nil {
		return nil, err
	}
	return helmstore.Latest(stored.Items)
}

// tooManyError is a list that goes on after that many objects.
type tooManyError int

func (n tooManyError) Error() string { return fmt.Sprintf("only the first %d were read", int(n)) }

// ErrTooMany is a list that has more than [MostObjects].
var ErrTooMany error = tooManyError(MostObjects)

// list reads each page into a copy of empty.
func (r *reader) list(ctx context.Context, from client.Reader, kind schema.GroupVersionKind, empty client.ObjectList, in string) error {
	pages, next := max(1, r.Pages), ""
	for range pages {
		page, _ := empty.DeepCopyObject().(client.ObjectList)
		items, err := driver.List(ctx, from, page, &client.ListOptions{Namespace: in, Limit: MostObjects, Continue: next})
		for _, obj := range items {
			obj.GetObjectKind().SetGroupVersionKind(kind)
		}
		r.mu.Lock()
		r.tree.Objects = append(r.tree.Objects, items...)
		r.mu.Unlock()
		next = page.GetContinue()
		if err != nil || next == "" {
			return err
		}
	}
	return tooManyError(pages * MostObjects)
}

// customList is a kind in a namespace.
type customList struct {
	schema.GroupKind
	namespace string
}

// customLists gives the custom kinds that are listed or own something, and have yet to be read.
func (r *reader) customLists(namespaces []string, done []customList) (next []customList) {
	var named []v1alpha1.Object
	for _, release := range r.tree.Releases {
		named = append(named, release.Listed...)
	}
	for _, obj := range r.tree.Objects {
		for _, owner := range obj.GetOwnerReferences() {
			kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind)
			named = append(named, v1alpha1.Object{Group: kind.Group, Kind: kind.Kind, Namespace: obj.GetNamespace()})
		}
	}
	for _, o := range named {
		one := customList{schema.GroupKind{Group: o.Group, Kind: o.Kind}, o.Namespace}
		reachable := slices.Contains(namespaces, o.Namespace) || o.Namespace == "" && r.ClusterWide
		if o.Group != "" && contents.HasStatus(o) && reachable && !slices.Contains(done, one) && !slices.Contains(next, one) {
			next = append(next, one)
		}
	}
	return next[:min(len(next), mostCustomLists-len(done))]
}

// custom reads as the environment. Where that is refused, the server's own rights do for what is in a namespace.
func (r *reader) custom(ctx context.Context, one customList) error {
	mapping, err := r.Account.RESTMapper().RESTMapping(one.GroupKind)
	if apimeta.IsNoMatchError(err) {
		return nil
	} else if err != nil {
		return err
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(mapping.GroupVersionKind)
	err = r.list(ctx, r.Account, mapping.GroupVersionKind, list, one.namespace)
	if apierrors.IsForbidden(err) && mapping.Scope.Name() == apimeta.RESTScopeNameNamespace && one.namespace != "" {
		return r.list(ctx, r.Server, mapping.GroupVersionKind, list, one.namespace)
	}
	return err
}

// needed notes the failure of a read without which Pods may be missed.
func (r *reader) needed(what string, err error) {
	r.note(what, err)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tree.Incomplete = r.tree.Incomplete || err != nil
}

func (r *reader) note(what string, err error) {
	if err == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tree.Unread = append(r.tree.Unread, Unread(what, err))
}

// Unread words a failed read. The error's text is left out: it holds the cluster's address, and tenants read this.
func Unread(what string, err error) string {
	switch {
	case errors.As(err, new(tooManyError)):
		return what + ": " + err.Error()
	case apierrors.IsForbidden(err):
		return what + ": the server lacks the permission, as stackbridge check shows"
	case errors.Is(err, context.DeadlineExceeded):
		return what + ": the cluster did not answer in time"
	}
	return what + ": the request failed"
}

package customresource

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
)

// lookupTimeout keeps a slow API server from holding up a change for the sake of its commit.
const lookupTimeout = 5 * time.Second

// commits finds the commits behind resources. It is asked from a change's first sight on, because Flux soon forgets.
type commits struct {
	flux client.Reader
	// reread gives a resource with its managed fields, which the watches drop.
	reread func(context.Context, *unstructured.Unstructured) (*unstructured.Unstructured, error)
	// found has a [finding] for each resource's UID.
	found *lru.Cache
}

// finding is the commit of one write, and the document that it led to.
type finding struct {
	document, commit string
	write            write
}

func newCommits(ctx context.Context, home *kube.Home) (*commits, error) {
	access, err := home.Access(ctx, nil)
	if err != nil {
		return nil, err
	}
	flux, err := kube.Client(access.Config)
	if err != nil {
		return nil, err
	}
	config := *access.Config
	config.QPS = -1
	resources, err := dynamic.NewForConfig(&config)
	reread := func(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		resource, _ := meta.UnsafeGuessKindToResource(obj.GroupVersionKind())
		// The server's role may list these, but not get one.
		named := metav1.ListOptions{FieldSelector: "metadata.name=" + obj.GetName()}
		list, err := resources.Resource(resource).Namespace(obj.GetNamespace()).List(ctx, named)
		if err != nil || len(list.Items) == 0 {
			return obj, err
		}
		return &list.Items[0], nil
	}
	return &commits{flux: flux, reread: reread, found: lru.New(1 << 10)}, err
}

// of gives the commit behind a resource that is not stored yet, or none. last says who stored the document before.
func (c *commits) of(ctx context.Context, r *resource, last func() (v1alpha1.Author, error)) (string, error) {
	if ownerOf(r.object, kustomizev1.GroupVersion).Name == "" && ownerOf(r.object, helmv2.GroupVersion).Name == "" {
		return "", nil
	}
	cached, _ := c.found.Get(r.object.GetUID())
	earlier, _ := cached.(finding)
	document := fmt.Sprintf("%d %x", r.object.GetGeneration(), sha256.Sum256(r.document))
	if earlier.document == document {
		return earlier.commit, nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	obj, err := c.reread(ctx, r.object)
	if err != nil || obj.GetUID() != r.object.GetUID() || obj.GetGeneration() != r.object.GetGeneration() ||
		!maps.Equal(obj.GetLabels(), r.object.GetLabels()) {
		return "", err
	}
	stored, err := last()
	w := soleWrite(obj)
	// Whoever only removes a label leaves no trace in the managed fields. Then Flux's write has been accounted for already.
	if err != nil || w.at.Before(stored.At.Truncate(time.Second)) {
		return "", err
	}
	commit, err := c.behind(ctx, obj, w, cmp.Or(earlier.commit, stored.Commit))
	if commit == "" || commit == stored.Commit && !w.at.After(stored.At) || commit == earlier.commit && w == earlier.write {
		return "", err
	}
	c.found.Add(obj.GetUID(), finding{document, commit, w})
	return commit, nil
}

func ownerOf(obj metav1.Object, of schema.GroupVersion) client.ObjectKey {
	return client.ObjectKey{Namespace: obj.GetLabels()[of.Group+"/namespace"], Name: obj.GetLabels()[of.Group+"/name"]}
}

func (c *commits) behind(ctx context.Context, obj *unstructured.Unstructured, w write, before string) (string, error) {
	id := inventoryID(obj, v1alpha1.Group, obj.GetKind())
	switch w.manager {
	case kustomizeManager:
		return c.ofKustomization(ctx, obj, id, before)
	case helmManager:
		var h helmv2.HelmRelease
		if err := c.flux.Get(ctx, ownerOf(obj, helmv2.GroupVersion), &h); err != nil || !releases(&h, obj.GetNamespace(), id) {
			return "", err
		}
		switch edit := soleWrite(&h); {
		case edit.manager == kustomizeManager && followsEdit(&h, edit.at, w.at):
			return c.ofKustomization(ctx, &h, inventoryID(&h, helmv2.GroupVersion.Group, helmv2.HelmReleaseKind), before)
		case w.at.Sub(edit.at) > followsWithin:
			return chartCommit(&h, w.at), nil
		}
	}
	return "", nil
}

// ofKustomization gives the commit from which kustomize-controller last wrote obj.
func (c *commits) ofKustomization(ctx context.Context, obj metav1.Object, id, before string) (string, error) {
	var k kustomizev1.Kustomization
	if err := c.flux.Get(ctx, ownerOf(obj, kustomizev1.GroupVersion), &k); err != nil || !applies(&k, id) {
		return "", err
	}
	runs := runsAt(&k, soleWrite(obj).at)
	for i, r := range runs {
		// A Kustomization says where its artifact comes from only once it is done.
		if ref := k.Spec.SourceRef; r.origin == "" && ref.Kind == sourcev1.OCIRepositoryKind {
			var source sourcev1.OCIRepository
			key := client.ObjectKey{Namespace: cmp.Or(ref.Namespace, k.Namespace), Name: ref.Name}
			if err := c.flux.Get(ctx, key, &source); err != nil {
				return "", err
			}
			if artifact := source.GetArtifact(); artifact != nil && artifact.Revision == r.revision {
				runs[i].origin = artifact.Metadata["org.opencontainers.image.revision"]
			}
		}
	}
	return soleCommit(runs, before), nil
}

// findCommits notes the commit behind each member that has yet to be stored. One that cannot be found is no reason to wait.
func (r *runner) findCommits(ctx context.Context, f *family) {
	for _, member := range f.members {
		if !member.changed() || member.foreign() || member.deleted() || member.expired() {
			continue
		}
		var err error
		member.commit, err = r.commits.of(ctx, member, func() (v1alpha1.Author, error) { return r.session.LastEdit(ctx, member.Ref) })
		if err != nil {
			r.Log.Debug("cannot find the commit", "tenant", member.Tenant, "of", member.String(), "error", err)
		}
	}
}

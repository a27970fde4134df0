package customresource

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// Kubernetes has no transactions, so the resources of one commit arrive one by one.
const (
	// settle is how long a family must be left alone before its changes are stored.
	settle = 2 * time.Second
	// grace is how long a change that does not fit the others waits for one that makes it fit.
	grace = 10 * time.Second
)

// family is a Stack and the Environments that name it, or one Cluster, during one reconcile.
type family struct {
	// head names the Stack or Cluster, which need not be a resource.
	head service.Ref
	// members has the Environments first.
	members []*resource
	// quiet is the time since a member was edited.
	quiet time.Duration
	// stored also has the Stack, the Clusters and the environments that the members name.
	stored map[service.Ref]service.DocumentStatus
}

func newFamily(head service.Ref, objects []*unstructured.Unstructured, quiet time.Duration) *family {
	f := &family{head: head, quiet: quiet}
	for _, obj := range objects {
		f.members = append(f.members, read(obj))
	}
	slices.SortFunc(f.members, func(a, b *resource) int { return cmp.Compare(a.String(), b.String()) })
	return f
}

// headMember is nil if the head is no resource.
func (f *family) headMember() *resource {
	if i := slices.IndexFunc(f.members, func(r *resource) bool { return r.Ref == f.head }); i >= 0 {
		return f.members[i]
	}
	return nil
}

func clusterRef(name string) service.Ref { return service.Ref{Kind: v1alpha1.KindCluster, Name: name} }

// refs lists the documents that the family depends on.
func (f *family) refs() []service.Ref {
	refs := []service.Ref{f.head}
	for _, r := range f.members {
		if r.Ref != f.head {
			refs = append(refs, r.Ref)
		}
		if r.environment != nil {
			refs = append(append(refs, clusterRef(r.environment.Cluster)), r.uses()...)
		}
	}
	return refs
}

// places lists where the family runs, or is about to.
func (f *family) places() (places []place) {
	if f.head.Kind == v1alpha1.KindCluster {
		return []place{{cluster: f.head.Name}}
	}
	for _, env := range f.stored[f.head].Environments {
		places = append(places, place{env.Cluster, env.Namespace})
	}
	for _, r := range f.members {
		if r.environment != nil {
			places = append(places, place{r.environment.Cluster, r.environment.Namespace})
		}
	}
	return places
}

// plan says what to store. A changed head goes first, in one transaction with the running environments
// that follow it, so that none is released with half of a change. The other changes go alone, afterwards.
func (f *family) plan() (together, alone []*resource) {
	if f.quiet < settle {
		return nil, nil
	}
	if head := f.headMember(); head != nil && head.changed() && !head.foreign() {
		together = append(together, head)
	}
	for _, r := range f.members {
		switch {
		case r.Ref == f.head, r.foreign(), r.tearingDown(), r.expired():
		case len(together) > 0 && r.follows() && r.stored.Environment.Stack == f.head.Name:
			// An unchanged follower that the head would break holds it back while its own change may still come. Then it fails alone.
			if r.changed() || f.quiet < grace {
				together = append(together, r)
			}
		case r.changed() && r.faults == nil:
			alone = append(alone, r)
		}
	}
	return f.withUsed(together, alone)
}

// awaited gives the resource that a deleted Environment waits for. A teardown goes by what is
// stored, so it must not overtake a change that asks to keep something, or one that may still come.
func (f *family) awaited(r *resource) *resource {
	if r.Kind != v1alpha1.KindEnvironment || !r.deleted() || r.tearingDown() {
		return nil
	}
	if head := f.headMember(); head != nil && r.follows() && !head.foreign() && head.changed() && head.keeps() {
		return head
	}
	if f.quiet < settle || r.changed() && r.keeps() {
		return r
	}
	return nil
}

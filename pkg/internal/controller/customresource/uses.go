package customresource

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// uses lists the environments that must be stored before the resource, or with it.
func (r *resource) uses() (refs []service.Ref) {
	if r.environment == nil {
		return nil
	}
	for _, use := range r.environment.Uses() {
		refs = append(refs, service.Ref{Kind: v1alpha1.KindEnvironment, Tenant: r.Tenant, Name: use.Name})
	}
	return refs
}

// absent lists those that r uses, and that are not stored or are on their way out.
func (f *family) absent(r *resource) []service.Ref {
	return slices.DeleteFunc(r.uses(), func(ref service.Ref) bool {
		return f.stored[ref].Document != nil && f.stored[ref].Environment.Phase != v1alpha1.PhaseDeleting
	})
}

// trace follows what each member waits for through the other resources, and returns where those will run.
// The store cannot refuse a cycle of which it has no part: its resources would only wait for each other.
func (f *family) trace(find func(service.Ref) *unstructured.Unstructured) (places []place) {
	for _, member := range f.members {
		next := f.absent(member)
		if len(next) == 0 {
			continue
		}
		envs, seen := []*model.Environment{member.environment}, map[service.Ref]bool{member.Ref: true}
		for ; len(next) > 0; next = next[1:] {
			obj := find(next[0])
			if obj == nil || seen[next[0]] {
				continue
			}
			seen[next[0]] = true
			if other := read(obj); other.environment != nil {
				envs = append(envs, other.environment)
				next = append(next, other.uses()...)
				places = append(places, place{other.environment.Cluster, other.environment.Namespace})
			}
		}
		// The search starts at the member, so a cycle through it is reported there.
		own := slices.DeleteFunc(model.Cycles(envs, nil), func(p v1alpha1.Problem) bool {
			return p.Document != member.Kind+"/"+member.Name
		})
		member.cyclic = len(own) > 0
		if member.cyclic {
			member.refusal = invalid(revision.AsProblems(own), member.Ref)
		}
	}
	return places
}

// withUsed adds to a transaction the new members that it cannot do without. Of the
// changes that go alone, it drops those that have yet to get what they use.
func (f *family) withUsed(together, alone []*resource) (_, _ []*resource) {
	for i := 0; i < len(together); i++ {
		for _, ref := range f.absent(together[i]) {
			if at := slices.IndexFunc(alone, func(r *resource) bool { return r.Ref == ref }); at >= 0 {
				together = append(together, alone[at])
				alone = slices.Delete(alone, at, at+1)
			}
		}
	}
	return together, slices.DeleteFunc(alone, func(r *resource) bool { return len(f.absent(r)) > 0 })
}

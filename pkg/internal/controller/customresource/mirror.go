package customresource

import (
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// mirror holds the watched resources by family. One lock covers a resource and
// the time of its change, so no reconcile can take a new resource for a settled one.
type mirror struct {
	mutex    sync.Mutex
	families map[service.Ref]*mirrored
}

type mirrored struct {
	objects map[service.Ref]*unstructured.Unstructured
	changed time.Time
	// places are those whose news from the database matter to the family.
	places []place
}

// place is an environment's namespace, or without one, a cluster itself.
type place struct{ cluster, namespace string }

func newMirror() *mirror { return &mirror{families: map[service.Ref]*mirrored{}} }

// update takes in a change, of which either side may be nil, and returns the families that it affects.
func (m *mirror) update(before, after *unstructured.Unstructured, now time.Time) (heads []service.Ref) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if after != nil {
		head := headOf(after)
		if m.families[head] == nil {
			m.families[head] = &mirrored{objects: map[service.Ref]*unstructured.Unstructured{}}
		}
		m.families[head].objects[refOf(after)] = after
		if before == nil || edited(before, after) {
			m.families[head].changed = now
		}
		heads = append(heads, head)
	}
	if before != nil && !slices.Contains(heads, headOf(before)) {
		head := headOf(before)
		if left := m.families[head]; left != nil {
			delete(left.objects, refOf(before))
			if len(left.objects) == 0 {
				delete(m.families, head)
			}
		}
		heads = append(heads, head)
	}
	return heads
}

// edited is false for the controller's own writes.
func edited(before, after *unstructured.Unstructured) bool {
	return before.GetUID() != after.GetUID() || before.GetGeneration() != after.GetGeneration() ||
		!maps.Equal(before.GetLabels(), after.GetLabels()) || !maps.Equal(before.GetAnnotations(), after.GetAnnotations())
}

// family returns a family's resources, and when one of them was last edited.
func (m *mirror) family(head service.Ref) ([]*unstructured.Unstructured, time.Time) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if f := m.families[head]; f != nil {
		return slices.Collect(maps.Values(f.objects)), f.changed
	}
	return nil, time.Time{}
}

// find returns a resource of any family, or nil.
func (m *mirror) find(ref service.Ref) *unstructured.Unstructured {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, f := range m.families {
		if obj := f.objects[ref]; obj != nil {
			return obj
		}
	}
	return nil
}

func (m *mirror) setPlaces(head service.Ref, places []place) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if f := m.families[head]; f != nil {
		f.places = places
	}
}

// concerned lists the families that a change in the database may be about.
func (m *mirror) concerned(change store.Change) (heads []service.Ref) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for head, f := range m.families {
		if slices.ContainsFunc(f.places, func(p place) bool { return change.Concerns(p.cluster, p.namespace) }) {
			heads = append(heads, head)
		}
	}
	return heads
}

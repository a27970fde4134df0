package harness

import (
	"context"
	"path"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
)

// kinds are those that a journal records, by the names that tests use.
var kinds = map[string]schema.GroupVersionResource{
	"claim":          {Version: "v1", Resource: "persistentvolumeclaims"},
	"configmap":      {Version: "v1", Resource: "configmaps"},
	"namespace":      {Version: "v1", Resource: "namespaces"},
	"pod":            {Version: "v1", Resource: "pods"},
	"secret":         {Version: "v1", Resource: "secrets"},
	"serviceaccount": {Version: "v1", Resource: "serviceaccounts"},
	"deployment":     {Group: "apps", Version: "v1", Resource: "deployments"},
	"statefulset":    {Group: "apps", Version: "v1", Resource: "statefulsets"},
	"helmrelease":    {Group: "helm.toolkit.fluxcd.io", Version: "v2", Resource: "helmreleases"},
	"kustomization":  {Group: "kustomize.toolkit.fluxcd.io", Version: "v1", Resource: "kustomizations"},
}

// Event is one state that an object was in.
type Event struct {
	*unstructured.Unstructured
	// Ref is kind/name, such as helmrelease/api.
	Ref string
	// Gone is set on an object's last state.
	Gone bool
	// Time is when the watch brought it.
	Time time.Time
}

// position orders events of all kinds exactly, because the sandbox's one etcd numbers every write.
func (e Event) position() int {
	n, _ := strconv.Atoi(e.GetResourceVersion())
	return n
}

// journal holds every state of the objects of one namespace, so that a test
// can ask what happened in which order without having to catch it happening.
type journal struct {
	mu     sync.Mutex
	events []Event
	grown  chan struct{}
}

func record(tb testing.TB, client dynamic.Interface, namespace string, kinds map[string]schema.GroupVersionResource) *journal {
	tb.Helper()
	j := &journal{grown: make(chan struct{})}
	var synced []cache.InformerSynced
	for kind, resource := range kinds {
		within, selector := namespace, ""
		switch kind {
		case "namespace":
			within = ""
			selector = "metadata.name=" + namespace
		case "cluster":
			within = ""
		}
		informer := dynamicinformer.NewFilteredDynamicInformer(client, resource, within, 0, nil,
			func(options *metav1.ListOptions) { options.FieldSelector = selector }).Informer()
		_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    func(object any) { j.add(newEvent(kind, object)) },
			UpdateFunc: func(_, object any) { j.add(newEvent(kind, object)) },
			DeleteFunc: func(object any) {
				last := newEvent(kind, object)
				last.Gone = true
				j.add(last)
			},
		})
		Check(tb, err)
		go informer.RunWithContext(tb.Context())
		synced = append(synced, informer.HasSynced)
	}
	ctx, cancel := context.WithTimeout(tb.Context(), patience)
	defer cancel()
	if !cache.WaitForCacheSync(ctx.Done(), synced...) {
		tb.Fatal("the cluster cannot be watched")
	}
	return j
}

func newEvent(kind string, object any) Event {
	if missed, ok := object.(cache.DeletedFinalStateUnknown); ok {
		object = missed.Obj
	}
	state := object.(*unstructured.Unstructured)
	return Event{Unstructured: state, Ref: kind + "/" + state.GetName()}
}

func (j *journal) add(event Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	event.Time = time.Now()
	j.events = append(j.events, event)
	close(j.grown)
	j.grown = make(chan struct{})
}

// find returns the first event so far that fits, and a channel that is closed when there are more.
func (j *journal) find(pattern string, conditions []Condition) (Event, bool, <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, event := range j.events {
		named, _ := path.Match(pattern, event.Ref) // a malformed pattern matches nothing
		if named && !slices.ContainsFunc(conditions, func(holds Condition) bool { return !holds(event) }) {
			return event, true, j.grown
		}
	}
	return Event{}, false, j.grown
}

// First returns the first state since the test began in which an object met all
// the conditions, and waits for one if need be. The object's name may hold a *.
func (e *Env) First(object string, conditions ...Condition) Event {
	e.tb.Helper()
	limit := time.After(patience)
	for {
		event, found, grown := e.journal.find(object, conditions)
		if found {
			return event
		}
		select {
		case <-grown:
		case <-limit:
			e.tb.Fatalf("%s never reached the awaited state", object)
		}
	}
}

// Never fails the test if an object has met all the conditions. To rule out a
// watch that lags, first wait for a later state of the same kind.
func (e *Env) Never(object string, conditions ...Condition) {
	e.tb.Helper()
	if event, found, _ := e.journal.find(object, conditions); found {
		e.tb.Errorf("%s was in a forbidden state: %v", event.Ref, event.Unstructured)
	}
}

// InOrder fails the test unless each event came after the one before it.
func (e *Env) InOrder(events ...Event) {
	e.tb.Helper()
	for i := 1; i < len(events); i++ {
		if before, after := events[i-1], events[i]; before.position() >= after.position() {
			e.tb.Errorf("event %d (%s) came before event %d (%s)", i+1, after.Ref, i, before.Ref)
		}
	}
}

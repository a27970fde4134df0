package requirement

import (
	"slices"
	"sync"

	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// place is where an environment runs. That of one that does not exist is zero, and may turn out to be any.
type place struct{ cluster, namespace string }

// watch passes the store's news on to the environments that wait.
type watch struct {
	wake func(namespace string)

	mu sync.Mutex
	// awaited is by the namespace of the environment that waits.
	awaited map[string][]place
}

func (w *watch) set(namespace string, places []place) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// A place is known only once it has been read, so its news may have come in between.
	if slices.ContainsFunc(places, func(p place) bool { return !slices.Contains(w.awaited[namespace], p) }) {
		w.wake(namespace)
	}
	w.awaited[namespace] = places
	if len(places) == 0 {
		delete(w.awaited, namespace)
	}
}

func (w *watch) notify(change store.Change) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for namespace, places := range w.awaited {
		if slices.ContainsFunc(places, func(p place) bool { return p == place{} || change.Concerns(p.cluster, p.namespace) }) {
			w.wake(namespace)
		}
	}
}

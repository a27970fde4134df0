package environment

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
)

const (
	// A tenant cannot have all of a cluster's passes, so another's next one starts at once.
	passesAtOnce    = 6
	passesPerTenant = 4
	// A pass that fails is repeated after these, and twice as long each time between.
	firstBackoff = 50 * time.Millisecond
	lastBackoff  = 10 * time.Second
)

// queue decides which of a cluster's environments gets the next pass. Each tenant has a
// line of its own, and the lines take turns. An environment has one pass at a time.
type queue struct {
	pass  func(tenant, namespace string) (sequel, error)
	turns chan struct{}
	// known holds the tenant of each namespace that has an environment, so that the rest of the cluster wakes nobody.
	known sync.Map

	mu      sync.Mutex
	lines   map[string]line
	stopped bool
	workers sync.WaitGroup
}

// line holds one tenant's environments by their namespace.
type line = workqueue.TypedRateLimitingInterface[string]

func newQueue(pass func(tenant, namespace string) (sequel, error)) *queue {
	return &queue{pass: pass, turns: make(chan struct{}, passesAtOnce), lines: map[string]line{}}
}

// run returns when ctx has ended, and so has every pass.
func (q *queue) run(ctx context.Context) {
	<-ctx.Done()
	q.mu.Lock()
	q.stopped = true
	for _, l := range q.lines {
		l.ShutDown()
	}
	q.mu.Unlock()
	q.workers.Wait()
}

// learn notes whose a namespace is, and reports whether that is news.
func (q *queue) learn(tenant, namespace string) bool {
	before, _ := q.known.Swap(namespace, tenant)
	return before != tenant
}

// forget notes that the tenant has no environment in a namespace.
func (q *queue) forget(tenant, namespace string) { q.known.CompareAndDelete(namespace, tenant) }

func (q *queue) add(tenant, namespace string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.stopped {
		return
	}
	l, ok := q.lines[tenant]
	if !ok {
		l = workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](firstBackoff, lastBackoff))
		q.lines[tenant] = l
		for range passesPerTenant {
			q.workers.Go(func() { q.work(tenant, l) })
		}
	}
	l.Add(namespace)
}

// wake queues the environment in a namespace, if there is one.
func (q *queue) wake(namespace string) {
	if tenant, ok := q.known.Load(namespace); ok {
		q.add(tenant.(string), namespace)
	}
}

func (q *queue) wakeAll() {
	for namespace, tenant := range q.known.Range {
		q.add(tenant.(string), namespace.(string))
	}
}

// depth counts the environments that wait in the lines.
func (q *queue) depth() (n int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, l := range q.lines {
		n += l.Len()
	}
	return n
}

func (q *queue) work(tenant string, l line) {
	for {
		namespace, shutdown := l.Get()
		if shutdown {
			return
		}
		// A channel serves its senders in order.
		q.turns <- struct{}{}
		next, err := q.pass(tenant, namespace)
		<-q.turns
		next.schedule(l, namespace, err)
		l.Done(namespace)
	}
}

// sequel says when an environment needs its next pass, news apart.
type sequel struct {
	// now follows a write, whose outcome is yet to be judged.
	now bool
	// refused is set if a write is to be tried again.
	refused bool
	at      time.Time
}

// or returns the sequel that serves both.
func (s sequel) or(other sequel) sequel {
	if s.at.IsZero() || !other.at.IsZero() && other.at.Before(s.at) {
		s.at = other.at
	}
	s.now, s.refused = s.now || other.now, s.refused || other.refused
	return s
}

func (s sequel) schedule(l line, namespace string, err error) {
	if err != nil || s.refused {
		l.AddRateLimited(namespace)
	} else {
		l.Forget(namespace)
	}
	switch {
	case s.now && err == nil:
		l.Add(namespace)
	case !s.at.IsZero():
		l.AddAfter(namespace, time.Until(s.at))
	}
}

package cluster

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/stackbridge/stackbridge/pkg/internal/controller/environment"
)

const (
	// A tenant cannot have all of a cluster's workers, so another's next reconcile starts at once.
	workers          = 6
	workersPerTenant = 4
	// A reconcile that fails is repeated after these, and twice as long each time between.
	firstBackoff = 50 * time.Millisecond
	lastBackoff  = 10 * time.Second
)

// queue decides which of a cluster's environments is reconciled next. Each tenant has a work queue
// of its own, and these take turns. An environment is reconciled by one worker at a time.
type queue struct {
	reconcile func(tenant, namespace string) (environment.Result, error)
	turns     chan struct{}
	// known holds the tenant of each namespace that has an environment, so that the rest of the cluster wakes nobody.
	known sync.Map

	mu      sync.Mutex
	tenants map[string]tenantQueue
	stopped bool
	workers sync.WaitGroup
}

// tenantQueue holds one tenant's environments by their namespace.
type tenantQueue = workqueue.TypedRateLimitingInterface[string]

func newQueue(reconcile func(tenant, namespace string) (environment.Result, error)) *queue {
	return &queue{reconcile: reconcile, turns: make(chan struct{}, workers), tenants: map[string]tenantQueue{}}
}

// run returns when ctx has ended, and so has every reconcile.
func (q *queue) run(ctx context.Context) {
	<-ctx.Done()
	q.mu.Lock()
	q.stopped = true
	for _, tq := range q.tenants {
		tq.ShutDown()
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
	tq, ok := q.tenants[tenant]
	if !ok {
		tq = workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](firstBackoff, lastBackoff))
		q.tenants[tenant] = tq
		for range workersPerTenant {
			q.workers.Go(func() { q.work(tenant, tq) })
		}
	}
	tq.Add(namespace)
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

// depth counts the environments that wait.
func (q *queue) depth() (n int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, tq := range q.tenants {
		n += tq.Len()
	}
	return n
}

func (q *queue) work(tenant string, tq tenantQueue) {
	for {
		namespace, shutdown := tq.Get()
		if shutdown {
			return
		}
		// A channel serves its senders in order.
		q.turns <- struct{}{}
		next, err := q.reconcile(tenant, namespace)
		<-q.turns
		requeue(tq, namespace, next, err)
		tq.Done(namespace)
	}
}

func requeue(tq tenantQueue, namespace string, result environment.Result, err error) {
	if err != nil || result.Backoff {
		tq.AddRateLimited(namespace)
	} else {
		tq.Forget(namespace)
	}
	switch {
	case result.Requeue && err == nil:
		tq.Add(namespace)
	case !result.RequeueAt.IsZero():
		tq.AddAfter(namespace, time.Until(result.RequeueAt))
	}
}

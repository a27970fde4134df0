package cluster

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/stackbridge/stackbridge/pkg/internal/controller/environment"
)

// heldQueue runs a queue whose passes each last until a value is sent on finish. started lists their tenants so far.
func heldQueue(t *testing.T) (q *queue, finish chan<- struct{}, started func() []string) {
	done, starts := make(chan struct{}), make(chan string, 1000)
	q = newQueue(func(tenant, _ string) (environment.Result, error) {
		starts <- tenant
		<-done
		return environment.Result{}, nil
	})
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(func() { close(done); cancel(); q.run(ctx) })
	var all []string
	return q, done, func() []string {
		for synctest.Wait(); len(starts) > 0; {
			all = append(all, <-starts)
		}
		return all
	}
}

func crowd(q *queue, tenant string) {
	for i := range 100 {
		q.add(tenant, fmt.Sprint(tenant, i))
	}
}

func TestATenantWhosePassesHangHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, _, started := heldQueue(t)
		crowd(q, "large")
		started()
		q.add("small", "urgent")
		if got := started(); len(got) != workersPerTenant+1 || got[workersPerTenant] != "small" {
			t.Errorf("started %q", got)
		}
	})
}

func TestTenantsTakeTurnsWhenAllPassesAreTaken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, finish, started := heldQueue(t)
		crowd(q, "first")
		crowd(q, "second")
		started()
		q.add("small", "urgent")
		if got := started(); len(got) != workers {
			t.Fatalf("started %q", got)
		}
		for range 2*workersPerTenant - workers + 1 {
			finish <- struct{}{}
			started()
		}
		if got := started(); !slices.Contains(got, "small") {
			t.Errorf("started %q", got)
		}
	})
}

func TestANamespaceThatHasChangedHandsWakesItsNewTenant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, _, started := heldQueue(t)
		q.learn("old", "shop")
		q.learn("new", "shop")
		q.forget("old", "shop")
		q.wake("shop")
		q.wake("kube-system")
		if got := started(); !slices.Equal(got, []string{"new"}) {
			t.Errorf("started %q", got)
		}
	})
}

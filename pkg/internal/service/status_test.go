package service_test

import (
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

func TestASupersededRevisionIsFollowedOnlyWhileItsChangeIsKept(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", ""), "dev:1+")
	f.apply(env("dev", "parameters: {a: 1}"), "dev:2+")
	f.apply(env("dev", "parameters: {a: 1, b: 1}"), "dev:3+")
	f.activate("dev")
	if s := f.status(2); s.RequestedRevision != 3 || s.Phase != v1alpha1.PhaseProgressing {
		t.Errorf("got %+v", s)
	}

	f.apply(env("dev", "parameters: {b: 1}"), "dev:4+")
	f.activate("dev")
	if s := f.status(2); s.Phase != v1alpha1.PhaseSuperseded || s.Message != "superseded by revision 4, which does not have this change" {
		t.Errorf("got %+v", s)
	}
	if s := f.status(3); s.RequestedRevision != 4 {
		t.Errorf("got %+v", s)
	}
}

func TestHealthIsUnknownUnlessTheClusterIsWatched(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", ""), "dev:1+")
	lease, err := f.store.Acquire(t.Context(), "local", "holder", time.Hour)
	f.must(err)
	f.must(lease.Do(t.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(t.Context(), "default", "dev")
		f.must(err)
		return tx.SetStatus(t.Context(), e, store.Status{Revision: 1, Report: engine.Report{
			Health: v1alpha1.HealthHealthy, Components: []v1alpha1.ComponentStatus{{Name: "api", Health: v1alpha1.HealthHealthy}},
		}})
	}))
	expect := func(health v1alpha1.Health, warning string) {
		t.Helper()
		if s := f.status(0); s.Health != health || s.Components[0].Health != health || s.Warning != warning {
			t.Errorf("got %+v", s)
		}
	}

	f.must(lease.Report(t.Context(), store.Connectivity{Message: "connection refused"}))
	expect(v1alpha1.HealthUnknown, "cluster local cannot be seen: connection refused")
	f.must(lease.Report(t.Context(), store.Connectivity{Reachable: true, Via: "an earlier kubeconfig"}))
	expect(v1alpha1.HealthUnknown, "cluster local cannot be seen: the server is connecting to it")
	f.must(lease.Report(t.Context(), store.Connectivity{Reachable: true}))
	expect(v1alpha1.HealthHealthy, "")
	f.must(lease.Renew(t.Context(), 0))
	expect(v1alpha1.HealthUnknown, "cluster local cannot be seen: no server is watching it yet")

	f.apply(env("dev", "parameters: {a: 1}"), "dev:2+")
	if components := f.status(0).Components; len(components) > 0 {
		t.Errorf("a new request shows the old one's components: %+v", components)
	}
}

func TestALongPollEndsWithTheNextChange(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", ""), "dev:1+")
	request := service.StatusRequest{Tenant: "default", Name: "dev", After: f.status(0).Cursor, Wait: time.Hour}
	next := make(chan *v1alpha1.EnvironmentStatus)
	go func() {
		status, _ := f.Status(t.Context(), request)
		next <- status
	}()
	f.activate("dev")
	if status := <-next; status == nil || status.ActiveRevision != 1 {
		t.Errorf("got %+v", status)
	}
}

func TestARetryIsNotFollowedIntoARevert(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", ""), "dev:1+")
	f.apply(env("dev", "parameters: {a: 1}"), "dev:2+")
	retry, err := f.Retry(t.Context(), "default", "dev", service.RetryRequest{})
	f.must(err)
	f.apply(env("dev", ""), "dev:4+")
	f.activate("dev")
	if s := f.status(retry.Revisions[0].Revision); s.Phase != v1alpha1.PhaseSuperseded {
		t.Errorf("got %+v", s)
	}
}

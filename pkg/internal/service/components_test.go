package service_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/reload"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/logs"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// crashing is a cluster in which api crashes, and logs a password from its document.
type crashing struct {
	service.Components
	service.Clusters
	workloads []v1alpha1.Workload
	// refused names the workload that cannot be restarted.
	refused   string
	restarted []string
}

func (*crashing) Findings(context.Context, store.Environment) ([]v1alpha1.Diagnosis, error) {
	return []v1alpha1.Diagnosis{{
		Reason: v1alpha1.ReasonCrashLoop, Revision: 1, Components: []string{"api"},
		Container: &v1alpha1.ContainerRef{Namespace: "dev", Pod: "api-1", Name: "main", Previous: true},
	}}, nil
}

func (*crashing) Logs(ctx context.Context, _ store.Environment, of string, r logs.Request) error {
	text := fmt.Sprintf("last words of %s %s/%s, previous %t: in-the-document", of, r.Pod, r.Container, r.Previous)
	err := errors.Join(r.Emit(v1alpha1.LogEntry{Text: r.Known.Masker().Message(text)}), r.Emit(v1alpha1.LogEntry{Notice: "a notice"}))
	if r.Follow {
		<-ctx.Done()
	}
	return err
}

func (c *crashing) PodLogs(ctx context.Context, env store.Environment, namespace string, r logs.Request) error {
	return c.Logs(ctx, env, namespace, r)
}

func (c *crashing) Workloads(context.Context, store.Environment, string) ([]v1alpha1.Workload, error) {
	return c.workloads, nil
}

func (c *crashing) Restart(_ context.Context, _ store.Environment, w v1alpha1.Object, _ time.Time) error {
	if w.Name == c.refused {
		return errors.New("a webhook says no")
	}
	c.restarted = append(c.restarted, w.Name)
	return nil
}

var api = service.ComponentRef{Tenant: "default", Environment: "dev", Component: "api"}

func workload(name, noRestart string) v1alpha1.Workload {
	return v1alpha1.Workload{Object: v1alpha1.Object{Kind: "Deployment", Name: name}, NoRestart: noRestart}
}

const withPassword = `
  sources: {charts: {oci: {url: "oci://registry.example.com/charts"}}},
  components: {
    key: {secret: {generate: {KEY: {}}}},
    api: {helm: {source: charts, chart: api, version: 1.0.0, values: {password: in-the-document}}}}`

func setUpCrashing(t *testing.T, spec string) (fixture, *crashing) {
	f, c := setUp(t), &crashing{workloads: []v1alpha1.Workload{workload("api", ""), workload("idle", "is paused"), workload("worker", "")}}
	f.svc = service.New(f.store, service.Options{Timeout: time.Hour, Clusters: c, Components: c, Tenants: []string{"other"}})
	f = f.as(v1alpha1.RoleAdmin, v1alpha1.AllTenants)
	f.apply(document("Stack", "shop", withPassword)+env("dev", spec), "dev:1+")
	f.activate("dev")
	return f, c
}

func ignore(v1alpha1.LogEntry) error { return nil }

func TestLogsAndRestartsSayWhatCannotHavePods(t *testing.T) {
	f, _ := setUpCrashing(t, "")
	f.apply(env("new", ""), "new:1+")
	for _, c := range []struct {
		environment, component string
		kind                   error
		want                   string
	}{
		{"dev", "apj", service.ErrNotFound, `has no component "apj"; it has api, key`},
		{"dev", "key", service.ErrConflict, "key is of the type Secret, which runs no Pods"},
		{"new", "api", service.ErrConflict, "runs nothing yet"},
	} {
		ref := service.ComponentRef{Tenant: "default", Environment: c.environment, Component: c.component}
		f.fails(f.Logs(t.Context(), ref, v1alpha1.LogOptions{}, ignore), c.kind, c.want)
		_, err := f.Restart(t.Context(), ref, v1alpha1.RestartRequest{})
		f.fails(err, c.kind, c.want)
	}
	f.fails(f.Logs(t.Context(), api, v1alpha1.LogOptions{Follow: true, Previous: true}, ignore), service.ErrInvalid, "cannot be followed")
}

func TestABorrowerGetsNoLogsOrRestartsOfItsLender(t *testing.T) {
	f := setUp(t)
	f.apply(lendable("api", "db")+env("dev", "borrow: {from: z, except: [db]}")+env("z", ""), "z:1+ dev:1+")
	f.activate("dev")
	f.fails(f.Logs(t.Context(), api, v1alpha1.LogOptions{}, ignore), service.ErrConflict, "api is borrowed")
	_, err := f.Restart(t.Context(), api, v1alpha1.RestartRequest{})
	f.fails(err, service.ErrConflict, "api is borrowed")
}

func TestATenantThatFollowsManyLogsHoldsUpOnlyItself(t *testing.T) {
	f, _ := setUpCrashing(t, "")
	f.apply(in("other", document("Stack", "shop", withPassword)+env("dev", "")), "dev:1+")
	f.activateIn("other", "dev")
	f.watchLocal()

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var followers sync.WaitGroup
	for range 10 {
		begun := make(chan v1alpha1.LogEntry, 2)
		followers.Go(func() {
			defer close(begun)
			_ = f.Logs(ctx, api, v1alpha1.LogOptions{Follow: true}, func(e v1alpha1.LogEntry) error { begun <- e; return nil })
		})
		f.contains((<-begun).Text, "last words")
	}
	f.fails(f.Logs(ctx, api, v1alpha1.LogOptions{}, ignore), service.ErrBusy, "tenant default", "10")
	f.must(f.Logs(ctx, service.ComponentRef{Tenant: "other", Environment: "dev", Component: "api"}, v1alpha1.LogOptions{}, ignore))
	f.contains(f.whyAsJSON(0), "last words")

	stop()
	followers.Wait()
	f.must(f.Logs(t.Context(), api, v1alpha1.LogOptions{}, ignore))
}

// watchLocal does as a controller that can see the cluster local, and returns its lease.
func (f fixture) watchLocal() *store.Lease {
	lease, err := f.store.Acquire(f.Context(), v1alpha1.LocalCluster, "test", time.Hour)
	f.must(err)
	cluster, err := store.Read(f.Context(), f.store, func(tx *store.Tx) (store.Cluster, error) {
		return tx.Cluster(f.Context(), v1alpha1.LocalCluster)
	})
	f.must(err)
	f.must(lease.Report(f.Context(), store.Connectivity{Reachable: true, Via: cluster.Route()}))
	return lease
}

func (f fixture) whyAsJSON(revision int) string {
	f.Helper()
	e, err := f.Why(f.Context(), "default", "dev", revision)
	f.must(err)
	text, err := json.Marshal(e)
	f.must(err)
	f.contains(string(text), "CrashLoop")
	return string(text)
}

func TestLastLinesReachOnlyADeployerAndAreNeverStored(t *testing.T) {
	f, _ := setUpCrashing(t, "")
	resources := f
	resources.Session = f.svc.AsKubernetes(access.With("kubernetes", v1alpha1.RoleAdmin, "default"), f.watchLocal())

	e, err := f.as(v1alpha1.RoleDeployer, "default").Why(t.Context(), "default", "dev", 0)
	f.must(err)
	if want := []string{"last words of dev api-1/main, previous true: " + sensitive.Mask}; !slices.Equal(e.Findings[0].Log, want) {
		t.Fatalf("a deployer gets %q", e.Findings[0].Log)
	}
	f.must(f.store.Edit(t.Context(), func(tx *store.Tx) error {
		dev, err := tx.Environment(t.Context(), "default", "dev")
		return errors.Join(err, tx.SetFindings(t.Context(), dev, 1, e.Findings))
	}))
	for who, got := range map[string]string{
		"a viewer": f.as(v1alpha1.RoleViewer, v1alpha1.AllTenants).whyAsJSON(0), "a resource": resources.whyAsJSON(0),
		"the store": f.whyAsJSON(1),
	} {
		if strings.Contains(got, "last words") {
			t.Errorf("%s has the lines: %s", who, got)
		}
	}
}

// restarts lists the events of restarts, newest first.
func (f fixture) restarts() (all []string) {
	f.must(f.store.View(f.Context(), func(tx *store.Tx) error {
		events, err := tx.Events(f.Context(), store.EventFilter{Tenant: "default", Limit: 100})
		for _, e := range events {
			if e.Action == "restart" {
				all = append(all, e.Actor+" "+e.Detail)
			}
		}
		return err
	}))
	return all
}

func TestARestartIsAnEventThatSaysWhatHappened(t *testing.T) {
	f, c := setUpCrashing(t, "protected: true, stackVersion: 1")
	_, err := f.Suspend(t.Context(), "default", v1alpha1.SuspendRequest{Selection: v1alpha1.Selection{Environments: []string{"dev"}}})
	f.must(err)
	f = f.as(v1alpha1.RoleDeployer, "default")
	for _, request := range []v1alpha1.RestartRequest{{DryRun: true}, {Reason: "stuck"}} {
		result, err := f.Restart(t.Context(), api, request)
		f.must(err)
		f.contains(fmt.Sprint(result.Restarted, result.Skipped[0].NoRestart), "[Deployment/api Deployment/worker]", "is paused")
	}

	c.refused = "worker"
	_, err = f.Restart(t.Context(), api, v1alpha1.RestartRequest{})
	f.fails(err, service.ErrUnavailable, "failed for Deployment/worker, and succeeded for Deployment/api: a webhook says no")
	c.workloads = c.workloads[1:2]
	_, err = f.Restart(t.Context(), api, v1alpha1.RestartRequest{})
	f.fails(err, service.ErrConflict, "nothing to restart: Deployment/idle is paused")
	c.workloads = nil
	_, err = f.Restart(t.Context(), api, v1alpha1.RestartRequest{})
	f.fails(err, service.ErrConflict, "a Job cannot be restarted")

	want := []string{
		"someone api: failed for Deployment/worker, and succeeded for Deployment/api", "someone api: Deployment/api, Deployment/worker",
		"someone api: Deployment/api, Deployment/worker: stuck",
	}
	if got := f.restarts(); !slices.Equal(got, want) || !slices.Equal(c.restarted, []string{"api", "worker", "api"}) {
		t.Errorf("restarted %v, with the events %q", c.restarted, got)
	}
}

func TestARefusedRestartLeavesTheGraceAsItWas(t *testing.T) {
	f, c := setUpCrashing(t, "")
	refuse := func(workload string) time.Time {
		c.refused = workload
		_, err := f.Restart(t.Context(), api, v1alpha1.RestartRequest{})
		f.fails(err, service.ErrUnavailable, "a webhook says no")
		dev, err := store.Read(t.Context(), f.store, func(tx *store.Tx) (store.Environment, error) {
			return tx.Environment(t.Context(), "default", "dev")
		})
		f.must(err)
		return reload.Requested.Get(dev.Features)["api"]
	}
	if at := refuse("api"); !at.IsZero() {
		t.Errorf("a grace has begun at %s", at)
	}
	partial := refuse("worker")
	if at := refuse("api"); partial.IsZero() || !at.Equal(partial) {
		t.Errorf("the grace of a partial restart began at %s, and after a refused one at %s", partial, at)
	}
}

func TestADeletingEnvironmentHasLogsButNoRestart(t *testing.T) {
	f, c := setUpCrashing(t, "")
	f.must(f.store.Edit(t.Context(), func(tx *store.Tx) error {
		dev, err := tx.Environment(t.Context(), "default", "dev")
		return errors.Join(err, tx.BeginDeletion(t.Context(), dev, time.Now(), time.Now()))
	}))
	f.must(f.Logs(t.Context(), api, v1alpha1.LogOptions{}, ignore))
	_, err := f.Restart(t.Context(), api, v1alpha1.RestartRequest{})
	f.fails(err, service.ErrConflict, "being deleted")
	if len(c.restarted)+len(f.restarts()) > 0 {
		t.Error("something was restarted")
	}
}

func TestWhyGivesALimitedDeployerNoLogOfWhatStillRunsWithClusterAccess(t *testing.T) {
	admin, _ := setUpCrashing(t, "")
	admin.apply(localWith("privilegedTenants: [default]")+labelledEnv("dev", "stage: dev", "access: cluster"), "dev:2+")
	admin.activate("dev")
	admin.apply(labelledEnv("dev", "stage: dev", ""), "dev:3+")
	admin.watchLocal()
	f := admin.granted("deployer[stage=dev]")
	admin.contains(admin.whyAsJSON(0), "last words")
	if why := f.whyAsJSON(0); strings.Contains(why, "last words") {
		t.Errorf("why gives %s", why)
	}
	admin.activate("dev")
	f.contains(f.whyAsJSON(0), "last words")
}

package web_test

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/logs"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

// crashing is a cluster in which api crashes, and logs markup.
type crashing struct {
	service.Components
	service.Clusters
	restarts atomic.Int32
}

func (*crashing) Findings(context.Context, store.Environment) ([]v1alpha1.Diagnosis, error) {
	return []v1alpha1.Diagnosis{{
		Reason: v1alpha1.ReasonCrashLoop, Summary: "it crashes", Revision: 1, Components: []string{"api"},
		Container: &v1alpha1.ContainerRef{Pod: "api-1", Name: "main"},
	}}, nil
}

func (*crashing) Logs(_ context.Context, _ store.Environment, _ string, r logs.Request) error {
	if r.Previous {
		return errors.Join(r.Emit(v1alpha1.LogEntry{Pod: "api-1", Notice: "<b>gone</b>"}), errors.New("some could not be read"))
	}
	return r.Emit(v1alpha1.LogEntry{Pod: "api-1", Container: "main", Text: "</pre><script>last words</script>"})
}

func (c *crashing) PodLogs(ctx context.Context, env store.Environment, namespace string, r logs.Request) error {
	return c.Logs(ctx, env, namespace, r)
}

func (*crashing) Workloads(context.Context, store.Environment, string) ([]v1alpha1.Workload, error) {
	return []v1alpha1.Workload{{Object: v1alpha1.Object{Kind: "Deployment", Name: "api"}}}, nil
}

func (c *crashing) Restart(context.Context, store.Environment, v1alpha1.Object, time.Time) error {
	c.restarts.Add(1)
	return nil
}

const api = dev + "/components/api"

func setUpCrashing(t *testing.T) (*fixture, *crashing) {
	t.Parallel()
	c := &crashing{}
	f := serveWith(t, storetest.Open(t), service.Options{Clusters: c, Components: c})
	f.apply("default", shop+environment("dev", ""))
	f.settle("default", "dev", v1alpha1.PhaseTimedOut, "")
	f.watchCluster()
	return f, c
}

func TestLogsAreTextAndForDeployers(t *testing.T) {
	f, _ := setUpCrashing(t)
	deployer, viewer := f.signIn(f.token("d", v1alpha1.RoleDeployer)), f.signIn(f.token("v", v1alpha1.RoleViewer))
	deployer.get(api).has(api+"/logs", api+"/restart")
	for _, path := range []string{dev, api + "/logs"} {
		deployer.get(path).is(http.StatusOK).has("api-1/main", "&lt;/pre&gt;&lt;script&gt;last words").lacks("<script>last")
	}
	deployer.get(api+"/logs?previous=yes").is(http.StatusServiceUnavailable).has("api-1: &lt;b&gt;gone", "Some could not be read")

	viewer.get(dev).is(http.StatusOK).has("it crashes").lacks("last words")
	viewer.get(api).is(http.StatusOK).lacks(api+"/logs", api+"/restart")
	viewer.get(api + "/logs").is(http.StatusForbidden).lacks("last words")
	viewer.get(api + "/restart").is(http.StatusForbidden)
}

func TestARestartFormActsOnceHoweverOftenItIsSent(t *testing.T) {
	f, c := setUpCrashing(t)
	p := f.signIn(f.token("person", v1alpha1.RoleDeployer))
	form := p.get(api+"/restart").submit("reason", "stuck").is(http.StatusOK).has("Deployment/api gets new Pods.")
	form.submit("confirm", "yes", "csrf", "wrong").is(http.StatusForbidden)
	if c.restarts.Load() != 0 {
		t.Fatal("it was restarted before that was confirmed")
	}

	var clicks sync.WaitGroup
	for range 4 {
		clicks.Go(func() { form.confirm() })
	}
	clicks.Wait()
	again := form.confirm().is(http.StatusPreconditionFailed)
	if got := c.restarts.Load(); got != 1 {
		t.Errorf("it was restarted %d times", got)
	}
	p.get(dev+"/events").has("token:default/person", "api: Deployment/api: stuck")
	again.confirm().at(api)
	if got := c.restarts.Load(); got != 2 {
		t.Errorf("a form that was shown anew makes %d restarts in all", got)
	}
}

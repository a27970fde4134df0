package rest

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/logs"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// talking has one line in each log, and one workload.
type talking struct{ service.Components }

func (talking) Logs(ctx context.Context, _ store.Environment, _ string, r logs.Request) error {
	if r.Container != "" {
		return logs.ErrNoMatch
	}
	if err := r.Emit(v1alpha1.LogEntry{Pod: "api-1", Container: "main", Text: "a line of a log"}); err != nil || r.Previous {
		return errors.Join(err, errors.New("the rest is lost"))
	}
	if r.Follow {
		<-ctx.Done()
	}
	return ctx.Err()
}

func (talking) Workloads(context.Context, store.Environment, string) ([]v1alpha1.Workload, error) {
	return []v1alpha1.Workload{{Object: v1alpha1.Object{Kind: "Deployment", Name: "api"}}}, nil
}

func (talking) Restart(context.Context, store.Environment, v1alpha1.Object, time.Time) error {
	return nil
}

var api = client.ComponentRef{Tenant: "pay", Environment: "preprod", Component: "api"}

func newTalking(t *testing.T) *fixture {
	f := newFixture(t)
	f.Server = New(service.New(f.store, service.Options{Timeout: time.Hour, Components: talking{}}), Options{Token: token, Log: f.log})
	f.must(200, "POST /api/v1/apply?tenant=pay", sharedLocal+"---\n"+shop+"---\n"+preprod)
	f.conclude("preprod", v1alpha1.PhaseReady, "")
	return f
}

func TestAnErrorOfLogsIsAStatusOrTheLastEntry(t *testing.T) {
	f := newTalking(t)
	const route = "GET " + ours + "/environments/preprod/components/api/logs"
	const line = `{"pod":"api-1","container":"main","text":"a line of a log"}`
	if reply := f.must(200, route, ""); strings.TrimSpace(reply.Body.String()) != line || reply.Header().Get("Content-Type") != jsonLines {
		t.Errorf("got %v %s", reply.Header(), reply.Body)
	}
	if got := f.must(200, route+"?previous=true", "").Body.String(); !strings.HasSuffix(got, "\n"+`{"error":"the rest is lost"}`+"\n") {
		t.Errorf("got %s", got)
	}
	expectError(t, f.send(route+"?container=absent", nil), 404, "no such Pod or container")
	expectError(t, f.send(route+"?tail=-2", nil), 422, "tail")
	if strings.Contains(f.logged.String(), "a line of") {
		t.Errorf("the server's log has the line: %s", &f.logged)
	}
}

func TestFollowingEndsWithTheTokenAndWithTheServer(t *testing.T) {
	f := newTalking(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	serving, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- f.Serve(serving, listener) }()
	follow := func(bearer string, then func(), want string) {
		c, _ := client.New("http://"+listener.Addr().String(), bearer)
		err := c.Logs(t.Context(), api, v1alpha1.LogOptions{Follow: true}, func(v1alpha1.LogEntry) error {
			then()
			return nil
		})
		if err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	follow(f.mint(token, "pay", "ci", v1alpha1.RoleDeployer, 0).Secret, func() { f.must(200, "DELETE "+ours+"/tokens/ci", "") },
		"the token is unknown, or has been revoked")
	follow(token, stop, "the server is stopping; ask again")
	if err := <-served; err != nil || strings.Contains(f.logged.String(), "cutting off") {
		t.Errorf("the server has stopped with %v: %s", err, &f.logged)
	}
}

func TestNoReasonOfARestartFailsTheServer(t *testing.T) {
	f := newTalking(t)
	for _, quoted := range oddTexts {
		reply := f.as(token, "POST "+ours+"/environments/preprod/components/api/restart", `{"reason": `+quoted+"}")
		if reply.Code >= http.StatusInternalServerError {
			t.Errorf("%.40s gives %s", quoted, reply.Body)
		}
	}
}

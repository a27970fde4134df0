package aws

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http/httptest"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"golang.org/x/time/rate"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/leftover"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/why"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

const (
	node         engine.ID = "Stack/cloud"
	stackName              = "shop-dev-cloud"
	stackTimeout           = 15 * time.Minute
	// giveUp is reached only when a test fails.
	giveUp = 30 * time.Second
)

var (
	briskPace = pace{
		calls: rate.Inf, backoff: time.Millisecond, timeout: giveUp,
		quick: time.Millisecond, slow: 5 * time.Millisecond, rest: time.Hour, again: 20 * time.Millisecond, fresh: time.Hour,
	}
	writeActions = []string{"CreateStack", "UpdateStack", "DeleteStack", "ContinueUpdateRollback"}
)

// fixture is an environment with one stack. It reconciles as the controller does, on a clock that only the test moves.
type fixture struct {
	*cloud
	t      *testing.T
	url    string
	pace   pace
	driver *Driver
	stop   context.CancelFunc
	woken  chan struct{}

	target driver.Target
	// in and ledger are what the database would hold.
	in       engine.Input
	ledger   leftover.Ledger
	decision engine.Decision
	// lose, if it says so, loses the outcome of a write, as a crash before it is stored does.
	lose func(engine.Entry) bool
	// crashed is closed once the driver has been stopped, and another is to take over.
	crashed <-chan struct{}
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	s := &fixture{
		cloud: &cloud{tokens: map[string]bool{}}, t: t, pace: briskPace, woken: make(chan struct{}, 1), stop: func() {},
		target: driver.Target{
			Tenant: "shop", Name: "dev", Namespace: "shop-dev", Mark: driver.Mark{Installation: "ours", Environment: "uid"},
		},
		in: engine.Input{Now: time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)},
	}
	server := httptest.NewServer(s.cloud)
	t.Cleanup(server.Close)
	s.url = server.URL
	s.restart()
	return s
}

// restart loses all that is in the server's memory. The SDK is given no way to anything but the scripted server.
func (s *fixture) restart() {
	s.stop()
	var ctx context.Context
	ctx, s.stop = context.WithCancel(s.t.Context())
	base := sdk.Config{BaseEndpoint: &s.url, Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")}
	s.driver = NewDriver(ctx, newClient(base, s.pace), func(string) {
		select {
		case s.woken <- struct{}{}:
		default:
		}
	})
}

func stackNode(name, template string) engine.Node {
	spec, _ := json.Marshal(map[string]render.CloudFormationSpec{"spec": {
		StackName: name, AccountID: accountID, Region: "eu-west-1", Template: json.RawMessage(strconv.Quote(template)),
	}})
	return engine.Node{
		ID: node, Kind: nodekind.CloudFormation, Stage: engine.StageRelease, Component: "cloud", Digest: "digest-" + template, Spec: spec,
		Data: []engine.DataStore{{Name: "bucket files", Stays: true}, {Name: "queue jobs"}},
	}
}

// apply starts a revision. A retry is one with the same template.
func (s *fixture) apply(template string) *fixture { return s.revise(stackNode(stackName, template)) }

func (s *fixture) revise(nodes ...engine.Node) *fixture {
	s.target.Revision++
	plan := engine.Plan{Nodes: nodes}.Limiting(nodekind.CloudFormation, stackTimeout)
	s.in.Revision = engine.Revision{Number: s.target.Revision, Plan: plan, Deadline: s.in.Now.Add(time.Hour)}
	s.in.State = engine.State{Phase: v1alpha1.PhaseProgressing}
	s.in.Inventory = s.in.Inventory.Retaining(plan)
	return s
}

// pass reports whether the next is due without a wake-up.
func (s *fixture) pass() (again bool) {
	s.t.Helper()
	decide := engine.Decide
	if s.target.Deleting {
		decide = engine.Teardown
	}
	for fresh := map[engine.ID]bool{}; ; fresh[node] = true {
		var err error
		if s.in.Observed, err = s.driver.Observe(s.t.Context(), s.target, s.in.Inventory.Entries(), fresh); err != nil {
			s.t.Fatal(err)
		}
		s.decision = decide(s.in)
		if fresh[node] || len(s.decision.Recheck) == 0 {
			break
		}
	}
	s.in.State = s.decision.State
	s.in.Inventory = maps.Clone(s.decision.Inventory)
	s.ledger = s.ledger.After(s.in.Inventory, s.in.Observed)
	for _, step := range s.decision.Writes {
		outcome := s.driver.Write(s.t.Context(), s.target, step)
		if s.lose != nil && s.lose(outcome) {
			s.restart()
			return true
		}
		s.in.Inventory[step.ID] = outcome
		again = again || outcome.Refusal == nil || !reflect.DeepEqual(outcome.Refusal, step.Refusal)
	}
	return again
}

// until makes a reconcile whenever the driver asks for one, so a wake-up that is missing fails the test.
func (s *fixture) until(what string, holds func() bool) {
	s.t.Helper()
	for late := time.After(giveUp); ; {
		again := s.pass()
		if holds() {
			return
		}
		woken := s.woken
		if again {
			woken = make(chan struct{})
			close(woken)
		}
		select {
		case <-woken:
		case <-s.crashed:
			s.crashed = nil
			s.restart()
		case <-late:
			s.t.Fatalf("waiting for %s: %s %+v, in AWS %s", what, s.in.State.Phase, s.decision.Report.Components, s.summary())
		}
	}
}

// message is the component's in status.
func (s *fixture) message() string {
	if components := s.decision.Report.Components; len(components) > 0 {
		return components[0].Message
	}
	return ""
}

func (s *fixture) shows(text string) {
	s.t.Helper()
	s.until(text, func() bool { return strings.Contains(s.message(), text) })
}

func (s *fixture) ends(want v1alpha1.Phase) {
	s.t.Helper()
	s.until("a verdict", func() bool { return s.in.State.Phase != v1alpha1.PhaseProgressing })
	if s.in.State.Phase != want {
		s.t.Fatalf("got %s (%s), want %s", s.in.State.Phase, s.in.State.Message, want)
	}
}

func (s *fixture) ready() {
	s.t.Helper()
	s.ends(v1alpha1.PhaseReady)
}

// fails wants the text in the verdict and in status.
func (s *fixture) fails(text string) {
	s.t.Helper()
	s.ends(v1alpha1.PhaseFailed)
	if !strings.HasSuffix(s.in.State.Message, text) || !strings.HasSuffix(s.message(), text) {
		s.t.Fatalf("got %q and %q, want %q", s.in.State.Message, s.message(), text)
	}
}

func (s *fixture) tearDown() {
	s.t.Helper()
	s.target.Deleting = true
	s.until("the end of the teardown", func() bool { return len(s.in.Inventory) == 0 })
}

func (s *fixture) leaves(want string) {
	s.t.Helper()
	if got := s.summary(); got != want {
		s.t.Errorf("AWS has  %s\nand not %s", got, want)
	}
}

// explains wants one finding from why, which has the component's message as evidence.
func (s *fixture) explains(reason v1alpha1.Reason, summary, next string) {
	s.t.Helper()
	subject := why.Subject{State: s.in.State, Inventory: s.in.Inventory, Report: s.decision.Report}
	subject.Server = noCluster{}
	if !s.target.Deleting {
		subject.Plan = s.in.Revision.Plan
	}
	found := why.Find(s.t.Context(), subject)
	if len(found) != 1 || found[0].Reason != reason || found[0].Summary != summary || !strings.Contains(found[0].Next, next) ||
		!slices.ContainsFunc(found[0].Evidence, func(e v1alpha1.Evidence) bool { return e.Message == s.message() }) {
		s.t.Fatalf("got %+v, want %s: %s; %s", found, reason, summary, next)
	}

	// Other words change nothing but the evidence.
	subject.State.Nodes = maps.Clone(subject.State.Nodes)
	for id, progress := range subject.State.Nodes {
		progress.Message = "lorem ipsum"
		subject.State.Nodes[id] = progress
	}
	subject.Report.Components = slices.Clone(subject.Report.Components)
	subject.Report.Components[0].Message = "lorem ipsum"
	if got := why.Find(s.t.Context(), subject)[0]; got.Reason != reason ||
		got.Summary != summary || got.Next != found[0].Next {
		s.t.Errorf("with other words, got %+v", got)
	}
}

// noCluster shows that a stack is explained without one.
type noCluster struct{ client.Client }

func (noCluster) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	return errors.ErrUnsupported
}

func (noCluster) List(context.Context, client.ObjectList, ...client.ListOption) error {
	return errors.ErrUnsupported
}

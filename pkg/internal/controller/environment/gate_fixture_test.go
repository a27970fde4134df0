package environment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/controller/gate"
	"github.com/stackbridge/stackbridge/pkg/internal/controller/rollout"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// bank has a chart that follows a range, and one with a version of the test's choosing.
const bank = `
{apiVersion: stackbridge.dev/v1alpha1, kind: Stack, metadata: {name: bank}, spec: {
  parameters: {a: {type: string, default: "1", x-promote: true}, b: {type: string, default: "1", x-promote: true}},
  sources: {charts: {oci: {url: "oci://registry.example.com/charts"}}},
  components: {
    api: {helm: {source: charts, chart: api, version: 1.x, values: {tag: "${{ params.a }}", domain: "${{ cluster.params.domain }}"}}},
    web: {outputs: {tag: "${{ params.b }}"}, helm: {source: charts, chart: web, version: %s, values: {tag: "${{ params.b }}"}}}}}}
---
`

const (
	needsApproval = "approval: {count: 1}"
	// officeHours are closed at the clock's start, which is a Saturday.
	officeHours = `windows: {timeZone: Europe/Berlin, allow: [{cron: "0 9 * * 1-4", duration: 7h}]}`
	holidays    = `windows: {deny: [{from: 2032-03-01, until: 2032-03-29, reason: holidays}]}`
)

// Berlin goes over to summer time in the night after saturday, so its 9:00 on Monday is 7:00 UTC.
var (
	saturday = time.Date(2032, 3, 27, 12, 0, 0, 0, time.UTC)
	monday   = time.Date(2032, 3, 29, 7, 0, 0, 0, time.UTC)
)

// guarded is a fixture with the environments staging and prod, both Ready, and a clock that the test sets.
type guarded struct {
	*fixture
	svc *service.Service
	now *atomic.Pointer[time.Time]
	// spec is what prod's document has beside the fields that a test changes.
	spec string
}

func newGuarded(t *testing.T, spec string) *guarded {
	g := &guarded{fixture: newFixture(t), now: &atomic.Pointer[time.Time]{}, spec: spec}
	g.now.Store(&saturday)
	g.Targets = []string{"webhook"}
	g.svc = g.serve(g.Store)
	g.must(g.Lease.Report(t.Context(), store.Connectivity{Reachable: true}))
	g.must(g.put("ann", localCluster("one")+fmt.Sprintf(bank, "1.0.0")+environmentOf("staging", "")+environmentOf("prod", spec)))
	g.run()
	return g
}

func (g *guarded) serve(st *store.Store) *service.Service {
	st.UseClock(func() time.Time { return *g.now.Load() })
	return service.New(st, service.Options{Timeout: time.Hour, Targets: g.Targets, Clusters: claimed{}, Resolver: g})
}

// Resolve finds every reference where the driver's sources would.
func (g *guarded) Resolve(_ context.Context, _ store.Environment, plan engine.Plan) (found []v1alpha1.Pin) {
	for _, ref := range plan.Unpinned() {
		found = append(found, pins.Of(ref, g.driver.revision()))
	}
	return found
}

// claimed is a cluster in which every namespace can be adopted.
type claimed struct{ service.Clusters }

func (claimed) Pins(context.Context, store.Environment, *model.Resolved) ([]v1alpha1.Pin, error) {
	return nil, nil
}

func (claimed) Adoption(context.Context, store.Environment, engine.Plan) (*v1alpha1.Adoption, handover.Consent, error) {
	return &v1alpha1.Adoption{Reason: "it is another's"}, handover.Consent{}, nil
}

func (claimed) LostClaims(context.Context, store.Environment) ([]v1alpha1.VolumeClaim, error) {
	return nil, nil
}

func localCluster(domain string) string {
	return fmt.Sprintf("{apiVersion: stackbridge.dev/v1alpha1, kind: Cluster, metadata: {name: local}, "+
		"spec: {tenants: [default], parameters: {domain: %s}}}\n---\n", domain)
}

func environmentOf(name, spec string) string {
	return fmt.Sprintf("{apiVersion: stackbridge.dev/v1alpha1, kind: Environment, metadata: {name: %s}, spec: {stack: bank, %s}}\n---\n",
		name, spec)
}

// as is the session of an admin, whose token the further names have made.
func (g *guarded) as(name string, makers ...string) *service.Session {
	caller := access.With(name, v1alpha1.RoleAdmin, v1alpha1.AllTenants)
	caller.Makers = makers
	return g.svc.As(caller)
}

func (g *guarded) put(by, documents string) error {
	_, err := g.as(by).Apply(g.Context(), service.ApplyRequest{Files: []model.File{{Data: []byte(documents)}}})
	return err
}

// guard applies prod with further fields, which stay.
func (g *guarded) guard(fields string) {
	g.Helper()
	g.spec = strings.Trim(g.spec+", "+fields, ", ")
	g.must(g.put("ann", environmentOf("prod", g.spec)))
	g.run()
}

func values(parameter, value string) map[string]v1alpha1.Value {
	return map[string]v1alpha1.Value{parameter: v1alpha1.Value(`"` + value + `"`)}
}

func (g *guarded) trySet(s *service.Session, name, parameter, value string) error {
	_, err := s.Set(g.Context(), "default", name, v1alpha1.SetRequest{Parameters: values(parameter, value)})
	return err
}

func (g *guarded) set(by, parameter, value string) {
	g.Helper()
	g.must(g.trySet(g.as(by), "prod", parameter, value))
	g.run()
}

func (g *guarded) tryApprove(s *service.Session, request v1alpha1.ReviewRequest) error {
	_, err := s.Approve(g.Context(), "default", "prod", request)
	return err
}

func (g *guarded) approve(by string) {
	g.Helper()
	g.must(g.tryApprove(g.as(by), v1alpha1.ReviewRequest{}))
	g.run()
}

func (g *guarded) reject() {
	g.Helper()
	_, err := g.as("bob").Because("not now").Reject(g.Context(), "default", "prod", v1alpha1.ReviewRequest{})
	g.must(err)
	g.run()
}

func (g *guarded) hotfix(request v1alpha1.HotfixRequest) {
	g.Helper()
	request.Reason = "an outage"
	if request.Parameters == nil {
		request.Revision = cmp.Or(request.Revision, g.load("prod").Env.Latest)
	}
	_, err := g.as("root").Hotfix(g.Context(), "default", "prod", request)
	g.must(err)
	g.run()
}

var onlyProd = v1alpha1.Selection{Environments: []string{"prod"}}

func (g *guarded) suspend(until time.Time) {
	g.Helper()
	_, err := g.as("ann").Suspend(g.Context(), "default", v1alpha1.SuspendRequest{Selection: onlyProd, Until: until})
	g.must(err)
}

func (g *guarded) resume(by string) {
	g.Helper()
	_, err := g.as(by).Resume(g.Context(), "default", v1alpha1.ResumeRequest{Selection: onlyProd})
	g.must(err)
	g.run()
}

func (g *guarded) at(now time.Time) {
	g.Helper()
	g.now.Store(&now)
	g.run()
}

// run lets every controller do all that it can. Each is made anew, so none remembers anything.
func (g *guarded) run() {
	g.Helper()
	for range 3 {
		g.settle("staging")
		g.settle("prod")
		_, rolloutErr := rollout.Controller{Store: g.Store, Service: g.svc}.Reconcile(g.Context())
		gates := gate.New(g.Store, g.svc, g.Log)
		_, gateErr := gates.Reconcile(g.Context())
		gates.Wait()
		g.must(errors.Join(rolloutErr, gateErr))
	}
}

func (g *guarded) status(revision int) *v1alpha1.EnvironmentStatus {
	g.Helper()
	status, err := g.as("ann").Status(g.Context(), service.StatusRequest{Tenant: "default", Name: "prod", Revision: revision})
	g.must(err)
	return status
}

// is checks prod's phase, and the values of a and b in the revision that is active there.
func (g *guarded) is(phase v1alpha1.Phase, runs string) *v1alpha1.EnvironmentStatus {
	g.Helper()
	s, env := g.status(0), g.load("prod").Env
	resolved, err := store.Read(g.Context(), g.Store, func(tx *store.Tx) (*model.Resolved, error) {
		r, in, err := tx.RevisionWithInputs(g.Context(), env, env.Active)
		g.must(err)
		return resolve.Model(r, in)
	})
	g.must(err)
	var tags []string
	for _, c := range resolved.Components {
		_, tag, _ := strings.Cut(string(c.Helm.Release.Values.Raw), `"tag":"`)
		tags = append(tags, strings.TrimSuffix(tag, `"}`))
	}
	if got := strings.Join(tags, " "); s.Phase != phase || got != runs {
		g.Fatalf("prod is %s (%s), and runs %q; want %s and %q", s.Phase, s.Message, got, phase, runs)
	}
	return s
}

func (g *guarded) fails(err, kind error, want string) {
	g.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), want) {
		g.Fatalf("got %v, want %v with %q", err, kind, want)
	}
}

func (g *guarded) same(got, want any) {
	g.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		g.Fatalf("got  %v\nwant %v", got, want)
	}
}

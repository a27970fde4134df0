package environment

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/springconfig"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/snapshot"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

// shop has web after api. Each Environment's document is completed with more of its spec.
const shop = `
{apiVersion: stackbridge.dev/v1alpha1, kind: Stack, metadata: {name: shop}, spec: {
  parameters: {tag: {type: string, default: "1"}},
  sources: {charts: {oci: {url: "oci://registry.example.com/charts"}}},
  components: {
    api: {helm: {source: charts, chart: api, version: 1.0.0, values: {tag: "${{ params.tag }}"}}},
    web: {dependsOn: [api], helm: {source: charts, chart: web, version: 1.0.0}}}}}
---
{apiVersion: stackbridge.dev/v1alpha1, kind: Environment, metadata: {name: %s}, spec: {stack: shop, %s}}
`

// fixture is a Reconciler on a real database. The cluster is an empty fake, and one driver stands in for all.
type fixture struct {
	*testing.T
	*Reconciler
	admin    *service.Session
	database store.Config
	conn     *Connection
	driver   *instantDriver
	// woken has the namespaces that the reconciler has queued.
	woken []string
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{T: t}
	st, config := storetest.OpenWithConfig(t)
	f.database = config
	log := slog.New(slog.DiscardHandler)
	f.admin = service.New(st, service.Options{Timeout: time.Hour}).As(access.With("tester", v1alpha1.RoleAdmin, v1alpha1.AllTenants))
	f.apply("dev", "")
	lease, err := st.Acquire(t.Context(), v1alpha1.LocalCluster, "test", time.Hour)
	f.must(err)
	f.Reconciler = &Reconciler{
		Store: st, Lease: lease, Log: log,
		Wake: func(namespace string) { f.woken = append(f.woken, namespace) }, Concluded: func(v1alpha1.Phase, time.Duration) {},
	}

	// Routes and accounts make clients of their own, and find nothing.
	empty := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(empty.Close)
	cluster := &rest.Config{Host: empty.URL}
	routes, err := kube.NewRoutes(cluster, log, func(string) {}, func() {})
	f.must(err)
	accounts, err := kube.NewAccounts(cluster, log)
	f.must(err)
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, sourcev1.AddToScheme, helmv2.AddToScheme, kustomizev1.AddToScheme)
	f.must(kinds.AddToScheme(scheme))
	live := fake.NewClientBuilder().WithScheme(scheme).Build()
	f.driver = &instantDriver{fixture: f, live: map[string]engine.Entry{}, status: map[string]engine.Status{}}
	f.conn = &Connection{
		Context: t.Context(), Routes: routes, Pollers: springconfig.NewPollers(t.Context(), nil),
		Drivers: map[nodekind.Kind]driver.Driver{},
		Objects: &delivery.Driver{
			Live: live, Cache: live, Delivery: delivery.Direct{}, Accounts: accounts,
			Mirrors: kube.NewMirrors(t.Context(), accounts, nil), RemovedJobs: &kube.RemovedJobs{},
		},
	}
	for kind := range nodekind.Table {
		f.conn.Drivers[kind] = f.driver
	}
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) apply(name, spec string) {
	f.Helper()
	_, err := f.admin.Apply(f.Context(), service.ApplyRequest{Files: []model.File{{Data: fmt.Appendf(nil, shop, name, spec)}}})
	f.must(err)
}

func (f *fixture) load(namespace string) snapshot.Snapshot {
	f.Helper()
	s, err := snapshot.Load(f.Context(), f.Store, v1alpha1.LocalCluster, namespace)
	f.must(err)
	return s
}

func (f *fixture) gone(namespace string) bool {
	_, err := snapshot.Load(f.Context(), f.Store, v1alpha1.LocalCluster, namespace)
	return errors.Is(err, store.ErrNotFound)
}

func (f *fixture) edit(namespace string, edit func(*store.Tx, store.Environment) error) {
	f.Helper()
	env := f.load(namespace).Env
	f.must(f.Store.Edit(f.Context(), func(tx *store.Tx) error { return edit(tx, env) }))
}

// start returns a reconcile whose steps a test runs itself.
func (f *fixture) start(namespace string) *reconcile {
	return &reconcile{Reconciler: f.Reconciler, Connection: f.conn, Snapshot: f.load(namespace), log: f.Log}
}

// settle reconciles for as long as the result asks for that at once, and returns the last one.
func (f *fixture) settle(namespace string) Result {
	f.Helper()
	for range 100 {
		if f.gone(namespace) {
			return Result{}
		}
		result, err := f.Reconcile(f.Context(), f.load(namespace), f.conn)
		f.must(err)
		if !result.Requeue {
			return result
		}
	}
	f.Fatal("the reconciler does not come to rest")
	return Result{}
}

// wantWrites checks the writes of HelmReleases since the last check.
func (f *fixture) wantWrites(want string) {
	f.Helper()
	if got := strings.Join(f.driver.writes, ", "); got != want {
		f.Errorf("the writes are %q, want %q", got, want)
	}
	f.driver.writes = nil
}

func (f *fixture) wantRevision(namespace string, number int, phase v1alpha1.Phase) {
	f.Helper()
	if s := f.load(namespace); s.Env.Active != number || s.State.Phase != phase {
		f.Fatalf("revision %d is %s (%s), want %d %s", s.Env.Active, s.State.Phase, s.State.Message, number, phase)
	}
}

// instantDriver has each write arrive at once. Its maps are by NAMESPACE/ID.
type instantDriver struct {
	fixture *fixture
	live    map[string]engine.Entry
	// status overrides Ready, and refusal fails every write of a HelmRelease.
	status  map[string]engine.Status
	refusal *engine.Refusal
	writes  []string
	// head is the version that every source leads to, if not 1.0.0.
	head string
}

func (d *instantDriver) revision() string {
	return cmp.Or(d.head, "1.0.0") + "@sha256:" + strings.Repeat("a", 64)
}

func (d *instantDriver) Observe(
	_ context.Context, t driver.Target, entries []engine.Entry, fresh driver.Fresh,
) (engine.Observations, error) {
	observed := engine.Observations{}
	for _, e := range entries {
		key := t.Namespace + "/" + string(e.ID)
		o := engine.Observation{Receipt: e.Receipt, Fresh: fresh[e.ID], Presence: engine.Absent}
		if live, ok := d.live[key]; ok {
			o.Presence = engine.Intact
			o.Digest = live.Digest
			o.Status = cmp.Or(d.status[key], engine.Ready)
			o.SourceRevision = d.revision()
		}
		observed[e.ID] = o
	}
	return observed, nil
}

// Write also holds every test to the first invariant: the inventory is written before the cluster is.
func (d *instantDriver) Write(_ context.Context, t driver.Target, e engine.Entry) engine.Entry {
	if stored := d.fixture.load(t.Namespace).Inventory[e.ID]; stored.Pending != e.Pending || stored.Digest != e.Digest {
		d.fixture.Errorf("%s is written before the inventory has its %s", e.ID, e.Pending)
	}
	if e.ID.Kind() == "HelmRelease" {
		if d.refusal != nil {
			return e.Refused(*d.refusal)
		}
		d.writes = append(d.writes, fmt.Sprint(e.Pending, " ", e.Component))
	}
	if key := t.Namespace + "/" + string(e.ID); e.Pending == engine.Remove {
		delete(d.live, key)
	} else {
		d.live[key] = e
	}
	return e.Accepted(engine.Receipt(rand.Text()))
}

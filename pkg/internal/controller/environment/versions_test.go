package environment

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/components"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Accounts cannot read the fake cluster's workloads, so for api Flux's word counts.
const (
	market = `
{apiVersion: stackbridge.dev/v1alpha1, kind: Stack, metadata: {name: market}, spec: {
  parameters: {tag: {type: string}, chart: {type: string, default: 1.0.0}, password: {type: string, default: ""}},
  sources: {charts: {oci: {url: "oci://registry.example.com/charts"}}},
  components: {
    api: {wait: false, helm: {source: charts, chart: api, version: "${{ params.chart }}",
      values: {images: {tag: "${{ params.tag }}"}, password: "${{ params.password }}"}}},
    db: {helm: {source: charts, chart: db, version: 1.0.0, values: {tag: "${{ params.tag }}"}}}}}}
`
	stall = `
---
{apiVersion: stackbridge.dev/v1alpha1, kind: Environment, metadata: {name: %[1]s, labels: {stall: %[1]s}},
  spec: {stack: market, onFailure: continue, parameters: {tag: %[2]q, %[3]s}}}
`
)

func newMarket(t *testing.T) *fixture {
	f := newFixture(t)
	f.must(f.Lease.Report(t.Context(), store.Connectivity{Reachable: true}))
	// Its accounts find a cluster without any kinds, and so nothing to keep.
	bare := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, "{}")
	}))
	t.Cleanup(bare.Close)
	accounts, err := kube.NewAccounts(&rest.Config{Host: bare.URL, QPS: -1}, f.Log)
	f.must(err)
	f.conn.Objects.Accounts = accounts
	return f
}

func (f *fixture) applyMarket(environments string) {
	f.Helper()
	_, err := f.admin.Apply(f.Context(), service.ApplyRequest{Files: []model.File{{Data: []byte(market + environments)}}})
	f.must(err)
}

// runs gives api a Deployment with an image and one Pod of that, beside some older Pods.
func (f *fixture) runs(namespace, name, image string, older int32) {
	f.Helper()
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{
		"helm.toolkit.fluxcd.io/namespace": namespace, "helm.toolkit.fluxcd.io/name": "api",
	}}}
	d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "main", Image: image}}
	d.Status = appsv1.DeploymentStatus{Replicas: 1 + older, UpdatedReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1}
	f.must(client.IgnoreNotFound(f.conn.Objects.Live.Delete(f.Context(), d)))
	f.must(f.conn.Objects.Live.Create(f.Context(), d))
}

// release has api go to a tag, and leaves it in a status. Unless that is Ready, an older Pod stays.
func (f *fixture) release(name, tag, parameters string, status engine.Status) {
	f.Helper()
	f.applyMarket(fmt.Sprintf(stall, name, tag, parameters))
	f.deliver(name, tag, status)
}

func (f *fixture) deliver(name, tag string, status engine.Status) {
	f.Helper()
	f.driver.status[name+"/HelmRelease/api"] = engine.Working
	f.settle(name)
	f.runs(name, "api", "api:"+tag, 1)
	f.settle(name)
	if status == engine.Ready {
		f.runs(name, "api", "api:"+tag, 0)
	}
	f.driver.status[name+"/HelmRelease/api"] = status
	f.settle(name)
}

// wantVersions checks what api runs, and returns the time of the reply. An exclamation mark is for what is behind.
func (f *fixture) wantVersions(request service.VersionsRequest, want string) time.Time {
	f.Helper()
	request.Tenant = "default"
	request.Stack = "market"
	reply, err := f.admin.Versions(f.Context(), request)
	f.must(err)
	marks := map[any]string{true: "!", v1alpha1.ImageOutgoing: "-"}
	var got []string
	for _, env := range reply.Environments {
		words := []string{env.Name}
		if env.Unknown != "" {
			words[0] = env.Name + "?"
		}
		if len(env.Components) > 0 {
			api := env.Components[0]
			words = append(words, api.Version+marks[api.Behind], string(api.Phase))
			for _, r := range api.Images {
				words = append(words, marks[r.Use]+r.Image+marks[r.Behind])
			}
		}
		got = append(got, strings.Join(words, " "))
	}
	if strings.Join(got, "; ") != want {
		f.Errorf("got  %s\nwant %s", strings.Join(got, "; "), want)
	}
	return reply.At
}

var present service.VersionsRequest

func TestBehindGoesByFirstReleaseAndNeverByTheTag(t *testing.T) {
	for _, tags := range [][2]string{{"rc9", "rc10"}, {"101", "103"}, {"1.4.0-f00dfee", "1.4.0-0a1b2c3"}, {"2.0.0", "1.9.1"}} {
		t.Run(tags[0], func(t *testing.T) {
			f := newMarket(t)
			f.release("test", tags[0], "", engine.Ready)
			f.release("test", tags[1], "", engine.Ready)
			// It gets the older one last.
			f.release("prod", tags[0], "", engine.Ready)
			f.wantVersions(present, fmt.Sprintf("prod 1.0.0 Ready api:%s!; test 1.0.0 Ready api:%s", tags[0], tags[1]))
		})
	}
}

func TestVersionsOfOneEditAreInNoOrder(t *testing.T) {
	f := newMarket(t)
	f.applyMarket(fmt.Sprintf(stall, "a", "2", "chart: 2.0.0") + fmt.Sprintf(stall, "b", "1", ""))
	f.deliver("a", "2", engine.Ready)
	f.deliver("b", "1", engine.Ready)
	f.wantVersions(present, "a 2.0.0 Ready api:2; b 1.0.0 Ready api:1")
}

func TestBehindIsJudgedAgainstWhatRunsAnywhere(t *testing.T) {
	f := newMarket(t)
	f.release("a", "1", "", engine.Ready)
	f.release("b", "1", "", engine.Ready)
	f.release("b", "3", "chart: 3.0.0", engine.Stalled)
	f.wantVersions(present, "a 1.0.0 Ready api:1; b 3.0.0 Failed -api:1 api:3")

	f.release("b", "2", "chart: 2.0.0", engine.Ready)
	f.wantVersions(service.VersionsRequest{Selector: "stall=a"}, "a 1.0.0! Ready api:1!")
	f.release("b", "4", "chart: 2.0.0", engine.Stalled)
	f.wantVersions(service.VersionsRequest{Image: "api:1"}, "a 1.0.0 Ready api:1!")
	f.release("b", "1", "", engine.Ready)
	f.wantVersions(present, "a 1.0.0 Ready api:1; b 1.0.0 Ready api:1")
}

func TestWhatRanAtEachTimeOutlastsTheEnvironment(t *testing.T) {
	f, past := newMarket(t), map[time.Time]string{}
	note := func(want string) { t.Helper(); past[f.wantVersions(present, want)] = want }
	f.release("prod", "1", "", engine.Ready)
	note("prod 1.0.0 Ready api:1")
	f.release("prod", "2", "chart: 2.0.0", engine.Working)
	note("prod 2.0.0 Progressing -api:1 api:2")
	f.deliver("prod", "2", engine.Stalled)
	note("prod 2.0.0 Failed -api:1 api:2")
	f.release("prod", "1", "", engine.Working)
	note("prod 1.0.0 Progressing -api:2 api:1")
	f.deliver("prod", "1", engine.Ready)
	note("prod 1.0.0 Ready api:1")
	f.must(f.Lease.Report(t.Context(), store.Connectivity{Message: "no route"}))
	note("prod? 1.0.0 Ready api:1")
	f.must(f.Lease.Report(t.Context(), store.Connectivity{Reachable: true}))
	f.runs("prod", "api", "api:fix", 0)
	f.settle("prod")
	note("prod 1.0.0 Ready api:fix")

	f.edit("prod", func(tx *store.Tx, env store.Environment) error {
		return tx.BeginDeletion(t.Context(), env, time.Now(), time.Now().Add(time.Hour))
	})
	f.settle("prod")
	note("")
	f.release("prod", "5", "", engine.Ready)
	for at, want := range past {
		f.wantVersions(service.VersionsRequest{At: at, Selector: "stall=prod"}, want)
	}
}

func TestATimeWithoutAServerIsUnknown(t *testing.T) {
	f := newMarket(t)
	f.release("prod", "1", "", engine.Ready)
	f.must(f.Lease.Renew(t.Context(), 0))
	at := f.wantVersions(present, "prod? 1.0.0 Ready api:1")
	next, err := f.Store.Acquire(t.Context(), v1alpha1.LocalCluster, "next", time.Hour)
	f.must(err)
	f.must(next.Report(t.Context(), store.Connectivity{Reachable: true}))
	f.wantVersions(present, "prod 1.0.0 Ready api:1")
	f.wantVersions(service.VersionsRequest{At: at, Image: "other"}, "prod?")
}

func TestEachWorkloadEndsItsOwnRollout(t *testing.T) {
	f := newMarket(t)
	f.runs("prod", "cart", "cart:1", 0)
	f.release("prod", "1", "", engine.Ready)
	f.runs("prod", "cart", "cart:2", 0)
	f.release("prod", "2", "", engine.Stalled)
	f.wantVersions(present, "prod 1.0.0 Failed -api:1 api:2 cart:2")
}

func TestPruningKeepsTheOrderOfWhatStillRuns(t *testing.T) {
	f := newMarket(t)
	f.release("test", "1", "", engine.Ready)
	at := f.wantVersions(present, "test 1.0.0 Ready api:1")
	f.release("test", "2", "", engine.Ready)
	f.release("prod", "1", "", engine.Ready)
	if pruned, err := f.Store.PrunePeriods(t.Context(), 1, 1000); pruned != 0 || err != nil {
		t.Fatalf("%d young periods were pruned: %v", pruned, err)
	}
	if pruned, err := f.Store.PrunePeriods(t.Context(), 0, 1000); pruned == 0 || err != nil {
		t.Fatalf("%d periods were pruned: %v", pruned, err)
	}
	f.wantVersions(present, "prod 1.0.0 Ready api:1!; test 1.0.0 Ready api:2")
	for want, at := range map[string]time.Time{"the oldest time that is kept is 2": at, "is in the future": at.Add(time.Hour)} {
		_, err := f.admin.Versions(t.Context(), service.VersionsRequest{Tenant: "default", Stack: "market", At: at})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	_, err := f.admin.Versions(t.Context(), service.VersionsRequest{Tenant: "default", Stack: "x"})
	if !errors.Is(err, service.ErrNotFound) {
		t.Errorf("a stack that never was gives %v", err)
	}
}

func TestAViewerSeesNoSecretInAnImage(t *testing.T) {
	const secret = "Zq7vKx2mW9pLr4Tn"
	f := newMarket(t)
	f.release("prod", "1", "password: "+secret, engine.Ready)
	f.runs("prod", "api", "api:"+secret, 0)
	f.settle("prod")
	at := f.wantVersions(present, "prod 1.0.0 Ready api:"+secret)
	f.admin = service.New(f.Store, service.Options{}).As(access.With("viewer", v1alpha1.RoleViewer, "default"))
	f.wantVersions(present, "prod 1.0.0 Ready api:"+sensitive.Mask)
	f.wantVersions(service.VersionsRequest{Image: "api:" + secret}, "")
	f.edit("prod", func(tx *store.Tx, env store.Environment) error {
		return tx.BeginDeletion(t.Context(), env, time.Now(), time.Now().Add(time.Hour))
	})
	f.settle("prod")
	f.wantVersions(service.VersionsRequest{At: at}, "prod 1.0.0 Ready api:"+sensitive.Mask)
}

func TestTheTrackRecordCountsEachEnvironmentsLastVerdictOnTheComponentItself(t *testing.T) {
	f := newMarket(t)
	f.release("a", "1", "", engine.Ready)
	f.release("a", "2", "chart: 2.0.0", engine.Stalled)
	source := components.PlannedSource(f.load("a").Plan, "api")
	f.release("a", "1", "", engine.Ready)
	f.release("b", "2", "chart: 2.0.0", engine.Stalled)
	f.deliver("b", "2", engine.Ready)
	f.driver.status["c/HelmRelease/db"] = engine.Stalled
	f.release("c", "3", "chart: 2.0.0", engine.Ready)
	f.release("d", "2", "chart: 2.0.0", engine.Working)

	for images, want := range map[string]string{"": "2 1", "api:2": "1 1", "api:3 hook:3": "1 0", "api:4": "0 0", "other:2": "0 0"} {
		record, err := f.admin.TrackRecord(t.Context(), service.ComponentRelease{
			Tenant: "default", Stack: "market", Component: "api", Source: source, Images: strings.Fields(images),
		})
		if got := fmt.Sprint(record.Ready, record.Failed); got != want || err != nil || (record.MedianSeconds > 0) != (record.Ready > 0) {
			t.Errorf("with the images %q it is %+v, %v; want %s", images, record, err, want)
		}
	}
}

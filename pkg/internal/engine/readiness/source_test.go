package readiness_test

import (
	"testing"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
)

func TestSource(t *testing.T) {
	type oci = sourcev1.OCIRepository
	const what = "oci://registry.example.com/api 1.1.0: "
	ready := func() *oci {
		return &oci{
			ObjectMeta: objectMeta(),
			Spec: sourcev1.OCIRepositorySpec{
				URL: "oci://registry.example.com/api", Reference: &sourcev1.OCIRepositoryRef{Tag: "1.1.0"},
			},
			Status: sourcev1.OCIRepositoryStatus{
				ObservedGeneration: generation, Artifact: &meta.Artifact{Revision: "1.1.0@sha256:aa"},
				Conditions: conditions{holds(meta.ReadyCondition, "stored")},
			},
		}
	}
	has := func(c ...metav1.Condition) func(*oci) { return func(o *oci) { o.Status.Conditions = c } }
	judge(t, ready, func(o *oci) readiness.Result { return readiness.SourceOf(o).Result() }, []change[oci]{
		{"ready", func(*oci) {}, engine.Ready, "stored"},
		{"a new spec", func(o *oci) { o.Generation++ }, engine.Working, "source-controller has not picked this up yet"},
		{"no artifact", func(o *oci) { o.Status.Artifact = nil }, engine.Working, ""},
		{"suspended", func(o *oci) { o.Spec.Suspend = true }, engine.Suspended,
			"suspended; to go on, run: flux resume source oci api -n shop"},
		{"stalled", has(holds(meta.StalledCondition, "invalid URL")), engine.Stalled, what + "invalid URL"},
		{"a missing tag, while Ready flickers",
			has(append(reconciling("building"), holds(sourcev1.FetchFailedCondition, "MANIFEST_UNKNOWN"))...),
			engine.Failing, what + "MANIFEST_UNKNOWN"},
		{"a registry that is down", has(holds(sourcev1.FetchFailedCondition, "i/o timeout")), engine.Unready, what + "i/o timeout"},
		{"a bad signature", has(notReady("VerificationError", "no signatures")), engine.Failing, what + "no signatures"},
	})
}

func TestAnOCIHelmRepositoryIsReadyByExisting(t *testing.T) {
	for kind, want := range map[string]engine.Status{sourcev1.HelmRepositoryTypeOCI: engine.Ready, "": engine.Working} {
		s := readiness.SourceOf(&sourcev1.HelmRepository{ObjectMeta: objectMeta(), Spec: sourcev1.HelmRepositorySpec{Type: kind}})
		if got := s.Result().Status; got != want || s.Static() != (want == engine.Ready) {
			t.Errorf("type %q is %s and static is %t, want %s", kind, got, s.Static(), want)
		}
	}
}

func TestOtherObjectsAreNoSource(t *testing.T) {
	for _, s := range []*readiness.Source{readiness.SourceOf(nil), readiness.SourceOf(readyRelease())} {
		if s != nil || s.Static() || s.Revision() != "" {
			t.Errorf("got %v", s)
		}
	}
}

func TestAMissingChartFailsOnlyOnAFreshIndex(t *testing.T) {
	type pair struct {
		chart      sourcev1.HelmChart
		repository sourcev1.HelmRepository
	}
	const asked, message = "2026-01-01T00:00:05Z", "chart api 9.0.0: no such version"
	refreshed := func() *pair {
		var p pair
		p.chart.ObjectMeta = objectMeta()
		p.chart.Spec = sourcev1.HelmChartSpec{Chart: "api", Version: "9.0.0"}
		p.chart.Annotations = request(asked)
		p.chart.Status.LastHandledReconcileAt = asked
		p.chart.Status.ObservedGeneration = generation
		p.chart.Status.ObservedSourceArtifactRevision = "sha256:aa"
		p.chart.Status.Conditions = conditions{holds(meta.StalledCondition, "no such version")}
		p.repository.Status.LastHandledReconcileAt = asked
		p.repository.Status.Artifact = &meta.Artifact{Revision: "sha256:aa"}
		return &p
	}
	handled := func(at string) func(*pair) { return func(p *pair) { p.repository.Status.LastHandledReconcileAt = at } }
	result := func(p *pair) readiness.Result {
		return readiness.HelmChart(&p.chart, readiness.SourceOf(&p.repository))
	}
	judge(t, refreshed, result, []change[pair]{
		{"no refresh was asked for", func(p *pair) { p.chart.Annotations = nil }, engine.Expired, message},
		{"the index was never refreshed", handled(""), engine.Failing, message},
		{"the index was refreshed earlier", handled("2026-01-01T00:00:04Z"), engine.Failing, message},
		{"the new index was not read yet", func(p *pair) { p.repository.Status.Artifact.Revision = "sha256:bb" }, engine.Failing, message},
		{"the index was refreshed", func(*pair) {}, engine.Stalled, message},
		{"the index was refreshed for a later chart", handled("2026-01-01T00:00:05.5Z"), engine.Stalled, message},
		{"there is no index", func(p *pair) {
			p.chart.Annotations = nil
			p.repository.Spec.Type = sourcev1.HelmRepositoryTypeOCI
		},
			engine.Stalled, message},
	})
}

func TestATrackingChartSpeaksOnlyOfTheLatestIndex(t *testing.T) {
	pulled := conditions{holds(meta.ReadyCondition, "pulled 'app' chart with version '1.1.0'")}
	missing := conditions{holds(sourcev1.FetchFailedCondition, "no chart with version matching")}
	for _, test := range []struct {
		index, artifact string
		conditions      conditions
		want            engine.Status
	}{
		{"old", "1.1.0", pulled, engine.Working},
		{"old", "1.1.0", missing, engine.Working},
		{"new", "1.0.0", pulled, engine.Working},
		{"new", "1.1.0", pulled, engine.Ready},
		{"new", "1.1.0", missing, engine.Failing},
	} {
		chart := &sourcev1.HelmChart{ObjectMeta: objectMeta(), Status: sourcev1.HelmChartStatus{
			ObservedGeneration: objectMeta().Generation, ObservedSourceArtifactRevision: test.index,
			Artifact: &meta.Artifact{Revision: test.artifact}, Conditions: test.conditions,
		}}
		if got := readiness.TrackingChart(chart, fetched("new")); got.Status != test.want {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}

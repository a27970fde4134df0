package readiness_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
)

func failingRepository(message string) *sourcev1.GitRepository {
	repository := &sourcev1.GitRepository{ObjectMeta: objectMeta(), Spec: sourcev1.GitRepositorySpec{URL: "repo"}}
	repository.Status.Conditions = conditions{holds(sourcev1.FetchFailedCondition, message)}
	return repository
}

// listRefs is the first step of any clone.
func listRefs(t *testing.T, url string) error {
	endpoint, err := transport.NewEndpoint(url)
	if err != nil {
		t.Fatal(err)
	}
	session, err := githttp.DefaultClient.NewUploadPackSession(endpoint, nil)
	if err != nil {
		t.Fatal(err)
	}
	_, err = session.AdvertisedReferencesContext(t.Context())
	return err
}

// Flux clones with go-git, and passes its errors on.
func TestWhatGoGitSaysOfAnOutageIsWaitedOut(t *testing.T) {
	const hangUp = 0
	for want, statuses := range map[engine.Status][]int{
		engine.Unready: {hangUp, 408, 429, 500, 502, 503, 504, 522},
		engine.Failing: {400, 401, 403, 404, 410},
	} {
		for _, status := range statuses {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if status == hangUp {
					panic(http.ErrAbortHandler)
				}
				w.WriteHeader(status)
			}))
			err := listRefs(t, server.URL+"/shop")
			server.Close()
			if got := readiness.SourceOf(failingRepository(err.Error())).Result(); got.Status != want {
				t.Errorf("%d gives %+v, want %s", status, got, want)
			}
		}
	}
}

func TestOutagesOfOtherKinds(t *testing.T) {
	for message, want := range map[string]engine.Status{
		"ssh: handshake failed: EOF": engine.Unready,
		"dial tcp: lookup git.example.com on 10.0.0.10:53: server misbehaving": engine.Unready,
		"failed to fetch https://charts.example.com/index.yaml : 522 ":         engine.Unready,
		"GET https://registry.example.com/v2/: unexpected status code 520 ":    engine.Unready,
		"dial tcp: lookup git.exmaple.com on 10.0.0.10:53: no such host":       engine.Failing,
		"failed to fetch https://charts.example.com:503/index.yaml : 404 ":     engine.Failing,
		`couldn't find remote ref "refs/tags/503"`:                             engine.Failing,
	} {
		if got := readiness.SourceOf(failingRepository(message)).Result(); got.Status != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func TestASourceThatHoldsItsPinNeedsNoOrigin(t *testing.T) {
	type repository = sourcev1.GitRepository
	const gone = "unable to resolve commit object"
	holding := func() *repository {
		r := failingRepository(gone)
		r.Spec.Reference = &sourcev1.GitRepositoryRef{Commit: "0cd3"}
		r.Status.Artifact = &meta.Artifact{Revision: "sha1:0cd3"}
		return r
	}
	judge(t, holding, func(r *repository) readiness.Result { return readiness.SourceOf(r).Result() }, []change[repository]{
		{"held", func(*repository) {}, engine.Ready, ""},
		{"lost", func(r *repository) { r.Status.Artifact = nil }, engine.Failing, "repo: " + gone},
		{"another commit", func(r *repository) { r.Spec.Reference.Commit = "ffff" }, engine.Failing, "repo: " + gone},
		{"no pin", func(r *repository) { r.Spec.Reference.Commit = "" }, engine.Failing, "repo: " + gone},
		{"a tag that is read by its name has moved", func(r *repository) {
			r.Spec.Reference.Commit = ""
			r.Annotations = map[string]string{v1alpha1.AnnotationCommit: "ffff"}
			r.Status.ObservedGeneration = generation
			r.Status.Conditions = conditions{holds(meta.ReadyCondition, "")}
		}, engine.Stalled,
			"repo: Flux has fetched sha1:0cd3, but the tag is pinned to ffff; move the tag back, or refresh the environment"},
	})
}

func TestOnlyWhatWasReleasedDoesWithoutItsSource(t *testing.T) {
	for _, test := range []struct {
		observed int64
		problem  string
		want     engine.Status
	}{
		{generation, "object not found", engine.Ready},
		{generation, "status code: 503", engine.Ready},
		{generation - 1, "object not found", engine.Failing},
		{generation - 1, "status code: 503", engine.Unready},
	} {
		source := readiness.SourceOf(failingRepository(test.problem))
		k := &kustomizev1.Kustomization{ObjectMeta: objectMeta(), Status: kustomizev1.KustomizationStatus{
			ObservedGeneration: test.observed, LastAppliedRevision: "sha1:0cd3",
			Conditions: conditions{notReady(meta.ArtifactFailedReason, "Source artifact not found")},
		}}
		hr := readyRelease()
		hr.Status.LastAttemptedGeneration = test.observed
		hr.Status.Conditions = conditions{holds(helmv2.ReleasedCondition, ""), notReady("SourceNotReady", "")}
		for _, got := range []readiness.Result{readiness.Kustomization(k, source), readiness.HelmRelease(hr, source)} {
			if got.Status != test.want {
				t.Errorf("%+v: got %+v", test, got)
			}
		}
	}
}

func TestAChartsOwnVersionCountsOnlyWhereItsSourceHasNoOther(t *testing.T) {
	for version, want := range map[string]engine.Status{"1.1.0": engine.Ready, "1.x": engine.Working} {
		chart := &sourcev1.HelmChart{Status: sourcev1.HelmChartStatus{Artifact: &meta.Artifact{Revision: "1.1.0"}}}
		chart.Spec.Version = version
		chart.Spec.SourceRef.Kind = sourcev1.HelmRepositoryKind
		hr := readyRelease()
		hr.Status.History[1].ChartVersion = "v1.1.0"
		hr.Status.LastAttemptedRevision = "v1.1.0"
		if got := readiness.HelmRelease(hr, readiness.SourceOf(chart)); got.Status != want {
			t.Errorf("%s: got %+v", version, got)
		}
	}
}

func TestADigestThatFluxIgnoresGetsAnotherAttempt(t *testing.T) {
	old, next := "sha256:"+strings.Repeat("a", 64), "sha256:"+strings.Repeat("b", 64)
	for _, test := range []struct {
		attempted, released string
		want                engine.Status
	}{
		{"1.1.0", old, engine.Expired},
		{"1.1.0", next, engine.Ready},
		{"1.1.0+bbbbbbbbbbbb", old, engine.Working},
	} {
		hr := readyRelease()
		hr.Spec.ChartRef.Kind = sourcev1.OCIRepositoryKind
		hr.Status.History[1].OCIDigest = test.released
		hr.Status.LastAttemptedRevision = test.attempted
		hr.Status.LastAttemptedRevisionDigest = next
		hr.Status.Conditions = append(hr.Status.Conditions, holds(helmv2.ReleasedCondition, ""))
		if got := readiness.HelmRelease(hr, fetched(next)); got.Status != test.want {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}

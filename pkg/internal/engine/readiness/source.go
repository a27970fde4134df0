package readiness

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// Source is a Flux source of any kind.
type Source struct {
	status
	artifact *meta.Artifact
	// what names the thing fetched, which Flux's messages do not always do.
	what string
	// static is set for a source that no controller serves.
	static bool
	// pin is the commit or digest that the source is held to, if any.
	pin string
	// version is what a chart of a Helm repository is asked for in.
	version string
}

// SourceOf reads a GitRepository, OCIRepository, HelmRepository or HelmChart.
// For anything else, nil included, it returns nil.
func SourceOf(obj metav1.Object) *Source {
	var s Source
	switch o := obj.(type) {
	case *sourcev1.GitRepository:
		ref := ptr.Deref(o.Spec.Reference, sourcev1.GitRepositoryRef{})
		s = Source{artifact: o.Status.Artifact, what: o.Spec.URL, pin: cmp.Or(ref.Commit, o.Annotations[v1alpha1.AnnotationCommit])}
		s.status = status{noun: "source git", suspended: o.Spec.Suspend, observed: o.Status.ObservedGeneration,
			handled: o.Status.LastHandledReconcileAt, conditions: o.Status.Conditions}
	case *sourcev1.OCIRepository:
		ref := ptr.Deref(o.Spec.Reference, sourcev1.OCIRepositoryRef{})
		what := strings.Join(strings.Fields(o.Spec.URL+" "+ref.Tag+" "+ref.SemVer+" "+ref.Digest), " ")
		s = Source{artifact: o.Status.Artifact, what: what, pin: ref.Digest}
		s.status = status{noun: "source oci", suspended: o.Spec.Suspend, observed: o.Status.ObservedGeneration,
			handled: o.Status.LastHandledReconcileAt, conditions: o.Status.Conditions}
	case *sourcev1.HelmRepository:
		s = Source{artifact: o.Status.Artifact, what: o.Spec.URL, static: o.Spec.Type == sourcev1.HelmRepositoryTypeOCI}
		s.status = status{noun: "source helm", suspended: o.Spec.Suspend, observed: o.Status.ObservedGeneration,
			handled: o.Status.LastHandledReconcileAt, conditions: o.Status.Conditions}
	case *sourcev1.HelmChart:
		s = Source{artifact: o.Status.Artifact, what: strings.TrimSpace("chart " + o.Spec.Chart + " " + o.Spec.Version)}
		s.status = status{noun: "source chart", suspended: o.Spec.Suspend, observed: o.Status.ObservedGeneration,
			handled: o.Status.LastHandledReconcileAt, conditions: o.Status.Conditions}
		if o.Spec.SourceRef.Kind == sourcev1.HelmRepositoryKind {
			s.version = o.Spec.Version
		}
	default:
		return nil
	}
	s.Object = obj
	s.controller = "source-controller"
	return &s
}

// Static reports whether no controller serves the source, so that it has no status.
func (s *Source) Static() bool { return s != nil && s.static }

// Revision is that of the source's artifact, or empty if it has none.
func (s *Source) Revision() string {
	if s == nil || s.artifact == nil {
		return ""
	}
	return s.artifact.Revision
}

// Fetched is Revision, with the digest of a chart that comes from a Helm repository: its version alone can be reused.
func (s *Source) Fetched() string {
	if s.Revision() == "" || s.version == "" {
		return s.Revision()
	}
	return s.artifact.Revision + "@" + s.artifact.Digest
}

// exact reports whether the source is one version of a chart in a Helm repository, which it has fetched.
func (s *Source) exact() bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(s.version, "v"))
	return err == nil && s.artifact != nil
}

// Result judges the source's latest fetch. An artifact from an earlier one counts only if it is what the source is held to.
func (s *Source) Result() Result {
	if s.static {
		return Result{Status: engine.Ready}
	}
	result := s.fetch()
	if s.pin == "" || s.suspended {
		return result
	}
	held := strings.HasSuffix(s.Revision(), strings.ToLower(s.pin))
	switch {
	case held && s.condition(sourcev1.FetchFailedCondition).Status == metav1.ConditionTrue && result.Status != engine.Stalled:
		return Result{Status: engine.Ready}
	case !held && result.Status == engine.Ready && s.GetAnnotations()[v1alpha1.AnnotationCommit] != "":
		return Result{Status: engine.Stalled, Message: fmt.Sprintf("%s: Flux has fetched %s, but the tag is pinned to %s; "+
			"move the tag back, or refresh the environment", s.what, s.Revision(), s.pin)}
	}
	return result
}

func (s *Source) fetch() Result {
	if result, ok := s.idle(); ok {
		return result
	}
	if stalled, ok := s.settled(meta.StalledCondition); ok {
		return Result{Status: engine.Stalled, Message: s.explain(stalled)}
	}
	// Ready flickers between attempts, while these stay.
	for _, name := range []string{sourcev1.FetchFailedCondition, sourcev1.BuildFailedCondition} {
		if c := s.condition(name); c.Status == metav1.ConditionTrue {
			return fetchError(s.explain(c))
		}
	}
	ready, ok := s.settled(meta.ReadyCondition)
	switch {
	case ok && s.artifact != nil:
		return Result{Status: engine.Ready, Message: ready.Message}
	case ready.Status == metav1.ConditionFalse:
		return fetchError(s.explain(ready))
	}
	return s.working()
}

func (s *Source) explain(c metav1.Condition) string { return fmt.Sprintf("%s: %s", s.what, c.Message) }

// HelmChart judges a chart. One that its repository lacks has failed only once
// that repository has been fetched again, because it may merely be stale.
func HelmChart(chart *sourcev1.HelmChart, repository *Source) Result {
	result := SourceOf(chart).Result()
	if result.Status != engine.Stalled || repository == nil || repository.static {
		return result
	}
	requested, _ := meta.ReconcileAnnotationValue(chart.Annotations)
	if requested == "" {
		return Result{Status: engine.Expired, Message: result.Message}
	}
	if before(repository.handled, requested) || chart.Status.ObservedSourceArtifactRevision != repository.Revision() {
		return Result{Status: engine.Failing, Message: result.Message}
	}
	return result
}

// TrackingChart judges a chart whose version can move. No outcome counts until it is that of the repository's latest index.
func TrackingChart(chart *sourcev1.HelmChart, repository *Source) Result {
	s := SourceOf(chart)
	lags := !repository.Static() && chart.Status.ObservedSourceArtifactRevision != repository.Revision()
	// Flux writes a run's conditions a moment before its artifact.
	pulled := pulledVersion.FindStringSubmatch(s.condition(meta.ReadyCondition).Message)
	if !s.suspended && (lags || pulled != nil && pulled[1] != s.Revision()) {
		return s.working()
	}
	return HelmChart(chart, repository)
}

var pulledVersion = regexp.MustCompile(`chart with version '([^']+)'`)

// before orders two reconcile requests, which are timestamps by convention.
func before(a, b string) bool {
	first, errA := time.Parse(time.RFC3339Nano, a)
	second, errB := time.Parse(time.RFC3339Nano, b)
	return errA != nil || errB != nil || first.Before(second)
}

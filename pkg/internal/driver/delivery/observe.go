package delivery

import (
	"cmp"
	"context"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
)

// liveEntry is one entry's object as it was read. live is nil if there is none.
type liveEntry struct {
	engine.Entry
	want  manifest
	live  client.Object
	fresh bool
}

// Observe tells how each entry is doing. Those in fresh are read from the API server, and so
// is any whose cached copy may be older than its last write: every observation follows that write.
func (d *Driver) Observe(ctx context.Context, t driver.Target, entries []engine.Entry, fresh driver.Fresh) (engine.Observations, error) {
	objects := make(map[engine.ID]liveEntry, len(entries))
	for _, e := range entries {
		s, err := d.readEntry(ctx, e, fresh)
		if err != nil {
			return nil, err
		}
		objects[e.ID] = s
	}
	source := func(kind, name string) *readiness.Source {
		return readiness.SourceOf(objects[engine.ID(kind+"/"+name)].live)
	}

	observed := make(engine.Observations, len(entries))
	for id, s := range objects {
		seen := engine.Observation{Receipt: s.Receipt, Fresh: s.fresh, Presence: s.presence()}
		switch seen.Presence {
		case engine.Absent:
			seen.Problem = readiness.Missing.Of(id)
		case engine.Terminating:
			seen.Problem = readiness.BeingDeleted.Of(id)
			seen.Message = terminating(id, s.live)
			seen.PriorAttempt = priorAttempt(s.Entry, s.live)
		case engine.Intact, engine.Edited:
			result := d.judgeInstall(ctx, s, s.judge(source))
			seen.Digest = digestOf(s.live)
			seen.Status = result.Status
			seen.Message = result.Message
			seen.Problem = result.Problem
			seen.NotStarted = result.NotStarted
			seen.SourceRevision = readiness.SourceOf(s.live).Fetched()
			seen.Chart = chartOf(s.live)
			seen.PriorAttempt = priorAttempt(s.Entry, s.live)
			seen.NeverDeployed = readiness.NeverDeployed(s.live)
			if !t.Finished && s.want.nulled(s.live) {
				seen.Presence = engine.Edited
				seen.Drift = "its values have a null for an empty map, and will be put right"
			}
			seen.Objects = InventoryOf(s.live)
			seen.Applied = appliedAt(s.live)
		default:
		}
		seen.Message = d.masked(ctx, s.live, seen.Message)
		observed[id] = seen
	}
	return observed, nil
}

func (d *Driver) readEntry(ctx context.Context, e engine.Entry, fresh driver.Fresh) (s liveEntry, err error) {
	s.Entry = e
	if s.want, err = wanted(e.Node); err != nil {
		return s, err
	}
	if !fresh[e.ID] {
		if s.live, err = s.want.read(ctx, d.Cache); err != nil {
			return s, err
		}
		// An entry with a write due is not judged by what is there.
		current := e.Pending != "" || s.live != nil && readReceipt(e.Receipt).precedes(s.live) &&
			(!e.Removing || s.live.GetDeletionTimestamp() != nil)
		if current {
			return s, nil
		}
	}
	s.live, err = s.want.read(ctx, d.Live)
	s.fresh = true
	return s, err
}

func (s liveEntry) presence() engine.Presence {
	switch {
	case s.live == nil, s.Removing && !isOurs(s.live):
		return engine.Absent
	case s.live.GetDeletionTimestamp() != nil:
		return engine.Terminating
	case s.want.fingerprint(s.live) == readReceipt(s.Receipt).fingerprint:
		return engine.Intact
	}
	return engine.Edited
}

// judge reads a Flux object's status. Any other object is ready by being there.
func (s liveEntry) judge(source func(kind, name string) *readiness.Source) readiness.Result {
	switch obj := s.live.(type) {
	case *helmv2.HelmRelease:
		ref := cmp.Or(obj.Spec.ChartRef, &helmv2.CrossNamespaceSourceReference{})
		return readiness.HelmRelease(obj, source(ref.Kind, ref.Name))
	case *kustomizev1.Kustomization:
		return readiness.Kustomization(obj, source(obj.Spec.SourceRef.Kind, obj.Spec.SourceRef.Name))
	case *sourcev1.HelmChart:
		repository := source(obj.Spec.SourceRef.Kind, obj.Spec.SourceRef.Name)
		if s.Tracker() {
			return readiness.TrackingChart(obj, repository)
		}
		return readiness.HelmChart(obj, repository)
	}
	if source := readiness.SourceOf(s.live); source != nil {
		return source.Result()
	}
	return readiness.Result{Status: engine.Ready}
}

func chartOf(live client.Object) string {
	switch obj := live.(type) {
	case *sourcev1.HelmChart:
		return obj.Status.ObservedChartName
	case *helmv2.HelmRelease:
		if history := obj.Status.History; len(history) > 0 {
			return history[0].ChartName
		}
	}
	return ""
}

// appliedAt is when Helm's last attempt began, or when a Kustomization's last run ended.
func appliedAt(live client.Object) time.Time {
	switch obj := live.(type) {
	case *helmv2.HelmRelease:
		if history := obj.Status.History; len(history) > 0 {
			return history[0].LastDeployed.Time
		}
	case *kustomizev1.Kustomization:
		if ready := apimeta.FindStatusCondition(obj.Status.Conditions, meta.ReadyCondition); ready != nil {
			return ready.LastTransitionTime.Time
		}
	}
	return time.Time{}
}

// complaintOf returns the message of a Flux object that is not Ready.
func complaintOf(live client.Object) string {
	if obj, ok := live.(meta.ObjectWithConditions); ok {
		if c := apimeta.FindStatusCondition(obj.GetConditions(), meta.ReadyCondition); c != nil && c.Status == metav1.ConditionFalse {
			return c.Message
		}
	}
	return ""
}

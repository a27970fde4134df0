package contents

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/kustomize"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
)

// mostNamed limits the objects in one message.
const mostNamed = 5

// state is how one object is doing.
type state struct {
	readiness.State
	name string
	// damaged is set if applying the release again would mend it.
	damaged, hidden bool
	starting        time.Time
}

// Status says how the contents of each release are doing.
func (q Inquiry) Status() map[engine.ID]engine.ContentStatus {
	statuses, cached := map[engine.ID]engine.ContentStatus{}, q.cached()
	for id, n := range q.Contents.Nodes {
		if !IsRelease(id) {
			continue
		}
		states := q.hooks(id)
		for _, o := range n.Objects {
			states = append(states, q.object(id, o, cached[o].meta))
		}
		for _, l := range q.Live {
			if l.pod != nil && !n.has(l.Object) && n.runs(l) {
				// Its owner's condition says whether that has rolled out.
				made := q.present(l.Object, l.meta)
				made.Doubt = readiness.Result{}
				states = append(states, made)
			}
		}
		statuses[id] = summarize(states)
	}
	return statuses
}

// object judges one that a release lists. cached is nil if [World.Live] lacks it.
func (q Inquiry) object(id engine.ID, o v1alpha1.Object, cached metav1.Object) state {
	answer, asked := q.Answers[o]
	obj := cached
	if asked {
		obj = answer.Object
	}
	gone := obj == nil || obj.GetDeletionTimestamp() != nil
	switch {
	case answer.Hidden:
		hidden := state{name: o.String(), hidden: true}
		if answer.Fresh {
			hidden.Doubt = readiness.Result{Verdict: engine.Working, Message: cannotBeRead}
		}
		return hidden
	case gone && isJob(o):
		return q.goneJob(id, o, obj)
	case gone && (!q.applied(id) || passing(id, o)):
		return state{}
	case obj == nil:
		return damage(o, "is missing")
	case gone:
		return damage(o, "is being deleted")
	}

	released := q.Contents.Nodes[id].Released
	if i := slices.IndexFunc(readiness.EditedImages(obj), func(image string) bool { return !slices.Contains(released, image) }); i >= 0 {
		return damage(o, "was changed by hand to run "+readiness.EditedImages(obj)[i])
	}
	if readiness.Stopped(obj) && !slices.ContainsFunc(q.Contents.Objects(), scalesToZero) {
		// A release that leaves the count of its Pods to others has rolled out all the same.
		return state{name: o.String(), State: readiness.State{Fault: "was scaled to 0 by hand"}, damaged: true}
	}
	s := q.present(o, obj)
	if s.State != (readiness.State{}) && HasStatus(o) && judgedByFlux(q.Inventory[id].Node, o) {
		return state{}
	}
	return s
}

// scalesToZero tells an autoscaler that stops idle workloads. It leaves no more trace on them than kubectl does.
func scalesToZero(o v1alpha1.Object) bool { return strings.HasSuffix(o.Group, "keda.sh") }

const cannotBeRead = "cannot be read; an admin finds a missing permission with: stackbridge check"

func damage(o v1alpha1.Object, what string) state {
	return state{name: o.String(), State: readiness.Failed(engine.Failing, what), damaged: true}
}

// passing tells what a release lists although it need not exist. Helm's inventory has a chart's CRDs, applied or not.
func passing(release engine.ID, o v1alpha1.Object) bool {
	return o.Kind == "Event" || o.Kind == kindDefinition && release.Kind() == helmv2.HelmReleaseKind
}

// judgedByFlux reports whether a release has its own expressions for the health of a kind.
func judgedByFlux(release engine.Node, o v1alpha1.Object) bool {
	return slices.ContainsFunc(specOf(release).HealthCheckExprs, func(check kustomize.CustomHealthCheck) bool {
		return schema.FromAPIVersionAndKind(check.APIVersion, check.Kind).GroupKind() == schema.GroupKind{Group: o.Group, Kind: o.Kind}
	})
}

// present judges an object that exists.
func (q Inquiry) present(o v1alpha1.Object, obj metav1.Object) state {
	s := state{name: o.String(), State: readiness.Object(obj)}
	if cronJob, ok := obj.(*batchv1.CronJob); ok && s.Fault == "" {
		s.State = readiness.CronJob(cronJob, q.runsOf(cronJob))
	}
	for i := range q.Pods {
		pod := &q.Pods[i]
		unready, fails := readiness.Pod(pod)
		if s.Short == "" || !unready || workloadOf(pod) != o {
			continue
		}
		if fails {
			s.Fault = cmp.Or(s.Fault, s.Short)
		}
		if made := pod.CreationTimestamp.Time; s.starting.IsZero() || made.Before(s.starting) {
			s.starting = made
		}
	}
	return s
}

// workloadOf names what keeps a Pod running. A ReplicaSet is named after its Deployment.
func workloadOf(pod *corev1.Pod) v1alpha1.Object {
	l, _ := Read(pod)
	owner := l.owner()
	if name, ok := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); ok && owner.Kind == "ReplicaSet" {
		owner.Kind = "Deployment"
		owner.Name = name
	}
	return owner
}

// doubts are in order of weight.
var doubts = []engine.Status{engine.Stalled, engine.Failing, engine.Working}

func summarize(states []state) (status engine.ContentStatus) {
	list := func(what func(state) string) string {
		var lines []string
		for _, s := range states {
			if text := what(s); text != "" {
				lines = append(lines, s.name+" "+text)
			}
		}
		slices.Sort(lines)
		if len(lines) > mostNamed {
			lines = append(lines[:mostNamed], fmt.Sprintf("and %d more", len(lines)-mostNamed))
		}
		return strings.Join(lines, ", ")
	}
	only := func(is bool, text string) string {
		if is {
			return text
		}
		return ""
	}
	status.Degraded = list(func(s state) string { return s.Fault })
	status.Unavailable = list(func(s state) string { return s.Short })
	status.Repairable = list(func(s state) string { return only(s.damaged, cmp.Or(s.Fault, s.Doubt.Message)) })
	status.Unreadable = list(func(s state) string { return only(s.hidden, cannotBeRead) })
	for _, verdict := range doubts {
		if message := list(func(s state) string { return only(s.Doubt.Verdict == verdict, s.Doubt.Message) }); message != "" {
			status.NotRunning = &engine.Refusal{Status: verdict, Message: message}
			break
		}
	}
	// A shortfall that no Pod accounts for is as old as it is.
	var starts []time.Time
	for _, s := range states {
		if s.Short != "" {
			starts = append(starts, s.starting)
		}
	}
	if len(starts) > 0 {
		status.Starting = slices.MinFunc(starts, time.Time.Compare)
	}
	return status
}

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
	object v1alpha1.Object
	// damaged is set if applying the release again would mend it.
	damaged      bool
	hook, hidden bool
	starting     time.Time
}

// Status says how the contents of each release are doing.
func (h HealthCheck) Status() map[engine.ID]engine.ContentStatus {
	statuses, cached := map[engine.ID]engine.ContentStatus{}, h.cached()
	for id, n := range h.Contents.Nodes {
		if !IsRelease(id) {
			continue
		}
		states := h.hooks(id)
		for _, o := range n.Objects {
			states = append(states, h.object(id, o, cached[o].meta))
		}
		for _, l := range h.Live {
			if l.pod != nil && !n.has(l.Object) && n.runs(l) {
				// Its owner's condition says whether that has rolled out.
				made := h.present(l.Object, l.meta)
				made.NotRunning = readiness.Result{}
				states = append(states, made)
			}
		}
		statuses[id] = summarize(states)
	}
	return statuses
}

// object judges one that a release lists. cached is nil if [LiveState.Live] lacks it.
func (h HealthCheck) object(id engine.ID, o v1alpha1.Object, cached metav1.Object) state {
	answer, asked := h.Answers[o]
	obj := cached
	if asked {
		obj = answer.Object
	}
	gone := obj == nil || obj.GetDeletionTimestamp() != nil
	switch {
	case answer.Hidden:
		hidden := state{object: o, hidden: true}
		if answer.Fresh {
			hidden.NotRunning = readiness.Result{Status: engine.Working, Message: cannotBeRead}
			hidden.NotRunningCause = readiness.Unreadable
		}
		return hidden
	case gone && isJob(o):
		return h.goneJob(id, o, obj)
	case gone && (!h.applied(id) || optional(id, o)):
		return state{}
	case obj == nil:
		return damage(o, readiness.Missing, "is missing")
	case gone:
		return damage(o, readiness.BeingDeleted, "is being deleted")
	}

	for _, image := range readiness.EditedImages(obj) {
		if !slices.Contains(h.Contents.Nodes[id].Released, image) {
			return damage(o, readiness.ImageSetByHand, "was changed by hand to run "+image)
		}
	}
	if readiness.Stopped(obj) && !slices.ContainsFunc(h.Contents.Objects(), scalesToZero) {
		// A release that leaves the count of its Pods to others has rolled out all the same.
		return state{object: o, State: readiness.State{Fault: "was scaled to 0 by hand", Cause: readiness.ScaledByHand}, damaged: true}
	}
	s := h.present(o, obj)
	if s.State != (readiness.State{}) && HasStatus(o) && judgedByFlux(h.Inventory[id].Node, o) {
		return state{}
	}
	return s
}

// scalesToZero matches an autoscaler that stops idle workloads. It leaves no more trace on them than kubectl does.
func scalesToZero(o v1alpha1.Object) bool { return strings.HasSuffix(o.Group, "keda.sh") }

const cannotBeRead = "cannot be read; an admin finds a missing permission with: stackbridge check"

func damage(o v1alpha1.Object, cause readiness.Cause, what string) state {
	return state{object: o, State: readiness.Failed(engine.Failing, cause, what), damaged: true}
}

// optional matches what a release lists although it need not exist. Helm's inventory has a chart's CRDs, applied or not.
func optional(release engine.ID, o v1alpha1.Object) bool {
	return o.Kind == "Event" || o.Kind == kindDefinition && release.Kind() == helmv2.HelmReleaseKind
}

// judgedByFlux reports whether a release has its own expressions for the health of a kind.
func judgedByFlux(release engine.Node, o v1alpha1.Object) bool {
	return slices.ContainsFunc(specOf(release).HealthCheckExprs, func(check kustomize.CustomHealthCheck) bool {
		return schema.FromAPIVersionAndKind(check.APIVersion, check.Kind).GroupKind() == schema.GroupKind{Group: o.Group, Kind: o.Kind}
	})
}

// present judges an object that exists.
func (h HealthCheck) present(o v1alpha1.Object, obj metav1.Object) state {
	s := state{object: o, State: readiness.Object(obj)}
	if cronJob, ok := obj.(*batchv1.CronJob); ok && s.Fault == "" {
		s.State = readiness.CronJob(cronJob, h.runsOf(cronJob))
	}
	for i := range h.Pods {
		pod := &h.Pods[i]
		unready, fails := readiness.Pod(pod)
		if s.Unavailable == "" || !unready || workloadOf(pod) != o {
			continue
		}
		if fails {
			s.Fault = cmp.Or(s.Fault, s.Unavailable)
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

// line is what a message says of one object.
type line struct {
	text   string
	object engine.ID
	cause  readiness.Cause
}

// lines make up one message.
type lines []line

// with adds what is said of s, if that is anything.
func (ls lines) with(s state, text string, cause readiness.Cause) lines {
	if text == "" {
		return ls
	}
	l := line{s.object.String() + " " + text, engine.ID(s.object.String()), cause}
	if s.hook {
		l.text = "hook " + l.text
	}
	return append(ls, l)
}

// join gives the message, and the problem with the greatest cause among the objects that it names.
func (ls lines) join() (string, engine.Problem) {
	if len(ls) == 0 {
		return "", engine.Problem{}
	}
	slices.SortFunc(ls, func(a, b line) int { return strings.Compare(a.text, b.text) })
	named := ls[:min(len(ls), mostNamed)]
	var texts []string
	for _, l := range named {
		texts = append(texts, l.text)
	}
	if len(ls) > mostNamed {
		texts = append(texts, fmt.Sprintf("and %d more", len(ls)-mostNamed))
	}
	worst := slices.MaxFunc(named, func(a, b line) int { return cmp.Compare(a.cause, b.cause) })
	return strings.Join(texts, ", "), worst.cause.Of(worst.object)
}

func summarize(states []state) (status engine.ContentStatus) {
	var degraded, unavailable, repairable, unreadable lines
	notRunning := map[engine.Status]lines{}
	for _, s := range states {
		// A shortfall that no Pod accounts for has no start, and so is as old as it is.
		if s.Unavailable != "" && (len(unavailable) == 0 || s.starting.Before(status.Starting)) {
			status.Starting = s.starting
		}
		degraded = degraded.with(s, s.Fault, s.Cause)
		unavailable = unavailable.with(s, s.Unavailable, s.Cause)
		notRunning[s.NotRunning.Status] = notRunning[s.NotRunning.Status].with(s, s.NotRunning.Message, s.NotRunningCause)
		if s.damaged {
			repairable = repairable.with(s, cmp.Or(s.Fault, s.NotRunning.Message), cmp.Or(s.Cause, s.NotRunningCause))
		}
		if s.hidden {
			unreadable = unreadable.with(s, cannotBeRead, readiness.Unreadable)
		}
	}
	status.Unreadable, _ = unreadable.join()
	status.Repairable, status.RepairProblem = repairable.join()
	status.Unavailable, status.HealthProblem = unavailable.join()
	if len(degraded) > 0 {
		status.Degraded, status.HealthProblem = degraded.join()
	}
	for _, worst := range []engine.Status{engine.Stalled, engine.Failing, engine.Working} {
		if message, problem := notRunning[worst].join(); message != "" {
			status.NotRunning = &engine.Condition{Status: worst, Message: message, Problem: problem}
			break
		}
	}
	return status
}

// Package readiness reads the status of Flux objects and workloads. It is pure.
//
// A Ready condition alone proves little: it outlives the spec and the source
// revision that it was about, and a result for an old spec can even be stamped
// with the new generation. Each function here asks for the further evidence
// that its kind offers.
package readiness

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// Result is a status, with Flux's own words for it where there are any.
type Result struct {
	Status  engine.Status
	Message string
	Problem engine.Problem
	// NotStarted is set while Flux has yet to start on the present spec.
	NotStarted bool
}

// status is what all Flux kinds have in common.
type status struct {
	metav1.Object
	// controller names the program that serves the kind, and noun the kind in the flux command.
	controller, noun string
	suspended        bool
	observed         int64
	handled          string
	conditions       []metav1.Condition
	// released is set for a HelmRelease or a Kustomization that has succeeded at its present spec.
	released bool
}

// condition returns the named condition, if it claims to be about the present spec.
func (s status) condition(name string) metav1.Condition {
	c := apimeta.FindStatusCondition(s.conditions, name)
	if c == nil || c.ObservedGeneration != s.GetGeneration() {
		return metav1.Condition{}
	}
	return *c
}

// settled returns the named condition if it is true, and Flux has finished a run on the present spec.
func (s status) settled(name string) (metav1.Condition, bool) {
	c := s.condition(name)
	return c, c.Status == metav1.ConditionTrue && s.observed == s.GetGeneration()
}

// idle returns the result for an object whose conditions do not count: it is
// suspended, or has been asked for an attempt that has not ended.
func (s status) idle() (Result, bool) {
	if s.suspended {
		resume := fmt.Sprintf("run: flux resume %s %s -n %s", s.noun, s.GetName(), s.GetNamespace())
		problem := engine.Problem{Reason: v1alpha1.ReasonSuspended, Summary: "someone has suspended it in Flux", Remedy: resume}
		return Result{Status: engine.Suspended, Message: "suspended; to go on, " + resume, Problem: problem}, true
	}
	if requested, ok := meta.ReconcileAnnotationValue(s.GetAnnotations()); ok && requested != s.handled {
		return Result{Status: engine.Working, Message: cmp.Or(s.condition(meta.ReconcilingCondition).Message,
			"waiting for "+s.controller+" to try again")}, true
	}
	return Result{}, false
}

// working is the result for an object that has none yet.
func (s status) working() Result {
	if progress := s.condition(meta.ReconcilingCondition); progress.Message != "" {
		return Result{Status: engine.Working, Message: progress.Message}
	}
	// Flux writes a run's conditions a moment before its generation.
	if s.observed != s.GetGeneration() && s.condition(meta.ReadyCondition).Type == "" {
		return Result{Status: engine.Working, Message: s.controller + " has not picked this up yet", NotStarted: true}
	}
	return Result{Status: engine.Working}
}

// transient matches errors that time may heal. Flux passes on only the text of its causes.
var transient = regexp.MustCompile(`(?i)context (deadline exceeded|canceled)|timeout waiting|timed out waiting|` +
	`i/o timeout|handshake timeout|Client\.Timeout|connection (refused|reset|lost)|no endpoints available|` +
	`network is unreachable|no route to host|unexpected EOF|etcdserver:|too many ?requests|service unavailable|` +
	`bad gateway|gateway time-?out|internal server error|currently unable to handle|the object has been modified`)

// templating matches a chart's own errors, whose text can look transient: a missing "end" is an unexpected EOF.
var templating = regexp.MustCompile(`(parse|execution) error (at|in) \(`)

func mayHeal(message string) bool {
	return transient.MatchString(message) && !templating.MatchString(message)
}

// retried judges an error that Flux tries again for ever.
func retried(message string) Result {
	if mayHeal(message) {
		return Result{Status: engine.Unready, Message: message}
	}
	return Result{Status: engine.Failing, Message: message}
}

// Errors lists what a release's conditions say of faults that are not its source's, longest first.
func Errors(obj metav1.Object) (messages []string) {
	release, ok := obj.(meta.ObjectWithConditions)
	if !ok {
		return nil
	}
	for _, c := range release.GetConditions() {
		if c.Message != "" && (c.Type == meta.StalledCondition || c.Status == metav1.ConditionFalse && !awaitsSource(c)) {
			messages = append(messages, c.Message)
		}
	}
	slices.SortFunc(messages, func(a, b string) int { return len(b) - len(a) })
	return messages
}

// noArtifact matches a source, or its artifact, that is not there to be read.
var noArtifact = regexp.MustCompile(`artifact not found|source\.toolkit\.fluxcd\.io "[^"]*" not found`)

// awaitsSource reports whether a consumer has nothing to read yet, as after a
// restart of source-controller. Flux gives the same reason for an artifact that is of no use.
func awaitsSource(ready metav1.Condition) bool {
	return ready.Reason == "SourceNotReady" || ready.Reason == meta.ArtifactFailedReason && noArtifact.MatchString(ready.Message)
}

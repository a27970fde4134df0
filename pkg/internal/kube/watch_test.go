package kube

import (
	"slices"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestOnlyALookAtAReadyReleaseIsRoutine(t *testing.T) {
	release := func(ready metav1.ConditionStatus, more ...metav1.Condition) *helmv2.HelmRelease {
		conditions := slices.Concat(more, []metav1.Condition{{Type: "Ready", Status: ready}})
		return &helmv2.HelmRelease{Status: helmv2.HelmReleaseStatus{Conditions: conditions}}
	}
	looking := metav1.Condition{Type: "Reconciling", Status: "True", Reason: "Progressing"}
	resting, attended, edited, concluded := release("True"), release("True", looking), release("True", looking), release("True")
	attended.ResourceVersion = "2"
	edited.Spec.Suspend = true
	concluded.Status.ObservedGeneration = 2

	for name, c := range map[string]struct {
		before, after *helmv2.HelmRelease
		want          bool
	}{
		"a look begins":       {resting, attended, true},
		"a look ends":         {attended, resting, true},
		"an edit":             {resting, edited, false},
		"a run ends":          {attended, concluded, false},
		"it turns Ready":      {release("Unknown", looking), resting, false},
		"an upgrade goes on":  {release("Unknown"), release("Unknown", looking), false},
		"it stops being sure": {attended, release("Unknown", looking), false},
	} {
		if got := routine(c.before, c.after); got != c.want {
			t.Errorf("%s: routine is %t", name, got)
		}
	}
}

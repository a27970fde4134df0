package customresource

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestStatusFollowsTheVerdict(t *testing.T) {
	r := newScene().dev
	for _, step := range []struct {
		verdict    condition
		conditions string
		event      bool
	}{
		{condition{reconciling, reasonPending, "a"}, " Ready=False Reconciling=True", false},
		{condition{reconciling, "Progressing", "b"}, " Ready=False Reconciling=True", true},
		{condition{reconciling, "Progressing", "c"}, " Ready=False Reconciling=True", false},
		{condition{stalled, "Failed", "d"}, " Ready=False Stalled=True", true},
		{condition{ready, "Ready", "e"}, " Ready=True", true},
	} {
		status, conditions := r.statusWith(step.verdict), ""
		for _, c := range status.Conditions {
			conditions += fmt.Sprintf(" %s=%s", c.Type, c.Status)
		}
		if event := r.transition(step.verdict, status); conditions != step.conditions || event != step.event {
			t.Errorf("%v gives%s, and an Event: %t", step.verdict, conditions, event)
		}
		r.status = status
		if diff := cmp.Diff(status, r.statusWith(r.condition())); diff != "" {
			t.Errorf("%v, repeated, changes the status:\n%s", step.verdict, diff)
		}
	}
}

func TestConsentLastsUntilTheResourceIsStored(t *testing.T) {
	r := newScene().dev
	r.edit(newDev)
	r.annotate(v1alpha1.AnnotationAllowReplace, "once")
	r.had(stalled, reasonInvalid)
	if !r.allowsReplace() {
		t.Error("a refusal has used it up")
	}
	r.stored.Document = r.document
	r.had(ready, "Ready")
	if r.allowsReplace() {
		t.Error("it outlasts the change")
	}
	r.annotate(v1alpha1.AnnotationAllowReplace, "false")
	if r.allowsReplace() {
		t.Error("false consents")
	}
}

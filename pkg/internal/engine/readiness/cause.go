package readiness

import (
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// Cause is what is wrong with one object. Of several in one release, the greatest is reported. Zero is none.
type Cause int

// The causes.
const (
	// PodsFailed is the only one that the object's Pods can explain.
	PodsFailed Cause = iota + 1
	Unreadable
	NotReady
	ScaledByHand
	ImageSetByHand
	BeingDeleted
	Missing
	UpdatesOnDelete
	Paused
	HookSkipped
	LastRunFailed
	GoneUnfinished
	GoneFailed
	NotDecrypted
)

// reapply must not bring back a change that was rolled back.
const reapply = "run stackbridge retry --keep-aside, which applies the component again"

var problems = map[Cause]struct {
	reason          v1alpha1.Reason
	summary, remedy string
}{
	Unreadable: {v1alpha1.ReasonForbidden, "the server cannot read $kind $name", "ask an administrator to run: stackbridge check"},
	NotReady:   {v1alpha1.ReasonNotReady, "$kind $name is not ready", "see what its controller says, with: kubectl describe $kind $name"},
	ScaledByHand: {v1alpha1.ReasonChangedByHand, "$kind $name was scaled to 0 by hand",
		"scale it up, or, if the component sets its replicas, " + reapply},
	ImageSetByHand: {v1alpha1.ReasonChangedByHand, "$kind $name runs an image that was set by hand",
		"put the image in the documents to keep it, or " + reapply},
	BeingDeleted: {v1alpha1.ReasonMissingObject, "$kind $name is being deleted", "once it is gone, " + reapply},
	Missing:      {v1alpha1.ReasonMissingObject, "$kind $name has been deleted", reapply},
	UpdatesOnDelete: {v1alpha1.ReasonOutdatedPod, "$kind $name replaces a Pod only when that is deleted",
		"delete its old Pods, or give the component wait: false"},
	Paused: {v1alpha1.ReasonPaused, "$kind $name is paused", "resume it, with: kubectl rollout resume deployment/$name"},
	HookSkipped: {v1alpha1.ReasonFailedHook, "an upgrade has skipped the install's hook $kind $name",
		"mend what made the install fail, and run stackbridge retry, which installs it again"},
	LastRunFailed: {v1alpha1.ReasonFailedJob, "the last run of $kind $name has failed",
		"read the log of its last Job; once a run succeeds, as with kubectl create job --from=cronjob/$name, it is healthy again"},
	GoneUnfinished: {v1alpha1.ReasonFailedJob, "$kind $name was removed before it was seen to succeed",
		"run stackbridge retry, which runs it again"},
	GoneFailed: {v1alpha1.ReasonFailedJob, "$kind $name has failed, and is gone with its log",
		"raise its ttlSecondsAfterFinished to keep the log, and run stackbridge retry"},
	NotDecrypted: {v1alpha1.ReasonNotDecrypted, "$kind $name was applied without being decrypted",
		"set decryption in the component's kustomization, with the Secret that holds the key"},
}

// Of gives the problem of the object KIND/NAME.
func (c Cause) Of(object engine.ID) engine.Problem {
	p, fill := problems[c], strings.NewReplacer("$kind", object.Kind(), "$name", object.Name()).Replace
	return engine.Problem{Reason: p.reason, Summary: fill(p.summary), Remedy: fill(p.remedy), InPods: c == PodsFailed}
}

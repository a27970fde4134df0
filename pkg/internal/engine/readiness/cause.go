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
const reapply = "apply the component again, with: " + engine.RetryCommand + " --keep-aside"

var problems = map[Cause]struct {
	reason          v1alpha1.Reason
	summary, remedy string
}{
	Unreadable: {v1alpha1.ReasonForbidden, "the server cannot read $kind $object", "ask an administrator to run: stackbridge check"},
	NotReady: {v1alpha1.ReasonNotReady, "$kind $object is not ready",
		"see what its controller says, with: kubectl -n $namespace describe $kind $object"},
	ScaledByHand: {v1alpha1.ReasonChangedByHand, "$kind $object was scaled to 0 by hand",
		"scale it up, or, if the component sets its replicas, " + reapply},
	ImageSetByHand: {v1alpha1.ReasonChangedByHand, "$kind $object runs an image that was set by hand",
		"put the image in the documents to keep it, or " + reapply},
	BeingDeleted: {v1alpha1.ReasonMissingObject, "$kind $object is being deleted", "once it is gone, " + reapply},
	Missing:      {v1alpha1.ReasonMissingObject, "$kind $object has been deleted", reapply},
	UpdatesOnDelete: {v1alpha1.ReasonOutdatedPod, "$kind $object replaces a Pod only when that is deleted",
		"delete its old Pods, or give the component wait: false"},
	Paused: {v1alpha1.ReasonPaused, "$kind $object is paused", "resume it, with: kubectl -n $namespace rollout resume deployment/$object"},
	HookSkipped: {v1alpha1.ReasonFailedHook, "an upgrade has skipped the install's hook $kind $object",
		"mend what made the install fail, and install it again, with: " + engine.RetryCommand},
	LastRunFailed: {v1alpha1.ReasonFailedJob, "the last run of $kind $object has failed",
		"read the log of its last Job; once a run succeeds, " +
			"as with kubectl -n $namespace create job $object-again --from=cronjob/$object, it is healthy again"},
	GoneUnfinished: {v1alpha1.ReasonFailedJob, "$kind $object was removed before it was seen to succeed",
		"run it again, with: " + engine.RetryCommand},
	GoneFailed: {v1alpha1.ReasonFailedJob, "$kind $object has failed, and is gone with its log",
		"raise its ttlSecondsAfterFinished to keep the log, and run: " + engine.RetryCommand},
	NotDecrypted: {v1alpha1.ReasonNotDecrypted, "$kind $object was applied without being decrypted",
		"set decryption in the component's kustomization, with the Secret that holds the key"},
}

// Of gives the problem of the object KIND/NAME.
func (c Cause) Of(object engine.ID) engine.Problem {
	p, fill := problems[c], strings.NewReplacer("$kind", object.Kind(), "$object", object.Name()).Replace
	return engine.Problem{Reason: p.reason, Summary: fill(p.summary), Remedy: fill(p.remedy), InPods: c == PodsFailed}
}

package v1alpha1

import (
	"strings"
	"time"
)

// Explanation says what is wrong with an environment, if anything is.
type Explanation struct {
	Tenant string `json:"tenant"`
	Name   string `json:"name"`
	// Revision is the one that Phase and Message speak of.
	Revision int    `json:"revision"`
	Phase    Phase  `json:"phase"`
	Message  string `json:"message,omitempty"`
	// ActiveRevision is the one that the cluster runs, and Health is that of what runs now.
	ActiveRevision int    `json:"activeRevision"`
	Health         Health `json:"health"`
	// Warning names what keeps stackbridge from acting or from seeing.
	Warning  string      `json:"warning,omitempty"`
	Findings []Diagnosis `json:"findings"`
}

// Diagnosis is a finding: one thing that is wrong, followed to its root.
type Diagnosis struct {
	Reason Reason `json:"reason"`
	// Components are those that it holds up. There are none if it concerns the whole environment.
	Components []string `json:"components,omitempty"`
	Summary    string   `json:"summary"`
	// Evidence leads from the Flux object to the root.
	Evidence []Evidence `json:"evidence,omitempty"`
	// Log has the last lines of Container. Only why has them, and only for a deployer. They are never stored.
	Log []string `json:"log,omitempty"`
	// Next is the step to take.
	Next string `json:"next,omitempty"`
	// Container is the one whose log may say more.
	Container *ContainerRef `json:"container,omitempty"`
	// Unread says what could not be looked at, and so may hold a better answer.
	Unread []string `json:"unread,omitempty"`

	Revision   int       `json:"revision"`
	ObservedAt time.Time `json:"observedAt"`
	// Stored is set if it was made with the revision's verdict, and not just now.
	Stored bool `json:"stored,omitempty"`
}

// RootCause is a Diagnosis without its evidence, which the server keeps current.
type RootCause struct {
	Reason     Reason   `json:"reason"`
	Components []string `json:"components,omitempty"`
	Summary    string   `json:"summary"`
	Next       string   `json:"next,omitempty"`
	// Since tells how long it has lasted.
	Since time.Time `json:"since"`
}

// String gives the components, if there are any, and the summary.
func (c RootCause) String() string {
	if len(c.Components) == 0 {
		return c.Summary
	}
	return strings.Join(c.Components, ", ") + ": " + c.Summary
}

// ContainerRef names one run of a container.
type ContainerRef struct {
	Namespace string `json:"namespace"`
	Pod       string `json:"pod"`
	Name      string `json:"name"`
	// Previous is set for the run before the present one.
	Previous bool `json:"previous,omitempty"`
}

// Evidence is what one object says.
type Evidence struct {
	// Object is KIND/NAME, or "Event REASON" for an event of the object before it.
	Object  string `json:"object"`
	Message string `json:"message,omitempty"`
}

// Reason is the kind of a Diagnosis. More may be added.
type Reason string

// The reasons.
const (
	ReasonImagePull             Reason = "ImagePull"
	ReasonCrashLoop             Reason = "CrashLoop"
	ReasonOutOfMemory           Reason = "OutOfMemory"
	ReasonFailingProbe          Reason = "FailingProbe"
	ReasonMissingSecret         Reason = "MissingSecret"
	ReasonMissingConfigMap      Reason = "MissingConfigMap"
	ReasonMissingServiceAccount Reason = "MissingServiceAccount"
	ReasonQuota                 Reason = "Quota"
	ReasonUnschedulable         Reason = "Unschedulable"
	ReasonUnboundVolume         Reason = "UnboundVolume"
	ReasonOutdatedPod           Reason = "OutdatedPod"
	ReasonFailedJob             Reason = "FailedJob"
	ReasonFailedHook            Reason = "FailedHook"
	ReasonMissingSource         Reason = "MissingSource"
	ReasonUnreachableServer     Reason = "UnreachableServer"
	ReasonBadCredentials        Reason = "BadCredentials"
	ReasonTemplateError         Reason = "TemplateError"
	ReasonForbidden             Reason = "Forbidden"
	ReasonRejected              Reason = "Rejected"
	ReasonSuspended             Reason = "Suspended"
	ReasonControllerDown        Reason = "ControllerDown"
	ReasonCloudResource         Reason = "CloudResource"
	ReasonCloudAccess           Reason = "CloudAccess"
	ReasonConfigServer          Reason = "ConfigServer"
	ReasonRequirement           Reason = "Requirement"
	ReasonMissingObject         Reason = "MissingObject"
	ReasonChangedByHand         Reason = "ChangedByHand"
	ReasonPaused                Reason = "Paused"
	ReasonNotDecrypted          Reason = "NotDecrypted"
	ReasonNotReady              Reason = "NotReady"
	ReasonInvalidImage          Reason = "InvalidImage"
	ReasonCannotStart           Reason = "CannotStart"
	ReasonEarlyExit             Reason = "EarlyExit"
	ReasonInitContainer         Reason = "InitContainer"
	ReasonSidecar               Reason = "Sidecar"
	ReasonEvicted               Reason = "Evicted"
	ReasonVolumeMount           Reason = "VolumeMount"
	ReasonUnusedVolume          Reason = "UnusedVolume"
	ReasonPodNetwork            Reason = "PodNetwork"
	ReasonFailedTest            Reason = "FailedTest"
	ReasonHealthCheck           Reason = "HealthCheck"
	ReasonUnreachableSource     Reason = "UnreachableSource"
	ReasonUnverifiedSource      Reason = "UnverifiedSource"
	ReasonInvalidSource         Reason = "InvalidSource"
	ReasonInvalidChart          Reason = "InvalidChart"
	ReasonMissingKind           Reason = "MissingKind"
	ReasonImmutable             Reason = "Immutable"
	ReasonTooLarge              Reason = "TooLarge"
	ReasonConflict              Reason = "Conflict"
	ReasonWebhook               Reason = "Webhook"
	ReasonControllerBusy        Reason = "ControllerBusy"
	ReasonFailedCheck           Reason = "FailedCheck"
	ReasonInconclusiveCheck     Reason = "InconclusiveCheck"
	ReasonFinalizer             Reason = "Finalizer"

	// A revision waits at the gate for one of these, which is no fault.
	ReasonAwaitingApproval Reason = "AwaitingApproval"
	ReasonAwaitingWindow   Reason = "AwaitingWindow"

	// ReasonPending is work under way, with no sign of a fault.
	ReasonPending Reason = "Pending"
	// ReasonUnknown is a fault whose evidence fits no other reason.
	ReasonUnknown Reason = "Unknown"
)

// Known reports whether r names a root cause.
func (r Reason) Known() bool { return r != ReasonPending && r != ReasonUnknown }

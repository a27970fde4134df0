package v1alpha1

import (
	"slices"
	"time"
)

// AllStacks stands for each of a tenant's stacks in a request for [Versions].
const AllStacks = "*"

// Versions says what ran in some environments at one time.
type Versions struct {
	At time.Time `json:"at"`
	// Environments are in order of stack and name.
	Environments []EnvironmentVersions `json:"environments"`
}

// EnvironmentVersions has those components of an environment that Flux had been given to run.
type EnvironmentVersions struct {
	Stack string `json:"stack"`
	Name  string `json:"name"`
	// DeletedAt is set if the environment has been deleted since.
	DeletedAt time.Time `json:"deletedAt,omitzero"`
	// Unknown says why the environment could not be seen. Its components are then as they were last seen.
	Unknown    string             `json:"unknown,omitempty"`
	Components []RunningComponent `json:"components"`
}

// RunningComponent is what one component ran, from Since until Until. The latter is zero if it still does.
type RunningComponent struct {
	Name string `json:"name"`
	// Version is that of the chart or source that was released last. It is empty for plain objects.
	Version string `json:"version,omitempty"`
	// Behind is set if another environment ran a Version that was first released later.
	Behind bool `json:"behind,omitempty"`
	// Phase is that of the last release: Progressing, Ready, Failed or Deleting.
	Phase  Phase          `json:"phase,omitempty"`
	Images []RunningImage `json:"images,omitempty"`
	// Unseen names the workloads that were missing or could not be read. Their images are unknown.
	Unseen []string `json:"unseen,omitempty"`
	// ChangedByHand is set if somebody had given a workload another image than its release has.
	ChangedByHand bool      `json:"changedByHand,omitempty"`
	Since         time.Time `json:"since"`
	Until         time.Time `json:"until,omitzero"`
}

// MainImages leaves out the images of Jobs, unless there are no others.
func (c RunningComponent) MainImages() []RunningImage {
	lasting := slices.DeleteFunc(slices.Clone(c.Images), func(r RunningImage) bool { return r.Use == ImageJob })
	if len(lasting) == 0 {
		return c.Images
	}
	return lasting
}

// RunningImage is an image as a container names it.
type RunningImage struct {
	Image string   `json:"image"`
	Use   ImageUse `json:"use"`
	// Behind is set if another environment ran an image of the same repository that was first released later.
	Behind bool `json:"behind,omitempty"`
}

// ImageUse says what has an image.
type ImageUse string

const (
	// ImageCurrent is in the Pod template of a Deployment, StatefulSet, DaemonSet or CronJob.
	ImageCurrent ImageUse = "Current"
	// ImageOutgoing was in such a template, and the workload has yet to replace all its older Pods.
	ImageOutgoing ImageUse = "Outgoing"
	// ImageJob is only that of a Job or a hook, which may have finished.
	ImageJob ImageUse = "Job"
)

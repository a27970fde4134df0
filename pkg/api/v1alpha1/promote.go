package v1alpha1

import (
	"fmt"
	"strings"
	"time"
)

// PromoteFrom has an environment take what has proved itself in another, without being asked.
type PromoteFrom struct {
	// Environment is the source. It has the same tenant and stack.
	Environment string `json:"environment"`
	// Soak is how long the source must stay Healthy after a revision is Ready, such as "30m". It defaults to no time.
	Soak Duration `json:"soak,omitempty"`
	// AllowDifferences names components, and images without their version, that need not be as tested.
	AllowDifferences []string `json:"allowDifferences,omitempty"`
}

// PromotionPhase is the state of an environment's automatic promotion.
type PromotionPhase string

// A promotion that is Waiting goes on once something under way has ended. One that is Blocked needs a person, or another revision.
const (
	PromotionUpToDate PromotionPhase = "UpToDate"
	PromotionSoaking  PromotionPhase = "Soaking"
	PromotionWaiting  PromotionPhase = "Waiting"
	PromotionBlocked  PromotionPhase = "Blocked"
)

// PromotionStatus says what comes next from the source of an environment that has promoteFrom.
type PromotionStatus struct {
	From  string         `json:"from"`
	Soak  Duration       `json:"soak,omitempty"`
	Phase PromotionPhase `json:"phase"`
	// Revision is the one of From that Phase speaks of, if any.
	Revision int `json:"revision,omitempty"`
	// Until is the end of its soak, while it is Soaking.
	Until time.Time `json:"until,omitzero"`
	// Message says what it waits for or what blocks it, and the way out.
	Message string `json:"message,omitempty"`
}

// String gives the status in one line.
func (s PromotionStatus) String() string {
	text := "from " + s.From
	if s.Revision != 0 {
		text = fmt.Sprintf("of revision %d %s", s.Revision, text)
	}
	text += " is " + string(s.Phase)
	if !s.Until.IsZero() {
		text += " until " + s.Until.UTC().Format(time.RFC3339)
	}
	return strings.TrimSuffix(text+": "+s.Message, ": ")
}

// PromoteRequest gives an environment what another one runs.
type PromoteRequest struct {
	// From is of the same stack.
	From string `json:"from"`
	// Revision is one of From that was Ready, and was not rolled back. It defaults to the newest, and then From must be Healthy.
	Revision int `json:"revision,omitempty"`
	// Only names components. Just what reaches those is carried, and no other may change.
	Only []string `json:"only,omitempty"`
	// UndoHotfix consents to the loss of values that were set in the target, and that From has never run, or would revert.
	UndoHotfix bool `json:"undoHotfix,omitempty"`
	// AllowDifferences names components, and images without their version, that need not be as tested.
	AllowDifferences []string `json:"allowDifferences,omitempty"`
	// WriteOut is a dry run that is made for its Document, and so also works for an environment that refuses overrides.
	WriteOut bool `json:"writeOut,omitempty"`
	ChangeOptions
}

// PromoteResult says what a promotion has set going, or would.
type PromoteResult struct {
	ChangeResult
	Cargo Cargo `json:"cargo"`
	// Left has a sentence for each component or image whose version is not carried.
	Left []string `json:"left,omitempty"`
	// Pinned is set if the environment has followed the stack's newest version until now, and no longer does.
	Pinned bool `json:"pinned,omitempty"`
	// Hotfixes names the parameters whose value from set is undone.
	Hotfixes []string `json:"hotfixes,omitempty"`
	// Document, after a dry run, is the Environment with the result written into it.
	Document Value `json:"document,omitempty"`
	// Stale names the overrides that would outlast applying Document, and win over it.
	Stale []string `json:"stale,omitempty"`
}

// Cargo is what a promotion or a rollout carries.
type Cargo struct {
	// StackVersion is zero if the components of Only do not need it.
	StackVersion int `json:"stackVersion"`
	// From and Revision say where it was tested. Without them, only StackVersion is carried.
	From     string `json:"from,omitempty"`
	Revision int    `json:"revision,omitempty"`
	// Only names the components that it has been narrowed to, if it has.
	Only []string `json:"only,omitempty"`
	// Parameters are those marked x-promote.
	Parameters map[string]Value            `json:"parameters,omitempty"`
	Components map[string]ComponentVersion `json:"components,omitempty"`
	// Pins have the content of the tags and versions. A target gets those of the URLs that it reads too.
	Pins []Pin `json:"pins,omitempty"`
	// Images are those that were seen running. Each target is to end with them.
	Images []TestedImage `json:"images,omitempty"`
}

// TestedImage is an image that a component ran where it was tested.
type TestedImage struct {
	Component string `json:"component"`
	Image     string `json:"image,omitempty"`
	// Unseen, in place of Image, names a workload whose images could not be seen.
	Unseen string `json:"unseen,omitempty"`
	// Renames is the name that it has in the source, if the component gives it another.
	Renames string `json:"renames,omitempty"`
	// Job is set if only Jobs ran it.
	Job bool `json:"job,omitempty"`
	// Parameters had the image or its version as their value, and are not marked x-promote.
	Parameters []string `json:"parameters,omitempty"`
}

// Lack is a tested image that a component does not run, or not in all its workloads.
type Lack struct {
	Component string `json:"component"`
	Image     string `json:"image"`
	// Runs has the untested versions of it that the component runs.
	Runs   []string `json:"runs,omitempty"`
	Reason string   `json:"reason"`
}

// String gives the lack as a clause.
func (l Lack) String() string {
	if len(l.Runs) == 0 {
		return fmt.Sprintf("%s lacks %s, because %s", l.Component, l.Image, l.Reason)
	}
	return fmt.Sprintf("%s runs %s in place of %s, because %s", l.Component, strings.Join(l.Runs, " and "), l.Image, l.Reason)
}

// ComponentVersion says what a component reads, but not from where. It has one of Version and Ref.
type ComponentVersion struct {
	// Type is helm or kustomize, and Source is oci, git or helmRepository.
	Type   string `json:"type"`
	Source string `json:"source"`
	// Chart is a chart's name, or its path in Git.
	Chart   string `json:"chart,omitempty"`
	Version string `json:"version,omitempty"`
	Ref     Ref    `json:"ref,omitzero"`
	// Images have no NewName, which belongs to an environment's registry.
	Images map[string]Image `json:"images,omitempty"`
}

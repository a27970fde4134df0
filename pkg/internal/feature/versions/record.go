// Package versions says which versions an environment's components run, and compares those across environments. It is pure.
package versions

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/section"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/components"
)

// Recorded has the [Digest] of what was last stored as an environment's periods, so that a reconcile need not read those.
var Recorded = section.New[string]("versions")

// Ran is what stays the same throughout a period. Its JSON form is stored, and the store picks out its keys.
type Ran struct {
	components.Source
	Phase v1alpha1.Phase `json:"phase,omitempty"`
	// No image is in two of these.
	Images   []string `json:"images,omitempty"`
	Outgoing []string `json:"outgoing,omitempty"`
	Jobs     []string `json:"jobs,omitempty"`

	Unseen []string `json:"unseen,omitempty"`
	ByHand bool     `json:"byHand,omitempty"`
	// Unknown is all that the period of an environment itself can have.
	Unknown string `json:"unknown,omitempty"`
}

// Running is what a component runs now.
type Running struct {
	Ran
	// Revision is the last that released it, and Took the time from that until it was Ready.
	Revision int           `json:"-"`
	Took     time.Duration `json:"-"`
}

// Of gives what each released component runs. It goes by the inventory, because a plan may have versions that wait for their turn.
func Of(inventory engine.Inventory, state engine.State, found contents.Contents) map[string]Running {
	all := map[string]Running{}
	for _, e := range inventory.Entries() {
		if e.Component == "" || e.Identity == engine.IdentityAlias || !contents.IsRelease(e.ID) {
			continue
		}
		r := all[e.Component]
		r.addRelease(e, state)
		r.addContents(found.Nodes[e.ID])
		if !e.UnknownSpec {
			r.Source = components.SourceOf(e.Node, inventory)
		}
		if e.Removing {
			// They are missing because they have been removed.
			r.Unseen = nil
		}
		all[e.Component] = r
	}
	return all
}

// Images lists those of a component's workloads, the outgoing ones first.
func Images(found contents.Contents, component string) []string {
	var r Running
	for _, n := range found.Nodes {
		if n.Component == component {
			r.addContents(n)
		}
	}
	return slices.Concat(r.Outgoing, r.Images)
}

// gravity orders the phases of a component's releases.
var gravity = []v1alpha1.Phase{v1alpha1.PhaseDeleting, v1alpha1.PhaseReady, v1alpha1.PhaseProgressing, v1alpha1.PhaseFailed}

func (r *Running) addRelease(e engine.Entry, state engine.State) {
	phase, progress := v1alpha1.PhaseReady, state.Nodes[e.ID]
	switch {
	case e.Removing:
		phase = v1alpha1.PhaseDeleting
	case e.UnverifiedSince.IsZero():
	case progress.Failure != "":
		phase = v1alpha1.PhaseFailed
	case e.Since == 0 && state.Phase != v1alpha1.PhaseProgressing:
		// It has never been Ready, and the revision that was to replace it has ended before its turn.
		phase = v1alpha1.PhaseFailed
	default:
		phase = v1alpha1.PhaseProgressing
	}
	if slices.Index(gravity, phase) > slices.Index(gravity, r.Phase) {
		r.Phase = phase
	}
	r.Revision = max(r.Revision, e.Revision)
	if !progress.StartedAt.IsZero() && !progress.ReadyAt.IsZero() {
		r.Took = max(r.Took, progress.ReadyAt.Sub(progress.StartedAt))
	}
}

func (r *Running) addContents(n contents.Node) {
	for _, w := range n.Workloads {
		r.Images = append(r.Images, w.Images...)
		r.Outgoing = append(r.Outgoing, w.Outgoing...)
	}
	r.Images = without(slices.Concat(r.Images, n.Runs.Lasting))
	r.Outgoing = without(r.Outgoing, r.Images...)
	r.Jobs = without(slices.Concat(r.Jobs, n.Runs.Jobs), slices.Concat(r.Images, r.Outgoing)...)
	r.Unseen = append(r.Unseen, n.Runs.Unseen...)
	r.ByHand = r.ByHand || n.Released != nil
}

// without gives each of the images once, in order, and none of the others.
func without(images []string, others ...string) []string {
	sorted := slices.Compact(slices.Sorted(slices.Values(images)))
	return slices.DeleteFunc(sorted, func(image string) bool { return slices.Contains(others, image) })
}

// Released lists the versions that take their place in the order of releases. An image that was set by hand has none.
func (r Ran) Released() (released []string) {
	if r.Version != "" {
		released = append(released, sourceKey(r.Version))
	}
	if r.ByHand {
		return released
	}
	return append(released, r.Images...)
}

// sourceKey tells the version of a chart or source from every image.
func sourceKey(version string) string { return "=" + version }

// Digest changes when a new period is due.
func Digest(stack string, running map[string]Running) string {
	data, _ := json.Marshal(running) // It has only text.
	return fmt.Sprintf("%.8x", sha256.Sum256(append(data, stack...)))
}

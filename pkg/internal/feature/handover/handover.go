// Package handover tells how far each component has come on its way from an old owner to an environment. It is pure.
package handover

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// KindPlain is the kind of a release that only Helm knows.
const KindPlain = "Helm release"

// Ref names an object.
type Ref struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// Stage is how far a handover has come. Each is stored before its work begins.
type Stage string

const (
	// Found has no consent.
	Found Stage = "found"
	// Agreed waits for its turn.
	Agreed Stage = "agreed"
	// Begun is taking the release from its old owner.
	Begun Stage = "begun"
	// Handed lets the component be released.
	Handed Stage = "handed"
	// Running waits for the old files to leave Git.
	Running Stage = "running"
	// Returning goes back to its old owner, once a teardown has let go of it.
	Returning Stage = "returning"
)

// Handover is that of one component, or without a Component, that of the namespace.
type Handover struct {
	Component string `json:"component,omitempty"`
	// Node and Identity are the component's as it was agreed to.
	Node     engine.ID `json:"node"`
	Identity string    `json:"identity,omitempty"`
	From     Ref       `json:"from"`
	// InPlace is set if From becomes the component's own object.
	InPlace bool `json:"inPlace,omitempty"`
	// Parents are the Kustomizations that still apply From.
	Parents []Ref `json:"parents,omitempty"`
	// History is set if Helm keeps the release outside the environment's namespace.
	History *History `json:"history,omitempty"`

	Stage Stage `json:"stage"`
	// Digest is that of the node when it was first ready.
	Digest string `json:"digest,omitempty"`
	// Ownerless is set once From has gone, and nothing would put it back.
	// A teardown sets Stays if the release stays with the component's own object.
	Ownerless bool `json:"ownerless,omitempty"`
	Stays     bool `json:"stays,omitempty"`
	// Trouble is what kept the last step from ending.
	Trouble string `json:"trouble,omitempty"`
}

// History is the place of a release in Helm's storage.
type History struct {
	Namespace string `json:"namespace"`
	Release   string `json:"release"`
}

func (h Handover) pending() bool { return h.Stage == Found || h.Stage == Agreed || h.Stage == Begun }

// Fits reports whether the plan has the component as it was agreed to.
func (h Handover) Fits(plan engine.Plan) bool {
	return slices.ContainsFunc(plan.Nodes, func(n engine.Node) bool { return n.ID == h.Node && n.Identity == h.Identity })
}

// hasOwner reports whether an object other than the component's own is, or will be, there to take the release back.
func (h Handover) hasOwner() bool {
	return h.From.Kind != KindPlain && !h.Ownerless && (!h.InPlace || len(h.Parents) > 0)
}

// State holds the handovers that have not ended, in the order of release. Its JSON form is stored.
type State []Handover

// Conflict says why the plan may release and remove nothing.
func (s State) Conflict(plan engine.Plan) string {
	for _, h := range s {
		switch {
		case h.Stage == Found:
			return fmt.Sprintf("component %s runs already, under %s; take it over with stackbridge adopt", h.Component, h.From)
		case h.Fits(plan):
		case h.Stage == Agreed:
			return fmt.Sprintf("component %s is no longer as it was when its takeover from %s was agreed; run stackbridge adopt again",
				h.Component, h.From)
		case h.Stage != Running || h.hasOwner():
			return fmt.Sprintf("component %s would be uninstalled before its takeover from %s has ended; apply it as it was until "+
				"its old file has left Git, or give everything back with stackbridge delete environment --orphan", h.Component, h.From)
		}
	}
	return ""
}

// RunByOthers says, by component, why it may not be released yet.
func (s State) RunByOthers(plan engine.Plan) map[string]string {
	awaited := map[string]string{}
	if conflict := s.Conflict(plan); conflict != "" {
		for _, n := range plan.Nodes {
			awaited[n.Component] = conflict
		}
		return awaited
	}
	for _, h := range s {
		if h.pending() {
			awaited[h.Component] = cmp.Or(h.Trouble, "waiting for its turn to be taken over from "+h.From.String())
		}
	}
	return awaited
}

// After returns the state as a decision leaves it. One component at a time is between its owners.
func (s State) After(plan engine.Plan, d engine.Decision) State {
	next := slices.Clone(s)
	busy := s.Conflict(plan) != ""
	for i, h := range next {
		if h.Stage == Handed && h.Fits(plan) && !d.State.Nodes[h.Node].ReadyAt.IsZero() {
			next[i].Stage = Running
			next[i].Digest = d.Inventory[h.Node].Digest
		}
		busy = busy || next[i].Stage == Begun || next[i].Stage == Handed || h.Component == "" && h.pending()
	}
	i := slices.IndexFunc(next, func(h Handover) bool { return h.Stage == Agreed && slices.Contains(d.Unblocked, h.Component) })
	if i >= 0 && !busy {
		next[i].Stage = Begun
	}
	return next
}

// Complete reports whether every component runs under its new owner. Until then each old
// object stays, for others may depend on it, and so that all can be given back.
func (s State) Complete() bool {
	return !slices.ContainsFunc(s, func(h Handover) bool { return h.Stage != Running })
}

// Abandoning returns the state with which a teardown begins.
func (s State) Abandoning(orphan bool) State {
	next := s.With(nil)
	for i, h := range next {
		next[i].Stage = Returning
		next[i].Stays = orphan && !h.hasOwner()
	}
	return next
}

// Stuck says why a teardown must not go on: it is unknown, or not yet so, that an old owner has its release back.
func (s State) Stuck() string {
	for _, h := range s {
		if h.Trouble != "" && (h.Stage == Running || h.Stage == Returning) {
			return fmt.Sprintf("%s: %s", h.From, h.Trouble)
		}
	}
	return ""
}

// Working reports whether a step is due that nothing but another look will bring.
func (s State) Working() bool {
	return slices.ContainsFunc(s, func(h Handover) bool { return h.Stage == Begun || h.Trouble != "" })
}

// Returned names the components that a teardown leaves running, and takes its own objects away from.
// Where Flux is to go on alone, only those that another object will own.
func (s State) Returned(orphan bool) (components []string) {
	for _, h := range s {
		if h.Component != "" && (h.hasOwner() || !orphan) {
			components = append(components, h.Component)
		}
	}
	return components
}

// Outdated finds a component that has changed since it was taken over, and whose old owner would undo that.
// There is none while a takeover is incomplete, for the way back must be open then.
func (s State) Outdated(inventory engine.Inventory) (Handover, bool) {
	for _, h := range s {
		if e, ok := inventory[h.Node]; ok && h.Component != "" && s.Complete() && h.hasOwner() && e.Digest != h.Digest {
			return h, true
		}
	}
	return Handover{}, false
}

// With returns s with the handovers of a proposal in place of those that nothing has been done about.
func (s State) With(proposed State) State {
	next := slices.DeleteFunc(slices.Clone(s), func(h Handover) bool { return h.Stage == Found || h.Stage == Agreed })
	for _, h := range proposed {
		if !slices.ContainsFunc(next, func(kept Handover) bool { return kept.From == h.From }) {
			next = append(next, h)
		}
	}
	return next
}

// Status shows the handovers to users.
func (s State) Status() (shown []v1alpha1.Handover) {
	for _, h := range s {
		one := v1alpha1.Handover{
			Component: h.Component, From: h.From.String(), Done: h.Stage == Running, Message: cmp.Or(h.Trouble, h.outlook(s.Complete())),
		}
		for _, parent := range h.Parents {
			one.AppliedBy = append(one.AppliedBy, parent.String())
		}
		shown = append(shown, one)
	}
	return shown
}

func (h Handover) outlook(complete bool) string {
	switch {
	case h.Stage == Found:
		return "needs adopting"
	case h.Stage == Returning:
		return "is being given back"
	case h.Stage == Running && len(h.Parents) > 0 && complete:
		return "is taken over; its file can leave Git"
	case h.Stage == Running && len(h.Parents) > 0:
		return "is taken over; keep all old files until the rest is too"
	case h.Stage == Running:
		return "is taken over"
	case h.Component == "":
		return "is kept from being pruned"
	}
	how := "is suspended, and later deleted"
	if h.InPlace {
		how = "is updated in place"
	} else if h.From.Kind == KindPlain {
		how = "gets a HelmRelease"
	}
	if h.History != nil {
		how += "; Helm's history moves out of " + h.History.Namespace
	}
	return how
}

// Package stages decides which revision of its source an environment with promoteFrom gets next. It is pure.
package stages

import (
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/section"
)

// State is what a target remembers. It is zero without promoteFrom. Its JSON form is stored.
type State struct {
	Policy v1alpha1.PromoteFrom `json:"policy,omitzero"`
	// Source is the UID of the environment that HealthySince and Done speak of.
	Source       string    `json:"source,omitempty"`
	HealthySince time.Time `json:"healthySince,omitzero"`
	// Done is the source's revision after which the next is looked for.
	Done int `json:"done,omitempty"`
	// Sent is the target's revision that Done has become, if it went there by itself.
	Sent int `json:"sent,omitempty"`
	// Before is what Done was until Sent.
	Before int `json:"before,omitempty"`
	// Withdrawn has the target's last few revisions that were ended as Rejected for a rollback elsewhere, and by no approver.
	Withdrawn []int `json:"withdrawn,omitempty"`
	// Shown lacks what Policy has.
	Shown v1alpha1.PromotionStatus `json:"shown,omitzero"`
}

// Stored is an environment's state.
var Stored = section.New[State]("promotion")

// Status is nil without promoteFrom.
func (s State) Status() *v1alpha1.PromotionStatus {
	if s.Policy.Environment == "" {
		return nil
	}
	status := s.Shown
	status.From = s.Policy.Environment
	status.Soak = s.Policy.Soak
	return &status
}

// Applying returns s once a document with the given policy is stored. Another soak counts the time that has been seen already.
func (s State) Applying(policy v1alpha1.PromoteFrom) State {
	if policy.Environment != s.Policy.Environment {
		s = State{Withdrawn: s.Withdrawn}
		s.Shown = v1alpha1.PromotionStatus{Phase: v1alpha1.PromotionWaiting, Message: "the source has yet to be looked at"}
	}
	s.Policy = policy
	return s
}

// ByHand returns s once a person has promoted cargo, so that no older revision follows it by itself.
func (s State) ByHand(cargo v1alpha1.Cargo) State {
	if cargo.From != s.Policy.Environment || s.Source == "" {
		return s
	}
	s.Sent = 0
	if len(cargo.Only) > 0 {
		// The rest of it is still to come.
		cargo.Revision--
	}
	s.Done = max(s.Done, cargo.Revision)
	return s
}

// Withdrawing returns s once the revision that waits is withdrawn. Those that it has passed over may come in its place.
func (s State) Withdrawing(number int) State {
	const most = 100
	s.Withdrawn = append(slices.Clone(s.Withdrawn[max(0, len(s.Withdrawn)-most):]), number)
	s.Sent = 0
	s.Done = s.Before
	return s
}

// Root names the first stage of the pipeline that an environment is in. sources maps each target to its source.
func Root(sources map[string]string, name string) string {
	// A cycle is refused at apply, and the bound keeps one harmless.
	for range len(sources) {
		if sources[name] == "" {
			break
		}
		name = sources[name]
	}
	return name
}

package handover

import "github.com/stackbridge/stackbridge/pkg/internal/lib/section"

var (
	// Status is how far each component has come.
	Status = section.New[State]("takeover")
	// Consented has the handovers that an administrator has consented to, until the reconciler adds them to Status.
	Consented = section.New[State]("agreed")
)

// Consent is what an administrator agrees to by adopting: that the mark of Owner is replaced, and the handovers.
type Consent struct {
	Owner     string
	Handovers State
}

package v1alpha1

import "time"

// Hold is one reason why an environment is suspended. Ending one leaves the others.
type Hold struct {
	// Number tells it from the environment's other holds, also from those that have ended.
	Number int       `json:"number"`
	Kind   HoldKind  `json:"kind"`
	By     string    `json:"by"`
	At     time.Time `json:"at"`
	Reason string    `json:"reason,omitempty"`
	// Until is when it ends by itself, if it does.
	Until time.Time `json:"until,omitzero"`
	// Selector is set if the environment was picked by that, and not by name.
	Selector string `json:"selector,omitempty"`
}

// AnySelector is the Selector of a freeze that was stored without how it was made. Any resume can end it.
const AnySelector = "*"

// HoldKind says what has made a hold.
type HoldKind string

const (
	// HoldFreeze comes from suspend. It holds deletion and expiry too.
	HoldFreeze HoldKind = "freeze"
	// HoldRollback comes from a rollback by hand. No selector ends it.
	HoldRollback HoldKind = "rollback"
)

// String names the author, any end and the reason, as in "by alice (holiday freeze)".
func (h Hold) String() string {
	text := "by " + h.By
	if !h.Until.IsZero() {
		text += " until " + h.Until.UTC().Format(time.RFC3339)
	}
	if h.Reason != "" {
		text += " (" + h.Reason + ")"
	}
	return text
}

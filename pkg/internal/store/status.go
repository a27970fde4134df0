package store

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/section"
)

// Status is what the reconciler last found of an environment. Its JSON form is stored.
type Status struct {
	// Revision is the one that Report speaks of.
	Revision int           `json:"revision,omitempty"`
	Report   engine.Report `json:"report"`
	// Conflict says that the namespace needs adopting, and how. ConflictReason leaves out the remedy.
	Conflict       string `json:"conflict,omitempty"`
	ConflictReason string `json:"conflictReason,omitempty"`
	// Warning reports trouble with delivery, and Cause is what that withholds from tenants.
	Warning string `json:"warning,omitempty"`
	Cause   string `json:"cause,omitempty"`
	// SecretsSynced is the last SecretsChanged that readers were told of.
	SecretsSynced time.Time `json:"secretsSynced,omitzero"`
	// Features has the parts that features own. They are stored beside the fields above, in the same object.
	Features section.Map `json:"-"`
}

// ownFields is a Status without its JSON methods.
type ownFields Status

// MarshalJSON implements [json.Marshaler].
func (s Status) MarshalJSON() ([]byte, error) {
	own, err := json.Marshal(ownFields(s))
	if err != nil || len(s.Features) == 0 {
		return own, err
	}
	features, err := json.Marshal(s.Features)
	if err != nil {
		return nil, err
	}
	return slices.Concat(own[:len(own)-1], []byte(","), features[1:]), nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Status) UnmarshalJSON(text []byte) error {
	return errors.Join(json.Unmarshal(text, (*ownFields)(s)), s.Features.UnmarshalJSON(text))
}

// SetStatus replaces e's status.
func (t *Tx) SetStatus(ctx context.Context, e Environment, s Status) error {
	return t.update(ctx, e, `standing = $2, in_flight = $3, queued = $4`, s, s.Report.InFlight, s.Report.Queued)
}

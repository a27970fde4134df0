package render

import (
	"encoding/json"
	"fmt"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// Requirement is the spec of a wait for another environment of the tenant.
type Requirement struct {
	Environment string `json:"environment"`
	// Component is set if only that one is waited for, because it is borrowed.
	Component string `json:"component,omitempty"`
}

func (b *builder) requirements() {
	for _, name := range b.env.Requires {
		b.add(b.object(recipes, "Requirement", name, Requirement{Environment: name}), engine.Node{Kind: nodekind.Requirement, Stage: engine.StagePrecondition})
	}
}

// RequirementOf reads a node of that kind.
func RequirementOf(n engine.Node) (Requirement, error) {
	var obj struct{ Spec Requirement }
	if err := json.Unmarshal(n.Spec, &obj); err != nil {
		return obj.Spec, fmt.Errorf("reading the stored %s: %w", n.ID, err)
	}
	return obj.Spec, nil
}

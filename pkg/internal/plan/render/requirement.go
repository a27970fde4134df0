package render

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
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
		b.add(b.object(ownAPI, "Requirement", name, Requirement{Environment: name}),
			engine.Node{Kind: nodekind.Requirement, Stage: engine.StagePrecondition})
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

// borrowed adds aliases for the lender's Services, the wait for its component, and a copy of its Secret if that was asked for.
func (b *builder) borrowed(c model.Component) {
	lent, gate := c.Borrowed, b.component(c, nodekind.Requirement)
	gate.Identity = engine.IdentityAlias
	for _, name := range lent.Services {
		spec := corev1.ServiceSpec{
			Type: corev1.ServiceTypeExternalName, ExternalName: fmt.Sprintf("%s.%s.svc.%s", name, lent.Namespace, lent.Domain),
		}
		// They come with the sources: in one commit, and before any Pod can look a name up.
		gate.After = append(gate.After, b.add(b.object(corev1.SchemeGroupVersion, "Service", name, spec), engine.Node{
			Stage: engine.StageSource, Component: c.Name, Identity: engine.IdentityAlias, After: b.access[:1],
		}))
	}
	if c.Secret != nil && c.Secret.Early {
		gate.Stage = engine.StageLogin
	}
	b.run(b.object(ownAPI, "Borrowed", c.Name, Requirement{lent.From, c.Name}), gate)
	if c.Secret != nil {
		obj, copied := b.secret(c)
		copied.After = append(copied.After, b.releases[c.Name]...)
		copied.Identity = engine.IdentityAlias
		b.run(obj, copied)
	}
}

package render

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
)

// borrowed adds aliases for the lender's Services, the wait for its component, and a copy of its Secret if that was asked for.
func (b *builder) borrowed(c model.Component) {
	lent, gate := c.Borrowed, b.component(c, nodekind.Requirement)
	gate.Identity = engine.IdentityAlias
	for _, name := range lent.Services {
		spec := corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: fmt.Sprintf("%s.%s.svc.%s", name, lent.Namespace, lent.Domain)}
		// They come with the sources: in one commit, and before any Pod can look a name up.
		gate.After = append(gate.After, b.add(b.object(corev1.SchemeGroupVersion, "Service", name, spec), engine.Node{
			Stage: engine.StageSource, Component: c.Name, Identity: engine.IdentityAlias, After: b.access[:1],
		}))
	}
	if c.Secret != nil && c.Secret.Early {
		gate.Stage = engine.StageLogin
	}
	b.run(b.object(recipes, "Borrowed", c.Name, Requirement{lent.From, c.Name}), gate)
	if c.Secret != nil {
		obj, copied := b.secret(c)
		copied.After = append(copied.After, b.releases[c.Name]...)
		copied.Identity = engine.IdentityAlias
		b.run(obj, copied)
	}
}

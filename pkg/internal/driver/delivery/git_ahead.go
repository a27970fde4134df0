package delivery

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// goAhead writes the specs that Flux's own apply would get wrong, or would have Helm upgrade where it must install.
// That comes after the branch has them and before Flux is asked to fetch, so Helm never sees anything else.
func (g *Git) goAhead(ctx context.Context, s *shipment, steps []engine.Entry, landed int) error {
	for _, e := range steps {
		w := s.due[e.ID]
		if !w.ahead || w.offer > landed {
			continue
		}
		if err := g.writeAhead(ctx, e); err != nil {
			return err
		}
		w.ahead = false
		s.due[e.ID] = w
	}
	return nil
}

func (g *Git) writeAhead(ctx context.Context, e engine.Entry) error {
	want, err := wanted(e.Node)
	if err != nil {
		return err
	}
	live, err := want.read(ctx, g.flux.live)
	if err != nil || live == nil || digestOf(live) == e.Digest {
		return err
	}
	if err := forgetInstall(ctx, g.accounts, e, live); err != nil {
		return err
	}
	// Flux takes over what was written in its name, and so can drop those fields later.
	return replaceSpec(ctx, client.WithFieldOwner(g.flux.live, syncManager), live, want.Spec)
}

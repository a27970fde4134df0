package why

import (
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// pull has no reason unless the suspect pulls from stackbridge, and fails to.
func (t tracer) pull() finding {
	if !slices.ContainsFunc(t.After, func(id engine.ID) bool { return strings.HasPrefix(string(id), render.ArtifactKind+"/") }) {
		return finding{}
	}
	f := recognize(t.Message, artifactErrors)
	if f.reason != "" {
		f.summary += " at " + render.ArtifactHost(t.Node)
	}
	return f
}

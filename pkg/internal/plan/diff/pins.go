package diff

import (
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// awaitsPin reports whether n reads a tag or an exact version whose content is not known yet.
func (s side) awaitsPin(n engine.Node) bool {
	return n.Unpinned && n.Tracks.Exact ||
		slices.ContainsFunc(n.After, func(id engine.ID) bool { return s[id].Stage == engine.StageSource && s.awaitsPin(s[id]) })
}

// dropsPin reports whether a source seems to lose its commit or digest, as one does that is yet to get the next.
func dropsPin(c v1alpha1.FieldChange) bool {
	return c.To == nil && (c.Path == "GitRepository.spec.ref.commit" || c.Path == "OCIRepository.spec.ref.digest")
}

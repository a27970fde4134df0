package render

import (
	"encoding/json"
	"time"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// never is the interval of a source that is held to a commit. Flux would clone all branches at each one, to no end.
// It still fetches again when source-controller starts, which is when it loses what it has.
const never = 10 * 365 * 24 * time.Hour

// addHeld adds a source that hold has fixed to its pin. The name is that of the spec as it was before, so a diff knows
// it before the pin, and a source that gets its first pin disturbs no reader. Only other content has another name.
func (b *builder) addHeld(obj object, pin v1alpha1.Pin, node engine.Node, hold func(*object, v1alpha1.Pin)) source {
	identity := append(b.encode(obj.Spec), b.env.Shard...)
	if _, content := pin.Version(); pin.Moved {
		identity = append(identity, content...)
	}
	obj.Name = hashed(obj.Name, identity)
	hold(&obj, pin)
	node.After = append(node.After, b.login...)
	return source{id: b.add(obj, node), kind: obj.Kind, name: obj.Name}
}

func holdNothing(*object, v1alpha1.Pin) {}

// holdGit fixes a tag to its commit, which wins over the tag in Flux.
func holdGit(obj *object, pin v1alpha1.Pin) {
	spec := obj.Spec.(*sourcev1.GitRepositorySpec)
	_, commit := pin.Version()
	switch {
	case commit == "" && spec.Reference.Commit == "" && !pin.Exact:
		return
	case commit == "":
	case pin.ByTag || spec.Verification != nil && spec.Verification.VerifyTag():
		// Flux checks a tag's signature only where it reads the tag.
		obj.Annotations = map[string]string{v1alpha1.AnnotationCommit: commit}
	default:
		spec.Reference = &sourcev1.GitRepositoryRef{Tag: spec.Reference.Tag, Commit: commit}
	}
	// What it includes can still change.
	if len(spec.Include) == 0 {
		spec.Interval.Duration = never
	}
}

// holdOCI fixes a tag to its digest, which wins over the tag in Flux. It asks no registry for a digest that it has.
func holdOCI(obj *object, pin v1alpha1.Pin) {
	spec := obj.Spec.(*sourcev1.OCIRepositorySpec)
	if _, digest := pin.Version(); digest != "" {
		spec.Reference = &sourcev1.OCIRepositoryRef{Tag: spec.Reference.Tag, Digest: digest}
	}
}

// Commit gives the one that n has Flux fetch by its hash, and from where. It is empty for any other node.
func Commit(n engine.Node) (url, commit string) {
	var repository sourcev1.GitRepository
	if n.ID.Kind() != sourcev1.GitRepositoryKind || json.Unmarshal(n.Spec, &repository) != nil || repository.Spec.Reference == nil {
		return "", ""
	}
	return repository.Spec.URL, repository.Spec.Reference.Commit
}

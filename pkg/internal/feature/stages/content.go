package stages

import (
	"crypto/sha256"
	"fmt"
	"maps"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

// Content has a digest of each thing that a revision would carry. It tells a change again in another environment, or a later revision.
type Content map[string][sha256.Size]byte

// ContentOf leaves out where a component reads from, which each environment has of its own.
func ContentOf(cargo v1alpha1.Cargo) Content {
	c := Content{}
	add := func(value any, key ...string) { c[fmt.Sprintf("%q", key)] = sha256.Sum256(plain.Encode(value)) }
	add(cargo.StackVersion, "stackVersion")
	for name, value := range cargo.Parameters {
		add(plain.Decode(value), "parameter", name)
	}
	for name, version := range cargo.Components {
		add([]any{version.Version, version.Ref}, "component", name)
		for image, tag := range version.Images {
			add(tag, "image", name, image)
		}
	}
	for _, pin := range cargo.Pins {
		add(pin.Resolved, "pin", pin.URL, pin.Chart, pin.Tag)
	}
	return c
}

// Beyond gives what c has, and other has otherwise or not at all.
func (c Content) Beyond(other Content) Content {
	return c.where(func(key string) bool { return c[key] != other[key] })
}

func (c Content) where(keep func(key string) bool) Content {
	c = maps.Clone(c)
	maps.DeleteFunc(c, func(key string, _ [sha256.Size]byte) bool { return !keep(key) })
	return c
}

// Has reports whether c has a change, with no part of it corrected. It ignores the parts that c's environment has no place for.
func (c Content) Has(change Content) bool {
	shared := change.where(func(key string) bool {
		_, ok := c[key]
		return ok
	})
	return len(shared) > 0 && len(shared.Beyond(c)) == 0
}

// Makers gives the positions of the revisions that have made what the first has beyond had. history is newest first.
// A revision is read only if it is needed.
func Makers(had Content, revisions int, history func(position int) Content) (positions []int) {
	is := history(0)
	open := is.Beyond(had)
	for i := 0; i < revisions && len(open) > 0; i++ {
		var was Content
		if i+1 < revisions {
			was = history(i + 1)
		}
		if len(open.where(func(key string) bool { return is[key] != was[key] })) > 0 {
			positions = append(positions, i)
		}
		open = open.where(func(key string) bool { return was[key] != had[key] })
		is = was
	}
	return positions
}

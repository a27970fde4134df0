package tested

import (
	"cmp"
	"path"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/imageref"
)

// reference is an image as a container names it.
type reference struct{ text, name, tag, digest string }

func parse(text string) reference {
	r := imageref.Parse(text)
	return reference{text: text, name: r.Repository, tag: r.Tag, digest: r.Digest}
}

func (r reference) version() string { return cmp.Or(r.digest, r.tag) }

// has reports whether r is the version that was tested. A tag does not stand for a digest, because it can move.
func (r reference) has(tested reference) bool {
	if tested.digest != "" {
		return r.digest == tested.digest
	}
	return r.tag == tested.tag
}

// named picks the images of a name. Failing that, it picks those that a mirror has under another registry or path.
func named(images []string, name string) (found []reference) {
	for _, text := range images {
		if r := parse(text); path.Base(r.name) == path.Base(name) {
			found = append(found, r)
		}
	}
	if slices.ContainsFunc(found, func(r reference) bool { return r.name == name }) {
		return slices.DeleteFunc(found, func(r reference) bool { return r.name != name })
	}
	return found
}

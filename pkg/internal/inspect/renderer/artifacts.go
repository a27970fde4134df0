package renderer

import (
	"slices"
)

// keptSize bounds the artifacts that a child keeps besides the one in use, since they count against a job's memory.
const keptSize = 16 * mib

// artifacts are unpacked ones, the latest first.
type artifacts []artifact

type artifact struct {
	digest  string
	content sized
}

type sized interface{ size() int }

// unpacked gives an artifact's content. It asks the server for the archive only if the child does not have that.
func unpacked[T sized](c *child, digest string, unpack func([]byte) (T, error)) (T, error) {
	at := slices.IndexFunc(c.artifacts, func(a artifact) bool {
		_, ok := a.content.(T)
		return ok && a.digest == digest
	})
	if at >= 0 {
		found := c.artifacts[at]
		c.artifacts = slices.Insert(slices.Delete(c.artifacts, at, at+1).trimmed(), 0, found)
		return found.content.(T), nil
	}

	c.artifacts = c.artifacts.trimmed()
	var content T
	archive, err := c.ask(fromChild{NeedsArtifact: true})
	if err == nil {
		content, err = unpack(archive)
	}
	if err == nil {
		c.artifacts = slices.Insert(c.artifacts, 0, artifact{digest: digest, content: content})
	}
	return content, err
}

func (all artifacts) trimmed() artifacts {
	size := 0
	for i, a := range all {
		size += a.content.size()
		if size > keptSize {
			return slices.Delete(all, i, len(all))
		}
	}
	return all
}

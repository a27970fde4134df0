package sensitive

import (
	"regexp"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

// shortestDigest is the fewest digits to which a digest is cut for show.
const shortestDigest = 7

var (
	hexDigits = regexp.MustCompile(`[0-9a-f]{7,}`)
	hashAtEnd = regexp.MustCompile(`[-:]([0-9a-f]{7,})$`)
)

// WithDigests returns k with digests of what holds a secret, and names that end in one. Guesses could be tried against them.
func (k Known) WithDigests(texts ...string) Known {
	news := Known{digests: map[string]bool{}}
	for _, text := range texts {
		if match := hashAtEnd.FindStringSubmatch(text); match != nil {
			news.digests[match[1][:shortestDigest]] = true
		}
	}
	return Join(k, news)
}

func (m Masker) hideDigests(text string) string {
	if len(m.digests) == 0 {
		return text
	}
	return hexDigits.ReplaceAllStringFunc(text, func(digits string) string {
		if m.digests[digits[:shortestDigest]] {
			return Mask
		}
		return digits
	})
}

// dropDigest takes from a masked object the digest of the real one.
func dropDigest(value any) {
	annotations, _ := plain.Field(value, "metadata", "annotations").(map[string]any)
	delete(annotations, v1alpha1.AnnotationDigest)
}

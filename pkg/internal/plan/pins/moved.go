package pins

import (
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// AddDigests gives a range's pin that has only a version the digest that its head shows for that.
func AddDigests(pins []v1alpha1.Pin, heads []Head) []v1alpha1.Pin {
	pins = slices.Clone(pins)
	for i, pin := range pins {
		if head := find(heads, pin.FloatingRef); pin.Digest == "" && head.Resolved == pin.Resolved {
			pins[i].Digest = head.Digest
		}
	}
	return pins
}

// HasNewContent reports whether pins has a tag or version that is not among known as it is.
func HasNewContent(pins, known []v1alpha1.Pin) bool {
	return slices.ContainsFunc(pins, func(pin v1alpha1.Pin) bool {
		_, content := pin.Version()
		return content != "" && !slices.Contains(known, pin)
	})
}

// MarkMoved marks the pins whose tag or version has had other content. The first of earlier that has it counts.
func MarkMoved(pins, earlier []v1alpha1.Pin) []v1alpha1.Pin {
	all, marked := slices.Concat(earlier, pins), slices.Clone(pins)
	for i, pin := range pins {
		version, content := pin.Version()
		first := slices.IndexFunc(all, func(other v1alpha1.Pin) bool {
			v, c := other.Version()
			return !other.Moved && c != "" && other.URL == pin.URL && other.Chart == pin.Chart && v == version
		})
		if content != "" && first >= 0 {
			_, original := all[first].Version()
			marked[i].Moved = pin.Moved || content != original
		}
	}
	return marked
}

// ReadByTag returns pins with a commit to be read by its tag, if a tag that is pinned to it still leads there.
func ReadByTag(pins []v1alpha1.Pin, heads []Head, url, commit string) (next []v1alpha1.Pin, changed bool) {
	next = slices.Clone(pins)
	for i, pin := range pins {
		if _, content := pin.Version(); pin.URL == url && strings.EqualFold(content, commit) && !pin.ByTag {
			// A range's head may be a later version, which says nothing of this one.
			head := find(heads, pin.FloatingRef)
			if at(pin, head) || pin.Range != "" && head.Resolved != "" && head.Resolved != pin.Resolved {
				next[i].ByTag = true
				changed = true
			}
		}
	}
	return next, changed
}

// MissingChartPins gives the pins that heads has for the charts of Helm repositories, where pins has none.
// Flux cannot hold those to a digest, so no release waits for one. It is noted to tell a later change.
func MissingChartPins(pins []v1alpha1.Pin, heads []Head) (lacking []v1alpha1.Pin) {
	for _, head := range heads {
		if head.Exact && head.Chart != "" && head.Resolved != "" && index(pins, head.FloatingRef) < 0 {
			lacking = append(lacking, head.Pin)
		}
	}
	return lacking
}

package rendered

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
)

// group is the changes of one component that are equal.
type group struct {
	first        v1alpha1.RenderedChange
	pattern      pattern
	environments []v1alpha1.EnvironmentRef
	members      int
}

// Group makes one of the changes that differ only by their environment's own name or namespace, by what varies, or by checksums.
// Components keep their order, and each has its largest group first.
func Group(changes []v1alpha1.RenderedChange) []v1alpha1.RenderedChange {
	var grouped []v1alpha1.RenderedChange
	for _, ofComponent := range byComponent(changes) {
		var groups []*group
		for _, c := range ofComponent {
			text := essence(c)
			if !slices.ContainsFunc(groups, func(g *group) bool { return g.take(c, text) }) {
				groups = append(groups, &group{c, newPattern(text, ownOf(c)), slices.Clone(c.Environments), 1})
			}
		}
		slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(len(b.environments), len(a.environments)) })
		grouped = append(grouped, mapItems(groups, (*group).change)...)
	}
	return grouped
}

func byComponent(changes []v1alpha1.RenderedChange) (all [][]v1alpha1.RenderedChange) {
	places := map[string]int{}
	for _, c := range changes {
		if _, ok := places[c.Component]; !ok {
			places[c.Component] = len(all)
			all = append(all, nil)
		}
		all[places[c.Component]] = append(all[places[c.Component]], c)
	}
	return all
}

// take adds a change to the group if it belongs there.
func (g *group) take(c v1alpha1.RenderedChange, essence string) bool {
	narrowed, ok := g.pattern.fit(essence, ownOf(c))
	if ok {
		g.pattern = narrowed
		g.environments = append(g.environments, c.Environments...)
		g.members++
	}
	return ok
}

func (g *group) change() v1alpha1.RenderedChange {
	var c v1alpha1.RenderedChange
	// It is no JSON if environments are named after its words, such as true.
	if g.members == 1 || json.Unmarshal([]byte(g.pattern.String()), &c) != nil {
		c = g.first
	}
	c.Environments = g.environments
	return c
}

// essence is a change as JSON, without what does not count.
func essence(c v1alpha1.RenderedChange) string {
	c.Environments = nil
	c.Namespace = ""
	c.Objects = mapItems(c.Objects, withoutChecksums)
	return string(plain.Encode(c))
}

func withoutChecksums(o v1alpha1.RenderedObject) v1alpha1.RenderedObject {
	o.Content = blankChecksums("", o.Content)
	o.Fields = mapItems(o.Fields, func(f v1alpha1.RenderedField) v1alpha1.RenderedField {
		key := f.Path[strings.LastIndex(f.Path, "[")+1:]
		f.From = blankChecksums(key, f.From)
		f.To = blankChecksums(key, f.To)
		return f
	})
	return o
}

func blankChecksums(key string, value v1alpha1.Value) v1alpha1.Value {
	if isChecksum(key, strings.Trim(string(value), `"`)) {
		return plain.Encode(v1alpha1.Checksum)
	}
	if lower := bytes.ToLower(value); bytes.Contains(lower, []byte("checksum")) || bytes.Contains(lower, []byte("hash")) {
		leaves("", plain.Decode(value), func(key, text string) {
			if isChecksum(key, text) {
				value = bytes.ReplaceAll(value, []byte(text), []byte(v1alpha1.Checksum))
			}
		})
	}
	return value
}

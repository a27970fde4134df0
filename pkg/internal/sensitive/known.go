package sensitive

import (
	"maps"
	"slices"
)

// Known is what has been learnt of the secrets in documents and objects, so that they are also recognised where
// nothing tells: under another key, or quoted in a message. It never changes. The zero value knows of none.
type Known struct {
	secrets, harmless map[string]bool
	// reached are the references that lead to a secret's place.
	reached map[string]bool
}

// Learn returns k with what is found in values, which are as [Decode] gives them.
func (k Known) Learn(marks Marks, values ...any) Known {
	s := &search{}
	s.run(values, slices.Sorted(maps.Keys(k.reached)))
	news := Known{map[string]bool{}, map[string]bool{}, s.reached}
	for _, f := range s.found {
		if marks.Cover(f) {
			news.harmless[f.Value] = true
		} else {
			news.secrets[f.Value] = true
		}
	}
	return Join(k, news)
}

// Join returns all that is known to any.
func Join(all ...Known) (joined Known) {
	add := func(to *map[string]bool, from map[string]bool) {
		if *to == nil && len(from) > 0 {
			*to = map[string]bool{}
		}
		maps.Copy(*to, from)
	}
	for _, k := range all {
		add(&joined.secrets, k.secrets)
		add(&joined.harmless, k.harmless)
		add(&joined.reached, k.reached)
	}
	return joined
}

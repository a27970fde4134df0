package sensitive

import "maps"

// Known is what has been learnt of the secrets in documents and objects, so that they are also recognised where
// nothing tells: under another key, or quoted in a message. It never changes. The zero value knows of none.
type Known struct {
	secrets, harmless map[string]bool
	// reached are the references that lead to a secret's place.
	reached map[string]meaning
}

// Learn returns k with what is found in values, which are as [Decode] gives them.
func (k Known) Learn(marks Marks, values ...any) Known {
	s := &search{}
	s.run(values, k.reached)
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
func Join(all ...Known) Known {
	joined := Known{map[string]bool{}, map[string]bool{}, map[string]meaning{}}
	for _, k := range all {
		maps.Copy(joined.secrets, k.secrets)
		maps.Copy(joined.harmless, k.harmless)
		for reference, as := range k.reached {
			joined.reached[reference] = max(joined.reached[reference], as)
		}
	}
	return joined
}

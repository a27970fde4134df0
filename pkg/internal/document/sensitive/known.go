package sensitive

import "maps"

// Known is what has been learnt of the secrets in documents and objects, so that they are also recognised where
// nothing tells: under another key, or quoted in a message. It never changes. The zero value knows of none.
type Known struct {
	// uses says of each whether a mark covers it.
	uses map[use]bool
	// reached are the references that lead to a secret's place.
	reached map[string]meaning
	// digests holds the starts of those that were made of a secret.
	digests map[string]bool
}

// use is a value under the keys that have told of it.
type use struct {
	value, keys string
	readable    bool
}

// Learn returns k with what is found in values, which are as [Decode] gives them.
func (k Known) Learn(values ...any) Known {
	s := &search{}
	s.run(values, k.reached)
	news := Known{uses: map[use]bool{}, reached: s.reached}
	for _, f := range s.found {
		news.uses[use{f.Value, f.keys(), f.Readable()}] = false
	}
	return Join(k, news)
}

// Except returns k with the false alarms that marks name. Give it only today's, so that a mark can be taken back.
func (k Known) Except(marks Marks) Known {
	if len(marks) == 0 {
		return k
	}
	k.uses = maps.Clone(k.uses)
	for u, covered := range k.uses {
		k.uses[u] = covered || marks.cover(u.keys)
	}
	return k
}

// Join returns all that is known to any.
func Join(all ...Known) Known {
	joined := Known{map[use]bool{}, map[string]meaning{}, map[string]bool{}}
	for _, k := range all {
		for u, covered := range k.uses {
			joined.uses[u] = joined.uses[u] || covered
		}
		for reference, as := range k.reached {
			joined.reached[reference] = max(joined.reached[reference], as)
		}
		maps.Copy(joined.digests, k.digests)
	}
	return joined
}

// verdicts says of each value whether it is secret. A mark does not excuse a use under another telling key.
// It does excuse the parameter or the variable that the value comes from.
func (k Known) verdicts() map[string]bool {
	marked, secret := map[string]bool{}, map[string]bool{}
	for u, covered := range k.uses {
		marked[u.value] = marked[u.value] || covered
	}
	for u, covered := range k.uses {
		secret[u.value] = secret[u.value] || !marked[u.value] || !covered && !u.readable
	}
	return secret
}

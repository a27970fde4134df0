package rendered

import (
	"slices"

	"github.com/pmezard/go-difflib/difflib"
)

// match gives for each key of is its place in was, or -1. Equal keys are matched first, and then those that are alike, if that is given.
func match(was, is []string, alike func(was, is string) bool) []int {
	places := map[string][]int{}
	for i, key := range was {
		places[key] = append(places[key], i)
	}
	matches := make([]int, len(is))
	for i, key := range is {
		matches[i] = -1
		if left := places[key]; len(left) > 0 {
			matches[i] = left[0]
			places[key] = left[1:]
		}
	}
	if alike == nil {
		return matches
	}
	spare := unmatched(len(was), matches)
	for i, key := range is {
		for n := 0; matches[i] < 0 && n < min(len(spare), mostTried); n++ {
			if alike(was[spare[n]], key) {
				matches[i] = spare[n]
				spare = slices.Delete(spare, n, n+1)
			}
		}
	}
	return matches
}

// These bound work that grows faster than its input.
const (
	mostTried   = 200
	mostAligned = 5000
)

// unmatched lists the places below n that are not among matches.
func unmatched(n int, matches []int) (spare []int) {
	taken := make([]bool, n)
	for _, i := range matches {
		if i >= 0 {
			taken[i] = true
		}
	}
	for i := range n {
		if !taken[i] {
			spare = append(spare, i)
		}
	}
	return spare
}

// align gives the steps that lead from one sequence to the other.
func align(was, is []string) []difflib.OpCode {
	start, end, shorter := 0, 0, min(len(was), len(is))
	for start < shorter && was[start] == is[start] {
		start++
	}
	for start+end < shorter && was[len(was)-1-end] == is[len(is)-1-end] {
		end++
	}
	was = was[start : len(was)-end]
	is = is[start : len(is)-end]
	middle := []difflib.OpCode{{Tag: 'r', I2: len(was), J2: len(is)}}
	if max(len(was), len(is)) <= mostAligned {
		middle = difflib.NewMatcher(was, is).GetOpCodes()
	}
	steps := []difflib.OpCode{{Tag: 'e', I2: start, J2: start}}
	for _, s := range append(middle, difflib.OpCode{Tag: 'e', I1: len(was), I2: len(was) + end, J1: len(is), J2: len(is) + end}) {
		steps = append(steps, difflib.OpCode{Tag: s.Tag, I1: start + s.I1, I2: start + s.I2, J1: start + s.J1, J2: start + s.J2})
	}
	return steps
}

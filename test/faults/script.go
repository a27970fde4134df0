package faults

import (
	"maps"
	"math/rand/v2"
	"time"
)

// step is one thing that a user does to an environment.
type step struct {
	// wanted is nil for a deletion.
	wanted versions
	// A user who is hasty goes on after pause, and does not wait for the verdict.
	hasty bool
	pause time.Duration
	// One who is careless does not repeat an apply whose outcome is unknown.
	careless bool
}

// script makes an environment's steps from a seed alone, whatever becomes of them.
type script struct {
	random            *rand.Rand
	number            int
	current, previous versions
}

func (s *script) next() step {
	s.number++
	wanted := maps.Clone(s.current)
	switch roll := s.random.IntN(100); {
	case s.current == nil:
		wanted = s.created()
	case roll < 18:
		wanted = nil
	case roll < 30 && s.previous != nil:
		// After A, B, A an old Ready looks most like a new one.
		wanted = s.previous
	case roll < 60:
		s.toggle(wanted)
	default:
		s.upgrade(wanted)
	}
	s.previous = s.current
	s.current = wanted
	if wanted == nil || s.number == 1 {
		return step{wanted: wanted}
	}
	return step{wanted: wanted, hasty: s.random.IntN(100) < 45, pause: upTo(s.random, 6*time.Second), careless: s.random.IntN(2) == 0}
}

func (s *script) created() versions {
	wanted := versions{}
	for _, c := range components {
		if !c.optional || s.random.IntN(2) == 0 {
			s.add(wanted, c.name)
		}
	}
	return wanted
}

// add brings along what the component needs.
func (s *script) add(wanted versions, name string) {
	for _, c := range components {
		if wanted[c.name] == 0 && (c.name == name || needs(name, c.name)) {
			wanted[c.name] = s.number
		}
	}
}

// toggle adds an optional component, or removes it with its dependants.
func (s *script) toggle(wanted versions) {
	c := pick(s.random, components)
	for !c.optional {
		c = pick(s.random, components)
	}
	if wanted[c.name] == 0 {
		s.add(wanted, c.name)
		return
	}
	maps.DeleteFunc(wanted, func(name string, _ int) bool { return name == c.name || needs(name, c.name) })
}

func (s *script) upgrade(wanted versions) {
	for maps.Equal(wanted, s.current) {
		for _, c := range components {
			if wanted[c.name] != 0 && s.random.IntN(100) < 60 {
				wanted[c.name] = s.number
			}
		}
	}
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

func upTo(random *rand.Rand, most time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(most)))
}

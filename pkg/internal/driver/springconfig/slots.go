package springconfig

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// slots bounds the requests under way. One server gets only a share, so a slow one starves no other.
type slots struct {
	share int64
	all   *semaphore.Weighted

	mu      sync.Mutex
	servers map[string]*serverSlots
}

type serverSlots struct {
	*semaphore.Weighted
	requests int
}

func newSlots(share, all int64) *slots {
	return &slots{share: share, all: semaphore.NewWeighted(all), servers: map[string]*serverSlots{}}
}

// hold calls use in a slot, unless ctx ends first.
func (s *slots) hold(ctx context.Context, host string, use func()) error {
	server := s.count(host, 1)
	defer s.count(host, -1)
	// The share comes first, so that a server's queue holds none of the common slots.
	for _, bound := range []*semaphore.Weighted{server.Weighted, s.all} {
		if bound.Acquire(ctx, 1) != nil {
			return context.Cause(ctx)
		}
		defer bound.Release(1)
	}
	use()
	return nil
}

// count forgets a server that nobody asks.
func (s *slots) count(host string, change int) *serverSlots {
	s.mu.Lock()
	defer s.mu.Unlock()
	server := s.servers[host]
	if server == nil {
		server = &serverSlots{Weighted: semaphore.NewWeighted(s.share)}
		s.servers[host] = server
	}
	server.requests += change
	if server.requests == 0 {
		delete(s.servers, host)
	}
	return server
}

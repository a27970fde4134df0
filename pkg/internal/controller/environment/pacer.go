package environment

import (
	"sync"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/feature/rootcause"
)

const (
	// searchGap bounds the load that searches for causes put on a cluster, however many environments are broken.
	searchGap = 100 * time.Millisecond
	// searchesAtOnce leaves most of a cluster's workers to releases and verdicts.
	searchesAtOnce = 2
)

// pacer spaces a cluster's searches out. What it remembers changes only when they run.
type pacer struct {
	mu sync.Mutex
	// turns is by namespace, and free is the first time that no turn has.
	turns   map[string]turn
	free    time.Time
	running int
}

// turn is the earliest time of an environment's next search. A booked one has its place in line.
type turn struct {
	at     time.Time
	booked bool
}

// start reports whether a search may run now, and must then call done. Otherwise it says when to ask again.
func (p *pacer) start(namespace string, earliest, now time.Time) (again time.Time, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.turns == nil {
		p.turns = map[string]turn{}
	}
	t := p.turns[namespace]
	if due := latest(t.at, earliest); now.Before(due) {
		return due, false
	}
	busy := p.running >= searchesAtOnce
	if busy || !t.booked && now.Before(p.free) {
		at := latest(p.free, now.Add(searchGap))
		p.free = at.Add(searchGap)
		p.turns[namespace] = turn{at: at, booked: true}
		return at, false
	}
	p.free = latest(p.free, now.Add(searchGap))
	p.turns[namespace] = turn{at: now.Add(rootcause.Pause)}
	p.running++
	return time.Time{}, true
}

func (p *pacer) done() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running--
}

func (p *pacer) forget(namespace string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.turns, namespace)
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

package renderer

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

var errClosed = errors.New("the renderer is closed")

// pool lends out children, and starts them when they are needed.
type pool struct {
	options Options
	// open ends with the pool.
	open context.Context
	end  context.CancelFunc
	// lent has an element for each child that is out.
	lent    chan struct{}
	closing sync.Once

	mu   sync.Mutex
	idle []*process
}

func newPool(o Options) *pool {
	open, end := context.WithCancel(context.Background())
	return &pool{options: o, open: open, end: end, lent: make(chan struct{}, o.Children)}
}

func (p *pool) take(ctx context.Context) (*process, error) {
	select {
	case p.lent <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if child := p.latest(); child != nil {
		return child, nil
	}
	child, err := start(ctx, p.options.Memory)
	if err != nil {
		<-p.lent
	}
	return child, err
}

// latest takes the child that has waited least, so that spare ones run out of time.
func (p *pool) latest() *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		child := p.idle[len(p.idle)-1]
		p.idle = slices.Delete(p.idle, len(p.idle)-1, len(p.idle))
		waiting := child.retire.Stop()
		if waiting && child.alive() {
			return child
		}
		child.kill()
	}
	return nil
}

func (p *pool) give(child *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if child.alive() {
		child.retire = time.AfterFunc(p.options.Idle, func() { p.drop(child) })
		p.idle = append(p.idle, child)
	}
	<-p.lent
}

func (p *pool) drop(child *process) {
	child.kill()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = slices.DeleteFunc(p.idle, func(other *process) bool { return other == child })
}

func (p *pool) close() {
	p.closing.Do(func() {
		p.end()
		// Once all places are taken, every child is back and none can be lent again.
		for range cap(p.lent) {
			p.lent <- struct{}{}
		}
		for child := p.latest(); child != nil; child = p.latest() {
			child.kill()
		}
	})
}

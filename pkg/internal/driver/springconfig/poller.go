package springconfig

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
)

const (
	// retryAfter is the pause after a failure that a revision waits behind.
	retryAfter = 3 * time.Second
	never      = 100 * 365 * 24 * time.Hour
)

// order is a fetch that a refresh asks for. The zero value is a poll.
type order struct {
	refresh time.Time
	// applications, if there are any, are all that may differ from base.
	applications []string
	base         v1alpha1.Pin
}

// outcome is an answer's digest, or a failure, or neither before the first fetch.
type outcome struct {
	digest, failure string
	problem         engine.Problem
}

func (o outcome) observation(digest string) engine.Observation {
	seen := engine.Observation{Fresh: true, Presence: engine.Intact, Digest: digest, Status: engine.Ready, SourceRevision: o.digest}
	switch {
	case o.failure != "":
		seen.Status = engine.Failing
		seen.Message = o.failure
		seen.Problem = o.problem
	case o.digest == "":
		seen.Status = engine.Working
		seen.Message = "asking the config server"
	}
	return seen
}

// poller makes the fetches of one tracker, one after another.
type poller struct {
	backend Backend
	target  driver.Target
	query   model.ConfigQuery
	stop    func()
	hurry   wake.Signal

	mu sync.Mutex
	// awaited is set while a revision lacks the pin.
	awaited bool
	// ordered is the last order, and delivered its outcome, which later polls leave as it is.
	ordered           order
	delivered, latest outcome
	ended             time.Time
}

func newPoller(backend Backend, t driver.Target, q model.ConfigQuery) *poller {
	return &poller{backend: backend, target: t, query: q, hurry: wake.NewSignal()}
}

// look takes in what a reconcile wants of tracker n, and gives the outcome that answers it.
func (p *poller) look(n engine.Node, o order) outcome {
	p.mu.Lock()
	defer p.mu.Unlock()
	if n.Unpinned != p.awaited {
		p.awaited = n.Unpinned
		p.hurry.Send()
	}
	if o.refresh.IsZero() {
		return p.latest
	}
	if !o.refresh.Equal(p.ordered.refresh) {
		p.ordered = o
		p.delivered = outcome{}
		p.hurry.Send()
	}
	return p.delivered
}

// next says which fetch comes next, and after how long. With no interval, a restart asks nothing anew.
func (p *poller) next() (order, time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case !p.ordered.refresh.IsZero() && p.delivered == outcome{}:
		return p.ordered, 0
	case p.awaited && p.latest.digest == "":
		return order{}, time.Until(p.ended.Add(retryAfter))
	case p.query.Interval.Duration > 0:
		return order{}, time.Until(p.ended.Add(p.query.Interval.Duration))
	}
	return order{}, never
}

func (p *poller) run(ctx context.Context) {
	for ctx.Err() == nil {
		o, pause := p.next()
		if pause > 0 {
			p.hurry.Wait(ctx, pause)
			continue
		}
		digest, err := p.fetch(ctx, o)
		result := outcome{digest: digest}
		if err != nil {
			result = outcome{failure: err.Error(), problem: problemOf(err)}
		}
		if p.settle(o, result) && ctx.Err() == nil {
			p.backend.Wake(p.target.Namespace)
		}
	}
}

// errStore hides the database's address from tenants.
var errStore = errors.New("the database is unavailable")

// fetch stores an answer before it gives its digest, so every pin has its content.
func (p *poller) fetch(ctx context.Context, o order) (string, error) {
	answer, err := p.backend.Fetch(ctx, p.target, p.query, o.applications)
	if err != nil {
		return "", err
	}
	if len(o.applications) > 0 {
		base, err := p.backend.Load(ctx, p.target, o.base)
		if err != nil {
			return "", errStore
		}
		answer = base.Narrowed(answer, o.applications)
	}
	if err := answer.Check(); err != nil {
		return "", err
	}
	// Only this goroutine writes latest.
	digest := answer.Digest()
	if digest != p.latest.digest && p.backend.Save(ctx, p.target, answer) != nil {
		return "", errStore
	}
	return digest, nil
}

// settle reports whether the outcome is news.
func (p *poller) settle(o order, result outcome) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	news := result != p.latest
	// A narrowed fetch does not put off the poll that brings the other applications.
	p.latest = result
	if len(o.applications) == 0 {
		p.ended = time.Now()
	}
	if !o.refresh.IsZero() && o.refresh.Equal(p.ordered.refresh) {
		p.delivered = result
		news = true
	}
	return news
}

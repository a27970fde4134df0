package springconfig

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

const (
	maxApplications = 500
	maxReplyBytes   = 1 << 20
	maxAnswerBytes  = 8 << 20
)

// Secrets reads the data of a Secret in the environment's namespace.
type Secrets func(ctx context.Context, name string) (map[string][]byte, error)

// fetcher holds the bounds of fetches.
type fetcher struct {
	// width is how many applications one fetch asks for at once.
	width          int
	request, total time.Duration
	slots          *slots
	// stored may be nil, for none.
	stored Stored
}

var shared = fetcher{width: 8, request: 10 * time.Second, total: 20 * time.Second, slots: newSlots(16, 128)}

// Fetch asks for the named applications, or for all. It leaves out those that are not listed.
//
// An error names an application. It is stored and shown, so it quotes no credential and no
// property's value, and one fault always gives the same text.
func Fetch(ctx context.Context, q model.ConfigQuery, secrets Secrets, stored Stored, applications []string) (artifact.Answer, error) {
	f := shared
	f.stored = sync.OnceValues(stored)
	return f.fetch(ctx, q, secrets, applications)
}

func (f fetcher) fetch(ctx context.Context, q model.ConfigQuery, secrets Secrets, applications []string) (artifact.Answer, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, f.total, errLate)
	defer cancel()
	c, err := f.connect(ctx, q, secrets)
	if err != nil {
		return nil, failed(q.Application, err)
	}
	defer c.http.CloseIdleConnections()

	names, err := c.list(ctx)
	if err != nil {
		return nil, failed(q.Application, err)
	}
	if len(applications) > 0 {
		names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(applications, name) })
	}
	return c.answer(ctx, names)
}

var errLate = fault.New("the server is too slow to give all applications in time").
	Fix("check its load, or split the list between components")

// answer takes the results in the order of names, so a race never decides which fault is reported.
func (c *client) answer(ctx context.Context, names []string) (artifact.Answer, error) {
	type result struct {
		objects artifact.Set
		err     error
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	// Only width results are ever outstanding, which also bounds memory.
	results, started := make([]chan result, len(names)), 0
	answer, size := artifact.Answer{}, 0
	for i, name := range names {
		for ; started < min(i+c.width, len(names)); started++ {
			application, done := names[started], make(chan result, 1)
			results[started] = done
			running.Go(func() {
				objects, err := c.objects(ctx, application)
				done <- result{objects, err}
			})
		}
		r := <-results[i]
		switch {
		case errors.Is(r.err, errLate):
			// Whose turn it was is chance.
			return nil, failed(c.query.Application, errLate)
		case r.err != nil:
			return nil, failed(name, r.err)
		}
		for _, object := range r.objects {
			size += len(object)
		}
		if size > maxAnswerBytes {
			return nil, failed(name, fault.New("with it, the objects are larger than %d MiB", maxAnswerBytes>>20).
				Fix("split the list between components"))
		}
		answer[name] = r.objects
	}
	return answer, nil
}

func failed(application string, err error) error {
	return fmt.Errorf("application %s: %w", application, err)
}

// reasonError has a more exact reason than that the config server fails.
type reasonError struct {
	reason v1alpha1.Reason
	error
}

func (e reasonError) Unwrap() error { return e.error }

// problemOf is zero for an error without a remedy, which is the server's own.
func problemOf(err error) engine.Problem {
	p := engine.Problem{Reason: v1alpha1.ReasonConfigServer}
	p.Summary, p.Remedy = fault.Parts(err)
	switch known, ok := errors.AsType[reasonError](err); {
	case p.Remedy == "":
		return engine.Problem{}
	case ok:
		p.Reason = known.reason
	case apierrors.IsNotFound(err):
		p.Reason = v1alpha1.ReasonMissingSecret
	case apierrors.IsForbidden(err):
		p.Reason = v1alpha1.ReasonForbidden
	}
	return p
}

package renderer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/plan/rendered"
)

const (
	mib = 1 << 20

	maxChildren = 4
	maxUnpacked = 64 * mib
	maxOutput   = 16 * mib
)

// Options are a Renderer's limits. Each has a default.
type Options struct {
	// Timeout bounds the processor time of one job, so that a busy machine fails none. It is 10 seconds.
	Timeout time.Duration
	// Memory bounds what a child may allocate, in bytes. It is 256 MiB.
	Memory int64
	// Children is how many jobs run at once. It is GOMAXPROCS, but at most 4, and no more than fit in half of the container's memory.
	Children int
	// Idle is how long a child waits for another job. It is 5 seconds.
	Idle time.Duration
}

// Renderer runs jobs. It is safe for concurrent use, and has no process while it is at rest.
type Renderer struct {
	timeout time.Duration
	pool    *pool
	cache   *cache
}

// New gives a Renderer. The program must call [Main] when it starts.
func New(o Options) *Renderer {
	o.Timeout = cmp.Or(o.Timeout, 10*time.Second)
	o.Memory = cmp.Or(o.Memory, 256*mib)
	o.Idle = cmp.Or(o.Idle, 5*time.Second)
	o.Children = cmp.Or(o.Children, children(runtime.GOMAXPROCS(0), containerMemory(), o.Memory))
	return &Renderer{timeout: o.Timeout, pool: newPool(o), cache: newCache(cacheSize, cacheLife)}
}

// children leaves half of a container's memory to the server, because Kubernetes kills all of a container's processes when it runs out.
func children(processors int, container, each int64) int {
	count := min(processors, maxChildren)
	if container > 0 {
		count = min(count, int(container/2/each))
	}
	return max(count, 1)
}

// Render gives what Flux would apply. A fault of the chart, its values or the overlay, and a limit that was hit, are the Output's Failure.
// With a nil Reader, no object is there.
func (r *Renderer) Render(ctx context.Context, job Job, read Reader) (rendered.Output, error) {
	if job.Artifact.Digest == "" {
		job.Artifact.Digest = fmt.Sprintf("sha256:%x", sha256.Sum256(job.Artifact.Data))
	}
	key := keyOf(job)
	if !job.Again {
		if result, ok := r.cache.get(ctx, key, read); ok {
			return decodeOutput(result)
		}
	}

	asked := &queries{read: read}
	result, err := r.run(ctx, job, asked)
	if limit, ok := errors.AsType[limitError](err); ok {
		return rendered.Output{Failure: limit.Error(), Exhausted: true}, nil
	}
	if err != nil {
		return rendered.Output{}, err
	}
	if !job.Again && !asked.private {
		r.cache.put(key, result, asked.answers)
	}
	return decodeOutput(result)
}

func (r *Renderer) run(ctx context.Context, job Job, asked *queries) ([]byte, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stop := context.AfterFunc(r.pool.open, func() { cancel(errClosed) })
	defer stop()

	child, err := r.pool.take(ctx)
	if err != nil {
		return nil, err
	}
	defer r.pool.give(child)

	go child.limitTime(ctx, r.timeout, cancel)
	return child.render(ctx, job, asked)
}

// Close ends the children and their jobs, and waits until they are gone.
func (r *Renderer) Close() {
	r.pool.close()
	r.cache.clear()
}

// limitError is a limit that a job has hit.
type limitError string

func (e limitError) Error() string { return string(e) }

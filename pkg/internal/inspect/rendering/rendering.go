// Package rendering makes a rendered diff. It has Flux fetch the sources of both sides, renders them with what
// the environment may read, and tries the result on the API server. It changes no release, and so needs no lease.
package rendering

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	"k8s.io/client-go/rest"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/renderer"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
)

const (
	// limit stays below that of the client's requests.
	limit = 100 * time.Second
	// environmentsAtOnce bounds one diff's load on the API server.
	environmentsAtOnce = 8
	// These bound the artifacts and the rendered objects that the server holds. Others wait their turn.
	diffsAtOnce      = 4
	diffsOfOneTenant = 2
	componentsAtOnce = 6
)

// ErrBusy is for a diff whose turn has not come in time.
var ErrBusy = errors.New("too many rendered diffs are under way; try again")

// Request is a diff to render.
type Request struct {
	// Subjects has at least one.
	Subjects []Subject
	// Restricted is set if someone who may not deploy has chosen the inputs. A template could spell out any
	// secret that it is given, so it gets decoys. Flux would send a login to any host, so no new repository is fetched.
	Restricted bool
}

// Subject is one environment of a diff.
type Subject struct {
	revision.Comparison
	// Earlier has the nodes of the revisions of which the cluster may still have an unverified component, newest first.
	Earlier [][]engine.Node
	// Masker hides the secrets in documents. It is nil for a caller who may see those.
	Masker *sensitive.Masker
	// NotSecret are the false alarms that the stored documents name.
	NotSecret sensitive.Marks
}

// Change is that of one component in one environment.
type Change struct {
	v1alpha1.RenderedChange
	// Subject is its index in the request.
	Subject int
	// Images are those that it brings. They are not masked.
	Images []string
}

// Options are what a [Differ] works with.
type Options struct {
	// Installation gives that of the database, once it has been reached.
	Installation func() string
	Connect      func(ctx context.Context, cluster string) (*rest.Config, error)
	Log          *slog.Logger
}

// Differ renders diffs.
type Differ struct {
	Options
	renderer          *renderer.Renderer
	diffs, components *semaphore.Weighted
	// tenants has a semaphore for each.
	tenants *sync.Map
}

// New starts no process yet.
func New(options Options) Differ {
	return Differ{
		Options: options, renderer: renderer.New(renderer.Options{}),
		diffs: semaphore.NewWeighted(diffsAtOnce), components: semaphore.NewWeighted(componentsAtOnce), tenants: &sync.Map{},
	}
}

// Close ends the child processes.
func (d Differ) Close() { d.renderer.Close() }

// run is one request under way.
type run struct {
	Differ
	restricted bool
	clusters   map[string]*cluster
	pilots     *pilots
	budget     *budget
}

// Changes renders the components that change. What cannot be rendered fails that component alone.
func (d Differ) Changes(ctx context.Context, request Request) ([]Change, error) {
	late := fmt.Errorf("the diff has used up its %s; compare fewer environments at once", limit)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, late)
	defer cancel()
	own, _ := d.tenants.LoadOrStore(request.Subjects[0].Tenant, semaphore.NewWeighted(diffsOfOneTenant))
	for _, turns := range []*semaphore.Weighted{own.(*semaphore.Weighted), d.diffs} {
		if turns.Acquire(ctx, 1) != nil {
			return nil, ErrBusy
		}
		defer turns.Release(1)
	}
	r := run{Differ: d, restricted: request.Restricted, clusters: map[string]*cluster{}, pilots: &pilots{}, budget: &budget{}}
	for _, s := range request.Subjects {
		for _, name := range []string{s.From.Cluster, s.To.Cluster} {
			if r.clusters[name] == nil {
				r.clusters[name] = d.cluster(ctx, name)
				defer r.clusters[name].close()
			}
		}
	}
	changes := make([][]Change, len(request.Subjects))
	var tasks errgroup.Group
	tasks.SetLimit(environmentsAtOnce)
	for i, s := range request.Subjects {
		tasks.Go(func() error {
			changes[i] = r.environment(ctx, s)
			for j := range changes[i] {
				changes[i][j].Subject = i
			}
			return nil
		})
	}
	_ = tasks.Wait() // None fails.
	return slices.Concat(changes...), nil
}

// Package sources has Flux fetch a source for a diff, and downloads its artifact.
// So every login and verification that works for a release works here, and the server reads none of them.
package sources

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/renderer"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
)

// patience is how long Flux has for a chain, and again how long a download may take.
const patience = 30 * time.Second

// Fetcher serves one diff on one cluster. It is safe for concurrent use.
type Fetcher struct {
	config   *rest.Config
	live     client.Client
	log      *slog.Logger
	patience time.Duration

	fetches, downloads *sharing
	// held counts the bytes of all downloads.
	held atomic.Int64
	// silent has the error of each shard on which no source-controller has answered.
	silent sync.Map
	spare  spareNamespaces

	open  context.Context
	close context.CancelFunc
	// busy is held for reading by each Fetch.
	busy sync.RWMutex
}

// New asks the cluster nothing yet.
func New(config *rest.Config, log *slog.Logger) (*Fetcher, error) {
	live, err := kube.Client(config)
	if err != nil {
		return nil, err
	}
	return newFetcher(config, kube.Discreet(live, log), log), nil
}

func newFetcher(config *rest.Config, live client.Client, log *slog.Logger) *Fetcher {
	f := &Fetcher{config: config, live: live, log: log, patience: patience, fetches: newSharing(), downloads: newSharing()}
	f.open, f.close = context.WithCancel(context.Background())
	return f
}

// Fetch gives the artifact of the last of nodes, which are a plan's repository and perhaps the HelmChart that reads it.
// namespace is the environment's, or empty if it has none yet. Tenants may read the error. Nobody may change the artifact's data.
func (f *Fetcher) Fetch(ctx context.Context, namespace string, nodes []engine.Node) (renderer.Artifact, error) {
	return f.withChain(ctx, namespace, nodes, func(ctx context.Context, c chain) (renderer.Artifact, error) {
		// Each environment is asked, because under one version they can hold different content.
		source, err := f.present(ctx, namespace, nodes)
		if err != nil {
			return renderer.Artifact{}, err
		}
		if source != nil {
			if artifact, err := f.download(ctx, source); !errors.Is(err, errLost) {
				return artifact, err
			}
		}
		return f.fetches.do(ctx, c.key, func() outcome { return f.fetchCopies(ctx, namespace, c) })
	})
}

// LookUp is a Fetch that downloads nothing, and says where the last of nodes leads now, as a tracker would.
func (f *Fetcher) LookUp(ctx context.Context, namespace string, nodes []engine.Node) (revision string, err error) {
	artifact, err := f.withChain(ctx, namespace, nodes, func(ctx context.Context, c chain) (renderer.Artifact, error) {
		c.lookOnly = true
		return f.fetches.do(ctx, "look up "+c.key, func() outcome { return f.fetchCopies(ctx, namespace, c) })
	})
	return artifact.Revision, err
}

func (f *Fetcher) withChain(
	ctx context.Context, namespace string, nodes []engine.Node, use func(context.Context, chain) (renderer.Artifact, error),
) (renderer.Artifact, error) {
	f.busy.RLock()
	defer f.busy.RUnlock()
	if err := f.open.Err(); err != nil {
		return renderer.Artifact{}, err
	}
	ctx, cancel := wake.Bind(ctx, f.open)
	defer cancel()

	c, err := readChain(nodes)
	if err != nil {
		return renderer.Artifact{}, err
	}
	if namespace == "" && c.needs != "" {
		return renderer.Artifact{}, tooEarly(c)
	}
	return use(ctx, c)
}

// Close ends all fetches, and removes what they have made.
func (f *Fetcher) Close() {
	f.close()
	f.busy.Lock()
	defer f.busy.Unlock()
	for _, namespace := range f.spare.made {
		f.discard(context.Background(), namespace)
	}
	f.spare.made = nil
}

// present returns the last of nodes as the namespace has it, if all are there and Ready.
func (f *Fetcher) present(ctx context.Context, namespace string, nodes []engine.Node) (last client.Object, err error) {
	if namespace == "" {
		return nil, nil
	}
	for _, n := range slices.Backward(nodes) {
		obj, err := kube.New(n.ID.Kind())
		if err != nil {
			return nil, err
		}
		if err := f.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: n.ID.Name()}, obj); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		if obj.GetAnnotations()[v1alpha1.AnnotationDigest] != n.Digest || readiness.SourceOf(obj).Result().Status != engine.Ready {
			return nil, nil
		}
		if last == nil {
			last = obj
		}
	}
	return last, nil
}

func tooEarly(c chain) error {
	return fault.New("its source needs %s, which does not exist before the environment's first release", c.needs).
		Fix("diff again after that, or diff an environment that has it")
}

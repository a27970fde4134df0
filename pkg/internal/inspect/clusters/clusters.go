// Package clusters does what the API needs done in a cluster while its caller waits.
// None of it changes a release, so it needs no lease, and any server can do it.
package clusters

import (
	"context"
	"log/slog"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/aws"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/snapshot"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/why"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// findingsTimeout is how long evidence is gathered for a person.
const findingsTimeout = 10 * time.Second

// Clusters reaches each Cluster by its stored document.
type Clusters struct {
	Store *store.Store
	Home  *kube.Home
	// AWS is nil while it is off.
	AWS *aws.Client
	Log *slog.Logger
}

func (c Clusters) access(ctx context.Context, name string) (kube.Access, error) {
	stored, err := store.Read(ctx, c.Store, func(tx *store.Tx) (store.Cluster, error) { return tx.Cluster(ctx, name) })
	if err != nil {
		return kube.Access{}, err
	}
	cluster, err := resolve.Cluster(stored.Document)
	if err != nil {
		return kube.Access{}, err
	}
	return c.Home.Access(ctx, cluster.Spec.KubeconfigSecretRef)
}

// Config gives the way to a cluster.
func (c Clusters) Config(ctx context.Context, name string) (*rest.Config, error) {
	access, err := c.access(ctx, name)
	return access.Config, err
}

func (c Clusters) client(ctx context.Context, name string) (client.Client, error) {
	access, err := c.access(ctx, name)
	if err != nil {
		return nil, err
	}
	return kube.Client(access.Config)
}

func (c Clusters) accounts(ctx context.Context, name string) (*kube.Accounts, error) {
	access, err := c.access(ctx, name)
	if err != nil {
		return nil, err
	}
	return kube.NewAccounts(access.Config, c.Log.With("cluster", name))
}

// Pins reads what the components of a model are pinned to in the cluster.
func (c Clusters) Pins(ctx context.Context, env store.Environment, resolved *model.Resolved) ([]v1alpha1.Pin, error) {
	live, err := c.client(ctx, env.Cluster)
	if err != nil {
		return nil, err
	}
	return delivery.LivePins(ctx, live, resolved)
}

// Findings says what is wrong with an environment's active revision now.
func (c Clusters) Findings(ctx context.Context, env store.Environment) ([]v1alpha1.Diagnosis, error) {
	s, err := snapshot.Load(ctx, c.Store, env.Cluster, env.Namespace)
	// The namespace may have passed to another environment since the caller looked.
	if err != nil || s.Env.UID != env.UID {
		return nil, err
	}
	accounts, err := c.accounts(ctx, env.Cluster)
	if err != nil {
		return nil, err
	}
	return why.Diagnoses(s.Findings(ctx, accounts, findingsTimeout)), nil
}

package store

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Cluster is a Cluster document, and what the holder of its lease sees.
type Cluster struct {
	Name     string
	Document []byte
	Manager  v1alpha1.Manager
	// Holder is the server that has the lease. While there is none, Sight is out of date.
	Holder string
	Connectivity
}

// Connectivity says whether a cluster can be seen, and if not, why.
type Connectivity struct {
	// Via is the [Cluster.Route] that was tried.
	Via         string
	Reachable   bool
	FluxVersion string
	// Message may name addresses and Secrets, so it is not for tenants.
	Message string
}

// Route stands for the fields that say how the cluster is reached.
func (c Cluster) Route() string {
	var document struct {
		Spec struct{ KubeconfigSecretRef, Git json.RawMessage }
	}
	_ = json.Unmarshal(c.Document, &document) // The column holds only JSON.
	return string(document.Spec.KubeconfigSecretRef) + string(document.Spec.Git)
}

const selectClusters = `
	SELECT name, document, manager, CASE WHEN expires_at > now() THEN holder ELSE '' END,
		coalesce(route, ''), coalesce(reachable, false), coalesce(flux_version, ''), coalesce(message, '')
	FROM clusters LEFT JOIN leases ON cluster = name `

// Cluster reads one cluster.
func (t *Tx) Cluster(ctx context.Context, name string) (Cluster, error) {
	return one(ctx, t, pgx.RowToStructByPos[Cluster], selectClusters+`WHERE name = $1`, name)
}

// Clusters lists all clusters by name.
func (t *Tx) Clusters(ctx context.Context) ([]Cluster, error) {
	return all(ctx, t, pgx.RowToStructByPos[Cluster], selectClusters+`ORDER BY name`)
}

// PutCluster creates or replaces a cluster's document.
func (t *Tx) PutCluster(ctx context.Context, name string, document []byte) error {
	err := t.exec(ctx, `INSERT INTO clusters VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET document = $2`, name, document)
	if err != nil {
		return err
	}
	return t.notify(ctx, Change{Cluster: name, Work: true})
}

// DeleteCluster deletes a cluster that has no environments.
func (t *Tx) DeleteCluster(ctx context.Context, name string) error {
	if err := t.exec(ctx, `DELETE FROM clusters WHERE name = $1`, name); err != nil {
		return err
	}
	return t.notify(ctx, Change{Cluster: name, Work: true})
}

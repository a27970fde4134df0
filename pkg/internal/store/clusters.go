package store

import (
	"context"
	"encoding/json"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Cluster is a Cluster document, and what the holder of its lease sees.
type Cluster struct {
	Name     string
	Document []byte
	Manager  v1alpha1.Manager
	// Holder is the server that has the lease. While there is none, Connectivity is out of date.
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

// Route identifies the fields that say how the cluster is reached.
func (c Cluster) Route() string {
	var document struct {
		Spec struct{ KubeconfigSecretRef, Git json.RawMessage }
	}
	_ = json.Unmarshal(c.Document, &document) // The column holds only JSON.
	return string(document.Spec.KubeconfigSecretRef) + string(document.Spec.Git)
}

const selectClusters = `
	SELECT name, document, manager, CASE WHEN expires_at > now() THEN holder ELSE '' END AS holder, coalesce(route, '') AS via,
		coalesce(reachable, false) AS reachable, coalesce(flux_version, '') AS flux_version, coalesce(message, '') AS message
	FROM clusters LEFT JOIN leases ON cluster = name `

// Cluster reads one cluster.
func (t *Tx) Cluster(ctx context.Context, name string) (Cluster, error) {
	return one(ctx, t, byName[Cluster], selectClusters+`WHERE name = $1`, name)
}

// Clusters lists all clusters by name.
func (t *Tx) Clusters(ctx context.Context) ([]Cluster, error) {
	return all(ctx, t, byName[Cluster], selectClusters+`ORDER BY name`)
}

// PutCluster creates or replaces a cluster's document.
func (t *Tx) PutCluster(ctx context.Context, name string, document []byte) error {
	return t.announce(ctx, Change{Cluster: name, Work: true},
		`INSERT INTO clusters VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET document = $2`, name, document)
}

// DeleteCluster deletes a cluster that has no environments.
func (t *Tx) DeleteCluster(ctx context.Context, name string) error {
	return t.announce(ctx, Change{Cluster: name, Work: true}, `DELETE FROM clusters WHERE name = $1`, name)
}

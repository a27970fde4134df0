package main

import (
	"context"
	"fmt"

	"github.com/stackbridge/stackbridge/test/sandbox"
)

// preprod is the root that reads the branch of the Cluster of that name.
var preprod = sandbox.Root{Repository: "flux-state", Branch: "cluster-preprod"}

// The sandbox picks free ports, so stacks read its addresses from their cluster.
const clusters = `apiVersion: stackbridge.dev/v1alpha1
kind: Cluster
metadata: {name: local}
spec:
  tenants: [default]
  parameters: {registry: %[1]q, git: %[2]q}
---
apiVersion: stackbridge.dev/v1alpha1
kind: Cluster
metadata: {name: preprod}
spec:
  tenants: [default]
  parameters: {registry: %[1]q, git: %[2]q}
  git: {url: %[3]q}
`

// addClusters gives the server the sandbox's one control plane twice: directly, and through Git.
func addClusters(ctx context.Context, box *sandbox.Sandbox, server *sandbox.Server) error {
	if err := box.CreateRoot(ctx, preprod); err != nil {
		return err
	}
	return server.Apply(ctx, fmt.Sprintf(clusters, box.Registry, box.Git, box.URL(preprod)))
}

package harness

import "fmt"

// Delivery is a way for objects to reach the cluster, and the Cluster that uses it.
type Delivery struct{ Name, Cluster string }

// Direct is server-side apply.
var Direct = Delivery{Name: "direct", Cluster: "local"}

// Deliveries lists those that the rollout, timeout and deletion tests run on.
var Deliveries = []Delivery{Direct}

// clusters returns the Cluster of each delivery, which every server is given when it starts.
func (r *Rig) clusters() string {
	return fmt.Sprintf(`
apiVersion: stackbridge.dev/v1alpha1
kind: Cluster
metadata: {name: local}
spec:
  tenants: [default]
  privilegedTenants: [default]
  parameters: {registry: %q, git: %q}
`, r.Registry, r.Git)
}

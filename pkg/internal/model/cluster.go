package model

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

const (
	allTenants  = "*"
	defaultRole = "stackbridge-deployer"
	fluxSystem  = "flux-system"
)

// Cluster is a place to deploy to.
type Cluster struct {
	Document
	// Spec has its defaults filled in. Its Git path is clean, as in "clusters/prod".
	Spec v1alpha1.ClusterSpec
}

// LocalCluster gives the Cluster that exists before any is applied.
func LocalCluster() *Cluster {
	bundle, _ := Parse("", File{Data: []byte(`{"apiVersion": "` + v1alpha1.APIVersion + `", "kind": "Cluster",
		"metadata": {"name": "` + v1alpha1.LocalCluster + `"}, "spec": {"tenants": ["` + v1alpha1.DefaultTenant + `"]}}`)})
	return bundle.Clusters[0]
}

func newCluster(d Document) *Cluster {
	c := &Cluster{Document: d}
	// The tree has compiled expressions where the API's type wants their text. Its problems are reported already.
	var written struct{ Spec *v1alpha1.ClusterSpec }
	written.Spec = &c.Spec
	_ = json.Unmarshal(d.json, &written)

	c.Spec.NamespaceRole = cmp.Or(c.Spec.NamespaceRole, defaultRole)
	if git := c.Spec.Git; git != nil {
		git.Branch = cmp.Or(git.Branch, "cluster-"+d.Name)
		git.Path = path.Clean(cmp.Or(git.Path, "stackbridge"))
		git.SourceRef = cmp.Or(git.SourceRef, &v1alpha1.ObjectRef{})
		git.SourceRef.Name = cmp.Or(git.SourceRef.Name, fluxSystem)
		git.SourceRef.Namespace = cmp.Or(git.SourceRef.Namespace, fluxSystem)
	}
	return c
}

// admits says whether the list in field has the tenant. One that could not be read refuses nobody a second time.
func (c *Cluster) admits(field, tenant string) bool {
	tenants := c.spec().get(field)
	return !tenants.sound() || slices.ContainsFunc(tenants.items(), func(n *node) bool {
		return n.text() == tenant || n.text() == allTenants
	})
}

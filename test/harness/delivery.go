package harness

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/test/sandbox"
)

// Delivery is a way for objects to reach the cluster, and the Cluster that uses it.
type Delivery struct{ Name, Cluster string }

var (
	// Direct is server-side apply.
	Direct = Delivery{Name: "direct", Cluster: "local"}
	// Git goes through a branch, which each database schema has one of.
	Git = Delivery{Name: "git", Cluster: "preprod"}
)

// Deliveries lists those that the rollout, timeout and deletion tests run on.
var Deliveries = []Delivery{Direct, Git}

// ClusterDocument returns a Cluster that the tenant default may use for anything, with spec laid over that.
func (r *Rig) ClusterDocument(name string, spec Fields) string {
	all := Fields{
		"tenants": "[default]", "privilegedTenants": "[default]",
		"parameters": fmt.Sprintf("{registry: %q, git: %q}", r.Registry, r.Git),
	}
	maps.Copy(all, spec)
	return fmt.Sprintf("apiVersion: stackbridge.dev/v1alpha1\nkind: Cluster\nmetadata: {name: %s}\nspec:%s\n", name, all.yaml("  "))
}

// root is named after the schema, so that servers on one database share it, and others do not.
func (s *Server) root() sandbox.Root {
	name := "state-" + strings.ReplaceAll(s.Schema, "_", "-")
	// The long interval leaves it to stackbridge to ask for each fetch.
	return sandbox.Root{Repository: name, Namespace: name, Branch: "cluster-" + Git.Cluster, Interval: time.Hour}
}

// addGit gives the server the Cluster of the Git delivery, unless it has it.
func (s *Server) addGit(ctx context.Context, root sandbox.Root) error {
	s.adding.Lock()
	defer s.adding.Unlock()
	if s.gitRoot != nil {
		return nil
	}
	if err := s.rig.CreateRoot(ctx, root); err != nil {
		return err
	}
	git := Fields{
		"url": fmt.Sprintf("%q", s.rig.URL(root)), "path": folderUnder(root),
		"sourceRef": "{name: flux-system, namespace: " + root.Namespace + "}",
	}
	if root.Door != nil {
		git["secretRef"] = "{name: " + root.Repository + "}"
		if err := s.rig.PutSecret(ctx, ServerNamespace, root.Repository, root.Door.Secret); err != nil {
			return err
		}
	}
	if err := s.Apply(ctx, s.rig.ClusterDocument(Git.Cluster, Fields{"git": git.yaml("    ")})); err != nil {
		return err
	}
	s.gitRoot = &root
	return nil
}

// folderUnder is where stackbridge writes, so that the root reads it.
func folderUnder(root sandbox.Root) string {
	return strings.TrimPrefix(root.Folder()+"/stackbridge", "./")
}

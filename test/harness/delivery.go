package harness

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strconv"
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
// Its Flux pulls from the shared server.
func (r *Rig) ClusterDocument(name string, spec Fields) string {
	return r.Server.ClusterDocument(name, spec)
}

// ClusterDocument is as the rig's, for a Cluster whose Flux pulls from s.
func (s *Server) ClusterDocument(name string, spec Fields) string {
	all := Fields{
		"tenants": "[default]", "privilegedTenants": "[default]",
		"parameters": fmt.Sprintf("{registry: %q, git: %q}", s.rig.Registry, s.rig.Git),
	}
	// A server's own setting gives that of local.
	if name != Direct.Cluster && s.ArtifactURL != "" {
		all["artifactURL"] = strconv.Quote(s.ArtifactURL)
	}
	maps.Copy(all, spec)
	return fmt.Sprintf("apiVersion: stackbridge.dev/v1alpha1\nkind: Cluster\nmetadata: {name: %s}\nspec:%s\n", name, all.yaml("  "))
}

// Configure starts applying the environment's Cluster, with spec laid over what it was made with.
func (e *Env) Configure(spec Fields) *Command {
	e.tb.Helper()
	all := Fields{}
	if e.Spec["cluster"] == Git.Cluster {
		maps.Copy(all, e.Server.gitSpec)
	}
	maps.Copy(all, spec)
	return e.ApplyText(e.Server.ClusterDocument(e.Spec["cluster"], all))
}

// UseBranch gives the server the Cluster of the Git delivery, for a test that has no Env. The root needs
// no names, and is returned with them, beside stackbridge's folder.
func (s *Server) UseBranch(ctx context.Context, root sandbox.Root) (named sandbox.Root, folder string, err error) {
	if err := s.addGit(ctx, s.rig.ControlPlane, root); err != nil {
		return root, "", err
	}
	return *s.gitRoot, folderUnder(*s.gitRoot), nil
}

// addGit gives the server the Cluster of the Git delivery, unless it has it.
func (s *Server) addGit(ctx context.Context, plane *sandbox.ControlPlane, root sandbox.Root) error {
	s.adding.Lock()
	defer s.adding.Unlock()
	if s.gitRoot != nil {
		return nil
	}
	// Named after the schema, so that servers on one database share a root, and others do not.
	name := "state-" + strings.ReplaceAll(s.Schema, "_", "-")
	root.Repository = name
	root.Namespace = name
	root.Branch = "cluster-" + Git.Cluster
	// This leaves it to stackbridge to ask for each fetch.
	root.Interval = time.Hour

	err := plane.CreateRoot(ctx, root)
	spec, git := Fields{}, Fields{
		"url": strconv.Quote(s.rig.URL(root)), "path": folderUnder(root),
		"sourceRef": "{name: flux-system, namespace: " + name + "}",
	}
	if root.Door != nil {
		git["secretRef"] = "{name: " + name + "}"
		err = errors.Join(err, s.rig.PutSecret(ctx, ServerNamespace, name, root.Door.Secret))
	}
	if plane != s.rig.ControlPlane {
		spec["kubeconfigSecretRef"] = "{name: " + name + "-kubeconfig}"
		err = errors.Join(err, s.rig.PutKubeconfig(ctx, name+"-kubeconfig", plane.ServerKubeconfig))
	}
	if err != nil {
		return err
	}
	spec["git"] = git.yaml("    ")
	if err := s.Apply(ctx, s.ClusterDocument(Git.Cluster, spec)); err != nil {
		return err
	}
	s.gitRoot = &root
	s.gitSpec = spec
	return nil
}

// PutKubeconfig puts a file into a Secret that a Cluster's kubeconfigSecretRef can name.
func (r *Rig) PutKubeconfig(ctx context.Context, secret, file string) error {
	kubeconfig, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return r.PutSecret(ctx, ServerNamespace, secret, map[string]string{"value": string(kubeconfig)})
}

// folderUnder is where stackbridge writes, so that the root reads it.
func folderUnder(root sandbox.Root) string {
	return strings.TrimPrefix(root.Folder()+"/stackbridge", "./")
}

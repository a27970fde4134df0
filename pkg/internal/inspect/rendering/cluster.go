package rendering

import (
	"context"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/readiness"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/renderer"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/sources"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/withheld"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/helmstore"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/diff"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// cluster is reached when a component first needs it.
type cluster struct {
	connect func() (connection, error)
	// fetcher is nil until it has been reached.
	fetcher *sources.Fetcher
}

// close is called once nothing uses the cluster any more.
func (c *cluster) close() {
	if c.fetcher != nil {
		c.fetcher.Close()
	}
}

type connection struct {
	accounts     *kube.Accounts
	fetcher      *sources.Fetcher
	capabilities renderer.Capabilities
}

func (d Differ) cluster(ctx context.Context, name string) *cluster {
	c := &cluster{}
	c.connect = sync.OnceValues(func() (connection, error) {
		conn, err := d.connect(ctx, name)
		if err != nil {
			d.Log.Warn("a diff could not reach a cluster", "cluster", name, "error", err)
			return conn, withheld.Errorf(err, "cluster %s cannot be reached; %s", name, withheld.Advice(name))
		}
		c.fetcher = conn.fetcher
		return conn, nil
	})
	return c
}

func (d Differ) connect(ctx context.Context, name string) (c connection, err error) {
	config, err := d.Connect(ctx, name)
	if err != nil {
		return c, err
	}
	log := d.Log.With("cluster", name)
	if c.accounts, err = kube.NewAccounts(config, log); err != nil {
		return c, err
	}
	version, apis, err := c.accounts.Capabilities(ctx)
	if err != nil {
		return c, err
	}
	c.capabilities = renderer.Capabilities{Version: version.GitVersion, Major: version.Major, Minor: version.Minor, APIs: apis}
	c.fetcher, err = sources.New(config, log)
	return c, err
}

// site is where one side of a diff runs.
type site struct {
	connection
	env store.Environment
	// namespace is empty, and account nil, while the environment has no namespace of its own. One of that name may be another's.
	namespace string
	account   client.Client
	// secrets gives those of the namespace.
	secrets func() (knownSecrets, error)
}

func (r run) site(ctx context.Context, env store.Environment) (s site, err error) {
	s.env = env
	s.secrets = func() (knownSecrets, error) { return know(nil), nil }
	if s.connection, err = r.clusters[env.Cluster].connect(); err != nil {
		return s, err
	}
	ns, err := driver.Namespace(ctx, s.accounts.Server(), env.Namespace)
	if ns == nil || !driver.MarkOf(ns).SameEnvironment(driver.Mark{Installation: r.Installation(), Environment: env.UID}) {
		return s, err
	}
	s.namespace = env.Namespace
	s.account = s.accounts.In(env.Namespace)
	s.secrets = sync.OnceValues(func() (knownSecrets, error) {
		list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "SecretList"}}
		notHelms := client.MatchingFieldsSelector{Selector: fields.OneTermNotEqualSelector("type", "helm.sh/release.v1")}
		err := s.account.List(ctx, list, client.InNamespace(env.Namespace), notHelms)
		return know(list.Items), err
	})
	return s, nil
}

// helmRevision is the newest that Helm has recorded of a release.
type helmRevision struct {
	number                int
	failed, neverDeployed bool
}

func (s site) helmRevision(ctx context.Context, release engine.Node) (none helmRevision, _ error) {
	if s.namespace == "" || release.ID.Kind() != helmv2.HelmReleaseKind {
		return none, nil
	}
	key := client.ObjectKey{Namespace: s.namespace, Name: release.ID.Name()}
	live, err := driver.Get(ctx, s.accounts.Server(), key, &helmv2.HelmRelease{})
	if live == nil {
		return none, err
	}
	if len(live.Status.History) == 0 {
		// An install that still runs is cut short by the change.
		return helmRevision{failed: true, neverDeployed: true}, nil
	}
	latest := live.Status.History.Latest()
	test := live.GetTest()
	testFailed := test.Enable && !test.IgnoreFailures && latest.HasTestInPhase(helmstore.HookFailed)
	return helmRevision{latest.Version, latest.Status != "deployed" || testFailed, readiness.NeverDeployed(live)}, nil
}

// fetch gives what a release reads.
func (s site) fetch(ctx context.Context, release diff.Sourced) (renderer.Artifact, error) {
	if !release.Exists() {
		return renderer.Artifact{}, nil
	}
	if release.Served == nil {
		return s.fetcher.Fetch(ctx, s.namespace, release.Sources)
	}
	packed := release.Served.Pack()
	return renderer.Artifact{Digest: packed.Layer, Data: packed.Blobs[packed.Layer]}, nil
}

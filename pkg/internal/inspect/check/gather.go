package check

import (
	"context"
	"path"
	"slices"
	"sync"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/git/branch"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/gitlayout"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// fact is a value, or why it could not be had.
type fact[T any] struct {
	value T
	err   error
}

func learn[T any](value T, err error) fact[T] { return fact[T]{value, err} }

// facts are all that is known of one cluster. They hold no secret.
type facts struct {
	stored store.Cluster
	spec   v1alpha1.ClusterSpec
	// home is the server's own namespace.
	home string

	// Either of these errors leaves the rest of the cluster unknown.
	kubeconfig, unreachable error

	// deniedSecrets are the rules that only secret components need.
	denied, deniedSecrets fact[[]rbacv1.PolicyRule]
	version               fact[string]
	crds                  fact[[]kube.CRD]
	deployments           fact[[]appsv1.Deployment]
	role                  error
	unguarded             fact[[]store.Tenancy]
	source                fact[*sourcev1.GitRepository]
	readers               fact[[]kustomizev1.Kustomization]

	// deniedInFlux has what is denied in each namespace in which a source-controller serves artifacts behind a Service.
	deniedInFlux map[string]fact[[]rbacv1.PolicyRule]

	credentials error
	head        fact[head]

	prometheus error
}

// head is what the branch holds.
type head struct {
	// commit is empty if there is no such branch.
	commit string
	// written is set once the Cluster's folder has been set up.
	written bool
	// indexes are the kustomization files above that folder, nearest first.
	indexes []string
}

func (c Checker) gatherHome(ctx context.Context) fact[[]rbacv1.PolicyRule] {
	access, err := c.Home.Access(ctx, nil)
	if err != nil {
		return fact[[]rbacv1.PolicyRule]{err: err}
	}
	return learn(kube.Denied(ctx, access.Config, c.Home.Namespace, kube.HomeRules()))
}

func (c Checker) gather(ctx context.Context, stored store.Cluster, spec v1alpha1.ClusterSpec) *facts {
	f := &facts{stored: stored, spec: spec, home: c.Home.Namespace}
	var tasks sync.WaitGroup
	if spec.Git != nil {
		tasks.Go(func() { c.gatherBranch(ctx, f) })
	}
	if spec.Prometheus != nil {
		tasks.Go(func() { c.gatherPrometheus(ctx, f) })
	}
	c.gatherCluster(ctx, f)
	tasks.Wait()
	return f
}

func (c Checker) gatherCluster(ctx context.Context, f *facts) {
	var live client.Client
	access, err := c.Home.Access(ctx, f.spec.KubeconfigSecretRef)
	if err == nil {
		live, err = kube.Client(access.Config)
	}
	f.kubeconfig = err
	if err != nil {
		return
	}
	// Any question will do, and this one needs no permission.
	if _, f.unreachable = kube.Denied(ctx, access.Config, "", kube.HomeRules()); f.unreachable != nil {
		return
	}

	needs := kube.Needs{
		NamespaceRole: f.spec.NamespaceRole, Privileged: len(f.spec.PrivilegedTenants) > 0, Deployer: kube.LacksDeployer(ctx, live),
	}
	f.denied = learn(kube.Denied(ctx, access.Config, "", needs.Rules()))
	f.deniedSecrets = learn(kube.Denied(ctx, access.Config, "", kube.SecretRules()))
	f.version = learn(kube.FluxVersion(ctx, live))
	f.crds = learn(kube.FluxCRDs(ctx, live))
	f.role = live.Get(ctx, client.ObjectKey{Name: f.spec.NamespaceRole}, &rbacv1.ClusterRole{})
	f.unguarded = learn(c.unguarded(ctx, live, f.stored.Name))

	var list appsv1.DeploymentList
	err = live.List(ctx, &list, client.MatchingLabels{labelPartOf: "flux"})
	f.deployments = learn(list.Items, err)
	f.deniedInFlux = gatherDownloads(ctx, access.Config, list.Items)

	if git := f.spec.Git; git != nil {
		source := &sourcev1.GitRepository{}
		f.source = learn(source, live.Get(ctx, client.ObjectKey{Namespace: git.SourceRef.Namespace, Name: git.SourceRef.Name}, source))
		f.readers = learn(delivery.Readers(ctx, live, *git.SourceRef))
	}
}

func (c Checker) gatherBranch(ctx context.Context, f *facts) {
	git := f.spec.Git
	credentials, err := c.Home.Secret(ctx, git.SecretRef)
	f.credentials = err
	if err != nil {
		f.head.err = err
		return
	}
	found, err := branch.New(git.URL, git.Branch, git.Path).Head(ctx, credentials)
	if err != nil {
		f.head.err = err
		return
	}
	f.head.value = head{commit: found.Commit(), written: len(found.List(gitlayout.SyncFolder)) > 0}
	for folder, up := git.Path, ".."; folder != "."; up = path.Join(up, "..") {
		folder = path.Dir(folder)
		for _, name := range found.List(up) {
			if slices.Contains([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}, name) {
				f.head.value.indexes = append(f.head.value.indexes, path.Join(folder, name))
			}
		}
	}
}

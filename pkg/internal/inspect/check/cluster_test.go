package check

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

var (
	errNotFound  = apierrors.NewNotFound(schema.GroupResource{}, "it")
	errForbidden = apierrors.NewForbidden(schema.GroupResource{Resource: "things"}, "it", errors.New("no"))
)

func TestASoundClusterPasses(t *testing.T) {
	var got []string
	for _, f := range judge(sound()) {
		got = append(got, f.Cluster+" "+line(f))
	}
	if diff := cmp.Diff([]string{
		"prod server Passed: a server holds its lease, and watches it",
		"prod kubeconfig Passed: read from Secret home/access",
		"prod connection Passed: the API server answers, and knows the server's credentials",
		"prod permissions Passed: the server has all that it needs",
		"prod namespace-role Passed: ClusterRole deployer exists",
		"prod pod-security Passed: each namespace of an unprivileged tenant enforces a level",
		"prod flux Passed: Flux v2.8.8",
		"prod crds Passed: all 1 serve the versions that stackbridge uses",
		"prod source-controller Passed: runs in flux; workers: 10; feature gates: none",
		"prod kustomize-controller Passed: runs in flux; workers: 20; feature gates: A=false, CancelHealthCheckOnNewRevision=true",
		"prod helm-controller Passed: runs in flux; workers: 10; feature gates: A=true, CancelHealthCheckOnNewRevision=true",
		"prod tuning Passed: workers and feature gates are as recommended",
		"prod git-credentials Passed: read from Secret home/key",
		"prod git-push Passed: the remote takes the credentials for pushing; only a push shows whether branch main is protected",
		"prod git-source Passed: GitRepository flux/state reads branch main",
		"prod git-path Passed: Flux applies ./clusters/prod/ours: Kustomization flux/stackbridge-prod-0afd2b is Ready",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestFaultsOfACluster(t *testing.T) {
	expect(t, []faultCase{
		{"no lease", func(f *facts) { f.stored.Holder = "" }, "server Failed: no server holds its lease"},
		{"connecting", func(f *facts) { f.stored.Reachable = false }, "server Warning: …still connecting"},
		{"not watched", func(f *facts) { f.stored.Connectivity = store.Connectivity{Message: "EOF"} },
			"server Failed: …cannot watch it: EOF"},
		{"no kubeconfig", func(f *facts) { f.kubeconfig = fmt.Errorf("%w access", kube.ErrNoSecret) },
			"kubeconfig Failed: there is no Secret access => run: kubectl -n home create secret generic access --from-file=value="},
		{"hidden kubeconfig", func(f *facts) { f.kubeconfig = errForbidden },
			"kubeconfig Failed: … => let the server get Secrets in namespace home"},
		{"bad kubeconfig", func(f *facts) { f.kubeconfig = fault.New("it names a file").Fix("inline it") },
			"kubeconfig Failed: it names a file => inline it"},
		{"down", func(f *facts) { f.unreachable = errors.New("refused") }, "connection Failed: the API server does not answer: refused"},
		{"expired token", func(f *facts) { f.unreachable = apierrors.NewUnauthorized("who") }, "connection Failed: … => put a valid token"},
		{"no downloads", func(f *facts) {
			f.deniedInFlux = map[string]fact[[]rbacv1.PolicyRule]{"flux": {value: kube.FluxRules()}}
		},
			"rendered-diffs Warning: the server may not download…in flux => …rbac.fluxNamespace"},
		{"no role", func(f *facts) { f.role = errNotFound }, "namespace-role Failed: there is no ClusterRole deployer"},
		{"hidden namespaces", func(f *facts) { f.unguarded.err = errForbidden }, "pod-security Failed: cannot tell"},
		{"older namespaces", func(f *facts) {
			f.spec.PrivilegedTenants = []string{"platform"}
			f.unguarded.value = []store.Tenancy{{Tenant: "platform", Namespace: "agents"}, {Tenant: "shop", Namespace: "shop--dev"}}
		}, "pod-security Warning: …next revision: shop--dev => "},
		{"old Flux", func(f *facts) { f.version = learn("v2.7.0", fault.New("its Flux is v2.7.0").Fix("upgrade")) },
			"flux Failed: its Flux is v2.7.0 => upgrade"},
		{"hidden Flux", func(f *facts) { f.version.err = errForbidden }, "flux Failed: cannot tell: … => grant"},
		{"slow Flux", func(f *facts) { f.version.err = &url.Error{Err: errors.New("a; b")} }, "flux Failed: cannot tell: …a; b => mend"},
		{"unlabelled Flux", func(f *facts) { f.version.value = "" }, "flux Warning: its version is unknown"},
		{"no CRD", func(f *facts) { f.crds.value[0].Served = nil }, "crds Failed: helmreleases is missing => install"},
		{"old CRD", func(f *facts) { f.crds.value[0].Served = []string{"v2beta2"} }, "crds Failed: helmreleases serves v2beta2 but not v2"},
	})
}

func TestFaultsOfControllers(t *testing.T) {
	give := func(d *appsv1.Deployment, arg string) {
		container := &d.Spec.Template.Spec.Containers[0]
		container.Args = append(container.Args, arg)
	}
	expect(t, []faultCase{
		{"hidden", func(f *facts) { f.deployments.err = errForbidden }, "controllers Failed: cannot tell"},
		{"absent", func(f *facts) { f.deployments.value = f.deployments.value[:2] }, "helm-controller Failed: no Deployment"},
		{"stopped", func(f *facts) { f.deployments.value[0].Spec.Replicas = new(int32) },
			"source-controller Failed: …scaled to zero => run: kubectl -n flux scale deployment source-controller --replicas=1"},
		{"crashing", func(f *facts) { f.deployments.value[2].Status.ReadyReplicas = 0 }, "helm-controller Failed: …no Pod that is ready"},
		{"one namespace", func(f *facts) { give(&f.deployments.value[2], "--watch-all-namespaces=false") },
			"helm-controller Failed: …only its own namespace"},
		{"only a shard", func(f *facts) { give(&f.deployments.value[2], "--watch-label-selector=sharding.fluxcd.io/key=a") },
			"helm-controller Failed: no Deployment"},
		{"all but the shards", func(f *facts) { give(&f.deployments.value[2], "--watch-label-selector=!sharding.fluxcd.io/key") }, ""},
		{"a shard that the main controllers serve", func(f *facts) { f.spec.Shard = "a" }, ""},
		{"a shard that nobody serves", func(f *facts) {
			f.spec.Shards = []v1alpha1.ShardGrant{{Names: []string{"", "a", "b"}}}
			give(&f.deployments.value[2], "--watch-label-selector=!sharding.fluxcd.io/key")
			f.deployments.value = append(f.deployments.value,
				deployment("helm-controller", "--watch-label-selector=sharding.fluxcd.io/key=a"))
		}, "shard Failed: no helm-controller that runs serves shard b => run one with"},
		{"gate turned off", func(f *facts) { give(&f.deployments.value[2], "--feature-gates="+cancelGate+"=false") },
			"tuning Warning: without " + cancelGate},
		{"default account", func(f *facts) { give(&f.deployments.value[1], "--default-service-account=nobody") },
			"git-account Failed: …as flux/nobody => set the Cluster's git.serviceAccountName"},
		{"default account, and ours", func(f *facts) {
			give(&f.deployments.value[1], "--default-service-account=nobody")
			f.spec.Git.ServiceAccountName = "sync"
		}, ""},
		{"default account, without Git", func(f *facts) {
			give(&f.deployments.value[1], "--default-service-account=nobody")
			f.spec.Git = nil
		}, ""},
	})
}

func TestPatchesHoldOnlyWhatIsMissing(t *testing.T) {
	f := sound()
	f.deployments.value[0] = deployment("source-controller")
	f.deployments.value[2] = deployment("helm-controller")
	f.denied.value = []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"namespaces"}, Verbs: []string{"create", "delete"}},
		{APIGroups: []string{rbacv1.GroupName}, Resources: []string{"clusterroles"}, ResourceNames: []string{"deployer"},
			Verbs: []string{"bind"}},
	}
	findings := judge(f)
	for check, want := range map[string]string{
		"permissions": `rules:
  - {apiGroups: [""], resources: ["namespaces"], verbs: ["create", "delete"]}
  - {apiGroups: ["rbac.authorization.k8s.io"], resources: ["clusterroles"], resourceNames: ["deployer"], verbs: ["bind"]}
`,
		"tuning": `patches:
  - target: {kind: Deployment, name: source-controller}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --concurrent=10}
  - target: {kind: Deployment, name: helm-controller}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --concurrent=10}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --feature-gates=CancelHealthCheckOnNewRevision=true}
`,
	} {
		got := findings[slices.IndexFunc(findings, func(f finding) bool { return f.Check == check })]
		if diff := cmp.Diff(want, got.Patch); diff != "" {
			t.Errorf("%s: %s", check, diff)
		}
	}
}

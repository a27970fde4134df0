package check

import (
	"slices"
	"strings"
	"testing"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const (
	commit   = "0123456789abcdef"
	revision = "main@sha1:" + commit
)

// sound returns the facts of a cluster with Git delivery that passes every check.
func sound() *facts {
	f := &facts{
		stored: store.Cluster{Name: "prod", Holder: "a server", Connectivity: store.Connectivity{Reachable: true}},
		home:   "home",
		spec: v1alpha1.ClusterSpec{
			KubeconfigSecretRef: &v1alpha1.SecretRef{Name: "access"}, NamespaceRole: "deployer",
			Git: &v1alpha1.GitDelivery{
				URL: "ssh://git@git.example.com:2222/ops/state", Branch: "main", Path: "clusters/prod/ours",
				SecretRef: &v1alpha1.SecretRef{Name: "key"}, SourceRef: &v1alpha1.ObjectRef{Namespace: "flux", Name: "state"},
			},
		},
	}
	f.version.value = "v2.8.8"
	f.crds.value = []kube.CRD{{Name: "helmreleases", Used: "v2", Served: []string{"v2beta2", "v2"}}}
	f.deployments.value = []appsv1.Deployment{
		deployment("source-controller", "--concurrent=10"),
		deployment("kustomize-controller", "--concurrent=4", "--concurrent", "20",
			"--feature-gates="+cancelGate+"=true", "--feature-gates=A=false"),
		deployment("helm-controller", "--concurrent=10", "--feature-gates=A=true,"+cancelGate+"=true"),
	}
	f.head.value = head{commit: commit, written: true}
	f.source.value = &sourcev1.GitRepository{
		Spec: sourcev1.GitRepositorySpec{
			URL: "https://Git.example.com/ops/state.git", Reference: &sourcev1.GitRepositoryRef{Branch: "main"},
		},
		Status: sourcev1.GitRepositoryStatus{Conditions: ready(metav1.ConditionTrue, ""), Artifact: &meta.Artifact{Revision: revision}},
	}
	f.readers.value = []kustomizev1.Kustomization{
		kustomization("root", "./clusters/prod/"), kustomization("stackbridge-prod-0afd2b", "./clusters/prod/ours/sync"),
	}
	return f
}

func ready(status metav1.ConditionStatus, message string) []metav1.Condition {
	return []metav1.Condition{{Type: meta.ReadyCondition, Status: status, Message: message}}
}

func deployment(name string, args ...string) appsv1.Deployment {
	d := appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "flux", Name: name, Labels: map[string]string{labelComponent: name}}}
	d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "manager", Args: args}}
	d.Status.ReadyReplicas = 1
	return d
}

func kustomization(name, path string) kustomizev1.Kustomization {
	return kustomizev1.Kustomization{
		ObjectMeta: metav1.ObjectMeta{Namespace: "flux", Name: name}, Spec: kustomizev1.KustomizationSpec{Path: path},
		Status: kustomizev1.KustomizationStatus{
			Conditions: ready(metav1.ConditionTrue, ""), LastAppliedRevision: revision, LastAttemptedRevision: revision,
		},
	}
}

func line(f finding) string {
	return strings.TrimSuffix(f.Check+" "+string(f.Result)+": "+f.Message+" => "+f.Remedy, " => ")
}

// faultCase is a change to sound facts, and the one line that it draws. An ellipsis stands for any text.
type faultCase struct {
	name   string
	change func(*facts)
	want   string
}

func expect(t *testing.T, faults []faultCase) {
	for _, test := range faults {
		t.Run(test.name, func(t *testing.T) {
			f := sound()
			test.change(f)
			var got []string
			for _, found := range judge(f) {
				if found.Result != v1alpha1.CheckPassed {
					got = append(got, line(found))
				}
				if (found.Result == v1alpha1.CheckPassed) != (found.Remedy == "") {
					t.Errorf("exactly what has not passed needs a remedy: %s", line(found))
				}
			}
			if len(got) != min(1, len(test.want)) || !matches(strings.Join(got, ""), test.want) {
				t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), test.want)
			}
		})
	}
}

func matches(text, pattern string) bool {
	return !slices.ContainsFunc(strings.Split(pattern, "…"), func(part string) bool {
		var found bool
		_, text, found = strings.Cut(text, part)
		return !found
	})
}

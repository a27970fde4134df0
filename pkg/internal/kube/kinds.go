package kube

import (
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// interest says which objects of a kind are watched.
type interest int

const (
	none interest = iota
	// ours are those that carry our label.
	ours
	every
	// permitted is every one, if the cluster allows the watch. Otherwise the kind is not in the cache.
	permitted
)

type kind struct {
	schema.GroupVersionKind
	scope   meta.RESTScope
	watched interest
}

// kinds lists all that stackbridge reads or writes, so no request waits for discovery.
var kinds = []kind{
	{corev1.SchemeGroupVersion.WithKind("Namespace"), meta.RESTScopeRoot, every},
	{corev1.SchemeGroupVersion.WithKind("ServiceAccount"), meta.RESTScopeNamespace, ours},
	{corev1.SchemeGroupVersion.WithKind("Service"), meta.RESTScopeNamespace, ours},
	{corev1.SchemeGroupVersion.WithKind("ResourceQuota"), meta.RESTScopeNamespace, ours},
	{corev1.SchemeGroupVersion.WithKind("LimitRange"), meta.RESTScopeNamespace, ours},
	{corev1.SchemeGroupVersion.WithKind("Secret"), meta.RESTScopeNamespace, none},
	{rbacv1.SchemeGroupVersion.WithKind("RoleBinding"), meta.RESTScopeNamespace, ours},
	{rbacv1.SchemeGroupVersion.WithKind("ClusterRoleBinding"), meta.RESTScopeRoot, ours},
	{rbacv1.SchemeGroupVersion.WithKind("ClusterRole"), meta.RESTScopeRoot, none},
	{appsv1.SchemeGroupVersion.WithKind("Deployment"), meta.RESTScopeNamespace, every},
	{appsv1.SchemeGroupVersion.WithKind("StatefulSet"), meta.RESTScopeNamespace, every},
	{appsv1.SchemeGroupVersion.WithKind("DaemonSet"), meta.RESTScopeNamespace, every},
	{appsv1.SchemeGroupVersion.WithKind("ReplicaSet"), meta.RESTScopeNamespace, none},
	{batchv1.SchemeGroupVersion.WithKind("Job"), meta.RESTScopeNamespace, permitted},
	{batchv1.SchemeGroupVersion.WithKind("CronJob"), meta.RESTScopeNamespace, permitted},
	{corev1.SchemeGroupVersion.WithKind("Pod"), meta.RESTScopeNamespace, none},
	{corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"), meta.RESTScopeNamespace, permitted},
	{corev1.SchemeGroupVersion.WithKind("Event"), meta.RESTScopeNamespace, none},
	{render.ExternalSecret, meta.RESTScopeNamespace, none},
	{definition, meta.RESTScopeRoot, none},
	{sourcev1.GroupVersion.WithKind(sourcev1.GitRepositoryKind), meta.RESTScopeNamespace, ours},
	{sourcev1.GroupVersion.WithKind(sourcev1.OCIRepositoryKind), meta.RESTScopeNamespace, ours},
	{sourcev1.GroupVersion.WithKind(sourcev1.HelmRepositoryKind), meta.RESTScopeNamespace, ours},
	{sourcev1.GroupVersion.WithKind(sourcev1.HelmChartKind), meta.RESTScopeNamespace, ours},
	{helmv2.GroupVersion.WithKind(helmv2.HelmReleaseKind), meta.RESTScopeNamespace, ours},
	{kustomizev1.GroupVersion.WithKind(kustomizev1.KustomizationKind), meta.RESTScopeNamespace, ours},
}

var definition = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")

var scheme = func() *runtime.Scheme {
	s := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, rbacv1.AddToScheme, appsv1.AddToScheme, batchv1.AddToScheme,
		apiextensionsv1.AddToScheme, sourcev1.AddToScheme, helmv2.AddToScheme, kustomizev1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(s))
	return s
}()

var mapper = func() meta.RESTMapper {
	m := meta.NewDefaultRESTMapper(nil)
	for _, k := range kinds {
		m.Add(k.GroupVersionKind, k.scope)
	}
	return m
}()

// New returns an empty object of the named kind.
func New(name string) (client.Object, error) {
	for _, k := range kinds {
		if k.Kind == name {
			made, err := scheme.New(k.GroupVersionKind)
			obj, _ := made.(client.Object)
			return obj, err
		}
	}
	return nil, fmt.Errorf("objects of kind %s are not supported", name)
}

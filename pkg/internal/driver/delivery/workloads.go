package delivery

import (
	"context"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/plan/gitlayout"
)

type workload struct{ kind, namespace, name string }

func workloadLists() map[string]client.ObjectList {
	return map[string]client.ObjectList{
		"Deployment": &appsv1.DeploymentList{}, "StatefulSet": &appsv1.StatefulSetList{}, "DaemonSet": &appsv1.DaemonSetList{},
	}
}

// Holds returns a release's inventory, as Flux names its entries. It is nil until Flux has reported one.
// A ServiceAccount holds only itself, and other objects nothing.
func Holds(release client.Object) (ids []string) {
	switch obj := release.(type) {
	case *helmv2.HelmRelease:
		if inventory := obj.Status.Inventory; inventory != nil {
			ids = make([]string, 0, len(inventory.Entries))
			for _, entry := range inventory.Entries {
				ids = append(ids, entry.ID)
			}
		}
	case *kustomizev1.Kustomization:
		if inventory := obj.Status.Inventory; inventory != nil {
			ids = make([]string, 0, len(inventory.Entries))
			for _, entry := range inventory.Entries {
				ids = append(ids, entry.ID)
			}
		}
	case *corev1.ServiceAccount:
		return []string{heldAs(schema.GroupKind{Kind: rbacv1.ServiceAccountKind}, obj.Namespace, obj.Name)}
	}
	return ids
}

// heldAs names an object as Flux's inventories do.
func heldAs(kind schema.GroupKind, namespace, name string) string {
	return strings.Join([]string{namespace, strings.ReplaceAll(name, ":", "__"), kind.Group, kind.Kind}, "_")
}

func listWorkloads(ctx context.Context, from client.Reader, namespace string) (map[workload]client.Object, error) {
	found := map[workload]client.Object{}
	for kind, list := range workloadLists() {
		if err := from.List(ctx, list, client.InNamespace(namespace)); err != nil {
			return nil, err
		}
		err := apimeta.EachListItem(list, func(item runtime.Object) error {
			if obj, ok := item.(client.Object); ok {
				found[workload{kind, namespace, obj.GetName()}] = obj
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// Concerned returns the namespaces of the environments that a change to obj may be news to.
func Concerned(obj client.Object) []string {
	switch o := obj.(type) {
	case *corev1.Namespace:
		return []string{o.Name}
	case *rbacv1.ClusterRoleBinding:
		// Its subject could have been edited, but not its name.
		_, namespace, _ := strings.Cut(o.Name, ":")
		return []string{namespace}
	}
	labels := obj.GetLabels()
	return []string{
		obj.GetNamespace(), obj.GetAnnotations()[gitlayout.AnnotationNamespace],
		labels[helmv2.GroupVersion.Group+"/namespace"], labels[kustomizev1.GroupVersion.Group+"/namespace"],
	}
}

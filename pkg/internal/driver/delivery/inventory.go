package delivery

import (
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/plan/gitlayout"
)

// InventoryOf returns a release's inventory, as Flux names its entries. It is nil until Flux has reported one.
// A ServiceAccount holds only itself, and other objects nothing.
func InventoryOf(release client.Object) (ids []string) {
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
		return []string{inventoryID(schema.GroupKind{Kind: rbacv1.ServiceAccountKind}, obj.Namespace, obj.Name)}
	}
	return ids
}

// inventoryID names an object as Flux's inventories do.
func inventoryID(kind schema.GroupKind, namespace, name string) string {
	return strings.Join([]string{namespace, strings.ReplaceAll(name, ":", "__"), kind.Group, kind.Kind}, "_")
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

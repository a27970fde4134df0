package helmstore

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Maker names the Helm release, ResourceSet or controller that makes obj, if one does. Unlike a Kustomization, none of them heeds a shield.
func Maker(obj metav1.Object) string {
	if name := obj.GetAnnotations()["meta.helm.sh/release-name"]; name != "" {
		return "the Helm release " + name
	}
	if name := obj.GetLabels()["resourceset.fluxcd.controlplane.io/name"]; name != "" {
		return "the ResourceSet " + name
	}
	if owner := metav1.GetControllerOf(obj); owner != nil {
		return owner.Kind + " " + owner.Name
	}
	return ""
}

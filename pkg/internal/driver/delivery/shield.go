package delivery

import (
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
)

// Shield returns the annotations of an object that is taken over while its old file is still in Git. With them
// kustomize-controller neither applies nor prunes it. That holds for our own branch too, so it is written directly.
func Shield() map[string]string {
	return map[string]string{driver.Prefix + "taken-over": "true", kustomizev1.GroupVersion.Group + "/reconcile": kustomizev1.DisabledValue}
}

// Shielded reports whether obj, which may be nil, has the [Shield].
func Shielded(obj client.Object) bool {
	for key, value := range Shield() {
		if obj == nil || obj.GetAnnotations()[key] != value {
			return false
		}
	}
	return true
}

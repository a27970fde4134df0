package kube

import (
	"context"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// CRD is the definition of one of Flux's kinds.
type CRD struct {
	Name string
	// Used is the version that stackbridge speaks.
	Used string
	// Served is empty if the cluster lacks the CRD.
	Served []string
}

// FluxCRDs reads the definition of each of Flux's kinds that stackbridge uses.
func FluxCRDs(ctx context.Context, c client.Reader) ([]CRD, error) {
	var crds []CRD
	for _, k := range kinds {
		if !strings.HasSuffix(k.Group, ".fluxcd.io") {
			continue
		}
		crd := CRD{Name: resourceOf(k.GroupVersionKind) + "." + k.Group, Used: k.Version}
		var raw unstructured.Unstructured
		raw.SetGroupVersionKind(definition)
		if err := c.Get(ctx, client.ObjectKey{Name: crd.Name}, &raw); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
		var found apiextensionsv1.CustomResourceDefinition
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(raw.Object, &found); err != nil {
			return nil, err
		}
		for _, version := range found.Spec.Versions {
			if version.Served {
				crd.Served = append(crd.Served, version.Name)
			}
		}
		crds = append(crds, crd)
	}
	return crds, nil
}

// LacksDeployer reports whether [EnsureDeployer] is known to have work to do.
func LacksDeployer(ctx context.Context, c client.Reader) bool {
	return apierrors.IsNotFound(c.Get(ctx, client.ObjectKey{Name: deployer}, &rbacv1.ClusterRole{}))
}

package kube

import (
	"context"
	"strings"

	"github.com/Masterminds/semver/v3"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// oldestFlux is the first whose HelmReleases list what they hold, which health and renames rely on.
var oldestFlux = semver.MustParse("2.8.0-0")

// FluxVersion asks the cluster which Flux it runs, and fails if that is none or too old.
// The version is empty where the installer left no label.
func FluxVersion(ctx context.Context, c client.Reader) (string, error) {
	var crd metav1.PartialObjectMetadata
	crd.SetGroupVersionKind(definition)
	err := c.Get(ctx, client.ObjectKey{Name: "helmreleases.helm.toolkit.fluxcd.io"}, &crd)
	if apierrors.IsNotFound(err) {
		return "", fault.New("it has no Flux with helm-controller").Fix("install one, as with: flux install")
	}
	if err != nil {
		return "", err
	}
	label := crd.Labels["app.kubernetes.io/version"]
	if version, err := semver.NewVersion(label); err == nil && version.LessThan(oldestFlux) {
		return label, fault.New("its Flux is %s", label).Fix("upgrade to %d.%d or later", oldestFlux.Major(), oldestFlux.Minor())
	}
	return label, nil
}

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
		var found apiextensionsv1.CustomResourceDefinition
		if err := c.Get(ctx, client.ObjectKey{Name: crd.Name}, &found); client.IgnoreNotFound(err) != nil {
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

package kube

import (
	"context"
	"errors"
	"fmt"

	"github.com/Masterminds/semver/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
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
		return "", errors.New("it has no Flux with helm-controller; install one, as with: flux install")
	}
	if err != nil {
		return "", err
	}
	label := crd.Labels["app.kubernetes.io/version"]
	if version, err := semver.NewVersion(label); err == nil && version.LessThan(oldestFlux) {
		return label, fmt.Errorf("its Flux is %s; upgrade to %d.%d or later", label, oldestFlux.Major(), oldestFlux.Minor())
	}
	return label, nil
}

package rendering

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/withheld"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/rendered"
)

// settings are those of a HelmRelease or Kustomization that say how its objects are applied.
type settings struct {
	manager, targetNamespace string
	// recreates is set if an object is deleted and made again where a field cannot change.
	recreates bool
}

func settingsOf(side rendered.Side) settings {
	var release struct {
		Kind string
		Spec struct {
			TargetNamespace string
			Force           bool
		}
	}
	_ = json.Unmarshal(side.Release, &release) // It has been rendered.
	s := settings{manager: "kustomize-controller", targetNamespace: cmp.Or(release.Spec.TargetNamespace, side.Namespace)}
	if release.Kind == helmv2.HelmReleaseKind {
		s.manager = "helm-controller"
	}
	s.recreates = release.Spec.Force
	return s
}

// try has the API server check objects of side in a dry run, with the environment's rights.
func (s site) try(ctx context.Context, side rendered.Side, objects []*unstructured.Unstructured) (refusals []rendered.Refusal, _ error) {
	how := settingsOf(side)
	for _, original := range objects {
		obj := original.DeepCopy()
		if obj.GetNamespace() == "" {
			// The API server drops it from an object that has none.
			obj.SetNamespace(how.targetNamespace)
		}
		err := s.account.Apply(ctx, client.ApplyConfigurationFromUnstructured(obj),
			client.DryRunAll, client.ForceOwnership, client.FieldOwner(how.manager))
		recreated := how.recreates || strings.EqualFold(original.GetAnnotations()["kustomize.toolkit.fluxcd.io/force"], "enabled")
		switch {
		case err == nil:
		case withheld.Cause(err) != "":
			return refusals, err
		case apierrors.IsNotFound(err):
			// It needs a namespace or a role that the release may make first.
		case meta.IsNoMatchError(err) && defines(side.Output, obj):
		case apierrors.IsInvalid(err) && recreated && strings.Contains(err.Error(), "immutable"):
		default:
			refusals = append(refusals, rendered.Refusal{Object: original, Message: err.Error()})
		}
	}
	return refusals, nil
}

// defines reports whether output has a CRD for obj.
func defines(output rendered.Output, obj *unstructured.Unstructured) bool {
	kind := obj.GroupVersionKind()
	return slices.ContainsFunc(slices.Concat(output.CRDs, output.Objects), func(crd *unstructured.Unstructured) bool {
		return plain.Field(crd.Object, "spec", "group") == kind.Group && plain.Field(crd.Object, "spec", "names", "kind") == kind.Kind
	})
}

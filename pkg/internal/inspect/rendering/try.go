package rendering

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"k8s.io/client-go/kubernetes/scheme"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/withheld"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/diff"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/rendered"
)

// settings are those of a HelmRelease or Kustomization that say how its objects are applied.
type settings struct {
	manager, targetNamespace string
}

func settingsOf(side rendered.Side) settings {
	var release struct {
		Kind string
		Spec struct{ TargetNamespace string }
	}
	_ = json.Unmarshal(side.Release, &release) // It has been rendered.
	s := settings{manager: "kustomize-controller", targetNamespace: cmp.Or(release.Spec.TargetNamespace, side.Namespace)}
	if release.Kind == helmv2.HelmReleaseKind {
		s.manager = "helm-controller"
	}
	return s
}

// placed gives a copy of one of a side's objects, in its namespace. The API server drops that from one that has none.
func (s settings) placed(obj *unstructured.Unstructured) *unstructured.Unstructured {
	obj = obj.DeepCopy()
	obj.SetNamespace(cmp.Or(obj.GetNamespace(), s.targetNamespace))
	return obj
}

// dryRun applies obj as Flux would, with the environment's rights, and leaves the result in it.
func (s site) dryRun(ctx context.Context, how settings, obj *unstructured.Unstructured) error {
	return s.account.Apply(ctx, client.ApplyConfigurationFromUnstructured(obj),
		client.DryRunAll, client.ForceOwnership, client.FieldOwner(how.manager))
}

// response is what the API server says of a side's objects.
type response struct {
	refusals []rendered.Refusal
	// existing has those that it has, as KIND/NAME. gaps says what it could not check.
	existing, gaps []string
}

func (c component) try(ctx context.Context, at site, side rendered.Side, objects []*unstructured.Unstructured) (t response) {
	how := settingsOf(side)
	for _, original := range objects {
		// A Secret of decoys would be refused for nothing, and an immutable one would confirm a guess.
		if encrypted(original) || c.restricted && original.GetKind() == kindSecret {
			continue
		}
		obj, isHook := how.placed(original), slices.Contains(side.Output.Hooks, original)
		var err error
		if isHook {
			// Helm deletes the last one first. An object is validated before its name is found to be taken.
			err = at.account.Create(ctx, obj, client.DryRunAll)
		} else {
			err = at.dryRun(ctx, how, obj)
		}
		switch {
		case err == nil && obj.GetResourceVersion() != "":
			t.existing = append(t.existing, identity(obj).String())
		case err == nil:
		case withheld.Cause(err) != "":
			t.gaps = []string{"the API server has not tried all objects: " + err.Error()}
			return t
		case apierrors.IsNotFound(err), isHook && !apierrors.IsInvalid(err):
			// It may need a namespace, a role or an account that the release makes first.
		case meta.IsNoMatchError(err) && defines(side.Output, obj):
		case meta.IsNoMatchError(err) && c.mayBeDefinedByAnother(obj):
			t.gaps = []string{"the cluster does not know all of its kinds yet, so another component of this change must bring their CRDs"}
		case apierrors.IsInvalid(err) && side.Recreates(original) && strings.Contains(err.Error(), "immutable"):
		default:
			t.refusals = append(t.refusals, rendered.Refusal{Object: original, Message: c.discreetly(at, err)})
		}
	}
	return t
}

// discreetly words a refusal, which can quote the live object.
func (c component) discreetly(at site, refusal error) string {
	known, err := at.secrets()
	// Masking would confirm a viewer's guess.
	if err == nil && !c.restricted {
		return known.Message(refusal.Error())
	}
	status, _ := errors.AsType[*apierrors.StatusError](refusal)
	if !apierrors.IsInvalid(refusal) || status.ErrStatus.Details == nil {
		return refusal.Error()
	}
	var causes []string
	for _, cause := range status.ErrStatus.Details.Causes {
		kind, _, _ := strings.Cut(cause.Message, ":")
		causes = append(causes, cause.Field+": "+kind)
	}
	return strings.Join(causes, "; ")
}

// mayBeDefinedByAnother holds for a custom resource, if another component is added or changed too.
func (c component) mayBeDefinedByAnother(obj *unstructured.Unstructured) bool {
	return !scheme.Scheme.IsGroupRegistered(obj.GroupVersionKind().Group) && slices.ContainsFunc(c.pairs, func(other diff.Pair) bool {
		return other.Name != c.own.Name && other.Action != v1alpha1.ActionNone && other.After.Exists()
	})
}

// defines reports whether output has a CRD for obj.
func defines(output rendered.Output, obj *unstructured.Unstructured) bool {
	kind := obj.GroupVersionKind()
	return slices.ContainsFunc(slices.Concat(output.CRDs, output.Objects), func(crd *unstructured.Unstructured) bool {
		return plain.Field(crd.Object, "spec", "group") == kind.Group && plain.Field(crd.Object, "spec", "names", "kind") == kind.Kind
	})
}

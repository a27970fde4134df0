package why

import (
	"cmp"
	"context"

	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// mostHealthChecks bounds the reads for one Kustomization.
const mostHealthChecks = 20

// unmetHealthCheck asks for each check's object as Flux does, with the environment's rights. Flux says nothing before its timeout.
func unmetHealthCheck(ctx context.Context, account client.Client, checks []fluxmeta.NamespacedObjectKindReference) finding {
	for _, c := range checks[:min(len(checks), mostHealthChecks)] {
		version := cmp.Or(c.APIVersion, "apps/v1")
		var obj metav1.PartialObjectMetadata
		mapping, err := account.RESTMapper().RESTMapping(schema.FromAPIVersionAndKind(version, c.Kind).GroupKind())
		placeless := err == nil && mapping.Scope.Name() == apimeta.RESTScopeNameNamespace && c.Namespace == ""
		if err == nil && !placeless {
			obj.SetGroupVersionKind(mapping.GroupVersionKind)
			err = account.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: c.Name}, &obj)
		}
		f := finding{reason: v1alpha1.ReasonHealthCheck, next: "correct the entry in kustomization.healthChecks, or remove it"}
		var state string
		switch {
		case placeless:
			state = "has no namespace"
		case apimeta.IsNoMatchError(err):
			state = "is of no kind in apiVersion " + version
		case apierrors.IsNotFound(err):
			state = "does not exist"
			f.certainty = mayPass
		case apierrors.IsForbidden(err):
			state = "is beyond the environment's rights"
		default:
			continue
		}
		f.summary = "a health check waits for " + c.Kind + " " + c.Name + ", which " + state
		return f.from(c.Kind+"/"+c.Name, state)
	}
	return finding{}
}

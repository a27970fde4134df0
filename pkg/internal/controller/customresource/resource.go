package customresource

import (
	"bytes"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

// resource is a custom resource during one reconcile.
type resource struct {
	service.Ref
	object *unstructured.Unstructured
	status v1alpha1.ResourceStatus

	// document is in the stored form, unless it has faults of its own.
	document []byte
	faults   model.Problems
	// environment is nil except for an Environment without faults.
	environment *model.Environment

	// commit is the one behind a change, if that is known.
	commit string

	stored service.DocumentStatus
	// refusal says why the document was not stored, and obstacle why it was not deleted.
	refusal, obstacle error
	// cyclic is set if it waits for resources that wait for it.
	cyclic bool
	// fresh is set if this reconcile has stored the document.
	fresh bool
}

func read(obj *unstructured.Unstructured) *resource {
	r := &resource{Ref: refOf(obj), object: obj, document: documentOf(obj)}
	status, _ := obj.Object["status"].(map[string]any)
	// The CRD holds the status to this type, and what does not fit is overwritten.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(status, &r.status)

	bundle, faults := model.Parse("", model.File{Data: r.document})
	r.faults = faults
	if faults == nil {
		r.document = bundle.Documents()[0].JSON()
	}
	if len(bundle.Environments) > 0 {
		r.environment = bundle.Environments[0]
	}
	return r
}

func refOf(obj *unstructured.Unstructured) service.Ref {
	return service.Ref{Kind: obj.GetKind(), Tenant: obj.GetNamespace(), Name: obj.GetName()}
}

// headOf names a resource's family: an Environment belongs to its Stack's.
func headOf(obj *unstructured.Unstructured) service.Ref {
	head := refOf(obj)
	if head.Kind == v1alpha1.KindEnvironment {
		head.Kind = v1alpha1.KindStack
		head.Name, _, _ = unstructured.NestedString(obj.Object, "spec", "stack")
	}
	return head
}

func (r *resource) deleted() bool { return r.object.GetDeletionTimestamp() != nil }

func (r *resource) finalizes() bool {
	return slices.Contains(r.object.GetFinalizers(), v1alpha1.Finalizer)
}

// ours reports whether there is a stored document, and Kubernetes manages it.
func (r *resource) ours() bool { return r.stored.Manager == v1alpha1.ManagerKubernetes }

// foreign reports whether the stored document is the API's, and is to stay so.
func (r *resource) foreign() bool {
	return r.stored.Manager == v1alpha1.ManagerAPI && !r.forcesManager()
}

// changed reports whether the resource has yet to be stored.
func (r *resource) changed() bool { return !r.ours() || !bytes.Equal(r.document, r.stored.Document) }

func (r *resource) tearingDown() bool { return r.stored.Environment.Phase == v1alpha1.PhaseDeleting }

// follows reports whether the resource is an Environment that takes its Stack's newest version, or did until now.
func (r *resource) follows() bool {
	version, _, _ := unstructured.NestedFieldNoCopy(r.object.Object, "spec", "stackVersion")
	return r.Kind == v1alpha1.KindEnvironment && (version == nil || r.stored.Environment.Follows)
}

// keeps reports whether the resource, valid or not, may ask for something to outlast a deletion.
func (r *resource) keeps() bool {
	protected, _, _ := unstructured.NestedBool(r.object.Object, "spec", "protected")
	for _, section := range []string{"templates", "components"} {
		components, _, _ := unstructured.NestedMap(r.object.Object, "spec", section)
		for name := range components {
			if policy, _, _ := unstructured.NestedString(components, name, "deletionPolicy"); policy != "" && policy != "delete" {
				return true
			}
		}
	}
	_, approval, _ := unstructured.NestedFieldNoCopy(r.object.Object, "spec", "approval")
	_, windows, _ := unstructured.NestedFieldNoCopy(r.object.Object, "spec", "windows")
	return protected || approval || windows || r.volumes() != "" && r.volumes() != v1alpha1.VolumesDelete
}

func (r *resource) volumes() v1alpha1.VolumePolicy {
	policy, _, _ := unstructured.NestedString(r.object.Object, "spec", "volumes")
	return v1alpha1.VolumePolicy(policy)
}

func (r *resource) forcesManager() bool {
	return r.consents(v1alpha1.AnnotationTakeOver, r.status.LastHandledTakeOver)
}

func (r *resource) allowsReplace() bool {
	return r.consents(v1alpha1.AnnotationAllowReplace, r.status.LastHandledAllowReplace)
}

func (r *resource) consents(annotation, usedUp string) bool {
	value := r.object.GetAnnotations()[annotation]
	return value != "" && value != "false" && value != usedUp
}

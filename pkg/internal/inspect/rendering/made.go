package rendering

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/rendered"
)

// made holds the ConfigMaps and Secrets that components render, by the names that [engine.Node.ValuesFrom] has. One that is deleted is nil.
type made map[string]*unstructured.Unstructured

func madeBy(side rendered.Side) made {
	m, target := made{}, settingsOf(side).targetNamespace
	for _, obj := range side.Output.Objects {
		if obj.GetAPIVersion() == "v1" && (obj.GetKind() == kindSecret || obj.GetKind() == kindConfigMap) && !encrypted(obj) {
			m[render.InventoryID(cmp.Or(obj.GetNamespace(), target), obj.GetKind(), obj.GetName())] = obj
		}
	}
	return m
}

// without notes those of a change's objects that are deleted from the environment in a namespace.
func (m made) without(objects []v1alpha1.RenderedObject, namespace string) made {
	for _, o := range objects {
		if o.Action == v1alpha1.ActionDelete && o.Group == "" {
			m[render.InventoryID(cmp.Or(o.Namespace, namespace), o.Kind, o.Name)] = nil
		}
	}
	return m
}

// join adds those of another component. An object that moves from one to the other stays.
func (m made) join(other made) {
	for id, obj := range other {
		m[id] = cmp.Or(obj, m[id])
	}
}

// encrypted reports whether only Flux can read obj.
func encrypted(obj *unstructured.Unstructured) bool { return obj.Object["sops"] != nil }

package model

import (
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// Manifests are objects to apply.
type Manifests struct {
	Objects artifact.Set
	// Kustomization is as in [Kustomize].
	Kustomization kustomizev1.KustomizationSpec
}

func manifestsShape() *shape {
	s := shapeOf[v1alpha1.Manifests]()
	s.set("objects.*", &shape{kind: kindMap, item: anything, verbatim: true, checkWhole: checkNoSecret})
	s.set("kustomization", servedKustomizationShape())
	return s
}

// servedKustomizationShape is that of a Kustomization whose objects stackbridge serves.
func servedKustomizationShape() *shape {
	written := fault.New("the objects are applied as they are written").Fix("remove this")
	return kustomizationShape().refuse(map[string]error{
		"components": written, "decryption": written, "images": written,
		"patches": written, "path": written, "postBuild": written, "sourceRef": written,
	})
}

// checkNoSecret does not wait for an environment to use the object, because a Stack is stored without one.
func checkNoSecret(object *node) error {
	if object.get("kind").text() == "Secret" && !strings.Contains(object.get("apiVersion").text(), "/") {
		return artifact.ErrSecret
	}
	for _, item := range object.get("items").items() {
		if err := checkNoSecret(item); err != nil {
			return err
		}
	}
	return nil
}

func (x *resolver) manifests(c *Component, n *node) {
	c.Manifests = &Manifests{Objects: artifact.Set{}, Kustomization: x.kustomization(n.get("kustomization"))}
	objects := n.field("objects")
	for _, key := range objects.keys() {
		written := objects.get(key)
		if !written.sound() {
			continue
		}
		named := merge(written.with(mapping{"metadata": written.below("metadata", mapping{"name": written.below("name", key)})}), written)
		obj, _ := named.plain().(map[string]any)
		if err := c.Manifests.Objects.Add(obj, x.namespaceOf(c)); err != nil {
			x.refuse(written, err)
		}
	}
	if len(objects.keys()) == 0 && n.sound() {
		x.refuse(objects, fault.New("needs an object").Fix("to have none, disable the component"))
	}
}

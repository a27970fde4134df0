package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// artifact returns what a Kustomization pulls from the server, if it does.
func (s *standalone) artifact(n engine.Node) (engine.Node, bool) {
	for _, id := range n.After {
		if artifact, ok := ArtifactOf(s.nodes[id], s.nodes); ok {
			return artifact, true
		}
	}
	return engine.Node{}, false
}

// addPlain adds an artifact's objects in place of n, which could not pull them without the server.
func (s *standalone) addPlain(n, artifact engine.Node) error {
	var applier kustomizev1.Kustomization
	objects, err := Served(artifact)
	if err := cmp.Or(err, json.Unmarshal(n.Spec, &applier)); err != nil {
		return fmt.Errorf("reading %s: %w", n.ID, err)
	}
	s.warn("%s is replaced by its plain objects: they are applied with your rights and in no order, and Flux does not keep them up", n.ID)
	namespace := applier.Spec.TargetNamespace
	for _, key := range slices.Sorted(maps.Keys(objects)) {
		// Applications may share an object.
		if s.plain[namespace+"/"+key] {
			continue
		}
		s.plain[namespace+"/"+key] = true
		obj, err := decoded(objects[key])
		if err != nil {
			return fmt.Errorf("reading %s of %s: %w", key, n.ID, err)
		}
		place(obj, namespace)
		s.add(obj.Object)
	}
	return nil
}

// place does what a Kustomization's targetNamespace does.
func place(obj *unstructured.Unstructured, namespace string) {
	// kubectl drops a needless namespace.
	if !artifact.ClusterWide(obj.GetKind()) {
		obj.SetNamespace(namespace)
	}
	if obj.GroupVersionKind().Group != rbacv1.GroupName {
		return
	}
	subjects, _ := obj.Object["subjects"].([]any)
	for _, item := range subjects {
		if subject, _ := item.(map[string]any); subject["kind"] == rbacv1.ServiceAccountKind && subject["namespace"] == nil {
			subject["namespace"] = namespace
		}
	}
}

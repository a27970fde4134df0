// Package artifact holds plain Kubernetes objects, and packs them as an OCI artifact. It is pure.
package artifact

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

const annotationPrune = "kustomize.toolkit.fluxcd.io/prune"

// ErrSecret refuses an object of that kind.
var ErrSecret = fault.New("a Secret would be stored in the database").Fix("make it with a secret component")

// Set holds objects as canonical JSON, by KIND.GROUP/NAME. Its JSON form is stored.
type Set map[string]json.RawMessage

// Add takes in an object that is to go to namespace, or each item of a List. It may change obj.
// An error quotes no value, for the object may be a Secret.
func (s Set) Add(obj map[string]any, namespace string) error {
	u := unstructured.Unstructured{Object: obj}
	if items, ok := obj["items"].([]any); ok && strings.HasSuffix(u.GetKind(), "List") {
		for _, item := range items {
			obj, _ := item.(map[string]any)
			if err := s.Add(obj, namespace); err != nil {
				return err
			}
		}
		return nil
	}
	kind := u.GroupVersionKind().GroupKind()
	key := kind.String() + "/" + u.GetName()
	switch {
	case u.GetAPIVersion() == "" || kind.Kind == "":
		return fault.New("an object needs an apiVersion and a kind").Fix("add them, or remove the text")
	case kind.String() == "Secret":
		return ErrSecret
	case kind.String() == "Namespace":
		return fault.New("a Namespace is not applied").Fix("shape the environment's own with namespace, or make another environment")
	case kind.Group == "kustomize.config.k8s.io":
		return fault.New("a %s is no Kubernetes object", kind.Kind).Fix("use a kustomize component")
	case u.GetName() == "":
		return fault.New("a %.100s needs a metadata.name", kind).Fix("add one")
	case u.GetNamespace() != "" && u.GetNamespace() != namespace:
		return fault.New("%.200s names another namespace than %s", key, namespace).
			Fix("remove its metadata.namespace, or set the component's targetNamespace")
	case s[key] != nil:
		return fault.New("%.200s is there twice", key).Fix("remove or rename one")
	case kind.String() == "CustomResourceDefinition.apiextensions.k8s.io":
		keepByDefault(obj)
	}
	data, err := json.Marshal(obj)
	if err == nil {
		s[key] = data
	}
	return err
}

// keepByDefault keeps Flux from pruning obj. With a CRD, all its resources would go, in every namespace.
func keepByDefault(obj map[string]any) {
	metadata, _ := obj["metadata"].(map[string]any)
	if metadata["annotations"] == nil {
		metadata["annotations"] = map[string]any{}
	}
	if annotations, ok := metadata["annotations"].(map[string]any); ok && annotations[annotationPrune] == nil {
		annotations[annotationPrune] = "disabled"
	}
}

// Answer is what a config server has for each application. Its JSON form is stored.
type Answer map[string]Set

// Digest stands for the objects alone, so a change of comments or of layout is none.
func (a Answer) Digest() string {
	data, _ := json.Marshal(a) // It holds only JSON.
	return digest(data)
}

// Narrowed returns a, in which only the named applications are as in fresh. One that fresh lacks is dropped.
func (a Answer) Narrowed(fresh Answer, applications []string) Answer {
	next := Answer{}
	maps.Copy(next, a)
	for _, name := range applications {
		delete(next, name)
		if fresh[name] != nil {
			next[name] = fresh[name]
		}
	}
	return next
}

// Check refuses an answer that would remove everything, or in which one application could prune an object of another.
func (a Answer) Check() error {
	if len(a) == 0 {
		return fault.New("no application would be left").Fix("to remove them all, remove the component")
	}
	makers := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(a)) {
		for _, key := range slices.Sorted(maps.Keys(a[name])) {
			if other, ok := makers[key]; ok {
				return fault.New("application %s: application %s has %.200s too", name, other, key).
					Fix("give each its own name, or leave it to one")
			}
			makers[key] = name
		}
	}
	return nil
}

func digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

var clusterWide = []string{
	"APIService", "CSIDriver", "ClusterRole", "ClusterRoleBinding", "CustomResourceDefinition", "FlowSchema", "GatewayClass",
	"IngressClass", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration", "Namespace",
	"PersistentVolume", "PriorityClass", "PriorityLevelConfiguration", "RuntimeClass", "SecurityContextConstraints",
	"StorageClass", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
	"VolumeSnapshotClass",
}

// ClusterWide reports whether kind is a common one that has no namespace. Only a cluster knows them all.
func ClusterWide(kind string) bool { return slices.Contains(clusterWide, kind) }

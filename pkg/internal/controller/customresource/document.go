package customresource

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// documentOf gives the document that a resource stands for, as JSON. Of the metadata
// it keeps what can affect a release: the names, and an Environment's own labels.
func documentOf(obj *unstructured.Unstructured) []byte {
	document := obj.DeepCopy()
	delete(document.Object, "status")
	delete(document.Object, "metadata")
	document.SetName(obj.GetName())
	document.SetNamespace(obj.GetNamespace())
	if labels := obj.GetLabels(); obj.GetKind() == v1alpha1.KindEnvironment {
		maps.DeleteFunc(labels, func(key, _ string) bool { return addedByTool(key) })
		document.SetLabels(labels)
	}

	var applied struct{ Spec any }
	if json.Unmarshal([]byte(obj.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), &applied) == nil {
		restoreNulls(document.Object["spec"], applied.Spec)
	}
	data, _ := json.Marshal(document.Object) // It came from JSON.
	return data
}

var (
	toolLabels  = []string{"app.kubernetes.io/managed-by", "app.kubernetes.io/version"}
	toolDomains = []string{"fluxcd.io", "fluxcd.controlplane.io", "helm.sh", "applyset.kubernetes.io", v1alpha1.Group}
)

// addedByTool reports whether a label tells how a resource was delivered, and not what it is.
func addedByTool(label string) bool {
	prefix, _, qualified := strings.Cut(label, "/")
	return slices.Contains(toolLabels, label) ||
		qualified && slices.ContainsFunc(toolDomains, func(domain string) bool { return strings.HasSuffix("."+prefix, "."+domain) })
}

// restoreNulls puts back what a client-side kubectl apply loses: it takes a null for
// "remove this key", and keeps what was written only in an annotation.
func restoreNulls(live, applied any) {
	switch live := live.(type) {
	case map[string]any:
		fields, _ := applied.(map[string]any)
		for key, value := range fields {
			if present, ok := live[key]; ok {
				restoreNulls(present, value)
			} else if value == nil {
				live[key] = nil
			}
		}
	case []any:
		if items, _ := applied.([]any); len(items) == len(live) {
			for i := range items {
				restoreNulls(live[i], items[i])
			}
		}
	}
}

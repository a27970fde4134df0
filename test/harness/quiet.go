package harness

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// quiet suspends what Flux would go on retrying, polling or applying for the environment, at the
// cost of every later test. A teardown would cost more. Whatever fails here only costs time.
func (e *Env) quiet() {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	source := func(resource string) schema.GroupVersionResource {
		return schema.GroupVersionResource{Group: "source.toolkit.fluxcd.io", Version: "v1", Resource: resource}
	}
	patch := func(namespace, selector, body string, resources ...schema.GroupVersionResource) {
		for _, resource := range resources {
			objects := e.client.Resource(resource).Namespace(namespace)
			list, err := objects.List(ctx, metav1.ListOptions{LabelSelector: selector})
			if err != nil {
				return
			}
			for _, obj := range list.Items {
				_, _ = objects.Patch(ctx, obj.GetName(), types.MergePatchType, []byte(body), metav1.PatchOptions{})
			}
		}
	}
	const suspend = `"spec": {"suspend": true}`
	patch(e.Name, "", "{"+suspend+"}",
		kinds["helmrelease"], kinds["kustomization"], source("gitrepositories"), source("ocirepositories"), source("helmcharts"))

	if root := e.Server.gitRoot; root != nil {
		// A server of the test's own has a branch that no other test uses.
		selector := "stackbridge.dev/environment=" + e.Name
		if e.ownsServer {
			selector = ""
		}
		// With the annotation, the parent that applies these for each new environment passes them over.
		patch(root.Namespace, selector, `{"metadata": {"annotations": {"kustomize.toolkit.fluxcd.io/reconcile": "disabled"}}, `+suspend+"}",
			kinds["kustomization"], source("gitrepositories"))
	}
}

package renderer

import (
	"bytes"
	"fmt"

	ssautil "github.com/fluxcd/pkg/ssa/utils"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// crds reads the crds folders. As in helm-controller, other kinds in them are ignored.
func (h *helmJob) crds() error {
	for _, file := range h.chart.CRDObjects() {
		objects, err := ssautil.ReadObjects(bytes.NewReader(file.File.Data))
		if err != nil {
			return fmt.Errorf("failed to parse CustomResourceDefinitions from %s: %w", file.Name, err)
		}
		for _, o := range objects {
			if ssautil.IsCRD(o) {
				mark(o.Object, "labels", h.originLabels())
				h.out.CRDs = append(h.out.CRDs, o.Object)
			}
		}
	}
	return nil
}

// servedAPIs is what crds add to a cluster's capabilities.
func servedAPIs(crds []object) (apis []string) {
	for _, crd := range crds {
		field, _, _ := unstructured.NestedFieldNoCopy(crd, "spec", "versions")
		versions, _ := field.([]any)
		for _, entry := range versions {
			if version, _ := entry.(object); version["served"] == true {
				api := text(crd, "spec", "group") + "/" + text(version, "name")
				apis = append(apis, api, api+"/"+text(crd, "spec", "names", "kind"))
			}
		}
	}
	return apis
}

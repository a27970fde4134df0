package main

import (
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// implemented lists the fields of a HelmRelease's spec that the stand-in honours.
var implemented = strings.Fields(`
	chartRef interval timeout suspend releaseName serviceAccountName targetNamespace storageNamespace
	values valuesFrom maxHistory commonMetadata postRenderers waitStrategy test.enable test.timeout
	install.strategy install.timeout install.disableWait install.createNamespace install.crds
	upgrade.strategy upgrade.timeout upgrade.disableWait upgrade.crds
	uninstall.timeout uninstall.deletionPropagation uninstall.disableHooks`)

// checkImplemented refuses a spec that the stand-in would otherwise carry out in part.
func checkImplemented(hr *helmv2.HelmRelease) error {
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&hr.Spec)
	if err != nil {
		return err
	}
	fields := unimplemented("", spec)
	if ref := hr.Spec.ChartRef; ref != nil && ref.Kind != sourcev1.OCIRepositoryKind && ref.Kind != sourcev1.HelmChartKind {
		fields = append(fields, "spec.chartRef.kind "+ref.Kind)
	}
	if len(fields) == 0 {
		return nil
	}
	slices.Sort(fields)
	return notReady("NotImplemented",
		"the sandbox's helm-controller stand-in does not implement %s; set SANDBOX_HELM_CONTROLLER to run the real one",
		strings.Join(fields, ", ")).stall()
}

func unimplemented(prefix string, object map[string]any) (fields []string) {
	for key, value := range object {
		path := prefix + key
		if slices.Contains(implemented, path) {
			continue
		}
		if nested, ok := value.(map[string]any); ok {
			fields = append(fields, unimplemented(path+".", nested)...)
		} else {
			fields = append(fields, "spec."+path)
		}
	}
	return fields
}

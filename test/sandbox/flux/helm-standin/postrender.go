package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// renderedFile has the real controller's name for it, which errors show.
const renderedFile = "helm-output.yaml"

// building keeps builds apart, because kustomize has global state.
var building sync.Mutex

// postRenderer applies a HelmRelease's postRenderers, and then its labels.
type postRenderer struct{ hr *helmv2.HelmRelease }

func (p postRenderer) Run(rendered *bytes.Buffer) (_ *bytes.Buffer, err error) {
	manifest := rendered.Bytes()
	for _, renderer := range p.hr.Spec.PostRenderers {
		if renderer.Kustomize == nil {
			continue
		}
		if manifest, err = kustomize(manifest, renderer.Kustomize); err != nil {
			return nil, err
		}
	}
	// The real controller labels with kustomize, which refuses an object without a name, and one that is there twice.
	if _, err := resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory()).NewResMapFromBytes(manifest); err != nil {
		return nil, err
	}
	return label(p.hr, manifest)
}

func kustomize(manifest []byte, spec *helmv2.Kustomize) ([]byte, error) {
	// Flux's patches and images have kustomize's field names.
	kustomization, err := json.Marshal(map[string]any{"resources": []string{renderedFile}, "patches": spec.Patches, "images": spec.Images})
	files := filesys.MakeFsInMemory()
	if err := errors.Join(err, files.WriteFile(renderedFile, manifest), files.WriteFile("kustomization.yaml", kustomization)); err != nil {
		return nil, err
	}
	building.Lock()
	defer building.Unlock()
	objects, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, ".")
	if err != nil {
		return nil, err
	}
	return objects.AsYaml()
}

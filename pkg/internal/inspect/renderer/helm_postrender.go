package renderer

import (
	"encoding/json"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
)

// annotationFile is how Helm follows an object through the post-renderers. A patch can rely on its having made the annotations.
const annotationFile = "postrenderer.helm.sh/postrender-filename"

// postRender does what helm-controller's post-renderers do. Since those always run, it is kustomize that reads a chart's YAML,
// and that takes an unquoted yes for a string.
func (h *helmJob) postRender(documents []document) ([]manifest, error) {
	resources, err := readResources(documents)
	if err != nil {
		return nil, err
	}
	for i, step := range h.release.Spec.PostRenderers {
		if step.Kustomize == nil || len(documents) == 0 {
			continue
		}
		resources, err = patch(resources, step.Kustomize)
		if err != nil {
			return nil, fmt.Errorf("postRenderers[%d]: %w", i, err)
		}
	}

	all := make([]manifest, resources.Size())
	for i, resource := range resources.Resources() {
		m := &all[i]
		m.file = resource.GetAnnotations(annotationFile)[annotationFile]
		if err := resource.PipeE(kyaml.ClearAnnotation(annotationFile)); err != nil {
			return nil, err
		}
		data, err := resource.MarshalJSON()
		if err == nil {
			err = kjson.Unmarshal(data, &m.object)
		}
		if err != nil {
			return nil, fmt.Errorf("YAML parse error on %s: %w", m.file, err)
		}
		h.markRendered(m.object)
	}
	return all, nil
}

func readResources(documents []document) (resmap.ResMap, error) {
	factory := provider.NewDefaultDepProvider().GetResourceFactory()
	all := resmap.New()
	for _, d := range documents {
		resources, err := factory.SliceFromBytes([]byte(d.text))
		if err != nil {
			return nil, fmt.Errorf("YAML parse error on %s: %w", d.file, err)
		}
		for _, resource := range resources {
			err := resource.PipeE(kyaml.SetAnnotation(annotationFile, d.file))
			if err == nil {
				err = all.Append(resource)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", d.file, err)
			}
		}
	}
	return all, nil
}

func patch(resources resmap.ResMap, step *helmv2.Kustomize) (resmap.ResMap, error) {
	input, err := resources.AsYaml()
	if err != nil {
		return nil, err
	}
	k := types.Kustomization{Resources: []string{"helm-output.yaml"}, Patches: patches(step.Patches)}
	for _, image := range step.Images {
		k.Images = append(k.Images, imageOf(image))
	}
	kustomization, err := json.Marshal(k)
	if err != nil {
		return nil, err
	}
	files := newTree()
	files.add(k.Resources[0], input)
	return build(files, root, kustomizationFile, kustomization)
}

func (h *helmJob) markRendered(o object) {
	var common helmv2.CommonMetadata
	if h.release.Spec.CommonMetadata != nil {
		common = *h.release.Spec.CommonMetadata
	}
	mark(o, "annotations", common.Annotations)
	mark(o, "labels", common.Labels)
	mark(o, "labels", h.originLabels())
}

func (h *helmJob) originLabels() map[string]string {
	group := helmv2.GroupVersion.Group
	return map[string]string{group + "/name": h.release.Name, group + "/namespace": h.release.Namespace}
}

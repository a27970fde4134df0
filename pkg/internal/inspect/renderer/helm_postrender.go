package renderer

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/resid"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
)

// annotationFile is how Helm follows an object through the post-renderers. A patch can rely on its having made the annotations.
const annotationFile = "postrenderer.helm.sh/postrender-filename"

// postRender does what helm-controller's post-renderers do. Since those always run, it is kustomize that reads a chart's YAML,
// and that takes an unquoted yes for a string.
func (h *helmJob) postRender(documents []document) ([]manifest, error) {
	var all []manifest
	keep := func(r *resource.Resource) error {
		m, err := h.manifestOf(r)
		all = append(all, m)
		return err
	}
	patched := slices.ContainsFunc(h.release.Spec.PostRenderers, func(step helmv2.PostRenderer) bool { return step.Kustomize != nil })
	if !patched || len(documents) == 0 {
		// Parsed YAML takes many times its text, so none is held longer than it must be.
		err := eachResource(documents, keep)
		return all, err
	}

	resources := resmap.New()
	err := eachResource(documents, resources.Append)
	if err != nil {
		return nil, err
	}
	for i, step := range h.release.Spec.PostRenderers {
		if step.Kustomize == nil {
			continue
		}
		resources, err = patch(resources, step.Kustomize)
		if err != nil {
			return nil, fmt.Errorf("postRenderers[%d]: %w", i, err)
		}
	}
	for _, r := range resources.Resources() {
		if err := keep(r); err != nil {
			return nil, fmt.Errorf("%s %s: %w", r.GetKind(), r.GetName(), err)
		}
	}
	return all, nil
}

func (h *helmJob) manifestOf(r *resource.Resource) (manifest, error) {
	m := manifest{file: r.GetAnnotations(annotationFile)[annotationFile]}
	if err := r.PipeE(kyaml.ClearAnnotation(annotationFile)); err != nil {
		return m, err
	}
	data, err := r.MarshalJSON()
	if err == nil {
		err = kjson.Unmarshal(data, &m.object)
	}
	h.markRendered(m.object)
	return m, err
}

func eachResource(documents []document, use func(*resource.Resource) error) error {
	factory := provider.NewDefaultDepProvider().GetResourceFactory()
	seen := map[resid.ResId]string{}
	for _, d := range documents {
		var resources []*resource.Resource
		text, err := refold(d.text)
		if err == nil {
			resources, err = factory.SliceFromBytes([]byte(text))
		}
		if err != nil {
			return fmt.Errorf("YAML parse error on %s: %w", d.file, err)
		}
		for _, r := range resources {
			id := r.CurId()
			id.Namespace = id.EffectiveNamespace()
			if first, twice := seen[id]; twice {
				return fmt.Errorf("%s %s is both in %s and in %s, which Flux refuses", id.Kind, id.Name, first, d.file)
			}
			seen[id] = d.file
			if err := errors.Join(r.PipeE(kyaml.SetAnnotation(annotationFile, d.file)), use(r)); err != nil {
				return fmt.Errorf("%s: %w", d.file, err)
			}
		}
	}
	return nil
}

var foldedText = regexp.MustCompile(`(?m)>[-+0-9]*\s*(#.*)?$`)

// refold writes a document anew, as Helm does before the post-renderers. That adds line breaks to folded text, and is slow.
func refold(text string) (string, error) {
	if !foldedText.MatchString(text) {
		return text, nil
	}
	nodes, err := kio.ParseAll(text)
	if err != nil {
		return "", err
	}
	return kio.StringAll(nodes)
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

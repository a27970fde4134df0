package renderer

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/kustomize"
	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"
)

const kustomizationFile = "kustomization.yaml"

// generate gives the name and the text of the kustomization that Flux builds in a folder.
// Flux's own generator works only on disk. A test holds the two together.
func generate(files *tree, folder string, spec kustomizev1.KustomizationSpec) (string, []byte, error) {
	k := types.Kustomization{TypeMeta: types.TypeMeta{APIVersion: types.KustomizationVersion, Kind: types.KustomizationKind}}
	name := kustomizationIn(files, folder)
	// Kustomize refuses a file that says nothing, so Flux has it say something.
	if name == "" {
		for _, found := range scan(files, folder) {
			k.Resources = append(k.Resources, "."+strings.TrimPrefix(found, folder))
		}
		if len(k.Resources) == 0 {
			k.Namespace = "_placeholder"
		}
	} else {
		if err := yaml.Unmarshal(files.files[path.Join(folder, name)], &k); err != nil {
			return "", nil, fmt.Errorf("%s: %w", name, err)
		}
		if len(k.Resources) == 0 {
			k.BuildMetadata = []string{types.OriginAnnotations}
		}
	}

	k.Namespace = cmp.Or(spec.TargetNamespace, k.Namespace)
	k.NamePrefix = cmp.Or(spec.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(spec.NameSuffix, k.NameSuffix)
	k.Patches = append(k.Patches, patches(spec.Patches)...)
	for _, component := range spec.Components {
		if !fluxkustomize.IsLocalRelativePath(component) {
			return "", nil, fmt.Errorf("component path '%s' must be local and relative", component)
		}
		if !spec.IgnoreMissingComponents || files.exists(path.Join(folder, component)) {
			k.Components = append(k.Components, component)
		}
	}
	for _, image := range spec.Images {
		k.Images = withImage(k.Images, imageOf(image))
	}
	if len(spec.BuildMetadata) > 0 {
		k.BuildMetadata = nil
	}
	for _, option := range spec.BuildMetadata {
		k.BuildMetadata = append(k.BuildMetadata, string(option))
	}
	data, err := yaml.Marshal(k)
	return cmp.Or(name, kustomizationFile), data, err
}

func kustomizationIn(files *tree, folder string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if files.isFile(path.Join(folder, name)) {
			return name
		}
	}
	return ""
}

// scan finds the YAML files below a folder, and the folders that have a kustomization of their own.
func scan(files *tree, folder string) (found []string) {
	for _, name := range slices.Sorted(slices.Values(files.folders[folder])) {
		switch full := path.Join(folder, name); {
		case files.isFolder(full) && kustomizationIn(files, full) == "":
			found = append(found, scan(files, full)...)
		case files.isFolder(full), path.Ext(name) == ".yaml", path.Ext(name) == ".yml":
			found = append(found, full)
		}
	}
	return found
}

func withImage(images []types.Image, image types.Image) []types.Image {
	at := slices.IndexFunc(images, func(other types.Image) bool { return other.Name == image.Name })
	if at < 0 {
		return append(images, image)
	}
	images[at].NewName = cmp.Or(image.NewName, images[at].NewName)
	if image.NewTag != "" || image.Digest != "" {
		images[at].NewTag = image.NewTag
		images[at].Digest = image.Digest
	}
	return images
}

func imageOf(image kustomize.Image) types.Image {
	return types.Image{Name: image.Name, NewName: image.NewName, NewTag: image.NewTag, Digest: image.Digest}
}

func patches(given []kustomize.Patch) (all []types.Patch) {
	for _, p := range given {
		converted := types.Patch{Patch: p.Patch}
		if t := p.Target; t != nil {
			kind := resid.Gvk{Group: t.Group, Version: t.Version, Kind: t.Kind}
			converted.Target = &types.Selector{
				ResId:         resid.ResId{Gvk: kind, Name: t.Name, Namespace: t.Namespace},
				LabelSelector: t.LabelSelector, AnnotationSelector: t.AnnotationSelector,
			}
		}
		all = append(all, converted)
	}
	return all
}

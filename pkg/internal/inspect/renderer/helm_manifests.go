package renderer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/util/yaml"
)

const annotationHook = "helm.sh/hook"

var hookEvents = []string{
	"pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-rollback", "post-rollback", "pre-delete", "post-delete",
	"test", "test-success",
}

// document is the YAML of one object, with the name of its template.
type document struct{ file, text string }

// manifest is an object with the name of its template.
type manifest struct {
	file   string
	object object
}

// manifests makes objects and hooks of what the templates have written.
func (h *helmJob) manifests(files map[string]string) error {
	size := 0
	for _, content := range files {
		size += len(content)
	}
	if size > maxOutput {
		return errOutputSize
	}
	all, err := h.postRenderByStrategy(files)
	if err != nil {
		return err
	}

	all, h.out.Varies = h.withoutTests(all)
	order := append(slices.Clone(releaseutil.InstallOrder), "")
	slices.SortStableFunc(all, func(a, b manifest) int {
		return cmp.Or(rank(order, a.object)-rank(order, b.object),
			strings.Compare(text(a.object, "kind"), text(b.object, "kind")), strings.Compare(a.file, b.file))
	})
	for _, m := range all {
		if text(m.object, "apiVersion") == "" {
			return fmt.Errorf("an object in %s has no apiVersion", m.file)
		}
		h.add(m.object)
	}
	return nil
}

func (h *helmJob) add(o object) {
	metadata, _ := o["metadata"].(object)
	annotations, _ := metadata["annotations"].(object)
	if _, hook := annotations[annotationHook]; !hook {
		// Helm adds these as it applies.
		mark(o, "labels", map[string]string{"app.kubernetes.io/managed-by": "Helm"})
		mark(o, "annotations", map[string]string{
			"meta.helm.sh/release-name": h.releaseName(), "meta.helm.sh/release-namespace": h.release.GetReleaseNamespace(),
		})
		h.out.Objects = append(h.out.Objects, o)
		return
	}
	for event := range strings.SplitSeq(text(annotations, annotationHook), ",") {
		if !slices.Contains(hookEvents, strings.ToLower(strings.TrimSpace(event))) {
			// Helm drops a hook that has an unknown event.
			return
		}
	}
	h.out.Hooks = append(h.out.Hooks, o)
}

func (h *helmJob) postRenderByStrategy(files map[string]string) ([]manifest, error) {
	strategy := cmp.Or(h.release.GetPostRenderStrategy(), helmv2.PostRenderStrategyCombined)
	if strategy == helmv2.PostRenderStrategyCombined {
		return h.postRender(documents(files))
	}

	hooks, others, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return nil, err
	}
	var hookDocuments, otherDocuments []document
	for _, hook := range hooks {
		hookDocuments = append(hookDocuments, document{file: hook.Path, text: hook.Manifest})
	}
	for _, other := range others {
		otherDocuments = append(otherDocuments, document{file: other.Name, text: other.Content})
	}
	treatHooks := parse
	if strategy == helmv2.PostRenderStrategySeparate {
		treatHooks = h.postRender
	}
	first, err := treatHooks(hookDocuments)
	if err != nil {
		return nil, err
	}
	rest, err := h.postRender(otherDocuments)
	return append(first, rest...), err
}

func documents(files map[string]string) (all []document) {
	for _, file := range slices.Sorted(maps.Keys(files)) {
		parts := releaseutil.SplitManifests(files[file])
		keys := slices.Collect(maps.Keys(parts))
		sort.Sort(releaseutil.BySplitManifestsOrder(keys))
		for _, key := range keys {
			all = append(all, document{file: file, text: parts[key]})
		}
	}
	return all
}

func parse(documents []document) ([]manifest, error) {
	all := make([]manifest, len(documents))
	for i, d := range documents {
		all[i].file = d.file
		if err := yaml.Unmarshal([]byte(d.text), &all[i].object); err != nil {
			return nil, fmt.Errorf("YAML parse error on %s: %w", d.file, err)
		}
	}
	return all, nil
}

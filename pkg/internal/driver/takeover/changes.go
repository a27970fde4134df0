package takeover

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/yaml"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/helmstore"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// versionChange says how the version that a chart sees would differ from the running one, if it would.
func versionChange(running string, before, next origin) string {
	plain, suffix, appended := strings.Cut(running, "+")
	version, err := semver.NewVersion(plain)
	if err != nil {
		return ""
	}
	wanted, _, _ := strings.Cut(strings.ReplaceAll(next.version, "_", "+"), "+")
	if allowed, err := semver.NewConstraint(wanted); err == nil && next.kind != sourcev1.GitRepositoryKind && !allowed.Check(version) {
		return fmt.Sprintf("its chart goes from %s to %s", plain, wanted)
	}
	if !appended && next.kind != sourcev1.HelmRepositoryKind {
		return fmt.Sprintf("Flux will append a commit or digest to its chart's version, %s", plain)
	}
	if !keepsSuffix(suffix, before, next) {
		return fmt.Sprintf("its chart's version, %s, will end otherwise, for Flux appends a commit, "+
			"a digest or with valuesFiles a new HelmChart's generation", running)
	}
	return ""
}

var shortHash = regexp.MustCompile(`^[0-9a-f]{12}$`)

// keepsSuffix says whether what follows the + of the running version can stay.
// A component's HelmChart is never edited, so its generation is 1.
func keepsSuffix(suffix string, before, next origin) bool {
	_, pinned, _ := strings.Cut(strings.ReplaceAll(next.version, "_", "+"), "+")
	switch {
	case next.kind != sourcev1.HelmRepositoryKind:
		hash, first := strings.CutSuffix(suffix, ".1")
		return shortHash.MatchString(hash) && first == next.valuesFiles
	case next.valuesFiles:
		return suffix == "1"
	case pinned != "":
		return suffix == pinned
	}
	// One that Flux did not append is the chart's own.
	return suffix == "" || !before.valuesFiles && (before.kind == "" || before.kind == sourcev1.HelmRepositoryKind)
}

// compareValues warns of values that differ from the running ones, or that it cannot tell. It quotes none.
func (p *proposer) compareValues(c candidate, own, old *helmv2.HelmRelease, release *helmstore.Release) {
	var same bool
	if old != nil {
		same = sameValues(old.GetValues(), own.GetValues()) && equality.Semantic.DeepEqual(postRenderers(old), postRenderers(own)) &&
			equality.Semantic.DeepEqual(old.Spec.ValuesFrom, own.Spec.ValuesFrom)
	} else {
		values, unknown := p.valuesOf(own)
		if unknown != "" {
			p.warn(c.Component, "its values cannot be compared with the running ones, because %s; check them against helm get values",
				unknown)
			return
		}
		var running map[string]any
		_ = json.Unmarshal(release.Config, &running) // A release without values has none to read.
		same = sameValues(running, values) && len(postRenderers(own)) == 0
	}
	if !same {
		p.warn(c.Component, "its values or post-renderers are not the running ones; Pods restart if that changes them")
	}
}

// postRenderers gives them in one spelling.
func postRenderers(hr *helmv2.HelmRelease) (all []helmv2.Kustomize) {
	for _, renderer := range hr.Spec.PostRenderers {
		if k := renderer.Kustomize; k != nil && len(k.Patches)+len(k.Images) > 0 {
			all = append(all, helmv2.Kustomize{Patches: patches(k.Patches), Images: k.Images})
		}
	}
	return all
}

// valuesOf gives the values that Flux would hand to Helm, or else why they are not known.
func (p *proposer) valuesOf(hr *helmv2.HelmRelease) (values map[string]any, unknown string) {
	for _, from := range hr.Spec.ValuesFrom {
		var layer map[string]any
		switch data, found := p.secrets[from.Name][from.GetValuesKey()]; {
		case from.Kind != kindSecret:
			return nil, "the server may not read the " + from.Kind + " " + from.Name
		case slices.Contains(made(p.Plan), kindSecret+"/"+from.Name):
			return nil, "a component has yet to write the Secret " + from.Name
		case p.missing[from.Name]:
			// It adds nothing, and is refused unless it is optional.
		case from.TargetPath != "":
			return nil, "the Secret " + from.Name + " is read with a targetPath"
		case !found, yaml.Unmarshal(data, &layer) != nil:
			// The error could quote the content.
			return nil, "no values can be read from " + from.GetValuesKey() + " in the Secret " + from.Name
		}
		values = mergeValues(values, layer)
	}
	return mergeValues(values, hr.GetValues()), ""
}

// mergeValues merges maps at any depth, and replaces all else.
func mergeValues(base, over map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, base)
	for key, value := range over {
		if inner, ok := value.(map[string]any); ok {
			below, _ := base[key].(map[string]any)
			value = mergeValues(below, inner)
		}
		merged[key] = value
	}
	return merged
}

// sameValues takes no values for empty ones. Both were read from JSON, so each number is a float64.
func sameValues(a, b map[string]any) bool { return len(a)+len(b) == 0 || reflect.DeepEqual(a, b) }

// compareNamespace warns of labels and annotations that the environment lacks. Flux drops those
// of the old file, and of kubectl, when it applies the Namespace from the Cluster's branch.
func (p *proposer) compareNamespace(ref handover.Ref) {
	bookkeeping := []string{kustomizev1.GroupVersion.Group, "kubernetes.io", "kubectl.kubernetes.io", "stackbridge.dev", "openshift.io"}
	compare := func(field string, live, planned map[string]string) {
		for _, key := range slices.Sorted(maps.Keys(live)) {
			domain, _, _ := strings.Cut(key, "/")
			if _, kept := planned[key]; !kept && !slices.Contains(bookkeeping, domain) {
				p.warn(ref.String(), "%s is not among the environment's namespace.%s, and may be lost", key, field)
			}
		}
	}
	labels := maps.Clone(p.namespace.Labels)
	if p.ours[ref].GetAnnotations()[render.AnnotationPodSecurity] != "" {
		// The server sets that label itself.
		delete(labels, model.LabelEnforce)
	}
	compare("labels", labels, p.ours[ref].GetLabels())
	compare("annotations", p.namespace.Annotations, p.ours[ref].GetAnnotations())
}
